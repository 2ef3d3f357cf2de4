stipple_add_test(combine_test
  errors_test.cpp
  formats_test.cpp
  oracle_test.cpp
  patterns.cpp
  ../support/instruction_set.cpp)
target_link_libraries(combine_test PRIVATE hwy::hwy)
if(STIPPLE_HAS_CUDA)
  target_sources(combine_test PRIVATE graph_test.cpp)
  target_link_libraries(combine_test PRIVATE CUDA::cudart_static)
endif()

stipple_test_narrower_builds(combine_test CombineOracle.*/cpu)
