// A sparse result between counting and filling.
#pragma once

#include <any>

#include "ops/combine/operands.hpp"

namespace stipple::detail {

/// A product, a merger, or a product that is then merged with its addend. A plan is this alone.
struct combination_steps {
  int device = executor::no_device;
  combining kind = combining::product;
  row_operand a;
  row_operand b;
  std::optional<row_operand> d;
  /// A * B, where there is an addend.
  row_operand ab;
  /// Has arrays only while it is written, once it is listed, or in a plan that needs them.
  row_operand c;
  /// Null where the result is empty.
  shared_outline product;
  shared_outline merge;

  [[nodiscard]] const row_operand& product_result() const { return d ? ab : c; }
  [[nodiscard]] const row_operand& merge_left() const { return d ? ab : a; }
  [[nodiscard]] const row_operand& merge_right() const { return d ? *d : b; }
  [[nodiscard]] bool multiplies_blocks() const { return a.grid.size() > 1 || b.grid.size() > 1; }

  [[nodiscard]] pattern_triple product_patterns() const {
    return {a.pattern, b.pattern, product_result().pattern};
  }
  [[nodiscard]] pattern_triple merge_patterns() const {
    return {merge_left().pattern, merge_right().pattern, c.pattern};
  }
};

struct combination_job {
  combination_steps steps;
  /// Without arrays.
  any_pattern target;
  /// Of A, B and D. The last of each is its values.
  std::array<array_ranges, 3> source_arrays;
  std::size_t value_bytes = 0;
  /// Each holds a scalar of the value type.
  std::any alpha;
  std::any beta;
};

/// A, B and any D.
using given_operands = std::vector<given_operand>;

/// Leaves the factors to its caller. Waits.
combination_job count_job(context& ctx, combining kind, given_operands operands,
                          std::optional<any_format> target, std::size_t value_bytes);

/// Gives steps.c its indices, for a caller who needs some before the values. Filling then copies
/// them.
void list_result(context& ctx, combination_steps& steps);

/// The result's offsets alone, for a caller who needs them before it fills.
void write_result_offsets(context& ctx, combination_steps steps, index_array offsets);

/// Writes the offsets and columns of the product's result.
void write_product_indices(context& ctx, const combination_steps& steps);

void write_empty_offsets(context& ctx, const csr_pattern& c);

/// Adds to an error for lack of memory how large the result is.
[[noreturn]] void rethrow_with_size(const error& fault, const any_pattern& target,
                                    std::size_t value_bytes, const char* result);

}  // namespace stipple::detail
