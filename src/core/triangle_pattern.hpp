#pragma once

#include "core/pattern.hpp"

namespace stipple::detail {

/// The entries on one side of the diagonal, of up to 2^31 - 1 rows whose columns strictly ascend.
struct triangle_pattern {
  csr_pattern rows;
  /// For each row, twice its entries before the diagonal, plus one if it stores the diagonal.
  const uint32_t* splits = nullptr;
  bool upper = false;

  /// Where the diagonal entry is, or would go.
  [[nodiscard]] STIPPLE_SHARED int64_t diagonal_of(int64_t row) const {
    return rows.starts()[row] + splits[row] / 2;
  }

  /// From the farthest entry to the nearest to the diagonal, which is left out.
  [[nodiscard]] STIPPLE_SHARED strided_run entries_of(int64_t row) const {
    const int64_t first = rows.starts()[row];
    const int64_t split = splits[row];
    if (!upper) {
      return {first, 1, split / 2};
    }
    const int64_t end = rows.starts()[row + 1];
    return {end - 1, -1, end - first - (split + 1) / 2};
  }

  /// The nth row of a substitution, which is also the turn of row n.
  [[nodiscard]] STIPPLE_SHARED int64_t turn(int64_t n) const {
    return upper ? rows.rows - 1 - n : n;
  }
};

}  // namespace stipple::detail
