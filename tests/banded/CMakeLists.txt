stipple_add_test(banded_test
  errors_test.cpp
  solve_test.cpp
  ../support/instruction_set.cpp)
target_link_libraries(banded_test PRIVATE hwy::hwy)
stipple_test_with_cuda(banded_test graph_test.cpp)

add_test(NAME banded_test_baseline COMMAND banded_test --gtest_filter=BandedSolve.*/cpu)
set_tests_properties(banded_test_baseline PROPERTIES ENVIRONMENT STIPPLE_TEST_WIDEST=baseline)

# The benchmark fails if one of its solutions is wrong.
if(STIPPLE_BENCH)
  add_test(NAME banded_benchmark COMMAND stipple-bench tridiagonal tridiagonal-columns pentadiagonal
    --entries 20000 --milliseconds 0.01)
endif()
