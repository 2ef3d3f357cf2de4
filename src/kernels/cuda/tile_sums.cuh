// A block stores the products of a tile's entries, and then sums them by rows.
#pragma once

#include "kernels/cuda/rows.cuh"
#include "kernels/cuda/tile_ranges.cuh"

namespace stipple::detail {

/// A thread's share of a tile. Every load of a step is under way before the first is needed.
template <int Loads, class I, class A, class X>
struct tile_terms {
  I column[Loads];
  A value[Loads];
  X factor[Loads];

  __device__ static int own(int load) {
    return load * tile_threads + static_cast<int>(threadIdx.x);
  }

  /// Threads past the last entry repeat it, since nvcc would put conditional loads one behind the
  /// other.
  __device__ void load(const I* columns, const A* values, int count, int column_step = 1) {
#pragma unroll
    for (int i = 0; i < Loads; ++i) {
      column[i] = load_streaming(columns, smaller(own(i), count - 1) * column_step);
      value[i] = load_streaming(values, smaller(own(i), count - 1));
    }
  }

  __device__ void gather(const X* x) {
#pragma unroll
    for (int i = 0; i < Loads; ++i) {
      factor[i] = load_cached(x, column[i]);
    }
  }

  template <class Y>
  __device__ void store_products(bool conjugate, Y* products) const {
#pragma unroll
    for (int i = 0; i < Loads; ++i) {
      products[own(i)] = multiply_add(Y{}, conjugate_if(conjugate, value[i]), factor[i]);
    }
  }
};

/// Each of so many rows gets a group of 2^bits lanes.
__device__ inline int group_bits_for(int rows) {
  return smaller(5, larger(0, bit_width(tile_threads - 1) - bit_width(rows - 1)));
}

template <class Y>
__device__ Y strided_sum(const Y* products, int begin, int end, int stride) {
  Y even{};
  Y odd{};
#pragma unroll 1
  for (; begin + stride < end; begin += 2 * stride) {
    even += products[begin];
    odd += products[begin + stride];
  }
  return (begin < end ? even + products[begin] : even) + odd;
}

template <class Y>
__device__ Y warp_sum(const Y* products, entry_range range) {
  return group_sum(strided_sum(products, range.begin + lane_in_warp(), range.end, warp_size));
}

/// The sum of a row that a group of lanes shares, for its first. The whole warp takes outsize rows.
template <class Y>
__device__ Y row_sum(const Y* products, entry_range own, int group) {
  constexpr int most_steps = 40;
  const int member = static_cast<int>(threadIdx.x) & (group - 1);
  const bool outsize = own.end - own.begin > most_steps * group;
  Y sum = group_sum(strided_sum(products, own.begin + member, outsize ? 0 : own.end, group), group);
  for (uint32_t left = lanes_where(outsize && member == 0); left != 0; left &= left - 1) {
    const int lane = first_lane(left);
    const Y whole = warp_sum(products, {from_lane(own.begin, lane), from_lane(own.end, lane)});
    sum = lane == lane_in_warp() ? whole : sum;
  }
  return sum;
}

}  // namespace stipple::detail
