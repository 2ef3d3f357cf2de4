stipple_add_test(solvers_test methods_test.cpp rules_test.cpp)
