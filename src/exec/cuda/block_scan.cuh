// A running sum, which all the threads of a block must call together.
#pragma once

#include "exec/cuda/warp.cuh"

namespace stipple::detail {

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
