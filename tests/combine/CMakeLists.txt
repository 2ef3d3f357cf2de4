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

foreach(widest avx2 baseline)
  add_test(NAME combine_test_${widest} COMMAND combine_test --gtest_filter=CombineOracle.*/cpu)
  set_tests_properties(combine_test_${widest} PROPERTIES ENVIRONMENT STIPPLE_TEST_WIDEST=${widest})
endforeach()
