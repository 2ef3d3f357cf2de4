// Pivots that stop a solve or a factorisation. Their kinds also tell the call, which may be long
// past when the error is thrown.
#pragma once

#include "core/fault.hpp"

namespace stipple::detail {

enum class pivot_call : std::uint8_t {
  triangular_solve,
  incomplete_lu,
  incomplete_cholesky,
  tridiagonal_solve,
  pentadiagonal_solve
};

enum class pivot_problem : std::uint8_t { missing, zero, negative, not_finite, count };

inline constexpr int first_pivot_fault = 32;

STIPPLE_SHARED inline fault_kind pivot_fault(pivot_call call, pivot_problem problem) {
  return static_cast<fault_kind>(first_pivot_fault +
                                 static_cast<int>(call) * static_cast<int>(pivot_problem::count) +
                                 static_cast<int>(problem));
}

/// `row` is as the caller counts them, from the matrix's base.
[[noreturn]] void throw_pivot_fault(int kind, int64_t row);

[[noreturn]] inline void throw_pivot_fault(pivot_call call, pivot_problem problem, int64_t row) {
  throw_pivot_fault(static_cast<int>(pivot_fault(call, problem)), row);
}

}  // namespace stipple::detail
