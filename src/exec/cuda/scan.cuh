// write_starts of exec/parallel.hpp as one kernel, since a small one costs only its launches.
#pragma once

#include "exec/cuda/block_scan.cuh"
#include "exec/cuda/loops.cuh"

namespace stipple::detail {

/// What the blocks before this one add up to. Blocks are numbered by ticket, so those have started.
/// Each posts its sum plus one, which is then its own flag.
__device__ inline int64_t sum_before_block(device_words* words, uint32_t block, int64_t own) {
  __shared__ block_scan<int64_t, loop_threads> scan;
  volatile int64_t* const sums = words->scan_sums;
  if (threadIdx.x == 0) {
    sums[block] = own + 1;
  }
  int64_t before = 0;
  for (uint32_t earlier = threadIdx.x; earlier < block; earlier += loop_threads) {
    int64_t posted = 0;
    while ((posted = sums[earlier]) == 0) {
    }
    before += posted - 1;
  }
  before = scan(before).total;
  if (is_last_block(&words->arrivals)) {
    for (uint32_t each = threadIdx.x; each < gridDim.x; each += loop_threads) {
      sums[each] = 0;
    }
  }
  return before;
}

/// A warp stores the sizes of its share, and then turns them into their starts.
template <class Size>
__global__ void __launch_bounds__(loop_threads)
    scan_kernel(int64_t count, int64_t share, Size size_of, int64_t* starts, device_words* words,
                uint64_t* total) {
  __shared__ block_scan<int64_t, loop_threads> scan;
  __shared__ uint32_t block;
  if (threadIdx.x == 0) {
    block = atomicInc(&words->scan_tickets, gridDim.x - 1);
  }
  __syncthreads();
  const int64_t first = (int64_t{block} * scan.warps + warp_in_block()) * share + lane_in_warp();
  const int64_t last = smaller(first - lane_in_warp() + share, count);
  int64_t own = 0;
  for (int64_t i = first; i < last; i += warp_size) {
    own += starts[i] = size_of(i);
  }
  const block_sums<int64_t> sums = scan(own);
  const int64_t before = sum_before_block(words, block, sums.total);
  if (block + 1 == gridDim.x && threadIdx.x == 0) {
    *total = starts[count] = before + sums.total;
  }
  int64_t next = before + from_lane(sums.before, 0);
  for (int64_t i = first; i - lane_in_warp() < last; i += staged_steps * warp_size) {
    int64_t sizes[staged_steps];
#pragma unroll
    for (int step = 0; step < staged_steps; ++step) {
      sizes[step] = i + step * warp_size < last ? starts[i + step * warp_size] : 0;
    }
#pragma unroll
    for (int step = 0; step < staged_steps; ++step) {
      const int64_t through = next + warp_running_sum(sizes[step]);
      if (i + step * warp_size < last) {
        starts[i + step * warp_size] = through - sizes[step];
      }
      next = from_lane(through, warp_size - 1);
    }
  }
}

template <class Size>
int64_t write_starts(cuda_executor& ex, int64_t count, Size size_of, int64_t* starts) {
  constexpr int warps = loop_threads / warp_size;
  ex.refuse_capture();
  const int64_t places = larger<int64_t>(count, 1);
  const int64_t share =
      round_up<int64_t>(ceil_div<int64_t>(places, most_scan_blocks * warps), warp_size);
  launch(ex, {.blocks = ceil_div(places, share * warps), .threads = loop_threads},
         scan_kernel<Size>, count, share, size_of, starts, ex.on_device(), &ex.on_host().reduced);
  ex.synchronize();
  return static_cast<int64_t>(ex.on_host().reduced);
}

}  // namespace stipple::detail
