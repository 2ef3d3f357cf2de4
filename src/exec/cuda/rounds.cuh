// exec/rounds.hpp as one cooperative kernel. All its blocks are resident at once, or it is not
// launched, so their barrier cannot hang.
#pragma once

#include <cooperative_groups.h>

#include "exec/cuda/parallel.cuh"
#include "exec/gang.hpp"

namespace stipple::detail {

struct device_access {
  __device__ static uint32_t load(uint32_t& word) {
    return *static_cast<volatile uint32_t*>(&word);
  }
  __device__ static void store(uint32_t& word, uint32_t value) {
    *static_cast<volatile uint32_t*>(&word) = value;
  }
  __device__ static uint32_t decrement(uint32_t& word) { return atomicAdd(&word, ~0U); }
  /// Returns the old value.
  __device__ static uint32_t replace_if(uint32_t& word, uint32_t expected, uint32_t value) {
    return atomicCAS(&word, expected, value);
  }
  __device__ static void set_bits(uint32_t& word, uint32_t bits) { atomicOr(&word, bits); }
  __device__ static void lower_to(uint32_t& word, uint32_t value) { atomicMin(&word, value); }
};

using shared_access = device_access;

struct block_gang {
  using access = device_access;
  static constexpr int most_steps = 1;
  static constexpr int threads = 512;

  __device__ static int64_t capacity() { return threads; }

  __device__ static step_range share_of(int64_t steps) {
    return {threadIdx.x, smaller<int64_t>(threadIdx.x + 1, steps)};
  }

  __device__ running_sum sum(int64_t number) {
    __shared__ block_scan<int64_t, threads> scans[2];
    // Some warps may still be reading the other half.
    half = 1 - half;
    const auto [before, total] = scans[half](number);
    return {before, total};
  }

  __device__ static void meet() { __syncthreads(); }

  int half = 0;
};

struct grid_gang {
  using access = device_access;
  static constexpr int most_steps = 1;

  __device__ static int64_t capacity() { return threads_in_grid(); }

  /// Few steps are spread over all the multiprocessors too.
  __device__ static step_range share_of(int64_t steps) {
    const uint32_t each = ceil_div(static_cast<uint32_t>(steps), gridDim.x);
    const int64_t own = blockIdx.x * each + threadIdx.x;
    return {own, threadIdx.x < each ? smaller(own + 1, steps) : own};
  }

  __device__ running_sum sum(int64_t number) {
    __shared__ int64_t of_grid[2];
    half = gridDim.x - half;
    const running_sum within = block.sum(number);
    if (threadIdx.x == 0) {
      numbers[half + blockIdx.x] = within.total;
    }
    meet();
    if (warp_in_block() == 0) {
      running_sum own;
#pragma unroll 5
      for (uint32_t other = threadIdx.x; other < gridDim.x; other += warp_size) {
        const int64_t theirs = numbers[half + other];
        own.before += other < blockIdx.x ? theirs : 0;
        own.total += theirs;
      }
      own = {group_sum(own.before), group_sum(own.total)};
      if (threadIdx.x == 0) {
        of_grid[0] = own.before;
        of_grid[1] = own.total;
      }
    }
    block_gang::meet();
    return {of_grid[0] + within.before, of_grid[1]};
  }

  __device__ static void meet() { cooperative_groups::this_grid().sync(); }

  /// Has room for two numbers from each block.
  int64_t* numbers;
  block_gang block{};
  uint32_t half = 0;
};

/// Runs rounds on the calling block for as long as they suit one. `handed` is free on entry.
template <class State, class Round>
__device__ void run_in_block(block_gang& gang, State& state, State* handed, const Round& round) {
  // A lone thread needs no atomics, and finds its own stores in its cache.
  constexpr int64_t most_alone = 2;
  while (state.steps() > 0 && state.steps() <= block_gang::capacity()) {
    if (state.steps() > most_alone) {
      round(gang, state);
      continue;
    }
    if (threadIdx.x == 0) {
      run_alone(state, round, most_alone);
      *handed = state;
    }
    block_gang::meet();
    state = *handed;
    block_gang::meet();
  }
}

template <class State, class Round>
__global__ void __launch_bounds__(block_gang::threads, 1)
    rounds_kernel(State state, State* handed, int64_t* numbers, Round round) {
  grid_gang gang{numbers};
  while (state.steps() > 0) {
    if (state.steps() > block_gang::capacity()) {
      round(gang, state);
      continue;
    }
    if (blockIdx.x == 0) {
      run_in_block(gang.block, state, handed, round);
      if (threadIdx.x == 0) {
        *handed = state;
      }
    }
    grid_gang::meet();
    state = *handed;
    grid_gang::meet();
  }
  if (thread_in_grid() == 0) {
    *handed = state;
  }
}

template <class State, class Round>
State run_rounds(cuda_executor& ex, State state, Round round) {
  ex.refuse_capture();
  const auto handed = ex.allocate<State>(1);
  const auto numbers = ex.allocate<int64_t>(2 * int64_t{ex.multiprocessors});
  launch(ex, {.blocks = ex.multiprocessors, .threads = block_gang::threads, .cooperative = true},
         rounds_kernel<State, Round>, state, handed.data(), numbers.data(), round);
  return ex.read(handed.data());
}

}  // namespace stipple::detail
