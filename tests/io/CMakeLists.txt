stipple_add_test(io_test
  boeing_read_test.cpp
  boeing_write_test.cpp
  count_test.cpp
  dense_test.cpp
  generate_test.cpp
  limits_test.cpp
  public_files_test.cpp
  read_test.cpp
  refusal_test.cpp
  write_test.cpp)
target_link_libraries(io_test PRIVATE GTest::gmock ZLIB::ZLIB)
