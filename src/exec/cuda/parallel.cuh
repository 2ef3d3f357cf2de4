// The loops of exec/parallel.hpp as CUDA kernels.
#pragma once

#include "exec/cuda/launch.cuh"
#include "exec/cuda/warp.cuh"

namespace stipple::detail {

using this_executor = cuda_executor;

inline constexpr int loop_threads = 256;

/// Enough blocks to fill the GPU many times over; longer loops go round the grid.
inline int64_t loop_blocks(const cuda_executor& ex, int64_t count) {
  return smaller(ceil_div<int64_t>(count, loop_threads), int64_t{ex.multiprocessors} * 64);
}

template <class Body>
__global__ void __launch_bounds__(loop_threads) for_each_kernel(int64_t count, Body body) {
  admit_next_kernel();
  await_previous_kernel();
  for (int64_t i = thread_in_grid(); i < count; i += threads_in_grid()) {
    body(i);
  }
}

template <class Body>
void for_each(cuda_executor& ex, int64_t count, Body body) {
  launch(ex, {.blocks = loop_blocks(ex, count), .threads = loop_threads, .early = true},
         for_each_kernel<Body>, count, body);
}

template <class Body>
__global__ void __launch_bounds__(loop_threads)
    for_each_in_rows_kernel(index_reader offsets, int64_t rows, int64_t entries, int warp_entries,
                            Body body) {
  admit_next_kernel();
  await_previous_kernel();
  const int64_t first = thread_in_grid() / warp_size * warp_entries;
  const int64_t last = smaller(first + warp_entries, entries);
  if (first >= last) {
    return;
  }
  int64_t row = warp_partition_point(0, rows, [&](int64_t r) { return offsets[r + 1] <= first; });
  for (int64_t start = first; start < last; start += warp_size) {
    const int64_t position = smaller(start + lane_in_warp(), last - 1);
    // The ends of the next rows, a lane each, settle the search unless many rows are empty.
    const int64_t row_end = offsets[smaller(row + lane_in_warp() + 1, rows)] - start;
    const auto near_end = static_cast<int>(smaller<int64_t>(row_end, warp_size));
    int ahead = 0;
    for (int step = warp_size / 2; step > 0; step /= 2) {
      ahead += from_lane(near_end, ahead + step - 1) <= position - start ? step : 0;
    }
    row += ahead;
    if (ahead == warp_size - 1) {
      row = partition_point(row, rows, [&](int64_t r) { return offsets[r + 1] <= position; });
    }
    if (start + lane_in_warp() < last) {
      body(row, position);
    }
    row = from_lane(row, warp_size - 1);
  }
}

template <class Body>
void for_each_in_rows(cuda_executor& ex, index_reader offsets, int64_t rows, int64_t entries,
                      Body body) {
  // A warp's first search is costly, so it takes as many entries as still leave the GPU full.
  const int64_t resident_threads = int64_t{ex.multiprocessors} * 2048;
  const auto steps = static_cast<int>(smaller<int64_t>(1 + entries / resident_threads, 16));
  launch(ex,
         {.blocks = ceil_div<int64_t>(entries, int64_t{steps} * loop_threads),
          .threads = loop_threads,
          .early = true},
         for_each_in_rows_kernel<Body>, offsets, rows, entries, steps * warp_size, body);
}

template <class Number>
__global__ void __launch_bounds__(loop_threads)
    largest_kernel(int64_t count, Number number, long long* result) {
  int64_t best = -1;
  for (int64_t i = thread_in_grid(); i < count; i += threads_in_grid()) {
    best = larger<int64_t>(best, number(i));
  }
  for (int step = 1; step < warp_size; step *= 2) {
    best = larger(best, from_lane(best, lane_in_warp() ^ step));
  }
  if (lane_in_warp() == 0 && best > __ldcg(result)) {
    atomicMax(result, best);
  }
}

template <class Number>
int64_t largest(cuda_executor& ex, int64_t count, Number number) {
  const auto result = ex.allocate<long long>(1);
  check(cudaMemsetAsync(result.data(), 0xff, result.bytes(), stream_of(ex)));
  launch(ex, {.blocks = loop_blocks(ex, count), .threads = loop_threads}, largest_kernel<Number>,
         count, number, result.data());
  return ex.read(result.data());
}

__device__ inline void raise_flag(int& flag) {
  if (flag == 0) {
    atomicExch(&flag, 1);
  }
}

struct cuda_team {
  static constexpr int threads = 256;

  template <class Step>
  __device__ void for_each(int count, const Step& step) const {
    for (int i = static_cast<int>(threadIdx.x); i < count; i += threads) {
      step(i);
    }
    __syncthreads();
  }

  /// A bitonic network.
  __device__ void sort(uint32_t* keys, int count) const {
    for (int run = 2; run <= count; run *= 2) {
      for (int gap = run / 2; gap > 0; gap /= 2) {
        for_each(count / 2, [&](int pair) {
          const int low = 2 * pair - (pair & (gap - 1));
          const uint32_t a = keys[low];
          const uint32_t b = keys[low + gap];
          if ((a > b) == ((low & run) == 0)) {
            keys[low] = b;
            keys[low + gap] = a;
          }
        });
      }
    }
  }

  __device__ static uint32_t replace_if(uint32_t& cell, uint32_t expected, uint32_t value) {
    return atomicCAS(&cell, expected, value);
  }
  __device__ static uint32_t lower_to(uint32_t& cell, uint32_t value) {
    return atomicMin(&cell, value);
  }
};

using this_team = cuda_team;

template <class Memory, class Body>
__global__ void __launch_bounds__(cuda_team::threads) for_each_team_kernel(Body body) {
  extern __shared__ uint4 team_memory[];
  body(cuda_team{}, *reinterpret_cast<Memory*>(team_memory), int64_t{blockIdx.x});
}

template <class Memory, class Body>
void for_each_team(cuda_executor& ex, int64_t count, Body body) {
  launch(ex, {.blocks = count, .threads = cuda_team::threads, .shared_bytes = sizeof(Memory)},
         for_each_team_kernel<Memory, Body>, body);
}

}  // namespace stipple::detail
