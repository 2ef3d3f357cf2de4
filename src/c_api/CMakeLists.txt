set(sources call combination_stages conversion_stages logging multiplier operands stages
  substitution ${STIPPLE_C_FAMILIES})
list(TRANSFORM sources APPEND .cpp)
target_sources(stipple PRIVATE ${sources})
target_include_directories(stipple
  PUBLIC $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
  PRIVATE ${PROJECT_BINARY_DIR}/src)
if(STIPPLE_HAS_CUDA)
  target_link_libraries(stipple PRIVATE CUDA::nvtx3)
endif()
