// What `inspect` and `optimize` keep.
#pragma once

#include <optional>
#include <stipple/inspect.hpp>
#include <stipple/optimize.hpp>

#include "kernels/spmv.hpp"
#include "portable/row_order.hpp"

namespace stipple::detail {

struct csr_plan {
  /// A direction that would scatter, as rows.
  struct reordered_rows {
    row_order order;
    csr_tiles tiles;
  };

  int device = executor::no_device;
  csr_pattern pattern;
  csr_tiles tiles;
  /// The transpose, or the whole of a triangle, if it was asked for.
  std::optional<reordered_rows> reordered;
};

/// A or its transpose, packed.
struct packed_direction {
  std::shared_ptr<const packed::encoded_pattern> pattern;
  std::shared_ptr<const packed::encoded_values> values;
  /// Whether the packed values are the conjugates of this direction's.
  bool conjugated = false;
  value_map map;
  index_buffer sources;
};

struct packed_state {
  int device = executor::no_device;
  /// The source's sizes and structure.
  layout source;
  /// Entries of the whole matrix.
  int64_t entries = 0;
  bool changing = false;
  packed_direction plain;
  /// Without a pattern unless it was asked for. A triangle's is never needed.
  packed_direction transposed;
};

}  // namespace stipple::detail
