if(NOT TARGET stipple_cli)
  return()
endif()

stipple_add_test(cli_test
  check_test.cpp
  command_test.cpp
  multiply_test.cpp
  solve_test.cpp
  spy_test.cpp)
add_dependencies(cli_test stipple_cli)
target_include_directories(cli_test PRIVATE ${PROJECT_SOURCE_DIR}/cli)
target_link_libraries(cli_test PRIVATE
  GTest::gmock ZLIB::ZLIB nlohmann_json::nlohmann_json)
if(TARGET stipple-mpi)
  target_sources(cli_test PRIVATE ranks_test.cpp)
  add_dependencies(cli_test stipple-mpi)
endif()
