// The passes of exec/passes.hpp as CUDA kernels.
#pragma once

#include "exec/cuda/loops.cuh"
#include "exec/fold_rules.hpp"

namespace stipple::detail {

/// Calls visit(i, loaded) for the steps first, first + stride and so on that are below `count`.
template <int Steps, class Body, class Visit>
__device__ void load_and_visit(const Body& body, int64_t first, int64_t stride, int64_t count,
                               const Visit& visit) {
  decltype(body.load(0)) loaded[Steps];
#pragma unroll
  for (int step = 0; step < Steps; ++step) {
    // Unconditional, so that the loads of all the steps are under way together.
    const int64_t i = first + step * stride;
    loaded[step] = body.load(i < count ? i : first);
  }
#pragma unroll
  for (int step = 0; step < Steps; ++step) {
    if (const int64_t i = first + step * stride; i < count) {
      visit(i, loaded[step]);
    }
  }
}

template <class Open>
__global__ void __launch_bounds__(loop_threads)
    sweep_kernel(int64_t count, int stages, const __grid_constant__ Open open) {
  admit_next_kernel();
  await_previous_kernel();
  const int64_t first = int64_t{blockIdx.x} * (staged_steps * loop_threads) + threadIdx.x;
#pragma unroll 1
  for (int stage = 0; stage < stages && first < count; ++stage) {
    const auto body = open(stage);
    load_and_visit<staged_steps>(body, first, loop_threads, count, body.store);
  }
}

template <class Open>
void sweep(cuda_executor& ex, int64_t count, int stages, Open open) {
  launch(ex,
         {.blocks = ceil_div<int64_t>(count, staged_steps * loop_threads),
          .threads = loop_threads,
          .early = true},
         sweep_kernel<Open>, count, stages, open);
}

inline constexpr int fold_blocks_per_multiprocessor = 4;
inline constexpr int most_folded_numbers = 8;

/// Thread 0 gets the results. A barrier must come between two calls.
template <class Rule, class Numbers>
__device__ Numbers fold_block(Numbers own) {
  __shared__ Numbers of_warps[loop_threads / warp_size];
  const auto fold_lanes = [&](int lanes) {
    for (int step = 1; step < lanes; step *= 2) {
      for (auto& part : own.at) {
        part = Rule::join(part, from_lane(part, lane_in_warp() ^ step));
      }
    }
  };
  fold_lanes(warp_size);
  if (lane_in_warp() == 0) {
    of_warps[warp_in_block()] = own;
  }
  __syncthreads();
  if (warp_in_block() == 0) {
    own = of_warps[lane_in_warp() % (loop_threads / warp_size)];
    fold_lanes(loop_threads / warp_size);
  }
  return own;
}

/// The last block to arrive joins the results of all in their order, and leaves `partial` zero.
template <class Rule, class Open, class Finish>
__global__ void __launch_bounds__(loop_threads, fold_blocks_per_multiprocessor)
    fold_kernel(int64_t count, const __grid_constant__ Open open, Finish finish, double* partial,
                uint32_t* arrivals) {
  admit_next_kernel();
  await_previous_kernel();
  const auto body = open();
  using Numbers = decltype(body.store(0, body.load(0)));
  static_assert(Numbers::count <= most_folded_numbers);
  constexpr int steps = sizeof(body.load(0)) <= 8 ? 8 : sizeof(body.load(0)) <= 16 ? 4 : 2;
  auto own = starting_numbers<Rule, Numbers>();
  for (int64_t first = thread_in_grid(); first < count; first += steps * threads_in_grid()) {
    load_and_visit<steps>(
        body, first, threads_in_grid(), count,
        [&](int64_t i, const auto& loaded) { join_into<Rule>(own, body.store(i, loaded)); });
  }
  own = fold_block<Rule>(own);
  if (gridDim.x > 1) {
    if (threadIdx.x == 0) {
      for (int part = 0; part < Numbers::count; ++part) {
        partial[part * gridDim.x + blockIdx.x] = own.at[part];
      }
    }
    if (!is_last_block(arrivals)) {
      return;
    }
    own = starting_numbers<Rule, Numbers>();
#pragma unroll 4
    for (uint32_t block = threadIdx.x; block < gridDim.x; block += loop_threads) {
      for (int part = 0; part < Numbers::count; ++part) {
        const double other = __ldcg(partial + part * gridDim.x + block);
        own.at[part] = Rule::join(own.at[part], static_cast<typename Numbers::real>(other));
      }
    }
    own = fold_block<Rule>(own);
    for (uint32_t i = threadIdx.x; i < Numbers::count * gridDim.x; i += loop_threads) {
      partial[i] = 0;
    }
  }
  if (threadIdx.x == 0) {
    finish(own);
  }
}

template <class Rule, class Open, class Finish>
void fold(cuda_executor& ex, int64_t count, Open open, Finish finish) {
  const int64_t most_blocks = int64_t{ex.multiprocessors} * fold_blocks_per_multiprocessor;
  const int64_t blocks = ceil_div<int64_t>(larger<int64_t>(count, 1), 4 * loop_threads);
  // Room for any fold, so that only a context's first has to make it.
  double* const partial =
      ex.scratch<double>(scratch_area::partial_sums, most_blocks * most_folded_numbers);
  launch(ex, {.blocks = smaller(blocks, most_blocks), .threads = loop_threads, .early = true},
         fold_kernel<Rule, Open, Finish>, count, open, finish, partial, &ex.on_device()->arrivals);
}

/// Returns the old word.
__device__ inline uint32_t raise_bits(uint32_t& word, uint32_t bits) {
  return atomicOr(&word, bits);
}

__device__ inline void clear_bits(uint32_t& word) { word = 0; }

}  // namespace stipple::detail
