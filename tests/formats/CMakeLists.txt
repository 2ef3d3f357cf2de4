stipple_add_test(formats_test
  assemble_test.cpp
  constrain_test.cpp
  convert_test.cpp
  edit_test.cpp
  huge_test.cpp
  layout_test.cpp
  norms_test.cpp
  product_test.cpp
  scale_test.cpp
  sort_test.cpp
  validate_test.cpp
  ../support/instruction_set.cpp)
target_link_libraries(formats_test PRIVATE hwy::hwy)

foreach(widest avx2 baseline)
  add_test(NAME formats_test_${widest} COMMAND formats_test --gtest_filter=FormatProduct.*/cpu)
  set_tests_properties(formats_test_${widest} PROPERTIES ENVIRONMENT STIPPLE_TEST_WIDEST=${widest})
endforeach()
