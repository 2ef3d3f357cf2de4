cmake_minimum_required(VERSION 3.25)
project(stipple VERSION 0.1.0 DESCRIPTION "Sparse linear algebra for GPUs and CPUs" LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(src)
