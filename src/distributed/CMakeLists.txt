target_sources(stipple PRIVATE
  assembler.cpp
  communicator.cpp
  distribution.cpp
  halo.cpp
  matrix.cpp
  solver.cpp
  vector.cpp)
