stipple_add_test(solvers_test methods_test.cpp multigrid_test.cpp preconditioners_test.cpp rules_test.cpp)

# Under the sanitizers these take minutes.
if(STIPPLE_SANITIZE)
  set_tests_properties(solvers_test PROPERTIES ENVIRONMENT GTEST_FILTER=-*InThousandsOfIterations*)
endif()
