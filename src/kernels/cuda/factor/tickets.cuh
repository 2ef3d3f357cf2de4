// Taking the tasks of a row_schedule.
#pragma once

#include "exec/cuda/launch.cuh"
#include "kernels/cuda/factor/shape.cuh"

namespace stipple::detail {

/// Calls work(task) with a whole warp. A block takes one ticket for all its warps.
template <class Work>
__device__ void take_tasks(pivot_tally& tally, int64_t count, const Work& work) {
  __shared__ uint32_t tickets[2];
  for (int turn = 0;; turn ^= 1) {
    if (threadIdx.x == 0) {
      tickets[turn] = atomicAdd(&tally.tickets, 1U);
    }
    __syncthreads();
    const int64_t first = int64_t{tickets[turn]} * warps_per_block;
    if (first >= count) {
      return;
    }
    if (first + warp_in_block() < count) {
      work(first + warp_in_block());
    }
  }
}

inline launch_shape shape_for(const cuda_executor& ex, const row_schedule& schedule) {
  constexpr int most_blocks_at_once = 10;
  const auto blocks = ceil_div<int64_t>(smaller(schedule.warps, schedule.tasks), warps_per_block);
  return {.blocks = smaller(blocks, int64_t{ex.multiprocessors} * most_blocks_at_once),
          .threads = warps_per_block * warp_size};
}

}  // namespace stipple::detail
