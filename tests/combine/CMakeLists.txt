stipple_add_test(combine_test
  errors_test.cpp
  formats_test.cpp
  oracle_test.cpp
  patterns.cpp
  ../support/instruction_set.cpp)
target_link_libraries(combine_test PRIVATE hwy::hwy)
stipple_test_with_cuda(combine_test graph_test.cpp)

stipple_test_narrower_builds(combine_test CombineOracle.*/cpu)
