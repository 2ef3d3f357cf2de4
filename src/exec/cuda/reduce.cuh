// The loops of exec/parallel.hpp that give the host one number.
#pragma once

#include "exec/cuda/loops.cuh"

namespace stipple::detail {

enum class reduction : std::uint8_t { sum, maximum };

/// Words are unsigned, so that zero starts both kinds. The last block hands the result to the host,
/// and leaves the meeting place zero again.
template <reduction Kind, class Number>
__global__ void __launch_bounds__(loop_threads)
    reduce_kernel(int64_t count, Number number, device_words* meeting, uint64_t* result) {
  constexpr int batch = 4;
  const auto combine = [](uint64_t a, uint64_t b) {
    return Kind == reduction::sum ? a + b : larger(a, b);
  };
  uint64_t own = 0;
  const bool has_one_step = count <= threads_in_grid();
  if (has_one_step && thread_in_grid() < count) {
    own = static_cast<uint64_t>(number(thread_in_grid()));
  }
  for (int64_t i = thread_in_grid(); i < count && !has_one_step; i += batch * threads_in_grid()) {
#pragma unroll
    for (int step = 0; step < batch; ++step) {
      // Unconditional, so that the loads of all the steps are under way together.
      const int64_t at = i + step * threads_in_grid();
      const auto word = static_cast<uint64_t>(number(smaller(at, count - 1)));
      own = combine(own, at < count ? word : 0);
    }
  }
  for (int step = 1; step < warp_size; step *= 2) {
    own = combine(own, from_lane(own, lane_in_warp() ^ step));
  }
  __shared__ uint64_t of_warps[loop_threads / warp_size];
  if (lane_in_warp() == 0) {
    of_warps[warp_in_block()] = own;
  }
  __syncthreads();
  if (threadIdx.x != 0) {
    return;
  }
  for (int warp = 1; warp < loop_threads / warp_size; ++warp) {
    own = combine(own, of_warps[warp]);
  }
  auto* const word = reinterpret_cast<unsigned long long*>(&meeting->reduced);
  Kind == reduction::sum ? atomicAdd(word, own) : atomicMax(word, own);
  __threadfence();
  if (atomicInc(&meeting->arrivals, gridDim.x - 1) == gridDim.x - 1) {
    __threadfence();
    *result = atomicExch(word, 0);
  }
}

template <reduction Kind, class Number>
int64_t reduce(cuda_executor& ex, int64_t count, Number number) {
  if (count == 0) {
    return 0;
  }
  ex.refuse_capture();
  // Few numbers have a thread each, so that none waits for the loads of another.
  const int steps = count <= int64_t{ex.multiprocessors} * 2 * loop_threads ? 1 : 4;
  const auto blocks =
      smaller(ceil_div<int64_t>(count, steps * loop_threads), int64_t{ex.multiprocessors} * 8);
  launch(ex, {.blocks = blocks, .threads = loop_threads}, reduce_kernel<Kind, Number>, count,
         number, ex.on_device(), &ex.on_host().reduced);
  ex.synchronize();
  return static_cast<int64_t>(ex.on_host().reduced);
}

template <class Number>
int64_t total(cuda_executor& ex, int64_t count, Number number) {
  return reduce<reduction::sum>(ex, count, number);
}

template <class Number>
int64_t largest(cuda_executor& ex, int64_t count, Number number) {
  return reduce<reduction::maximum>(
             ex, count, [=] __device__(int64_t i) { return larger<int64_t>(number(i) + 1, 0); }) -
         1;
}

}  // namespace stipple::detail
