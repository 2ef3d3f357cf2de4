add_executable(stipple_cli
  convert.cpp
  device.cpp
  generate.cpp
  history.cpp
  info.cpp
  main.cpp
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
set_target_properties(stipple_cli PROPERTIES OUTPUT_NAME stipple)
target_link_libraries(stipple_cli PRIVATE
  stipple CLI11::CLI11 nlohmann_json::nlohmann_json)
