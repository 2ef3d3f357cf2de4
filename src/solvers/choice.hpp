// What a solve tries, given what its matrix is like.
#pragma once

#include "solvers/preconditioners.hpp"

namespace stipple::detail {

struct matrix_traits {
  bool square = true;
  bool wide = false;
  /// Whether its rows are too many for 32 bits.
  bool huge = false;
  /// If false, the rest is unknown and false.
  bool has_entries = false;
  bool has_adjoint = true;
  symmetries is{};
  bool full_diagonal = false;
  bool may_be_definite = false;
  /// Whether multigrid is likely to repay its setup.
  bool suits_multigrid = false;
  /// Whether the rows are badly scaled.
  bool uneven = false;

  [[nodiscard]] bool is_tall() const { return !square && !wide; }
  bool operator==(const matrix_traits&) const = default;
};

/// `a` has the sizes of the whole matrix, and `has_modes` says whether the caller gave a near null
/// space.
matrix_traits traits_of(const any_pattern& a, const row_summary& rows, symmetries is,
                        bool has_modes, std::optional<int> node_size);

/// From the quickest to the sturdiest. Throws if the options do not suit the matrix.
template <class T>
std::vector<attempt<T>> attempts_for(const matrix_traits& a, const solve_options<T>& options);

}  // namespace stipple::detail
