// What the kernels that count a result share: running sums, which all the threads of a warp or
// block must call together, and their way back to the host.
#pragma once

#include <utility>

#include "exec/cuda/launch.cuh"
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

__device__ inline bool any_lane(bool holds) { return lanes_where(holds) != 0; }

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

/// The type of CUDA's wide atomics.
using counter = unsigned long long;

/// Where a kernel can leave a few words for the host.
template <class Report>
Report* report_on_host(cuda_executor& ex) {
  static_assert(sizeof(Report) <= sizeof ex.on_host().copied);
  return reinterpret_cast<Report*>(ex.on_host().copied.data());
}

template <class Report>
Report await_report(cuda_executor& ex) {
  ex.synchronize();
  Report report;
  std::memcpy(&report, ex.on_host().copied.data(), sizeof report);
  return report;
}

/// Cuts one allocation into arrays, since each costs as much as a launch.
template <class... Element>
buffer<std::byte> allocate_together(executor& ex, std::pair<Element**, int64_t>... arrays) {
  const auto bytes_of = []<class E>(std::pair<E**, int64_t> array) {
    return round_up<int64_t>(array.second * sizeof(E), sizeof(uint4));
  };
  auto block = ex.allocate<std::byte>((bytes_of(arrays) + ...));
  std::byte* next = block.data();
  ((*arrays.first = reinterpret_cast<Element*>(std::exchange(next, next + bytes_of(arrays)))), ...);
  return block;
}

}  // namespace stipple::detail
