stipple_add_test(panels_test
  matrix_test.cpp
  sampled_test.cpp
  ../support/instruction_set.cpp)
target_link_libraries(panels_test PRIVATE hwy::hwy)

stipple_test_narrower_builds(panels_test *Width*/cpu)
