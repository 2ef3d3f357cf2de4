// What a solve tries, given what its matrix is like.
#pragma once

#include "solvers/preconditioners.hpp"

namespace stipple::detail {

struct matrix_traits {
  bool square = true;
  bool wide = false;
  /// If false, the rest is unknown and false.
  bool has_entries = false;
  bool has_adjoint = true;
  bool hermitian = false;
  bool symmetric = false;
  bool full_diagonal = false;
  /// Whether the diagonal has one sign, as a definite matrix's has.
  bool may_be_definite = false;
  /// Whether the rows are badly scaled.
  bool uneven = false;

  bool operator==(const matrix_traits&) const = default;
};

/// `row_sums` are those of the magnitudes, and not zero. Waits.
template <class T>
matrix_traits traits_of(context& ctx, const any_view<T>& a, const vector<T>& row_sums);

/// From the quickest to the sturdiest. Throws if the options do not suit the matrix.
template <class T>
std::vector<attempt<T>> attempts_for(const matrix_traits& a, const solve_options<T>& options);

}  // namespace stipple::detail
