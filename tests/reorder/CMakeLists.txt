stipple_add_test(reorder_test
  orderings_test.cpp
  sweeps_test.cpp)
if(STIPPLE_HAS_CUDA)
  target_sources(reorder_test PRIVATE graph_test.cpp)
  target_link_libraries(reorder_test PRIVATE CUDA::cudart_static)
endif()
