// A matrix's pattern as the library works on it. Formats that differ only in strides share a type,
// and index widths are known at run time, so that only the tuned loops are built for each.
#pragma once

#include <stipple/types.hpp>
#include <variant>

#include "core/divider.hpp"
#include "core/indices.hpp"

namespace stipple::detail {

/// What every format has.
struct layout {
  int64_t rows = 0;
  int64_t cols = 0;
  /// Length of the array of values, padding included.
  int64_t stored = 0;
  int base = 0;
  memory space = memory::host;
  stipple::structure structure = structure::general;
  /// Whether all else in the pattern describes the transpose of the caller's matrix.
  bool by_columns = false;
};

/// The positions of a row's values or blocks are first, first + step, and so on.
struct strided_run {
  int64_t first = 0;
  int64_t step = 0;
  int64_t count = 0;

  STIPPLE_SHARED int64_t operator[](int64_t n) const { return first + n * step; }
};

struct csr_pattern : layout {
  index_array offsets;
  index_array columns;

  [[nodiscard]] STIPPLE_SHARED index_reader starts() const { return {offsets, base}; }
  [[nodiscard]] STIPPLE_SHARED int64_t column(int64_t position) const {
    return index_reader{columns, base}[position];
  }
};

struct coo_pattern : layout {
  index_array row_indices;
  index_array columns;
  bool sorted = false;
  /// Two if rows and columns are interleaved.
  int step = 1;
  /// Whether a negative row marks an entry to leave out. Only sorting and assembly allow that.
  bool has_gaps = false;

  [[nodiscard]] STIPPLE_SHARED int64_t row(int64_t position) const {
    return index_reader{row_indices, base}[position * step];
  }
  [[nodiscard]] STIPPLE_SHARED int64_t column(int64_t position) const {
    return index_reader{columns, base}[position * step];
  }
};

/// The column of an unused slot, in either base.
inline constexpr int64_t ell_padding = -1;

/// ELL, pitched, sliced and hacked.
struct ell_pattern : layout {
  /// If sliced, the mean.
  int64_t width = 0;
  /// From one slot of a row to the next.
  int64_t pitch = 0;
  index_array columns;
  bool sliced = false;
  index_reader offsets;
  divider by_pitch;
  /// Whether rows end by `lengths`, and not at padding.
  bool counted = false;
  index_array lengths;
  index_array diagonals;

  [[nodiscard]] STIPPLE_SHARED int64_t slices() const { return ceil_div(rows, pitch); }

  /// Padding included.
  [[nodiscard]] STIPPLE_SHARED strided_run slots_of(int64_t row) const {
    if (!sliced) {
      return {row, pitch, width};
    }
    const int64_t slice = by_pitch(row);
    const int64_t start = offsets[slice];
    return {start + row - slice * pitch, pitch, by_pitch(offsets[slice + 1] - start)};
  }

  struct slot_place {
    int64_t row;
    int64_t slot;
  };

  /// The row may be one of the padding past the last.
  [[nodiscard]] STIPPLE_SHARED slot_place place_of(int64_t position) const {
    const int64_t slice =
        sliced ? partition_point(0, slices(), [&](int64_t s) { return offsets[s + 1] <= position; })
               : 0;
    const int64_t within = position - (sliced ? offsets[slice] : 0);
    return {slice * pitch + within % pitch, within / pitch};
  }

  /// The slots that a product may look at.
  [[nodiscard]] STIPPLE_SHARED strided_run candidates_of(int64_t row) const {
    strided_run slots = slots_of(row);
    slots.count = counted ? index_reader{lengths}[row] : slots.count;
    return slots;
  }

  /// For a valid matrix.
  [[nodiscard]] STIPPLE_SHARED strided_run entries_of(int64_t row) const {
    strided_run slots = candidates_of(row);
    const auto is_entry = [&](int64_t n) { return index_reader{columns}[slots[n]] != ell_padding; };
    if (!counted && slots.count > 0 && !is_entry(slots.count - 1)) {
      slots.count = partition_point(0, slots.count - 1, is_entry);
    }
    return slots;
  }
};

/// The overflow's values follow those of the regular part.
struct hybrid_pattern : layout {
  ell_pattern regular;
  coo_pattern overflow;
};

/// The part of a block that lies within the matrix: none of an empty slot, or outside chosen rows.
struct placed_block {
  int64_t position = 0;
  int64_t top = 0;
  int64_t left = 0;
  int64_t height = 0;
  int64_t breadth = 0;
};

/// BSR and blocked ELL.
struct block_pattern : layout {
  /// Of one block.
  int64_t height = 1;
  int64_t breadth = 1;
  /// Between neighbouring values within a block.
  int64_t row_step = 1;
  int64_t column_step = 1;
  /// Empty slots included.
  int64_t blocks = 0;
  index_array columns;
  /// BSR has offsets. Blocked ELL has a width and steps between block rows, which in BSR are zero.
  bool compressed = true;
  index_array offsets;
  int64_t width = 0;
  int64_t column_row_step = 0;
  int64_t value_row_step = 0;
  /// From one block of a row to the next.
  int64_t column_slot_step = 1;
  int64_t value_slot_step = 1;
  /// If `chooses`, only these block rows take part in a product.
  bool chooses = false;
  index_array chosen;
  int64_t chosen_count = 0;
  /// Where each block row ends, if not where the next begins. Only plain products take that.
  index_array ends;

  [[nodiscard]] STIPPLE_SHARED int64_t block_rows() const { return ceil_div(rows, height); }
  [[nodiscard]] STIPPLE_SHARED int64_t block_cols() const { return ceil_div(cols, breadth); }

  /// The number of blocks in all earlier block rows.
  [[nodiscard]] STIPPLE_SHARED int64_t start_of(int64_t block_row) const {
    return compressed ? index_reader{offsets, base}[block_row] : block_row * width;
  }

  /// Where a block row's block columns are, and where the values of each of its blocks begin.
  struct row_of_blocks {
    strided_run columns;
    strided_run values;
  };

  [[nodiscard]] STIPPLE_SHARED row_of_blocks blocks_of(int64_t block_row) const {
    const int64_t start = start_of(block_row);
    const int64_t count =
        (ends.data == nullptr ? start_of(block_row + 1) : index_reader{ends, base}[block_row]) -
        start;
    return {{compressed ? start : block_row * column_row_step, column_slot_step, count},
            {compressed ? start * value_slot_step : block_row * value_row_step, value_slot_step,
             count}};
  }

  /// The block rows that take part, and the nth of them.
  [[nodiscard]] STIPPLE_SHARED int64_t active_count() const {
    return chooses ? chosen_count : block_rows();
  }
  [[nodiscard]] STIPPLE_SHARED int64_t active_row(int64_t n) const {
    return chooses ? index_reader{chosen, base}[n] : n;
  }
  [[nodiscard]] STIPPLE_SHARED bool is_active(int64_t block_row) const {
    if (!chooses) {
      return true;
    }
    const int64_t n =
        partition_point(0, chosen_count, [&](int64_t i) { return active_row(i) < block_row; });
    return n < chosen_count && active_row(n) == block_row;
  }

  /// `block` counts as start_of does.
  [[nodiscard]] STIPPLE_SHARED placed_block block_at(int64_t block_row, int64_t block) const {
    const int64_t slot = block - block_row * width;
    const int64_t left =
        index_reader{columns, base}[block_row * column_row_step + slot * column_slot_step] *
        breadth;
    const int64_t top = block_row * height;
    return {block_row * value_row_step + slot * value_slot_step, top, left,
            left < 0 || !is_active(block_row) ? 0 : smaller(height, rows - top),
            smaller(breadth, cols - left)};
  }
};

/// DIA is sliced DIA with one slice and no offsets.
struct diagonal_pattern : layout {
  int64_t slice_rows = 1;
  int64_t count = 0;
  index_array diagonals;
  bool sliced = false;
  index_array offsets;

  [[nodiscard]] STIPPLE_SHARED int64_t slices() const { return ceil_div(rows, slice_rows); }

  /// The number of diagonals in all earlier slices.
  [[nodiscard]] STIPPLE_SHARED int64_t start_of(int64_t slice) const {
    return sliced ? index_reader{offsets}[slice] : slice * count;
  }
};

/// Stored by row.
struct dense_pattern : layout {
  int64_t pitch = 0;
};

using pattern = std::variant<csr_pattern, coo_pattern, ell_pattern, hybrid_pattern, block_pattern,
                             diagonal_pattern, dense_pattern>;

inline const layout& layout_of(const pattern& a) {
  return *std::visit([](const layout& common) { return &common; }, a);
}

inline layout& layout_of(pattern& a) {
  return *std::visit([](layout& common) { return &common; }, a);
}

/// Calls `body` with typed offsets and columns. Offsets are never the narrower of the two.
template <class Body>
void with_typed(const csr_pattern& a, const Body& body) {
  if (a.columns.wide) {
    body(static_cast<const int64_t*>(a.offsets.data), static_cast<const int64_t*>(a.columns.data));
  } else {
    with_typed(a.offsets,
               [&](auto* offsets) { body(offsets, static_cast<const int32_t*>(a.columns.data)); });
  }
}

/// Which blocks a compressed matrix has.
inline csr_pattern pattern_of_blocks(const block_pattern& a) {
  return {{a.block_rows(), a.block_cols(), a.blocks, a.base, a.space}, a.offsets, a.columns};
}

/// CSR is BSR with blocks of one entry.
inline block_pattern as_blocks(const csr_pattern& a) {
  block_pattern result{a};
  result.blocks = a.stored;
  result.columns = a.columns;
  result.offsets = a.offsets;
  return result;
}

}  // namespace stipple::detail
