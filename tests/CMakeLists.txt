function(stipple_add_test name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name} PRIVATE stipple::stipple GTest::gtest_main)
  # The library does the heavy work; optimising the tests would only slow the build.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_subdirectory(cli)
add_subdirectory(formats)
add_subdirectory(io)
add_subdirectory(product)
