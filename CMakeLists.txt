cmake_minimum_required(VERSION 3.25)
project(stipple VERSION 0.1.0 DESCRIPTION "Sparse linear algebra for GPUs and CPUs" LANGUAGES CXX)

option(STIPPLE_CLI "Build the stipple command" ${PROJECT_IS_TOP_LEVEL})
option(STIPPLE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(STIPPLE_BENCH "Build stipple-bench" ${PROJECT_IS_TOP_LEVEL})
option(STIPPLE_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)

if(STIPPLE_TESTS)
  enable_testing()
endif()

add_subdirectory(src)
if(STIPPLE_CLI AND EXISTS ${PROJECT_SOURCE_DIR}/cli/CMakeLists.txt)
  add_subdirectory(cli)
endif()
if(STIPPLE_BENCH)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
if(STIPPLE_EXAMPLES)
  add_subdirectory(examples EXCLUDE_FROM_ALL)
endif()
if(STIPPLE_TESTS AND EXISTS ${PROJECT_SOURCE_DIR}/tests/CMakeLists.txt)
  add_subdirectory(tests)
endif()

include(cmake/install.cmake)
