// Distributed matrices and solvers for C. Programs link stipple::mpi.
//
// All ranks make each call, but for stipple_mpi_insert, the queries and those that destroy. A fault
// on one rank gives all the same status and stipple_get_last_error, unless it is a null `world`,
// `distribution` or `mat`, which leaves no way to tell the others. Indices are global, from zero.
#ifndef STIPPLE_MPI_H
#define STIPPLE_MPI_H

#include <mpi.h>
#include <stipple/stipple.h>

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using)
typedef struct stipple_mpi_world_object* stipple_mpi_world;
typedef struct stipple_mpi_distribution_object* stipple_mpi_distribution;
typedef struct stipple_mpi_matrix_object* stipple_mpi_matrix;
// NOLINTEND(modernize-use-using)

/// `device` is "cpu", "cuda", or "best" for GPUs if every rank has one.
STIPPLE_API stipple_status stipple_mpi_create_world(stipple_mpi_world* world, MPI_Comm ranks,
                                                    const char* device);
STIPPLE_API stipple_status stipple_mpi_destroy_world(stipple_mpi_world world);
/// The number of this rank's GPU, or -1.
STIPPLE_API stipple_status stipple_mpi_get_device(stipple_mpi_world world, int* device);

/// This rank owns `count` indices: those listed, or without a list consecutive ones.
STIPPLE_API stipple_status stipple_mpi_create_distribution(stipple_mpi_world world,
                                                           stipple_mpi_distribution* distribution,
                                                           int64_t count, const int64_t* indices);
STIPPLE_API stipple_status stipple_mpi_destroy_distribution(stipple_mpi_distribution distribution);
STIPPLE_API stipple_status stipple_mpi_global_index(stipple_mpi_distribution distribution,
                                                    int32_t local, int64_t* global);

STIPPLE_API stipple_status stipple_mpi_create_matrix(stipple_mpi_matrix* mat,
                                                     stipple_mpi_distribution rows,
                                                     stipple_mpi_distribution cols,
                                                     stipple_datatype type);
STIPPLE_API stipple_status stipple_mpi_destroy_matrix(stipple_mpi_matrix mat);
/// Takes triplets from the host, for any rank's rows. The next assembly reports their faults.
STIPPLE_API stipple_status stipple_mpi_insert(stipple_mpi_matrix mat, int64_t count,
                                              const int64_t* rows, const int64_t* columns,
                                              const void* values);
/// Adds the insertions up. The first call fixes the pattern, and later ones replace all its values.
STIPPLE_API stipple_status stipple_mpi_assemble(stipple_mpi_matrix mat);

// In these, the vectors are a rank's own elements: on the host, or with the pointer mode `device`
// where the rank works. Scalars are on the host.

/// y = alpha * op(A) * x + beta * y.
STIPPLE_API stipple_status stipple_mpi_multiply(stipple_mpi_matrix mat, stipple_operation op,
                                                const void* alpha, const void* x, const void* beta,
                                                void* y, stipple_pointer_mode vectors);
/// Sets up the solves that follow; each assembly needs it anew. `options` may be null. An overlap
/// of zero or more asks for additive Schwarz.
STIPPLE_API stipple_status stipple_mpi_set_up(stipple_mpi_matrix mat,
                                              const stipple_solve_options* options, int overlap);
STIPPLE_API stipple_status stipple_mpi_solve(stipple_mpi_matrix mat, const void* b, void* x,
                                             stipple_pointer_mode vectors,
                                             stipple_solve_report* report);

#ifdef __cplusplus
}
#endif

#endif
