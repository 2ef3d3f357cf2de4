// Rows that several blocks or warps share. Each leaves its sums in scratch, and the last to arrive
// adds them all in their order.
#pragma once

#include "kernels/cuda/panels/lanes.cuh"

namespace stipple::detail {

/// A row's pieces are numbered from `first` on.
struct piece_place {
  int64_t first;
  uint32_t count;
  uint32_t own;
};

template <class X>
class panel_pieces {
 public:
  panel_pieces(cuda_executor& ex, const stripes& plan, int64_t matrices, int64_t count)
      : count_(count),
        sums_(ex.scratch<sum_of<X>>(scratch_area::panel_sums,
                                    matrices * plan.layers * count * plan.width)),
        arrivals_(ex.scratch<uint32_t>(scratch_area::counters, matrices * plan.layers * count)) {}

  /// A whole warp hands in the sums of its first group. Returns whether they have become the row's.
  template <int Count>
  __device__ bool hand_in(const stripes& plan, piece_place place, lane_sums<X, Count>& sums) const {
    using vector = lane_sums<X, Count>;
    const int64_t first = blockIdx.y * count_ + place.first;
    vector* const all = reinterpret_cast<vector*>(sums_) + (first << plan.bits);
    if (lane_in_warp() >> plan.bits == 0) {
      all[(int64_t{place.own} << plan.bits) + lane_in_warp()] = sums;
    }
    __syncwarp();
    uint32_t earlier = 0;
    if (lane_in_warp() == 0) {
      // The counter wraps to zero on the last arrival, ready for the next product.
      asm volatile("atom.release.gpu.global.inc.u32 %0, [%1], %2;"
                   : "=r"(earlier)
                   : "l"(arrivals_ + first), "r"(place.count - 1)
                   : "memory");
    }
    if (from_lane(earlier, 0) != place.count - 1) {
      return false;
    }
    __threadfence();
    sums = {};
    const int64_t end = int64_t{place.count} << plan.bits;
#pragma unroll(sizeof(vector) > 16 ? 4 : 8)
    for (int64_t i = lane_in_warp(); i < end; i += warp_size) {
      sums += all[i];
    }
    sums = sum_over_lanes(sums, 1 << plan.bits, warp_size);
    return true;
  }

 private:
  /// For each stripe of each matrix.
  int64_t count_;
  sum_of<X>* sums_;
  uint32_t* arrivals_;
};

}  // namespace stipple::detail
