set(routines ${PROJECT_BINARY_DIR}/tests/c/routines.c)
set_property(SOURCE ${routines} PROPERTY COMPILE_OPTIONS -O0)
add_library(stipple_c_calls STATIC ${routines} valid_call.cpp)
target_link_libraries(stipple_c_calls PUBLIC stipple_test_support)

stipple_add_test(c_test
  arguments_test.cpp
  handle_test.cpp
  orders_test.cpp
  products_test.cpp
  results_test.cpp
  solves_test.cpp)
target_link_libraries(c_test PRIVATE stipple_c_calls)
stipple_test_with_cuda(c_test stream_test.cpp)

add_test(NAME exports_test COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
  -DLIBRARY=$<TARGET_FILE:stipple> -DNAMES=${PROJECT_BINARY_DIR}/include/stipple/rocsparse_names.h
  -DPAGE=${PROJECT_SOURCE_DIR}/docs/porting.md -DGUIDE=${PROJECT_SOURCE_DIR}/docs/c-interface.md
  -DROUTINES=${routines}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/exports_test.cmake)

# The benchmark fails if the two interfaces disagree.
if(STIPPLE_BENCH)
  add_test(NAME c_benchmark COMMAND stipple-bench c-overhead --milliseconds 0.01)
endif()
