// Decoding one lane of a packed slice.
#pragma once

#include "core/packed_format.hpp"

namespace stipple::detail::packed {

class column_reader {
 public:
  STIPPLE_SHARED column_reader(const uint32_t* stream, const slice& from, int lane)
      : stream_(stream + lane), position_(from.position), first_row_(from.first_row) {
    row = first_row_ + (from.row_bits == 0 ? static_cast<uint32_t>(lane) >> from.group_bits
                                           : take(from.row_bits));
    mask = from.mask_bits == 0 ? low_bits(~0U, from.slots) : take(from.mask_bits);
    column_ = row;
  }

  /// Means nothing at a hole.
  STIPPLE_SHARED uint32_t next(column_header header) {
    column_ = (header.follows() ? column_ : first_row_) + header.base() + take(header.width());
    return column_;
  }

  uint32_t row;
  /// Bit s is set if slot s holds an entry.
  uint32_t mask;

 private:
  STIPPLE_SHARED uint32_t take(uint32_t width) {
    const uint32_t code = low_bits(stream_window(stream_, position_), width);
    position_ += width;
    return code;
  }

  const uint32_t* stream_;
  uint32_t position_;
  uint32_t first_row_;
  uint32_t column_;
};

STIPPLE_SHARED inline uint32_t sign_last(uint32_t top) { return funnel_shift(top, top, 31); }
STIPPLE_SHARED inline uint32_t sign_first(uint32_t top) { return funnel_shift(top, top, 1); }

template <class T, bool HasTable>
class value_reader {
 public:
  STIPPLE_SHARED value_reader(const value_tile& tile, int lane)
      : headers_(tile.headers()),
        stream_(tile.stream() + lane),
        whole_words_(tile.whole_words() + (HasTable ? 0 : lane)) {}

  /// Means nothing at a hole.
  STIPPLE_SHARED T operator[](int slot) const {
    if constexpr (HasTable) {
      const value_header header{headers_[slot]};
      struct alignas(sizeof(T)) aligned {
        T value;
      };
      return bits_as<T>(
          reinterpret_cast<const aligned*>(whole_words_)[header.table_base() + code(header)]);
    } else if constexpr (is_complex<T>) {
      return {part(2 * slot), part(2 * slot + 1)};
    } else {
      return part(slot);
    }
  }

 private:
  [[nodiscard]] STIPPLE_SHARED uint32_t code(value_header header) const {
    return low_bits(stream_window(stream_, header.position()), header.width());
  }

  [[nodiscard]] STIPPLE_SHARED real_t<T> part(int index) const {
    const value_header header{headers_[index]};
    const uint32_t top = sign_first(header.top_base() + code(header));
    if constexpr (std::is_same_v<real_t<T>, float>) {
      return bits_as<float>(top);
    } else {
      return bits_as<double>((uint64_t{top} << 32U) | whole_words_[index * lanes]);
    }
  }

  const uint32_t* headers_;
  const uint32_t* stream_;
  const uint32_t* whole_words_;
};

/// Calls `body` with the reader that suits the tile.
template <class T, class Body>
STIPPLE_WORKER void with_value_reader(const value_tile& tile, int lane, const Body& body) {
  if (tile.table_size > 0) {
    body(value_reader<T, true>(tile, lane));
  } else {
    body(value_reader<T, false>(tile, lane));
  }
}

/// Calls body(row, column, value) for each entry of one lane of a slice.
template <class T, class Body>
STIPPLE_WORKER void for_each_in_lane(const pattern_tile& pattern, const value_tile& values,
                                     const slice& from, int lane, const Body& body) {
  with_value_reader<T>(values, lane, [&](const auto& value_at) {
    column_reader columns(pattern.stream(), from, lane);
    for (int slot = 0; slot < from.slots; ++slot) {
      const uint32_t column = columns.next({pattern.headers()[from.first_slot + slot]});
      if (((columns.mask >> slot) & 1U) != 0) {
        body(columns.row, column, value_at[from.first_slot + slot]);
      }
    }
  });
}

}  // namespace stipple::detail::packed
