target_sources(stipple PRIVATE
  choice.cpp
  iterate.cpp
  multigrid/coarsening.cpp
  multigrid/cycle.cpp
  multigrid/hierarchy.cpp
  multigrid/products.cpp
  ${PROJECT_SOURCE_DIR}/src/kernels/cpu/combine/chain.cpp
  near_inverses.cpp
  preconditioners.cpp
  referee.cpp
  relaxation.cpp
  rounds.cpp
  shared_rows.cpp
  solver.cpp
  spectrum.cpp
  spread/border.cpp
  spread/coarse_owners.cpp
  spread/joining.cpp
  spread/numbering.cpp
  spread/owed_sums.cpp
  spread/schwarz.cpp
  spread/team.cpp
  surveyed.cpp
  system.cpp)
if(STIPPLE_HAS_CUDA)
  target_sources(stipple PRIVATE ${PROJECT_SOURCE_DIR}/src/kernels/cuda/resident_cg.cu)
endif()
stipple_add_passes(krylov/diagonals krylov/gradients krylov/passes)
stipple_add_portable(krylov/arnoldi krylov/biconjugate krylov/symmetric
  precondition/aggregates precondition/inverses precondition/transfers)
