// Pivots that stop a solve or a factorisation. Their kinds also tell the call, which may be long
// past when the error is thrown.
#pragma once

#include "core/arithmetic.hpp"
#include "core/fault.hpp"

namespace stipple::detail {

enum class pivot_call : std::uint8_t {
  triangular_solve,
  incomplete_lu,
  incomplete_cholesky,
  tridiagonal_solve,
  pentadiagonal_solve
};

enum class pivot_problem : std::uint8_t {
  missing,
  zero,
  negative,
  not_finite,
  beside_not_finite,
  count
};

/// pivot_problem::count if there is none.
template <class T>
STIPPLE_SHARED pivot_problem divisor_problem(T pivot) {
  return is_zero(pivot)     ? pivot_problem::zero
         : is_finite(pivot) ? pivot_problem::count
                            : pivot_problem::not_finite;
}

inline constexpr int first_pivot_fault = 32;

STIPPLE_SHARED inline fault_kind pivot_fault(pivot_call call, pivot_problem problem) {
  return static_cast<fault_kind>(first_pivot_fault +
                                 static_cast<int>(call) * static_cast<int>(pivot_problem::count) +
                                 static_cast<int>(problem));
}

/// The position of a banded solve's fault. A bad pivot spoils those of later stages, in whatever
/// rows, so positions go by system, then by stage, and then by row.
struct band_position {
  /// For a system's number and a row together.
  static constexpr int index_bits = 45;
  static constexpr int stage_bits = 6;
  static constexpr int last_stage = (1 << stage_bits) - 1;

  int row_bits = 0;
  bool is_batch = false;

  STIPPLE_SHARED int64_t operator()(int64_t system, int stage, int64_t row) const {
    const int64_t group = (is_batch ? system + 1 : 0) << stage_bits | stage;
    return int64_t{row_bits} << (index_bits + stage_bits) | group << row_bits | row;
  }
};

/// `row` is as the caller counts them, from the matrix's base. Of a banded solve, it is a
/// band_position.
[[noreturn]] void throw_pivot_fault(int kind, int64_t row);

[[noreturn]] inline void throw_pivot_fault(pivot_call call, pivot_problem problem, int64_t row) {
  throw_pivot_fault(static_cast<int>(pivot_fault(call, problem)), row);
}

}  // namespace stipple::detail
