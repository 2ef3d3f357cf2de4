// The dot of x with A x, taken by the blocks that form the product.
#pragma once

#include "exec/passes.hpp"
#include "kernels/cuda/rows.cuh"
#include "portable/vectors/terms.hpp"

namespace stipple::detail {

struct without_dot {
  template <class X, class Y>
  __device__ void add(Y& /*own*/, const X* /*x*/, uint32_t /*row*/, Y /*sum*/) const {}
  template <class Y>
  __device__ void finish(Y /*own*/) const {}
};

/// Each warp leaves its sum for a second kernel. To meet in the first, a block would have to keep
/// its place on the multiprocessor until an atomic had returned.
template <class T>
struct tile_dots {
  T* of_warps;
  bool conjugated;

  /// `sum` is a row's, or a piece of it.
  __device__ void add(T& own, const T* x, uint32_t row, T sum) const {
    own = multiply_add(own, conjugate_if(conjugated, x[row]), sum);
  }

  /// For all the threads of each block.
  __device__ void finish(T own) const {
    own = group_sum(own);
    if (lane_in_warp() == 0) {
      of_warps[thread_in_grid() / warp_size] = own;
    }
  }
};

template <class T>
void add_tile_dots(cuda_executor& ex, const T* of_warps, int64_t warps, complex<double>* to) {
  using sums = typename dot_terms<T>::type;
  fold<add_up>(
      ex, warps,
      [=] __device__() {
        return staged{[=](int64_t i) { return of_warps[i]; },
                      [](int64_t /*i*/, T sum) { return dot_terms<T>{}.of(T{1}, sum); }};
      },
      [=] __device__(const sums& total) { *to = as_complex(total); });
}

}  // namespace stipple::detail
