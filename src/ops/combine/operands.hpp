// The operands of a sparse result, from any format to the rows that kernels take.
#pragma once

#include <stipple/combine.hpp>

#include "kernels/combine.hpp"
#include "ops/formats.hpp"
#include "portable/combine/blocks.hpp"
#include "portable/gather.hpp"

namespace stipple::detail {

/// op(A) as the caller gave it.
struct given_operand {
  const char* name = "";
  pattern source;
  /// The last is the values.
  array_ranges arrays;
  /// Empty once the matrix is known to be valid.
  std::optional<any_pattern> unvalidated;
  /// Whether op(A) is the transpose of `source`.
  bool flipped = false;
  bool conjugated = false;

  [[nodiscard]] int64_t rows() const {
    return flipped ? layout_of(source).cols : layout_of(source).rows;
  }
  [[nodiscard]] int64_t cols() const {
    return flipped ? layout_of(source).rows : layout_of(source).cols;
  }

  /// The blocks of op(A), with no rows unless it is stored in blocks.
  [[nodiscard]] block_shape block() const;

  /// BSR or CSR, with the matrix's index types.
  [[nodiscard]] any_format nearest_format() const;

  /// Waits.
  void validate(context& ctx);
};

/// Checks the sizes, and touches no array.
given_operand check_operand(const context& ctx, const char* name, const operand& given,
                            std::size_t value_bytes);

/// op(A) as CSR over blocks, which may have one entry each.
struct row_operand {
  csr_pattern pattern;
  block_grid grid;
  bool conjugated = false;
  /// The length of the source's array of values.
  int64_t source_values = 0;
  /// Null if that array is already in order.
  std::shared_ptr<const value_gather> gather{};
  /// Keeps those of the pattern's arrays that are not the caller's.
  std::shared_ptr<const row_order> keeper{};
};

block_grid grid_of(int64_t rows, int64_t cols, const block_shape& block);

/// The matrix's own arrays if it is stored in such blocks by rows, be they valid and sorted or not.
/// Otherwise the same as sorted_rows.
row_operand nearest_rows(context& ctx, given_operand& a, const block_shape& block);

/// Valid, with strictly ascending columns. Waits.
row_operand sorted_rows(context& ctx, given_operand& a, const block_shape& block);

/// Gives a pattern of those sizes arrays of its own, unwritten, and base 0.
row_operand unwritten_rows(executor& ex, const block_grid& grid, int64_t blocks);

/// Copies the pattern's arrays, if they are the caller's.
void keep_pattern(executor& ex, row_operand& a);

}  // namespace stipple::detail
