stipple_add_test(factor_test
  owner_test.cpp
  plan_test.cpp
  product_check.cpp
  ../triangular/systems.cpp)
stipple_test_with_cuda(factor_test graph_test.cpp)

# A team of threads that is smaller than the context's must not leave a row waiting.
add_test(NAME factor_test_one_thread COMMAND factor_test --gtest_filter=*Shapes*/cpu)
set_tests_properties(factor_test_one_thread PROPERTIES ENVIRONMENT OMP_THREAD_LIMIT=1)
