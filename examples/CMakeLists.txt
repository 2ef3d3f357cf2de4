# Builds alone against an installed Stipple, or as part of Stipple's own build.
cmake_minimum_required(VERSION 4.4)
project(stipple_examples LANGUAGES CXX)

if(NOT TARGET stipple::stipple)
  find_package(stipple 0.1 REQUIRED)
endif()

add_executable(heat heat.cpp)
target_link_libraries(heat PRIVATE stipple::stipple)

add_executable(own_cg own_cg.cpp)
target_link_libraries(own_cg PRIVATE stipple::stipple)

add_executable(cooling_cube cooling_cube.cpp)
target_link_libraries(cooling_cube PRIVATE stipple::stipple)
