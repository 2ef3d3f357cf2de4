// The cases of stipple-bench-mpi, and what they share.
#pragma once

#include <functional>
#include <span>
#include <stdexcept>
#include <stipple/mpi.hpp>

namespace stipple::bench {

/// Products or solves, beside PETSc, on the classes or matrices named.
void run_suite(const mpi::communicator& ranks, bool solves, std::span<char*> names);

/// On 1, 2, 4 and so on of the ranks, and on all.
void run_scaling(int rank, int size, std::int64_t rows_per_rank);

/// By the slowest rank.
inline double us_for(const mpi::communicator& ranks, const std::function<void()>& work) {
  ranks.context().synchronize();
  std::ignore = ranks.sum(0);
  const double start = MPI_Wtime();
  work();
  ranks.context().synchronize();
  return 1e6 * ranks.largest(MPI_Wtime() - start);
}

inline void require(bool holds, const char* complaint) {
  if (!holds) {
    throw std::runtime_error(complaint);
  }
}

}  // namespace stipple::bench
