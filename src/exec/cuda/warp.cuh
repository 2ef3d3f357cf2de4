// What the threads of a warp do together. All of them must make each call.
#pragma once

#include "core/scalar.hpp"

namespace stipple::detail {

inline constexpr int warp_size = 32;
inline constexpr uint32_t whole_warp = 0xffffffffU;

__device__ inline int lane_in_warp() { return static_cast<int>(threadIdx.x % warp_size); }
__device__ inline int warp_in_block() { return static_cast<int>(threadIdx.x / warp_size); }
__device__ inline uint32_t lanes_below() { return (1U << lane_in_warp()) - 1; }
__device__ inline uint32_t lanes_where(bool holds) { return __ballot_sync(whole_warp, holds); }
__device__ inline bool any_lane(bool holds) { return lanes_where(holds) != 0; }
__device__ inline int first_lane(uint32_t lanes) { return __ffs(static_cast<int>(lanes)) - 1; }

/// The lane of `lanes` that has n others below it.
__device__ inline int nth_lane(uint32_t lanes, int n) {
  int lane = 0;
  for (int step = warp_size / 2; step > 0; step /= 2) {
    lane += count_ones(low_bits(lanes, lane + step)) <= n ? step : 0;
  }
  return lane;
}

template <class T>
__device__ T from_lane(T value, int lane, uint32_t callers = whole_warp) {
  if constexpr (is_complex<T>) {
    return {from_lane(value.real, lane, callers), from_lane(value.imag, lane, callers)};
  } else if constexpr (requires { value.at; }) {
#pragma unroll
    for (auto& each : value.at) {
      each = from_lane(each, lane, callers);
    }
    return value;
  } else if constexpr (requires { value.bits; }) {
    return {from_lane(value.bits, lane, callers)};
  } else {
    return __shfl_sync(callers, value, lane);
  }
}

/// Lanes that have too few below them get their own value.
template <class T>
__device__ T from_lane_below(T value, int distance) {
  if constexpr (is_complex<T>) {
    return {from_lane_below(value.real, distance), from_lane_below(value.imag, distance)};
  } else {
    return __shfl_up_sync(whole_warp, value, distance);
  }
}

/// The sum over the lanes that differ only in the bits from `first_step` up to `last_step`.
template <class T>
__device__ T sum_over_lanes(T value, int first_step, int last_step) {
  for (int step = first_step; step < last_step; step *= 2) {
    value += from_lane(value, lane_in_warp() ^ step);
  }
  return value;
}

/// The sum over each aligned group of a power of two of lanes.
template <class T>
__device__ T group_sum(T value, int group_size = warp_size) {
  return sum_over_lanes(value, 1, group_size);
}

/// For signed or unsigned words.
template <class N>
__device__ N warp_largest(N value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(whole_warp, value);
#else
  for (int step = 1; step < warp_size; step *= 2) {
    value = larger(value, from_lane(value, lane_in_warp() ^ step));
  }
  return value;
#endif
}

/// A power of two of neighbouring lanes, which share a row.
struct lane_group {
  __device__ explicit lane_group(int lanes)
      : size(lanes),
        member(lane_in_warp() & (lanes - 1)),
        first(lane_in_warp() - member),
        mask(low_bits(whole_warp, lanes) << first) {}

  template <class T>
  __device__ T from_member(T value, int from) const {
    return from_lane(value, first + from);
  }

  __device__ uint32_t members_where(bool holds) const { return lanes_where(holds) & mask; }

  int size;
  int member;
  int first;
  uint32_t mask;
};

/// Up to and including this lane.
template <class T>
__device__ T warp_running_sum(T value) {
  const int lane = lane_in_warp();
#pragma unroll
  for (int step = 1; step < warp_size; step *= 2) {
    const T earlier = from_lane_below(value, step);
    if (step <= lane) {
      value += earlier;
    }
  }
  return value;
}

/// partition_point with a warp's probes in each step. Ends early, with no result, if `enough` says
/// so after a step.
template <class Predicate, class Enough = std::false_type>
__device__ int64_t warp_partition_point(int64_t first, int64_t last, Predicate before,
                                        Enough enough = {}) {
  while (first < last) {
    const int64_t step = ceil_div<int64_t>(last - first, warp_size);
    const int64_t probe = first + (lane_in_warp() + 1) * step - 1;
    first += step * count_ones(lanes_where(probe < last && before(probe)));
    last = enough() ? first : smaller(last, first + step - 1);
  }
  return first;
}

}  // namespace stipple::detail
