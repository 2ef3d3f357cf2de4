// Products that add each entry's share to y with atomics.
#include "core/divider.hpp"
#include "core/packed_lane.hpp"
#include "core/types.hpp"
#include "kernels/cuda/ell_walk.cuh"
#include "kernels/strips.hpp"
#include "portable/entries.hpp"

namespace stipple::detail {
namespace {

/// Neighbouring lanes that add to the same element do so with one atomic between them. A lane that
/// `adds` nothing must not have the index of one that does.
template <class Y, class I>
__device__ void add_in_runs(Y* y, I index, Y term, uint32_t present = __activemask(),
                            bool adds = true) {
  const int lane = lane_in_warp();
  const bool joins =
      __shfl_up_sync(present, index, 1) == index && adds && ((present << 1U >> lane) & 1U) != 0;
  // Has a bit for each run of `step` lanes that join.
  uint32_t runs = __ballot_sync(present, joins);
  if (runs != 0) {
    const int followers = first_lane(~(runs >> lane >> 1U));
#pragma unroll 1
    for (int step = 1; runs != 0; runs &= runs >> step, step *= 2) {
      const Y later = from_lane(term, lane + step, present);
      term += step <= followers ? later : Y{};
    }
  }
  if (adds && !joins) {
    add_atomically(y + index, term);
  }
}

template <class X, class Y>
struct scatterer {
  product<X, Y> p;
  orientation form;

  __device__ bool idle() const { return p.alpha.get() == Y{}; }

  template <class A>
  __device__ Y term(A value, X factor) const {
    return p.alpha.get() * multiply_add(Y{}, value, factor);
  }

  template <class A>
  __device__ void operator()(int64_t row, int64_t column, A stored) const {
    form.spread(row, column, conjugate_if(p.conjugate, stored),
                [&](int64_t to, A value, int64_t from) {
                  add_in_runs(p.y, to, term(value, load_cached(p.x, from)));
                });
  }
};

template <class Format, class A, class X, class Y>
void scatter_entries(cuda_executor& ex, const Format& a, const A* values, scatterer<X, Y> add) {
  for_each_entry(ex, a, [=] __device__(int64_t position, int64_t row, int64_t column) {
    if (!add.idle()) {
      add(row, column, load_streaming(values, position));
    }
  });
}

template <class A, class X, class Y>
void scatter_transposed(cuda_executor& ex, const block_pattern& a, const A* values,
                        scatterer<X, Y> add) {
  // Each column of a block is summed first, and then takes one atomic.
  const divider block_of(a.breadth);
  for_each_in_rows(ex, scaled_starts<block_pattern>{a, a.breadth}, a.block_rows(),
                   a.blocks * a.breadth, [=] __device__(int64_t block_row, int64_t line) {
                     const int64_t block = block_of(line);
                     const int64_t across = line - block * a.breadth;
                     const placed_block at = a.block_at(block_row, block);
                     if (add.idle() || at.height == 0 || across >= at.breadth) {
                       return;
                     }
                     const A* const column = values + at.position + across * a.column_step;
                     Y sum{};
#pragma unroll 4
                     for (int down = 0; down < static_cast<int>(at.height); ++down) {
                       sum = multiply_add(sum,
                                          conjugate_if(add.p.conjugate, column[down * a.row_step]),
                                          load_cached(add.p.x, at.top + down));
                     }
                     add_atomically(add.p.y + at.left + across, add.p.alpha.get() * sum);
                   });
}

/// The usual case of CSR has a loop of its own, whose three loads are under way together.
template <class A, class I, class X, class Y>
void scatter_transposed(cuda_executor& ex, const csr_pattern& a, const I* columns, const A* values,
                        scatterer<X, Y> add) {
  Y* const y = add.p.y - a.base;
  for_each_in_rows(ex, a.starts(), a.rows, a.stored, [=] __device__(int64_t row, int64_t position) {
    if (!add.idle()) {
      const I column = load_streaming(columns, position);
      const A stored = load_streaming(values, position);
      const X factor = load_cached(add.p.x, row);
      add_in_runs(y, column, add.term(conjugate_if(add.p.conjugate, stored), factor));
    }
  });
}

/// For one triangle, whose entries each fill two places.
template <class A, class I, class X, class Y>
__global__ void __launch_bounds__(ell_threads)
    ell_spread_kernel(ell_arrays<A, I> a, scatterer<X, Y> add) {
  constexpr int loads = 4;
  await_then_admit();
  if (add.idle()) {
    return;
  }
  walk_ell<int, loads>(a, [&](int64_t row, const auto* column, const A* value, int count) {
#pragma unroll
    for (int i = 0; i < loads; ++i) {
      if (i < count) {
        add(row, column[i], value[i]);
      }
    }
    return 0;
  });
}

/// If `held` is not zero, it is the size of y, and a block first adds to a copy in shared memory.
template <class A, class I, class X, class Y>
__global__ void __launch_bounds__(ell_threads)
    ell_transposed_kernel(ell_arrays<A, I> a, product<X, Y> p, uint32_t held) {
  extern __shared__ uint4 stage[];
  Y* const copy = reinterpret_cast<Y*>(stage);
  if (held > 0) {
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < held; i += ell_threads) {
      copy[i] = Y{};
    }
    __syncthreads();
  }
  await_then_admit();
  const Y alpha = p.alpha.get();
  if (alpha == Y{}) {
    return;
  }
  walk_ell<int>(a, [&]<class Word>(int64_t row, const Word* column, const A* value, int count) {
    const X factor = count > 0 ? load_cached(p.x, row) : X{};
#pragma unroll
    for (int i = 0; i < ell_loads; ++i) {
      const Y term = alpha * multiply_add(Y{}, conjugate_if(p.conjugate, value[i]), factor);
      if (held == 0) {
        add_in_runs(p.y, i < count ? column[i] : ~Word{0}, term, whole_warp, i < count);
      } else if (i < count) {
        add_atomically(copy + column[i], term);
      }
    }
    return 0;
  });
  if (held > 0) {
    __syncthreads();
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < held; i += ell_threads) {
      if (copy[i] != Y{}) {
        add_atomically(p.y + i, copy[i]);
      }
    }
  }
}

template <class A, class X, class Y>
void scatter_entries(cuda_executor& ex, const ell_pattern& a, const A* values,
                     scatterer<X, Y> add) {
  with_typed(a.columns, [&]<class I>(const I* /*columns*/) {
    // In long rows, neighbouring slots tend to add to the same sector.
    const ell_arrays<A, I> arrays(deal_rows(ex, a, a.width > 16 ? 2 : 1), a, values);
    launch_shape shape = arrays.shape();
    if (add.form.kind != structure::general) {
      launch(ex, shape, ell_spread_kernel<A, I, X, Y>, arrays, add);
      return;
    }
    // Atomics on the few lines of a short y would stand in line.
    constexpr std::size_t most_held_bytes = 16 << 10;
    const bool holds = add.p.y_size * sizeof(Y) <= most_held_bytes &&
                       2 * add.p.y_size * shape.blocks * shape.layers <= a.stored;
    const auto held = static_cast<uint32_t>(holds ? add.p.y_size : 0);
    shape.shared_bytes = held * sizeof(Y);
    launch(ex, shape, ell_transposed_kernel<A, I, X, Y>, arrays, add.p, held);
  });
}

template <class A, class X, class Y>
void scatter_entries(cuda_executor& ex, const hybrid_pattern& a, const A* values,
                     scatterer<X, Y> add) {
  scatter_entries(ex, a.regular, values, add);
  scatter_entries(ex, a.overflow, values + a.regular.stored, add);
}

template <class A, class X, class Y>
__global__ void __launch_bounds__(tile_threads)
    packed_scatter_kernel(packed::matrix<A> a, scatterer<X, Y> add) {
  if (add.idle()) {
    return;
  }
  const auto& pattern = a.pattern.template at<packed::pattern_tile>(blockIdx.x);
  const auto& values = a.values.template at<packed::value_tile>(blockIdx.x);
  for (int s = warp_in_block(); s < pattern.slice_count; s += tile_warps) {
    packed::for_each_in_lane<A, packed::code_layout::by_lane>(pattern, values, pattern.slices()[s],
                                                              lane_in_warp(), add);
  }
}

/// Each of a strip's sums holds its row's element of x instead.
template <class T>
__global__ void __launch_bounds__(strips::step_size)
    strips_scatter_kernel(strips::matrix<T> a, scatterer<T, T> add) {
  extern __shared__ uint4 stage[];
  T* const factors = reinterpret_cast<T*>(stage);
  if (add.idle()) {
    return;
  }
  const strips::strip own = a.strips[blockIdx.x];
  const auto hold = [&](int64_t row, strips::sum_range sums) {
    for (int sum = sums.first; sum < sums.last; ++sum) {
      factors[sum] = load_cached(add.p.x, row);
    }
  };
  for (int64_t row = own.first_row + threadIdx.x; row < own.first_row + own.rows;
       row += strips::step_size) {
    hold(row, a.sums_of(own.first_sum, row));
  }
  if (const strips::cut_row cut = threadIdx.x == 0 ? own.head : own.tail; threadIdx.x < 2) {
    hold(cut.row, cut.sums);
  }
  __syncthreads();
#pragma unroll 2
  for (int64_t step = a.first_steps[blockIdx.x]; step < a.first_steps[blockIdx.x + 1]; ++step) {
    const int64_t place = step * strips::step_size + threadIdx.x;
    const strips::entry_code code = a.codes[place];
    const T value = conjugate_if(add.p.conjugate, load_cached(a.values, a.is_uniform ? 0 : place));
    const int32_t column = a.column_at(place);
    if (code.sum() != strips::entry_code::padding) {
      add_in_runs(add.p.y, column, add.term(value, factors[code.sum()]));
    }
  }
}

}  // namespace

template <class X, class Y>
void start_rows(cuda_executor& ex, const product<X, Y>& p) {
  for_each(ex, p.y_size, [=] __device__(int64_t row) { p.ending().start(row); });
}

template <class A, class X, class Y>
void scatter(cuda_executor& ex, const pattern& a, bool transposed, const A* values,
             const product<X, Y>& p) {
  start_rows(ex, p);
  const scatterer<X, Y> add{p, {layout_of(a).structure, transposed}};
  const auto* const csr = std::get_if<csr_pattern>(&a);
  const auto* const blocks = std::get_if<block_pattern>(&a);
  const bool general = layout_of(a).structure == structure::general;
  if (general && csr != nullptr) {
    with_typed(csr->columns,
               [&](const auto* columns) { scatter_transposed(ex, *csr, columns, values, add); });
  } else if (general && blocks != nullptr) {
    scatter_transposed(ex, *blocks, values, add);
  } else {
    std::visit([&](const auto& format) { scatter_entries(ex, format, values, add); }, a);
  }
}

template <class A, class X, class Y>
void scatter_transposed(cuda_executor& ex, const packed::matrix<A>& a, const product<X, Y>& p) {
  start_rows(ex, p);
  launch(ex, {.blocks = a.tile_count, .threads = tile_threads}, packed_scatter_kernel<A, X, Y>, a,
         scatterer<X, Y>{p, {structure::general, true}});
}

template <class T>
void scatter_transposed(cuda_executor& ex, const strips::matrix<T>& a, const product<T, T>& p) {
  start_rows(ex, p);
  launch(ex,
         {.blocks = a.strip_count,
          .threads = strips::step_size,
          .shared_bytes = a.most_sums * sizeof(T)},
         strips_scatter_kernel<T>, a, scatterer<T, T>{p, {structure::general, true}});
}

#define INSTANTIATE(T)                                                                         \
  template void scatter_transposed(cuda_executor&, const strips::matrix<T>&,                   \
                                   const product<T, T>&);                                      \
  template void start_rows(cuda_executor&, const product<T, T>&);                              \
  template void scatter(cuda_executor&, const pattern&, bool, const T*, const product<T, T>&); \
  template void scatter_transposed(cuda_executor&, const packed::matrix<T>&, const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
