// The first step of packing: which rows go in which slice, and which slices in which tile.
#pragma once

#include "portable/pack/pack.hpp"

namespace stipple::detail::packed {

/// Rows change places only within aligned windows of this many.
inline constexpr int window_rows = 1024;

struct slice_plan {
  /// Its rows are those from this place in the order on.
  uint32_t first_place;
  uint32_t piece;
  std::uint8_t row_count;
  std::uint8_t slots;
  std::uint8_t group_bits;
};

struct slicing {
  /// The row at each place, counted from the start of its window.
  buffer<std::uint16_t> order;
  buffer<slice_plan> slices;
  /// The first slice of each tile, and then the number of slices.
  buffer<int64_t> first_slices;
  int64_t tile_count = 0;
  int64_t slot_count = 0;
  buffer<piece_range> pieces;
  int64_t piece_count = 0;
};

/// Waits.
template <class Executor>
slicing plan_slices(Executor& ex, const csr_pattern& a, const shape& sizes);

}  // namespace stipple::detail::packed
