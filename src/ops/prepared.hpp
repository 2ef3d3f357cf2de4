// What `inspect` and `optimize` keep.
#pragma once

#include <optional>
#include <stipple/inspect.hpp>
#include <stipple/optimize.hpp>

#include "kernels/strips.hpp"
#include "portable/rows/rows.hpp"

namespace stipple::detail {

/// A direction of a product as CSR, whose values are gathered first if the rows have a map.
struct planned_rows {
  row_order order;
  csr_tiles tiles;
};

struct product_plan {
  int device = executor::no_device;
  pattern source;
  /// The values' address comes with each product.
  array_ranges arrays;
  /// For the stored matrix, and for its transpose.
  std::array<std::optional<planned_rows>, 2> rows;
  /// Of the rows of ELL, where that spares a GPU much padding; else empty.
  index_buffer lengths;
  /// HYB's overflow, if it is worth offsets.
  std::optional<planned_rows> overflow;
};

/// Whether the product of the stored matrix, or of its transpose, adds entries to y one by one.
bool scatters(const pattern& a, bool transposed);

/// Whether the stored matrix is CSR, or needs only offsets to be.
bool has_plain_rows(const pattern& a);

/// Whether it is ELL or HYB on a GPU, and could gain from a plan.
bool has_slots_to_plan(const pattern& a);

/// Also reserves the scratch of the product. Waits.
planned_rows plan_rows(context& ctx, row_order rows, std::size_t value_bytes);

/// `a` is the pattern of `view`, which is valid. Waits.
std::shared_ptr<const product_plan> plan_product(context& ctx, const any_pattern& view,
                                                 const pattern& a, std::size_t value_bytes,
                                                 bool without_atomics);

/// Slices, or on a GPU perhaps strips.
using packed_pattern = std::variant<packed::encoded_pattern, strips::encoded_pattern>;
using packed_values = std::variant<packed::encoded_values, strips::encoded_values>;

/// A or its transpose, packed.
struct packed_direction {
  /// Calls body(pattern, values) with those of its kind.
  template <class Executor, class Body>
  void visit(Executor& /*ex*/, const Body& body) const {
    if (const auto* const slices = std::get_if<packed::encoded_pattern>(pattern.get())) {
      body(*slices, std::get<packed::encoded_values>(*values));
    } else if constexpr (!Executor::is_serial) {
      body(std::get<strips::encoded_pattern>(*pattern), std::get<strips::encoded_values>(*values));
    }
  }

  std::shared_ptr<const packed_pattern> pattern;
  std::shared_ptr<const packed_values> values;
  /// Whether the packed values are the conjugates of this direction's.
  bool conjugated = false;
  value_map map;
  index_buffer sources;
};

struct packed_state {
  int device = executor::no_device;
  /// The source's sizes and structure, as its caller knows them.
  layout source;
  /// Entries of the whole matrix.
  int64_t entries = 0;
  bool changing = false;
  packed_direction plain;
  /// Without a pattern unless it was asked for. A triangle's is never needed.
  packed_direction transposed;
};

}  // namespace stipple::detail
