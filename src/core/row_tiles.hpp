// Cutting CSR into tiles of equal work, from its offsets alone.
#pragma once

#include "core/indices.hpp"

namespace stipple::detail {

/// A tile runs from here to the next tile's start.
struct alignas(16) tile_start {
  int64_t row;
  /// Twice the position, plus one if earlier tiles hold some of the row's entries.
  int64_t mark;

  [[nodiscard]] STIPPLE_SHARED int64_t position() const { return mark >> 1; }
  [[nodiscard]] STIPPLE_SHARED bool cuts_row() const { return (mark & 1) != 0; }
};

/// Tiles take equal stretches of a path on which an entry counts as much as several rows. A border
/// that falls near the start of a row moves back to it, so only long rows are cut.
struct row_tiling {
  static constexpr int64_t entry_weight = 4;

  /// Entries between borders, before they move.
  int64_t stride = 1;
  /// The most entries that a border moves back over.
  int64_t slack = 0;

  [[nodiscard]] STIPPLE_SHARED static int64_t path(int64_t row, int64_t offset) {
    return entry_weight * offset + row;
  }

  [[nodiscard]] STIPPLE_SHARED int64_t tile_count(int64_t rows, int64_t entries) const {
    return ceil_div(path(rows, entries), entry_weight * stride);
  }

  /// Also answers for the tile past the last.
  [[nodiscard]] STIPPLE_SHARED tile_start start_of(int64_t tile, index_reader offsets,
                                                   int64_t rows) const {
    const auto before = [&](int64_t row) { return ends_before(tile, offsets, row); };
    return start_in(partition_point(0, rows, before), tile, offsets, rows);
  }

  [[nodiscard]] STIPPLE_SHARED bool ends_before(int64_t tile, index_reader offsets,
                                                int64_t row) const {
    return path(row + 1, offsets[row + 1]) <= tile * entry_weight * stride;
  }

  /// `row` is the first that does not end before the tile.
  [[nodiscard]] STIPPLE_SHARED tile_start start_in(int64_t row, int64_t tile, index_reader offsets,
                                                   int64_t rows) const {
    const int64_t border = tile * entry_weight * stride;
    const int64_t offset = offsets[row];
    const int64_t depth = (border - path(row, offset)) / entry_weight;
    if (row == rows || depth <= slack) {
      return {row, 2 * offset};
    }
    const bool inside = offset + depth < offsets[row + 1];
    return {inside ? row : row + 1, 2 * (offset + depth) + (inside ? 1 : 0)};
  }

  /// The first and the last tile that hold a piece of a cut row.
  [[nodiscard]] STIPPLE_SHARED int64_t first_tile_of(int64_t row, int64_t offset) const {
    return (path(row, offset + slack + 1) - 1) / (entry_weight * stride);
  }
  [[nodiscard]] STIPPLE_SHARED int64_t last_tile_of(int64_t row, int64_t next_offset) const {
    return (path(row, next_offset) - 1) / (entry_weight * stride);
  }
};

}  // namespace stipple::detail
