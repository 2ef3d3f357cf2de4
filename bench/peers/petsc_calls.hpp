// For the programs that link PETSc.
#pragma once

#include <petscksp.h>

#include "peers/petsc_outcome.hpp"

namespace stipple::bench {

/// From a rank's rows as CSR. It owns so many of the columns.
inline PetscErrorCode create_matrix(PetscInt rows, PetscInt cols, const PetscInt* offsets,
                                    const PetscInt* columns, const double* values, Mat* a) {
  PetscCall(MatCreate(PETSC_COMM_WORLD, a));
  PetscCall(MatSetSizes(*a, rows, cols, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetType(*a, MATAIJ));
  // The one that does not suit the number of ranks does nothing.
  PetscCall(MatSeqAIJSetPreallocationCSR(*a, offsets, columns, values));
  PetscCall(MatMPIAIJSetPreallocationCSR(*a, offsets, columns, values));
  return 0;
}

inline PetscErrorCode set_up_and_solve(Mat a, Vec b, Vec x, petsc_outcome& outcome) {
  const auto us_now = [] {
    MPI_Barrier(PETSC_COMM_WORLD);
    return 1e6 * MPI_Wtime();
  };
  KSP solver = nullptr;
  const double start = us_now();
  PetscCall(KSPCreate(PETSC_COMM_WORLD, &solver));
  PetscCall(KSPSetOperators(solver, a, a));
  PetscCall(KSPSetType(solver, KSPCG));
  PetscCall(KSPSetNormType(solver, KSP_NORM_UNPRECONDITIONED));
  PetscCall(KSPSetFromOptions(solver));
  PetscCall(KSPSetUp(solver));
  outcome.setup_us = us_now() - start;
  PetscCall(KSPSolve(solver, b, x));
  outcome.us = us_now() - start;
  KSPConvergedReason reason{};
  PetscCall(KSPGetConvergedReason(solver, &reason));
  PetscCall(KSPGetIterationNumber(solver, &outcome.iterations));
  PetscCheck(reason > 0, PETSC_COMM_WORLD, PETSC_ERR_NOT_CONVERGED, "%s",
             KSPConvergedReasons[reason]);
  return KSPDestroy(&solver);
}

}  // namespace stipple::bench
