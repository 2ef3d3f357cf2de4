// The triangles of a square matrix, and an order in which their rows can be worked on.
#pragma once

#include "portable/rows/rows.hpp"

namespace stipple::detail {

/// The entries on one side of the diagonal, of up to 2^31 - 1 rows whose columns strictly ascend.
struct triangle_pattern {
  csr_pattern rows;
  /// For each row, twice its entries before the diagonal, plus one if it stores the diagonal.
  const uint32_t* splits = nullptr;
  bool upper = false;

  [[nodiscard]] STIPPLE_SHARED bool has_diagonal(int64_t row) const { return splits[row] % 2 != 0; }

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

struct split_rows {
  csr_pattern rows;
  buffer<uint32_t> splits;
  /// From zero; the number of rows if there is none.
  int64_t first_without_diagonal = 0;

  [[nodiscard]] triangle_pattern triangle(bool upper) const { return {rows, splits.data(), upper}; }
};

/// The matrix or its transpose, whole, with strictly ascending columns: repeats become runs. Waits.
template <class Executor>
row_order distinct_rows(Executor& ex, const pattern& a, bool transposed);

/// Waits.
template <class Executor>
split_rows split_at_diagonal(Executor& ex, const csr_pattern& a);

/// A row's level is one more than the highest among the rows that its entries name, or zero.
struct level_order {
  /// The rows from zero, by level and then by turn, in 32 bits.
  index_buffer rows;
  /// The level of each of those, in 32 bits.
  index_buffer levels;
  int64_t depth = 0;
};

/// Waits.
template <class Executor>
level_order order_by_levels(Executor& ex, const triangle_pattern& a);

}  // namespace stipple::detail
