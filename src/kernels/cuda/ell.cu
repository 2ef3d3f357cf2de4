// The product of ELL and its relatives.
#include "core/types.hpp"
#include "kernels/cuda/ell_walk.cuh"
#include "kernels/cuda/parts.cuh"

namespace stipple::detail {
namespace {

/// Slots for each thread at a time.
constexpr int loads = 8;

template <class A, class I, class X, class Y>
__global__ void __launch_bounds__(ell_threads, sizeof(A) + sizeof(I) > 12 ? 4 : 8)
    ell_kernel(ell_arrays<A, I> a, product<X, Y> p, Y* part_sums) {
  admit_next_kernel();
  await_previous_kernel();
  const epilogue<Y> ending = p.ending();
  if (a.parts > 1 ? ending.skips_matrix() : finish_without_matrix(ending, p.y_size)) {
    return;
  }
  const X* const x = in_register(p.x - a.pattern.base);
  const Y total =
      walk_ell<loads, Y>(a, [&](int64_t /*row*/, const I* column, const A* value, int count) {
        X factor[loads];
#pragma unroll
        for (int i = 0; i < loads; ++i) {
          factor[i] = i < count ? load_cached(x, column[i]) : X{};
        }
        Y sum{};
#pragma unroll
        for (int i = 0; i < loads; ++i) {
          sum = multiply_add(sum, conjugate_if(p.conjugate, value[i]), factor[i]);
        }
        return sum;
      });
  if (const int64_t row = a.first_row() + lane_in_warp();
      lane_in_warp() < a.warp_rows && row < p.y_size) {
    if (a.parts > 1) {
      part_sums[row * a.parts + blockIdx.y] = total;
    } else {
      ending.finish(row, total);
    }
  }
}

}  // namespace

template <class A, class X, class Y>
void multiply_ell(cuda_executor& ex, const ell_pattern& a, const A* values,
                  const product<X, Y>& p) {
  with_typed(a.columns, [&]<class I>(const I* /*columns*/) {
    const auto arrays = arrays_of<A, I>(ex, a, values);
    Y* const part_sums = reinterpret_cast<Y*>(reserve_parts(ex, a.rows, arrays.parts, sizeof(Y)));
    launch(ex, arrays.shape(), ell_kernel<A, I, X, Y>, arrays, p, part_sums);
    add_parts(ex, part_sums, arrays.parts, p);
  });
}

#define INSTANTIATE(T) \
  template void multiply_ell(cuda_executor&, const ell_pattern&, const T*, const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
