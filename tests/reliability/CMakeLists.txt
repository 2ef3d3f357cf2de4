stipple_add_test(reliability_test
  memory_test.cpp
  pitfalls_test.cpp
  routines_test.cpp
  shortage.cpp)
target_link_libraries(reliability_test PRIVATE stipple_c_calls GTest::gmock ZLIB::ZLIB)
stipple_test_with_cuda(reliability_test graph_test.cpp)
