// Numbering the items that are kept, with a bit and a half for each.
#pragma once

#include "exec/executor.hpp"

namespace stipple::detail {

/// A byte for each item: one to keep it, else zero. There is room for one past the last.
using keep_flags = buffer<std::uint8_t>;

inline keep_flags allocate_flags(executor& ex, int64_t count) {
  return ex.allocate<std::uint8_t>(count + 1);
}

struct selection_view {
  const uint32_t* masks = nullptr;
  const int64_t* before = nullptr;

  [[nodiscard]] STIPPLE_SHARED bool has(int64_t item) const {
    return ((masks[item >> 5] >> (item & 31)) & 1U) != 0;
  }
  /// How many earlier items are kept. Also answers for the item past the last.
  [[nodiscard]] STIPPLE_SHARED int64_t rank(int64_t item) const {
    return before[item >> 5] + count_ones(low_bits(masks[item >> 5], item & 31));
  }
};

struct selection {
  buffer<uint32_t> masks;
  index_buffer before;
  int64_t count = 0;

  [[nodiscard]] selection_view view() const {
    return {masks.data(), static_cast<const int64_t*>(before.array().data)};
  }
};

/// Waits.
template <class Executor>
selection select(Executor& ex, const keep_flags& flags, int64_t count);

}  // namespace stipple::detail
