# The Python package takes these in too.
add_library(stipple_commands OBJECT
  command_line.cpp
  convert.cpp
  device.cpp
  generate.cpp
  history.cpp
  info.cpp
  multiply.cpp
  multiply_dense.cpp
  multiply_sparse.cpp
  progress.cpp
  report.cpp
  shading.cpp
  solve.cpp
  spy.cpp
  storage.cpp
  svg.cpp
  timing.cpp)
target_link_libraries(stipple_commands PUBLIC stipple PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(stipple_commands PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# Half of the command's build is CLI11's, which runs once.
set_property(SOURCE command_line.cpp PROPERTY COMPILE_OPTIONS -O1)

add_executable(stipple_cli main.cpp)
set_target_properties(stipple_cli PROPERTIES OUTPUT_NAME stipple)
target_link_libraries(stipple_cli PRIVATE stipple_commands)

if(STIPPLE_HAS_MPI)
  add_executable(stipple-mpi mpi_main.cpp)
  target_link_libraries(stipple-mpi PRIVATE stipple_commands stipple::mpi)
endif()
