// Index arrays whose width is known only at run time.
#pragma once

#include <limits>
#include <stipple/types.hpp>

#include "core/portability.hpp"

namespace stipple::detail {

inline constexpr int64_t narrow_max = std::numeric_limits<int32_t>::max();

struct index_array {
  const void* data = nullptr;
  bool wide = false;
};

template <index I>
STIPPLE_SHARED index_array erase(const I* data) {
  return {data, sizeof(I) == sizeof(int64_t)};
}

inline std::size_t index_bytes(bool wide) { return wide ? sizeof(int64_t) : sizeof(int32_t); }

/// Reads an index array, less its base.
struct index_reader {
  index_array array;
  int base = 0;

  STIPPLE_SHARED int64_t operator[](int64_t position) const {
    const int64_t raw = array.wide ? static_cast<const int64_t*>(array.data)[position]
                                   : static_cast<const int32_t*>(array.data)[position];
    // Unsigned, since padding and unvalidated input may hold any number.
    return static_cast<int64_t>(static_cast<uint64_t>(raw) - static_cast<uint64_t>(base));
  }
};

/// Loops that are bound by their arithmetic are built twice: for any matrix, and in 32 bits for one
/// whose sizes leave room for sums of a few. Calls body(Word{}).
template <class Body>
void with_word(int64_t largest_size, const Body& body) {
  largest_size < (int64_t{1} << 30) ? body(int32_t{}) : body(int64_t{});
}

/// A narrow word needs only the low half of a wide index.
template <class Word>
struct word_reader : index_reader {
  STIPPLE_SHARED Word operator[](Word position) const {
    static_assert(std::endian::native == std::endian::little);
    if constexpr (sizeof(Word) == sizeof(int64_t)) {
      return index_reader::operator[](position);
    } else {
      using low_half [[gnu::may_alias]] = int32_t;
      const low_half raw =
          static_cast<const low_half*>(array.data)[position << (array.wide ? 1 : 0)];
      return static_cast<Word>(raw) - static_cast<Word>(base);
    }
  }
};

/// Writes an index array, plus its base.
struct index_writer {
  void* data = nullptr;
  bool wide = false;
  int base = 0;

  STIPPLE_SHARED void set(int64_t position, int64_t index) const {
    if (wide) {
      static_cast<int64_t*>(data)[position] = index + base;
    } else {
      static_cast<int32_t*>(data)[position] = static_cast<int32_t>(index + base);
    }
  }
};

/// For the arrays of a pattern that is being filled.
inline index_writer writer_of(index_array array, int base = 0) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast)
  return {const_cast<void*>(array.data), array.wide, base};
}

inline index_array advanced(index_array array, int64_t count) {
  const auto* const bytes = static_cast<const char*>(array.data);
  return {bytes == nullptr ? nullptr : bytes + count * index_bytes(array.wide), array.wide};
}

/// Whether a stored index, in the given base, names one of `count` rows or columns.
template <class I>
STIPPLE_SHARED bool is_inside(I index, int base, int64_t count) {
  return static_cast<uint64_t>(int64_t{index}) - static_cast<uint64_t>(base) <
         static_cast<uint64_t>(count);
}

/// Calls `body` with the array as a typed pointer.
template <class Body>
void with_typed(index_array array, const Body& body) {
  if (array.wide) {
    body(static_cast<const int64_t*>(array.data));
  } else {
    body(static_cast<const int32_t*>(array.data));
  }
}

}  // namespace stipple::detail
