// The triangles of a square matrix, and an order in which their rows can be worked on.
#pragma once

#include <optional>

#include "core/triangle_pattern.hpp"
#include "portable/rows/rows.hpp"

namespace stipple::detail {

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

struct surveyed_rows {
  split_rows split;
  /// The entries of the longest row.
  int64_t longest = 0;
};

/// Validates and splits a square matrix in one pass, which spares a small one two waits. Empty
/// unless it has entries, is valid, has strictly ascending columns, and if asked stores its whole
/// diagonal. Waits.
template <class Executor>
std::optional<surveyed_rows> survey_rows(Executor& ex, const csr_pattern& a, bool needs_diagonal);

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
