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

stipple_test_narrower_builds(formats_test FormatProduct.*/cpu)
