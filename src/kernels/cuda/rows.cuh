// Ending rows: those that a product skips, and those cut into pieces.
#pragma once

#include "exec/cuda/launch.cuh"
#include "exec/cuda/mailbox.cuh"
#include "exec/cuda/memory_access.cuh"
#include "exec/cuda/warp.cuh"
#include "kernels/spmv.hpp"

namespace stipple::detail {

/// In the other order, a series of small launches would fill the GPU with blocks that wait, and
/// each launch would then crowd onto the multiprocessors that come free first.
__device__ inline void await_then_admit() {
  await_previous_kernel();
  admit_next_kernel();
}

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

/// Hands in one of `count` numbers, with a whole warp. The last to arrive gets their sum, taken in
/// their order, so that it does not depend on who that is. Returns whether this was the last.
///
/// One that `looks_ahead` reads the boxes while the counter's answer is on its way. That saves the
/// last a trip to the L2 cache, but slows a grid in which many meet.
template <class Y>
__device__ bool meet(Y* boxes, uint32_t* arrivals, uint32_t count, Y* own_box, Y& sum,
                     bool looks_ahead) {
  uint32_t earlier = 0;
  if (lane_in_warp() == 0) {
    post(own_box, sum);
    // The counter wraps to zero on the last arrival, ready for the next product.
    earlier = atomicInc(arrivals, count - 1);
  }
  uint32_t piece = lane_in_warp();
  auto seen = box_contents<Y>::filled_with(0);
  if (looks_ahead && count <= warp_size && piece < count) {
    seen = box_contents<Y>::of(boxes + piece);
  }
  if (from_lane(earlier, 0) != count - 1) {
    return false;
  }
  constexpr int batch = 4;
  Y total{};
  if (!seen.is_empty()) {
    total += seen.number();
    boxes[piece] = Y{};
    piece += warp_size;
  }
#pragma unroll 1
  for (; piece + (batch - 1) * warp_size < count; piece += batch * warp_size) {
    total += collect<batch>(boxes + piece, warp_size);
  }
#pragma unroll 1
  for (; piece < count; piece += warp_size) {
    total += collect<1>(boxes + piece, warp_size);
  }
  sum = group_sum(total);
  return true;
}

/// Hands in one piece of a row, with a whole warp.
template <class Y>
__device__ void finish_piece(const piece_sums<Y>& meeting, int64_t first, uint32_t count,
                             int64_t own, Y sum, const epilogue<Y>& ending, int64_t row,
                             bool looks_ahead = false) {
  if (meet(meeting.sums + first, meeting.arrivals + first, count, meeting.sums + own, sum,
           looks_ahead) &&
      lane_in_warp() == 0) {
    ending.finish(row, sum);
  }
}

inline constexpr int tile_threads = 128;
inline constexpr int tile_warps = tile_threads / warp_size;

/// For launch bounds: a multiprocessor before sm_80 holds only 1,024 threads.
constexpr int blocks_that_fit(int wanted) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
  return smaller(wanted, 1024 / tile_threads);
#else
  return wanted;
#endif
}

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
