// Distributed matrices, vectors and solvers. Programs link stipple::mpi.
#pragma once

#include <mpi.h>

#include <stipple/distributed/solve.hpp>

namespace stipple::mpi {

/// MPI must be initialised. Stipple's messages go through a duplicate of `ranks`.
STIPPLE_API communicator connect(MPI_Comm ranks, mpi::device device = device::best);

/// Shares out the rows of a square matrix on rank 0's host so that few entries link two ranks, by
/// METIS. Nodes, as `node_size_of` finds them, stay whole. The other ranks' views are not read.
template <value T>
STIPPLE_API distribution partition(const communicator& ranks, const any_view<T>& whole);

}  // namespace stipple::mpi
