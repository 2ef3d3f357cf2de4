// Triangular solves, once their operands are known: analyses, and what becomes of bad pivots.
#pragma once

#include "c_api/operands.hpp"

namespace stipple::detail::c_api {

/// op of one triangle of a matrix.
struct named_triangle {
  /// Complains unless the matrix is square, and general or triangular.
  named_triangle(checks& c, const stored& a, const description& descr, stipple_operation trans);

  stored matrix;
  stipple_fill_mode fill;
  stipple_diag_type diagonal;
  stipple_operation op;
};

/// Where a solve's bad pivots go.
enum class pivots : std::uint8_t { to_query, to_status };

/// Keeps an analysis that `info` has for the same arrays, unless it is forced. Waits.
void analyse_triangle(call& c, const named_triangle& a, information& info,
                      stipple_analysis_policy policy, pivots where);

/// A x = alpha b, for a vector or for dense matrices.
void solve_with(call& c, const named_triangle& a, information& info, pivots where,
                coefficient alpha, const dense_array& b, const dense_array& x);
void solve_with(call& c, const named_triangle& a, information& info, pivots where,
                coefficient alpha, const operand& b, const operand& x);

/// The first row or block row that is missing its diagonal, or had a bad one. Waits.
int64_t first_bad_row(context& ctx, information& info);

/// The arguments that control sweeps, all on the host.
struct sweep_control {
  using parts = sequence<stipple_int&, const void*, void*>;

  stipple_int& count;
  const void* tolerance;
  void* history;
};

/// Waits.
void analyse_sweeps(call& c, const named_triangle& a, information& info, pivots where);
void sweep_with(call& c, const named_triangle& a, information& info, pivots where,
                const sweep_control& control, coefficient alpha, const dense_array& b,
                const dense_array& x);

/// Of two rows, either of which may be -1 for none.
inline int64_t earlier_row(int64_t a, int64_t b) {
  return a < 0 || b < 0 ? larger(a, b) : smaller(a, b);
}

/// A row as a query names it, which for BSR is by its block row.
inline int64_t queried_row(int64_t row, int base, int64_t block_rows) {
  return row < 0 ? row : (row - base) / larger<int64_t>(block_rows, 1) + base;
}

/// Writes the row that find() returns, and unless it is -1 ends the call with zero_pivot.
void answer_pivot_query(const call& c, result position, const auto& find) {
  // Waiting may bring up the bad pivot of a routine that has no query.
  c.write(position, stipple_int{-1});
  if (const int64_t row = find(); row >= 0) {
    c.write(position, static_cast<stipple_int>(row));
    throw failure(stipple_status_zero_pivot,
                  formatted("the pivot at {} is missing, zero or of no use", row));
  }
}

}  // namespace stipple::detail::c_api
