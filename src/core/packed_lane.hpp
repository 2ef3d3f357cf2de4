// Decoding one lane of a packed slice.
#pragma once

#include "core/packed_format.hpp"

namespace stipple::detail::packed {

/// Removes the lowest bits of a window, and returns them.
STIPPLE_SHARED inline uint32_t take_bits(uint32_t& window, uint32_t width) {
  const uint32_t code = low_bits(window, width);
  window = shift_right(window, width);
  return code;
}

/// Columns come as distances from the slice's first row, and mean nothing at holes.
template <code_layout Layout>
class column_reader {
 public:
  STIPPLE_SHARED column_reader(const uint32_t* stream, const slice& from, int lane)
      : stream_(in_register(stream + (by_lane ? lane : 0))), lane_(lane), position_(from.position) {
    distance_ =
        from.row_bits == 0 ? static_cast<uint32_t>(lane) >> from.group_bits : take(from.row_bits);
    row = from.first_row + distance_;
    mask = from.has_holes ? take_mask(from.slots) : low_bits(~0U, from.slots);
  }

  /// In a narrow slice, the second slot of each pair may say so, and spare a read of the stream.
  STIPPLE_SHARED int32_t next(column_header header, bool second_of_pair = false) {
    distance_ = (header.follows() ? distance_ : 0) + take(header.width(), second_of_pair);
    return next_diagonal(header);
  }

  /// The same as `next`, for a diagonal slice.
  STIPPLE_SHARED int32_t next_diagonal(column_header header) {
    distance_ += header.base();
    return static_cast<int32_t>(distance_);
  }

  uint32_t row;
  /// Bit s is set if slot s holds an entry.
  uint32_t mask;

 private:
  static constexpr bool by_lane = Layout == code_layout::by_lane;

  STIPPLE_SHARED uint32_t take(uint32_t width, bool second_of_pair = false) {
    const uint32_t position = position_;
    position_ += width;
    if constexpr (by_lane) {
      return take_bits(window_ = second_of_pair ? window_ : stream_window(stream_, position),
                       width);
    } else {
      return code_in_field(stream_ + position, lane_, width);
    }
  }

  STIPPLE_SHARED uint32_t take_mask(uint32_t slots) {
    if constexpr (by_lane) {
      return take(slots);
    } else {
      uint32_t bits = 0;
      for (uint32_t slot = 0; slot < slots; ++slot) {
        bits |= take(1) << slot;
      }
      return bits;
    }
  }

  const uint32_t* stream_;
  int lane_;
  uint32_t position_;
  uint32_t distance_;
  uint32_t window_ = 0;
};

STIPPLE_SHARED inline uint32_t sign_last(uint32_t top) { return funnel_shift(top, top, 31); }
STIPPLE_SHARED inline uint32_t sign_first(uint32_t top) { return funnel_shift(top, top, 1); }

template <class T, value_coding Coding, code_layout Layout = code_layout::by_lane>
class value_reader {
 public:
  static constexpr bool is_plain = Coding == value_coding::plain;

  /// `tile` may be a copy that leaves plain values in the `original`.
  STIPPLE_SHARED value_reader(const value_tile& tile, const uint32_t* original, int lane)
      : headers_(tile.headers()),
        stream_(in_register(tile.stream() + (by_lane ? lane : 0))),
        whole_words_((is_plain ? original : tile.words()) + tile.whole_words_at +
                     lane * lane_words),
        lane_(lane) {}

  [[nodiscard]] STIPPLE_SHARED const value_bits<T>* plain_value(std::ptrdiff_t slot) const {
    return whole_values() + slot * lanes;
  }

  /// A slot that is read right after the one before it may say so, but not twice in a row.
  STIPPLE_SHARED T read(int slot, bool second_of_pair = false) {
    if constexpr (is_plain) {
      return bits_as<T>(*plain_value(slot));
    } else if constexpr (Coding != value_coding::raw) {
      const table_header header{headers_[slot]};
      const uint32_t step = Coding == value_coding::table ? code(header, second_of_pair) : 0;
      return bits_as<T>(whole_values()[header.base() + step]);
    } else if constexpr (is_complex<T>) {
      return {part(2 * slot), part(2 * slot + 1)};
    } else {
      return part(slot);
    }
  }

 private:
  static constexpr bool by_lane = Layout == code_layout::by_lane;
  static constexpr std::ptrdiff_t lane_words = is_plain                      ? words_in<T>
                                               : Coding == value_coding::raw ? 1
                                                                             : 0;

  [[nodiscard]] STIPPLE_SHARED const value_bits<T>* whole_values() const {
    return reinterpret_cast<const value_bits<T>*>(whole_words_);
  }

  template <class Header>
  STIPPLE_SHARED uint32_t code(Header header, bool second_of_pair = false) {
    if constexpr (by_lane) {
      window_ = second_of_pair ? window_ : stream_window(stream_, header.word, position_mask);
      return take_bits(window_, header.width());
    } else {
      return code_in_field(stream_ + (header.word & position_mask), lane_, header.width());
    }
  }

  STIPPLE_SHARED real_t<T> part(int index) {
    const raw_header header{headers_[index]};
    const uint32_t top = sign_first(header.base() + code(header));
    if constexpr (std::is_same_v<real_t<T>, float>) {
      return bits_as<float>(top);
    } else {
      return bits_as<double>((uint64_t{top} << 32U) | whole_words_[std::ptrdiff_t{index} * lanes]);
    }
  }

  const uint32_t* headers_;
  const uint32_t* stream_;
  const uint32_t* whole_words_;
  int lane_;
  uint32_t window_ = 0;
};

/// Calls `body` with the reader that suits the tile.
template <class T, code_layout Layout, class Body>
STIPPLE_WORKER void with_value_reader(const value_tile& tile, const uint32_t* original, int lane,
                                      const Body& body) {
  if (tile.coding == value_coding::plain) {
    body(value_reader<T, value_coding::plain>(tile, original, lane));
  } else if (tile.coding == value_coding::raw) {
    body(value_reader<T, value_coding::raw>(tile, original, lane));
  } else if (tile.coding == value_coding::table) {
    body(value_reader<T, value_coding::table, Layout>(tile, original, lane));
  } else {
    body(value_reader<T, value_coding::uniform>(tile, original, lane));
  }
}

/// Calls body(row, column, value) for each entry of one lane of a slice.
template <class T, code_layout Layout, class Body>
STIPPLE_WORKER void for_each_in_lane(const pattern_tile& pattern, const value_tile& values,
                                     const slice& from, int lane, const Body& body) {
  with_value_reader<T, Layout>(values, values.words(), lane, [&](auto reader) {
    column_reader<Layout> columns(pattern.stream(), from, lane);
    for (int slot = 0; slot < from.slots; ++slot) {
      const uint32_t column =
          from.first_row + columns.next({pattern.headers()[from.first_slot + slot]});
      if (((columns.mask >> slot) & 1U) != 0) {
        body(columns.row, column, reader.read(from.first_slot + slot));
      }
    }
  });
}

}  // namespace stipple::detail::packed
