// Running sums, which all the threads of a warp or block must call together.
#pragma once

#include "exec/cuda/warp.cuh"

namespace stipple::detail {

/// Up to and including this lane.
template <class N>
__device__ N warp_running_sum(N value) {
#pragma unroll
  for (int step = 1; step < warp_size; step *= 2) {
    const N earlier = from_lane_below(value, step);
    value += lane_in_warp() >= step ? earlier : 0;
  }
  return value;
}

template <class N>
struct block_sums {
  /// Over the threads before this one.
  N before;
  N total;
};

/// Lives in shared memory. A barrier must pass between two uses.
template <class N, int Threads>
struct block_scan {
  static constexpr int warps = Threads / warp_size;

  __device__ block_sums<N> operator()(N value) {
    const N running = warp_running_sum(value);
    if (lane_in_warp() == warp_size - 1) {
      of_warps[warp_in_block()] = running;
    }
    __syncthreads();
    block_sums<N> sums{running - value, 0};
#pragma unroll
    for (int warp = 0; warp < warps; ++warp) {
      sums.before += warp < warp_in_block() ? of_warps[warp] : 0;
      sums.total += of_warps[warp];
    }
    return sums;
  }

  N of_warps[warps];
};

}  // namespace stipple::detail
