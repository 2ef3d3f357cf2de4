stipple_add_test(triangular_test
  oracle_test.cpp
  rules_test.cpp
  systems.cpp)
stipple_test_with_cuda(triangular_test graph_test.cpp)

# A team of threads that is smaller than the context's must not leave a range waiting.
add_test(NAME triangular_test_one_thread COMMAND triangular_test --gtest_filter=*Large*/cpu)
set_tests_properties(triangular_test_one_thread PROPERTIES ENVIRONMENT OMP_THREAD_LIMIT=1)
