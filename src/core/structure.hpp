// What a stored entry contributes to op(A), given the matrix's structure.
#pragma once

#include <stipple/types.hpp>

#include "core/scalar.hpp"

namespace stipple::detail {

STIPPLE_SHARED inline bool is_hermitian(structure kind) {
  return kind == structure::hermitian_lower || kind == structure::hermitian_upper;
}

/// The structure of the transpose.
inline structure flipped(structure kind) {
  using enum structure;
  return kind == symmetric_lower   ? symmetric_upper
         : kind == symmetric_upper ? symmetric_lower
         : kind == hermitian_lower ? hermitian_upper
         : kind == hermitian_upper ? hermitian_lower
                                   : kind;
}

/// How a stored value changes on its way to one place of the matrix.
enum class value_change : std::uint8_t { none, conjugate, real_part };

template <class T>
STIPPLE_SHARED T changed(T value, value_change change) {
  return change == value_change::real_part ? without_imaginary_part(value)
                                           : conjugate_if(change == value_change::conjugate, value);
}

/// The places that the entry stored at (row, column) fills: that one, the mirrored one, or both.
struct placement {
  bool direct = false;
  bool mirrored = false;
  value_change direct_change = value_change::none;
  value_change mirrored_change = value_change::none;
};

STIPPLE_SHARED inline placement place_entry(structure kind, bool transposed, int64_t row,
                                            int64_t column) {
  if (kind == structure::general) {
    return {!transposed, transposed};
  }
  const bool hermitian = is_hermitian(kind);
  if (row == column) {
    return {true, false, hermitian ? value_change::real_part : value_change::none};
  }
  const bool lower = kind == structure::symmetric_lower || kind == structure::hermitian_lower;
  const bool counts = (row > column) == lower;
  const auto conjugate_when = [&](bool wanted) {
    return hermitian && wanted ? value_change::conjugate : value_change::none;
  };
  return {counts, counts, conjugate_when(transposed), conjugate_when(!transposed)};
}

/// Which matrix a product that scatters is to form from the stored entries.
struct orientation {
  structure kind = structure::general;
  bool transposed = false;

  /// Calls add(y's index, value, x's index) for each place that a stored entry fills.
  template <class T, class Add>
  STIPPLE_WORKER void spread(int64_t row, int64_t column, T value, const Add& add) const {
    const placement place = place_entry(kind, transposed, row, column);
    if (place.direct) {
      add(row, changed(value, place.direct_change), column);
    }
    if (place.mirrored) {
      add(column, changed(value, place.mirrored_change), row);
    }
  }
};

}  // namespace stipple::detail
