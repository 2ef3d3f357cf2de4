target_sources(stipple PRIVATE
  choice.cpp
  iterate.cpp
  preconditioners.cpp
  rounds.cpp
  solver.cpp
  spectrum.cpp
  system.cpp)
stipple_add_passes(krylov/passes)
stipple_add_portable(krylov/arnoldi krylov/biconjugate krylov/diagonals krylov/symmetric)
