// Reading indices several at a time, which keeps a GPU's memory busy and a CPU's vectors full.
#pragma once

#include "exec/parallel.hpp"

namespace stipple::detail {
// Each back end has its own.
namespace {

inline constexpr int batch_size = this_executor::is_serial ? 64 : 8;

template <class I, int Size = batch_size>
struct alignas(16) index_batch {
  I at[Size];
};

/// From `first` on, in an array of `count` indices. Places past the last repeat it.
template <class I>
STIPPLE_SHARED index_batch<I> load_batch(const I* indices, int64_t first, int64_t count) {
  if (first + batch_size <= count && reinterpret_cast<std::uintptr_t>(indices + first) % 16 == 0) {
    return *reinterpret_cast<const index_batch<I>*>(indices + first);
  }
  index_batch<I> batch;
  for (int i = 0; i < batch_size; ++i) {
    batch.at[i] = indices[smaller(first + i, count - 1)];
  }
  return batch;
}

/// is_inside in the arithmetic of the index type.
template <class I>
struct index_bounds {
  using word = std::make_unsigned_t<I>;

  word base;
  word count;

  index_bounds(int first, int64_t size)
      : base(first),
        count(static_cast<word>(
            smaller<uint64_t>(size, uint64_t{std::numeric_limits<I>::max()} + 1 - first))) {}

  [[nodiscard]] STIPPLE_SHARED bool has(I index) const {
    return static_cast<word>(index) - base < count;
  }

  [[nodiscard]] STIPPLE_SHARED bool has_all(const index_batch<I>& batch) const {
    int outside = 0;
    for (const I index : batch.at) {
      outside |= has(index) ? 0 : 1;
    }
    return outside == 0;
  }
};

}  // namespace
}  // namespace stipple::detail
