// The loops of exec/parallel.hpp as CUDA kernels.
#pragma once

#include "exec/cuda/reduce.cuh"
#include "exec/cuda/row_loops.cuh"
#include "exec/cuda/scan.cuh"

namespace stipple::detail {

using this_executor = cuda_executor;

__device__ inline void raise_flag(int& flag) {
  if (flag == 0) {
    atomicExch(&flag, 1);
  }
}

/// Every writer stores the same byte.
__device__ inline void raise_flag(std::uint8_t& flag) {
  if (flag == 0) {
    flag = 1;
  }
}

__device__ inline void raise_to(uint64_t& cell, uint64_t value) {
  if (__ldcg(&cell) < value) {
    atomicMax(reinterpret_cast<unsigned long long*>(&cell), value);
  }
}

__device__ inline void record(fault_log log, fault_kind kind, int64_t position) {
  if (__ldcg(log.word) == 0) {
    *log.raised = 1;
  }
  raise_to(*log.word, fault_log::word_for(kind, position));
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
