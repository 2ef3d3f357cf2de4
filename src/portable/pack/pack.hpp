// Building the packed format from general CSR. The pattern is encoded once; values any number of
// times.
#pragma once

#include "core/packed_format.hpp"
#include "core/value_source.hpp"
#include "exec/executor.hpp"

namespace stipple::detail::packed {

/// The sizes that suit a back end's kernel.
struct shape {
  /// Rows take more lanes each rather than more slots than this.
  int slice_slots = most_slice_slots;
  /// A row that needs more slots than this in all the lanes is cut into pieces.
  int piece_slots = most_slice_slots;
  int tile_slots = 0;
  /// Where it can, a tile takes a multiple of this many slices.
  int tile_step = 1;
  /// Tiles take fewer slices than they could, if there are then still no more tiles than this.
  int spread_over = 1;
  /// Rows are sorted by length only if that leaves at most this percentage of the work.
  int sorted_percent = 90;
  /// Whether values are worth compressing at all. A slot's uniform values always are.
  bool compress_values = true;
  /// A tile uses a table only if it leaves at most this percentage of the plain values' bytes.
  int table_percent = 85;
  /// A pattern of more bytes a slot than this is heavy: its product is bound by gathering x. Its
  /// values are not coded raw, and its tables must save much more.
  int heavy_pattern_bytes = std::numeric_limits<int>::max();
  /// Tiles of values, and plain values within them, start at multiples of this many words.
  int value_alignment = unit_words;
  /// Side by side, a slice's columns and a tile's places in its table have codes of one width.
  /// Those columns count from the first row, and holes repeat a column of their slot. Only slices
  /// of consecutive rows with a lane each are then diagonal.
  code_layout layout = code_layout::by_lane;
};

struct tiles {
  buffer<unit> units;
  buffer<int64_t> starts;
  int64_t unit_count = 0;

  [[nodiscard]] tile_array view() const { return {units.data(), starts.data()}; }
  [[nodiscard]] std::size_t bytes() const { return units.bytes() + starts.bytes(); }
};

struct encoded_pattern {
  packed::shape shape;
  int64_t tile_count = 0;
  int64_t slot_count = 0;
  packed::tiles tiles;
  buffer<piece_range> pieces;
  int64_t piece_count = 0;
  /// The source's, with base 0, for finding each lane's values.
  index_buffer offsets;
};

struct encoded_values {
  packed::tiles tiles;
  buffer<tile_place> places;
  int64_t largest_stage = 0;

  [[nodiscard]] std::size_t bytes() const { return tiles.bytes() + places.bytes(); }
};

/// Waits.
template <class Executor>
encoded_pattern encode_pattern(Executor& ex, const csr_pattern& a, const shape& sizes);

/// Values that are `changing` are stored plainly. Waits.
template <class Executor, class T>
encoded_values encode_values(Executor& ex, const encoded_pattern& pattern, value_source<T> values,
                             bool changing);

/// Replaces values that were encoded as changing. On a GPU it is one kernel.
template <class Executor, class T>
void overwrite_values(Executor& ex, const encoded_pattern& pattern, value_source<T> values,
                      const encoded_values& target);

/// Writes the columns and values of the rows that were packed.
template <class Executor, class T>
void unpack(Executor& ex, const encoded_pattern& pattern, const encoded_values& values,
            index_writer columns, T* to);

}  // namespace stipple::detail::packed
