// What a block takes of CSR, and what its threads take of that.
#pragma once

#include "core/row_tiles.hpp"

namespace stipple::detail {

/// A matrix that cannot fill the GPU many times over is bound by latency, and takes as long as its
/// slowest block.
inline bool is_large(const layout& a) { return a.stored >= 4'000'000; }

struct tile_bounds {
  tile_start from;
  tile_start to;
};

/// A stretch of a tile's entries.
struct entry_range {
  int begin;
  int end;

  __device__ int length() const { return end - begin; }

  /// One of 2^bits equal parts.
  __device__ entry_range part(int n, int bits) const {
    const int each = (length() + (1 << bits) - 1) >> bits;
    return {begin + n * each, smaller(begin + (n + 1) * each, end)};
  }
};

}  // namespace stipple::detail
