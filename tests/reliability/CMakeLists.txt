stipple_add_test(reliability_test
  memory_test.cpp
  pitfalls_test.cpp
  routines_test.cpp
  shortage.cpp)
target_link_libraries(reliability_test PRIVATE stipple_c_calls GTest::gmock ZLIB::ZLIB)
stipple_test_with_cuda(reliability_test graph_test.cpp)

if(STIPPLE_HAS_CUDA)
  stipple_add_test(full_gpu_test full_gpu_test.cpp)
  target_link_libraries(full_gpu_test PRIVATE CUDA::cudart_static)
  set_tests_properties(full_gpu_test PROPERTIES RUN_SERIAL ON)
endif()
