// Ending rows: those that a product skips, and those cut into pieces.
#pragma once

#include "exec/cuda/launch.cuh"
#include "exec/cuda/memory_access.cuh"
#include "exec/cuda/warp.cuh"
#include "kernels/spmv.hpp"

namespace stipple::detail {

/// If alpha is zero, writes all of y with the whole grid and returns true.
template <class Y>
__device__ bool finish_without_matrix(const epilogue<Y>& ending, int64_t rows) {
  if (!ending.skips_matrix()) {
    return false;
  }
#pragma unroll 1
  for (int64_t row = thread_in_grid(); row < rows; row += threads_in_grid()) {
    ending.start(row);
  }
  return true;
}

/// Hands in one piece of a row, with a whole warp. The last to arrive adds all the pieces in their
/// order, so the result does not depend on who that is.
template <class Y>
__device__ void finish_piece(const piece_sums<Y>& meeting, int64_t first, uint32_t count,
                             int64_t own, Y sum, const epilogue<Y>& ending, int64_t row) {
  uint32_t earlier = 0;
  if (lane_in_warp() == 0) {
    meeting.sums[own] = sum;
    // The counter wraps to zero on the last arrival, ready for the next product.
    asm volatile("atom.release.gpu.global.inc.u32 %0, [%1], %2;"
                 : "=r"(earlier)
                 : "l"(meeting.arrivals + first), "r"(count - 1)
                 : "memory");
  }
  if (from_lane(earlier, 0) != count - 1) {
    return;
  }
  // An acquiring fence would empty the L1 cache of x. These loads go past it, and cannot start
  // before the counter is known.
  Y total{};
#pragma unroll 4
  for (uint32_t piece = lane_in_warp(); piece < count; piece += warp_size) {
    total += load_fresh(meeting.sums + first + piece);
  }
  total = group_sum(total);
  if (lane_in_warp() == 0) {
    ending.finish(row, total);
  }
}

inline constexpr int tile_threads = 128;
inline constexpr int tile_warps = tile_threads / warp_size;

/// Hands in a tile's piece of a row that the tiles from `first_tile` to `last_tile` share.
/// Two rows share at most one tile, so the sums of different rows never meet.
template <class Y>
__device__ void finish_tile_piece(const piece_sums<Y>& meeting, int64_t first_tile,
                                  int64_t last_tile, int64_t tile, Y sum, const epilogue<Y>& ending,
                                  int64_t row) {
  finish_piece(meeting, 2 * first_tile, static_cast<uint32_t>(last_tile - first_tile + 1),
               first_tile + tile, sum, ending, row);
}

}  // namespace stipple::detail
