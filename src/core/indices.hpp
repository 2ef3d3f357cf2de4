// Index arrays whose width is known only at run time.
#pragma once

#include <limits>
#include <stipple/detail/pattern.hpp>

#include "core/portability.hpp"

namespace stipple::detail {

inline constexpr int64_t narrow_max = std::numeric_limits<int32_t>::max();

/// The column of an unused ELL slot, in either base.
inline constexpr int64_t ell_padding = -1;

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

struct index_writer {
  void* data = nullptr;
  bool wide = false;

  STIPPLE_SHARED void set(int64_t position, int64_t index) const {
    if (wide) {
      static_cast<int64_t*>(data)[position] = index;
    } else {
      static_cast<int32_t*>(data)[position] = static_cast<int32_t>(index);
    }
  }
};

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

inline const layout& layout_of(const pattern& a) {
  return *std::visit([](const layout& common) { return &common; }, a);
}

}  // namespace stipple::detail
