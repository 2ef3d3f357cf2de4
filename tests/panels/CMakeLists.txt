stipple_add_test(panels_test
  matrix_test.cpp
  sampled_test.cpp
  ../support/instruction_set.cpp)
target_link_libraries(panels_test PRIVATE hwy::hwy)

foreach(widest avx2 baseline)
  add_test(NAME panels_test_${widest} COMMAND panels_test --gtest_filter=*Width*/cpu)
  set_tests_properties(panels_test_${widest} PROPERTIES ENVIRONMENT STIPPLE_TEST_WIDEST=${widest})
endforeach()
