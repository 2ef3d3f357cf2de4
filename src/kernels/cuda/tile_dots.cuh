// The dot of x with A x, taken by the blocks that form the product.
#pragma once

#include "kernels/cuda/rows.cuh"

namespace stipple::detail {

struct without_dot {
  template <class X, class Y>
  __device__ void add(Y& /*own*/, const X* /*x*/, uint32_t /*row*/, Y /*sum*/) const {}
  template <class Y>
  __device__ void finish(Y /*own*/) const {}
};

/// The sums of tiles meet in groups, and then those of the groups meet.
template <class T>
class tile_dots {
  using wide = std::conditional_t<is_complex<T>, complex<double>, double>;
  static constexpr uint32_t group = 4 * warp_size;

 public:
  /// Takes scratch after that of the product's own `pieces`.
  tile_dots(executor& ex, int64_t tiles, int64_t pieces, const product_dot& wanted)
      : wanted_(wanted),
        meeting_(piece_sums<wide>::reserve(ex, pieces + tiles + ceil_div<int64_t>(tiles, group))) {
    meeting_.sums += pieces;
    meeting_.arrivals += pieces;
  }

  /// `sum` is a row's, or a piece of it.
  __device__ void add(T& own, const T* x, uint32_t row, T sum) const {
    own = multiply_add(own, conjugate_if(wanted_.conjugated, x[row]), sum);
  }

  /// For all the threads of each block.
  __device__ void finish(T own) const {
    __shared__ T of_warps[tile_warps];
    own = group_sum(own);
    if (lane_in_warp() == 0) {
      of_warps[warp_in_block()] = own;
    }
    __syncthreads();
    if (warp_in_block() != 0) {
      return;
    }
    wide sum{};
    for (const T each : of_warps) {
      sum = multiply_add(sum, each, T{1});
    }
    const uint32_t groups = ceil_div(gridDim.x, group);
    const uint32_t first = blockIdx.x / group * group;
    wide* const of_groups = meeting_.sums + gridDim.x;
    if (meet(meeting_.sums + first, meeting_.arrivals + first, smaller(gridDim.x - first, group),
             meeting_.sums + blockIdx.x, sum) &&
        (groups == 1 ||
         meet(of_groups, meeting_.arrivals + gridDim.x, groups, of_groups + first / group, sum)) &&
        lane_in_warp() == 0) {
      *wanted_.to = complex<double>{sum};
    }
  }

 private:
  product_dot wanted_;
  piece_sums<wide> meeting_;
};

}  // namespace stipple::detail
