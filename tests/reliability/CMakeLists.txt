stipple_add_test(reliability_test
  memory_test.cpp
  pitfalls_test.cpp
  routines_test.cpp
  shortage.cpp)
target_link_libraries(reliability_test PRIVATE stipple_c_calls GTest::gmock ZLIB::ZLIB)
if(STIPPLE_HAS_CUDA)
  target_sources(reliability_test PRIVATE graph_test.cpp)
  target_link_libraries(reliability_test PRIVATE CUDA::cudart_static)
endif()
