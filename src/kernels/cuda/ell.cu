// The product of ELL and its relatives.
#include "core/types.hpp"
#include "kernels/cuda/ell_walk.cuh"
#include "kernels/cuda/parts.cuh"

namespace stipple::detail {
namespace {

constexpr int narrow_rows = 4;

template <class A, class I, class X, class Y>
__global__ void __launch_bounds__(ell_threads, sizeof(A) + sizeof(I) > 12 ? 4 : 8)
    ell_kernel(ell_arrays<A, I> a, product<X, Y> p, Y* part_sums) {
  await_then_admit();
  const epilogue<Y> ending = p.ending();
  if (a.layers > 1 ? ending.skips_matrix() : finish_without_matrix(ending, p.y_size)) {
    return;
  }
  Y total = walk_ell<Y>(a, [&](int64_t /*row*/, const auto* column, const A* value, int count) {
    X factor[ell_loads];
#pragma unroll
    for (int i = 0; i < ell_loads; ++i) {
      factor[i] = i < count ? load_cached(p.x, column[i]) : X{};
    }
    Y sum{};
#pragma unroll
    for (int i = 0; i < ell_loads; ++i) {
      sum = multiply_add(sum, conjugate_if(p.conjugate, value[i]), factor[i]);
    }
    return sum;
  });
  if (a.is_later()) {
    __shared__ Y totals[ell_threads];
    totals[threadIdx.x] = total;
    __syncthreads();
    if (warp_in_block() > 0) {
      return;
    }
    for (int warp = 1; warp < ell_warps; ++warp) {
      total += totals[warp * warp_size + threadIdx.x];
    }
  }
  if (const int64_t row = a.first_row() + lane_in_warp(); a.lane_has_row()) {
    if (a.layers > 1) {
      part_sums[row * a.layers + blockIdx.y] = total;
    } else {
      ending.finish(row, total);
    }
  }
}

/// For rows so short that a block of one to a thread would end as fast as the next can start.
template <class A, class I, class X, class Y>
__global__ void __launch_bounds__(ell_threads)
    narrow_ell_kernel(ell_pattern a, const A* values, product<X, Y> p) {
  await_then_admit();
  const epilogue<Y> ending = p.ending();
  if (finish_without_matrix(ending, p.y_size)) {
    return;
  }
  const X* const x = in_register(p.x - a.base);
  const int64_t first = int64_t{blockIdx.x} * (narrow_rows * ell_threads) + threadIdx.x;
  int slots[narrow_rows];
#pragma unroll
  for (int i = 0; i < narrow_rows; ++i) {
    const int64_t row = first + i * ell_threads;
    slots[i] = static_cast<int>(row >= a.rows ? 0
                                : a.counted   ? index_reader{a.lengths}[row]
                                              : a.width);
  }
  Y sums[narrow_rows]{};
#pragma unroll 1
  for (int slot = 0; slot < a.width; ++slot) {
    const int64_t position = slot * a.pitch + first;
    I column[narrow_rows];
    A value[narrow_rows];
    X factor[narrow_rows];
#pragma unroll
    for (int i = 0; i < narrow_rows; ++i) {
      column[i] = slot < slots[i] ? load_streaming(static_cast<const I*>(a.columns.data) + position,
                                                   i * ell_threads)
                                  : I{ell_padding};
    }
#pragma unroll
    for (int i = 0; i < narrow_rows; ++i) {
      const bool is_entry = is_inside(column[i], a.base, a.cols);
      value[i] = is_entry ? load_streaming(values + position, i * ell_threads) : A{};
      factor[i] = is_entry ? load_cached(x, column[i]) : X{};
      slots[i] = is_entry ? slots[i] : 0;
    }
#pragma unroll
    for (int i = 0; i < narrow_rows; ++i) {
      sums[i] = multiply_add(sums[i], conjugate_if(p.conjugate, value[i]), factor[i]);
    }
  }
#pragma unroll
  for (int i = 0; i < narrow_rows; ++i) {
    if (first + i * ell_threads < a.rows) {
      ending.finish(first + i * ell_threads, sums[i]);
    }
  }
}

bool is_narrow(const cuda_executor& ex, const ell_pattern& a) {
  constexpr int64_t most_slots = 6;
  return !a.sliced && a.width <= most_slots && a.rows >= int64_t{ex.multiprocessors} * 2048;
}

}  // namespace

template <class A, class X, class Y>
void multiply_ell(cuda_executor& ex, const ell_pattern& a, const A* values,
                  const product<X, Y>& p) {
  with_typed(a.columns, [&]<class I>(const I* /*columns*/) {
    if (is_narrow(ex, a)) {
      launch(ex,
             {.blocks = ceil_div<int64_t>(a.rows, narrow_rows * ell_threads),
              .threads = ell_threads,
              .early = true},
             narrow_ell_kernel<A, I, X, Y>, a, values, p);
      return;
    }
    const ell_arrays<A, I> arrays(deal_rows(ex, a), a, values);
    Y* const part_sums = reinterpret_cast<Y*>(reserve_parts(ex, a.rows, arrays.layers, sizeof(Y)));
    launch(ex, arrays.shape(), ell_kernel<A, I, X, Y>, arrays, p, part_sums);
    add_parts(ex, part_sums, arrays.layers, p);
  });
}

#define INSTANTIATE(T) \
  template void multiply_ell(cuda_executor&, const ell_pattern&, const T*, const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
