// Reading and searching the columns of a row.
#pragma once

#include "core/indices.hpp"

namespace stipple::detail {

/// Columns as they are stored. A wide one fits in its low half.
struct raw_columns {
  const std::byte* bytes;
  uint32_t stride;

  __device__ explicit raw_columns(index_array columns)
      : bytes(static_cast<const std::byte*>(columns.data)),
        stride(columns.wide ? sizeof(int64_t) : sizeof(int32_t)) {}

  __device__ raw_columns operator+(int64_t skipped) const {
    raw_columns rest = *this;
    rest.bytes += skipped * stride;
    return rest;
  }

  __device__ int32_t operator[](uint32_t position) const {
    return __ldg(reinterpret_cast<const int32_t*>(bytes + uint64_t{position} * stride));
  }
};

/// Gives the slot of each wanted column among `count` ascending ones, or -1. A negative column is
/// not wanted. The searches go side by side, so that their loads overlap.
template <int Searches, class Columns>
__device__ void find_columns(const int32_t (&wanted)[Searches], const Columns& columns, int count,
                             int (&slot)[Searches]) {
#pragma unroll
  for (int s = 0; s < Searches; ++s) {
    slot[s] = 0;
  }
  for (int left = count; left > 1; left -= left / 2) {
    const Columns ahead = columns + left / 2;
#pragma unroll
    for (int s = 0; s < Searches; ++s) {
      slot[s] += ahead[slot[s]] <= wanted[s] ? left / 2 : 0;
    }
  }
#pragma unroll
  for (int s = 0; s < Searches; ++s) {
    slot[s] = wanted[s] >= 0 && columns[slot[s]] == wanted[s] ? slot[s] : -1;
  }
}

}  // namespace stipple::detail
