// The layout of an optimized matrix, the same on every back end. docs/packed-format.md describes
// it.
#pragma once

#include "core/scalar.hpp"

namespace stipple::detail::packed {

/// A slice is this many lanes wide, and a slot is one entry or hole in each lane.
inline constexpr int lanes = 32;
inline constexpr int most_slice_slots = 32;
inline constexpr int most_tile_slices = 64;

template <class T>
inline constexpr int words_in = sizeof(T) / sizeof(uint32_t);
template <class T>
inline constexpr int parts_in = is_complex<T> ? 2 : 1;

constexpr int tile_slot_limit(std::size_t value_bytes) { return value_bytes > 8 ? 64 : 128; }
template <class T>
inline constexpr int most_tile_slots = tile_slot_limit(sizeof(T));

/// Values are handled as bits alone, so that every NaN and each zero stays as it is.
template <class T>
struct alignas(sizeof(T)) value_bits {
  uint32_t words[words_in<T>];
};

/// Tiles, and the sections within them, start at multiples of this many words.
inline constexpr int unit_words = 4;

struct alignas(16) unit {
  uint32_t words[unit_words];
};

/// Decoders read ahead without checking, by at most this many units.
inline constexpr int spare_units = 4 * lanes / unit_words;

/// A stream is a series of fields, each with one code for every lane. A position counts the bits
/// that one lane has before it.
enum class code_layout : std::uint8_t {
  /// Each lane has its own words: its word w is at w * lanes + lane. Widths are arbitrary.
  by_lane,
  /// A field is an array of codes that starts at the word of its position. Widths are 1 for masks
  /// and else whole bytes, so that a CPU can load codes as they are.
  side_by_side
};

STIPPLE_SHARED inline int whole_bytes(int width) { return width <= 8 ? 8 : width <= 16 ? 16 : 32; }

/// Side by side, rows that do not follow one another have this.
using row_code = std::uint16_t;

STIPPLE_SHARED inline uint32_t code_in_field(const uint32_t* field, int lane, uint32_t width) {
  const uint32_t bit = static_cast<uint32_t>(lane) * width;
  return low_bits(field[bit / 32] >> (bit % 32), width);
}

/// The 32 bits of a lane from the position that `word` holds under `position_mask`.
STIPPLE_SHARED inline uint32_t stream_window(const uint32_t* lane_stream, uint32_t word,
                                             uint32_t position_mask = ~0U) {
  const auto* const low = reinterpret_cast<const uint32_t*>(
      reinterpret_cast<const char*>(lane_stream) + (word & position_mask & ~31U) * sizeof word);
  return funnel_shift(low[0], low[lanes], word);
}

STIPPLE_SHARED inline int stream_words(code_layout layout, uint32_t end) {
  return round_up(static_cast<int>(end), layout == code_layout::by_lane ? lanes : unit_words);
}

struct alignas(16) slice {
  /// The smallest of the slice's rows.
  uint32_t first_row;
  /// For a piece of a cut row, one more than its place among the partial sums; else zero.
  uint32_t piece;
  /// Where the stream holds the rows, then a bit a slot for whether it is an entry, then columns.
  std::uint16_t position;
  std::uint8_t first_slot;
  std::uint8_t slots;
  /// Each row takes 2^group_bits neighbouring lanes.
  std::uint8_t group_bits;
  /// Lanes past this many are idle.
  std::uint8_t used_lanes;
  /// Zero when the rows follow one another.
  std::uint8_t row_bits;
  /// Without holes the stream has no mask.
  bool has_holes : 1;
  /// Whether every column follows the one before it with a code of no bits.
  bool diagonal : 1;
  /// Whether the codes of slots 0 and 1, 2 and 3, and so on, take at most 32 bits together.
  bool narrow : 1;
  std::uint8_t unused : 5;

  [[nodiscard]] STIPPLE_SHARED uint32_t mask_bits() const { return has_holes ? slots : 0; }
};

/// A lane's column is base + code, past the previous slot's column or else past the slice's first
/// row, modulo 2^32. Before the first slot comes the lane's row.
struct column_header {
  static constexpr int base_bits = 25;

  uint32_t word;

  STIPPLE_SHARED static column_header of(int32_t base, bool follows, int width) {
    return {(static_cast<uint32_t>(base) << 7U) | (follows ? 64U : 0U) |
            static_cast<uint32_t>(width)};
  }
  [[nodiscard]] STIPPLE_SHARED uint32_t width() const { return word & 63U; }
  [[nodiscard]] STIPPLE_SHARED bool follows() const { return (word & 64U) != 0; }
  [[nodiscard]] STIPPLE_SHARED uint32_t base() const {
    return static_cast<uint32_t>(static_cast<int32_t>(word) >> 7);
  }
};

/// A header of values keeps the position of its codes in the bits under this mask.
inline constexpr uint32_t position_mask = 8191;

/// A lane's value is at base + code in the tile's table.
struct table_header {
  uint32_t word;

  STIPPLE_SHARED static table_header of(uint32_t base, int width, uint32_t position) {
    return {(base << 19U) | (static_cast<uint32_t>(width) << 13U) | position};
  }
  [[nodiscard]] STIPPLE_SHARED uint32_t width() const { return (word >> 13U) & 31U; }
  [[nodiscard]] STIPPLE_SHARED uint32_t base() const { return word >> 19U; }
};

/// The top word of a lane's real or imaginary part, rotated to put the sign last, is base + code
/// modulo 2^32. The position doubles as the low bits of the base, which spares decoders a mask.
struct raw_header {
  uint32_t word;

  STIPPLE_SHARED static raw_header covering(uint32_t low, uint32_t high, uint32_t position) {
    const raw_header narrow{((low - (position << 6U)) >> 19U << 13U) | position};
    const uint32_t top_code = high - narrow.base();
    const int width = top_code < high - low ? 32 : bit_width(top_code);
    return {narrow.word | (static_cast<uint32_t>(width) << 26U)};
  }
  [[nodiscard]] STIPPLE_SHARED uint32_t width() const { return word >> 26U; }
  [[nodiscard]] STIPPLE_SHARED uint32_t base() const { return word << 6U; }
};

enum class value_coding : int32_t {  // NOLINT(performance-enum-size): a word of the layout
  /// Whole values, slot by slot, without headers.
  plain,
  /// Top words as codes, always by lane, and the low words of doubles whole.
  raw,
  table,
  /// A table, and one value for all the lanes of each slot.
  uniform
};

/// Words for `count` headers and a blank one after them, which lets decoders take slots in pairs.
STIPPLE_SHARED inline int header_words(int count, int parts = 1) {
  return round_up((count + 1) * parts, unit_words);
}

/// A tile's pattern is this, its slices, its column headers and its stream.
struct alignas(16) pattern_tile {
  int32_t slice_count;
  int32_t slot_count;
  int32_t headers_at;
  int32_t stream_at;

  [[nodiscard]] STIPPLE_SHARED const uint32_t* words() const {
    return reinterpret_cast<const uint32_t*>(this);
  }
  [[nodiscard]] STIPPLE_SHARED const slice* slices() const {
    return reinterpret_cast<const slice*>(this + 1);
  }
  [[nodiscard]] STIPPLE_SHARED const uint32_t* headers() const { return words() + headers_at; }
  [[nodiscard]] STIPPLE_SHARED const uint32_t* stream() const { return words() + stream_at; }
};

/// A tile's values are this, its value headers, its stream, and whole words: plain values, the
/// table, or the low words of double parts. Holes hold finite values, so a decoder need only
/// take x as zero there.
struct alignas(16) value_tile {
  value_coding coding;
  int32_t table_size;
  int32_t stream_at;
  int32_t whole_words_at;

  [[nodiscard]] STIPPLE_SHARED const uint32_t* words() const {
    return reinterpret_cast<const uint32_t*>(this);
  }
  [[nodiscard]] STIPPLE_SHARED const uint32_t* headers() const { return words() + unit_words; }
  [[nodiscard]] STIPPLE_SHARED const uint32_t* stream() const { return words() + stream_at; }
  [[nodiscard]] STIPPLE_SHARED const uint32_t* whole_words() const {
    return words() + whole_words_at;
  }
};

/// A run of units in a tile_array. (nvcc takes 64-bit bit-fields apart byte by byte.)
struct unit_run {
  uint64_t word;

  STIPPLE_SHARED static unit_run of(int64_t start, int64_t count) {
    return {static_cast<uint64_t>(start) << 16U | static_cast<uint64_t>(count)};
  }
  [[nodiscard]] STIPPLE_SHARED uint64_t start() const { return word >> 16U; }
  [[nodiscard]] STIPPLE_SHARED uint32_t count() const { return word & 0xffffU; }
};

/// What a GPU stages of a tile in shared memory: all but plain values, which go straight to
/// registers. A CPU has the whole of each tile here, in the order in which it takes them.
struct alignas(16) tile_place {
  unit_run pattern;
  unit_run values;
};

/// The partial sums of one cut row.
struct piece_range {
  uint32_t first;
  uint32_t count;
};

/// Tiles of one kind, back to back.
struct tile_array {
  const unit* units = nullptr;
  /// In units; one more than there are tiles.
  const int64_t* starts = nullptr;

  template <class Tile>
  [[nodiscard]] STIPPLE_SHARED const Tile& at(int64_t tile) const {
    return *reinterpret_cast<const Tile*>(units + starts[tile]);
  }
};

template <class T>
struct matrix {
  int64_t tile_count = 0;
  tile_array pattern;
  tile_array values;
  /// For each piece of a cut row, all the pieces of that row.
  const piece_range* pieces = nullptr;
  int64_t piece_count = 0;
  const tile_place* places = nullptr;
  /// The most units that are staged for one tile.
  int64_t largest_stage = 0;
  int64_t total_units = 0;
  int64_t slot_count = 0;
  /// Whether the values may have been written by work that is still queued.
  bool in_flux = false;
};

}  // namespace stipple::detail::packed
