// A banded solve once it is checked, and the kernels that each back end has for it.
#pragma once

#include "core/pivot_fault.hpp"
#include "core/scalar.hpp"
#include "exec/cpu/executor.hpp"
#include "exec/cuda/executor.hpp"

namespace stipple::detail::banded {

inline constexpr int most_diagonals = 5;

/// Elements from one row to the next, and from one system to the next.
struct layout {
  int64_t row = 1;
  int64_t system = 0;

  STIPPLE_SHARED int64_t operator()(int64_t in_system, int64_t in_row) const {
    return in_system * system + in_row * row;
  }
};

struct fault_sink {
  fault_log log;
  pivot_call call;
  band_position position;
};

/// Many right-hand sides are systems whose matrices are no step apart. No size is zero.
template <class T>
struct job {
  int reach;
  bool pivots;
  int64_t rows;
  int64_t systems;
  const T* diagonals[most_diagonals];
  const T* b;
  T* x;
  layout in_matrix;
  layout in_b;
  layout in_x;
  fault_sink faults;

  /// Whether neighbouring elements belong to different systems.
  [[nodiscard]] bool is_interleaved() const { return systems > 1 && in_b.system < in_b.row; }
};

/// Cuts each tridiagonal system into tiles that are eliminated at the same time.
template <class T>
void solve_in_tiles(cpu_executor& ex, const job<T>& work);
template <class T>
void solve_in_tiles(cuda_executor& ex, const job<T>& work);

/// Eliminates each system from its first row to its last. A GPU has it only for five diagonals.
template <class T>
void solve_in_sweeps(cpu_executor& ex, const job<T>& work);
template <class T>
void solve_in_sweeps(cuda_executor& ex, const job<T>& work);

/// Whether tiles are the better way for a tridiagonal job.
template <class T>
bool prefers_tiles(const cpu_executor& ex, const job<T>& work) {
  // A sweep does less work, but needs a system for each lane and keeps all its rows.
  constexpr int64_t fewest_rows = 4096;
  constexpr int64_t longest_sweep = 1 << 16;
  return work.rows > longest_sweep ||
         (work.rows >= fewest_rows && work.systems <= int64_t{2} * ex.threads);
}

template <class T>
bool prefers_tiles(const cuda_executor& /*ex*/, const job<T>& /*work*/) {
  return true;
}

}  // namespace stipple::detail::banded
