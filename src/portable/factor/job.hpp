// What the kernels of an incomplete factorisation are given.
#pragma once

#include "core/pivot_fault.hpp"
#include "portable/triangular/levels.hpp"

namespace stipple::detail {

/// pivot_options, in the type of the matrix.
template <class T>
struct pivot_rule {
  bool cholesky = false;
  real_t<T> shift = 0;
  real_t<T> absolute_shift = 0;
  bool boosts = false;
  real_t<T> boost_below = 0;
  T boost{};
  real_t<T> near_zero = 0;
};

/// What the rows of one call have found. It lives among the counters, so it starts as zeros.
struct pivot_tally {
  static constexpr uint64_t problems = 16;

  /// The complement of the first bad row, from zero, times `problems` plus its problem.
  uint64_t fault;
  /// The complement of the first such row, from zero.
  uint64_t near_zero;
  uint64_t boosted;
  /// The bits of a sweep's residual.
  uint64_t residual;
  /// The complement of the first row that a sweep has changed by more than the tolerance.
  uint64_t unsettled;
  uint32_t tickets;
};

/// What each entry of a pattern stands for.
struct square_block {
  int side = 1;
  bool by_column = false;
};

template <class T>
struct factor_job {
  /// Every row stores its diagonal.
  triangle_pattern lower;
  const T* values = nullptr;
  /// Another array, all of which is written.
  T* factors = nullptr;
  pivot_rule<T> rule;
  pivot_tally* tally = nullptr;
  /// The share of what a row drops that goes to its diagonal. Only the CPU's ILU takes one.
  real_t<T> compensation = 0;
  /// Only a GPU takes blocks.
  square_block block{};

  [[nodiscard]] int64_t value_count() const { return lower.rows.stored * block.side * block.side; }
};

}  // namespace stipple::detail
