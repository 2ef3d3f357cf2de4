// Products with a panel that add each entry's share with atomics. Neighbouring threads take
// neighbouring columns, and the sums gather in scratch, row by row and in their own type.
#include "core/packed_lane.hpp"
#include "exec/parallel.hpp"
#include "kernels/cuda/rows.cuh"
#include "kernels/spmm.hpp"
#include "portable/panels.hpp"

namespace stipple::detail {
namespace {

template <class X>
struct scatterer {
  panel<X> p;
  sum_of<X>* sums;
  /// The threads that share an entry.
  int sharers;
  divider by_sharers;

  scatterer(cuda_executor& ex, const panel<X>& whole)
      : p(whole),
        sums(ex.scratch<sum_of<X>>(scratch_area::panel_sums, p.count * p.rows * p.width)),
        sharers(static_cast<int>(
            smaller<int64_t>(p.width, larger<int64_t>(p.width / 8, 128 / sizeof *sums)))),
        by_sharers(sharers) {
    ex.clear(sums, p.count * p.rows * p.width * sizeof *sums);
  }

  /// Adds `value` times the row `from` of x to the row `to`.
  template <class A>
  __device__ void add(int64_t matrix, int sharer, int64_t to, A value, int64_t from) const {
    const X* const factors = reinterpret_cast<const X*>(p.x.of(matrix) + from * p.x.pitch);
    sum_of<X>* const own = sums + (matrix * p.rows + to) * p.width;
#pragma unroll 4
    for (int across = sharer; across < static_cast<int>(p.width); across += sharers) {
      add_atomically(own + across, add_product(sum_of<X>{}, value, factors[across]));
    }
  }
};

}  // namespace

template <class A, class X>
void scatter(cuda_executor& ex, const coo_pattern& a, orientation form, const A* values,
             const panel<X>& p) {
  const scatterer<X> to(ex, p);
  for_each(ex, a.stored * to.sharers, [=] __device__(int64_t i) {
    const int64_t position = to.by_sharers(i);
    const int64_t row = a.row(position);
    const int64_t column = a.column(position);
    for (int64_t matrix = 0; row >= 0 && !to.p.factors().skips_matrix() && matrix < to.p.count;
         ++matrix) {
      form.spread(
          row, column, conjugate_if(to.p.conjugate, values[matrix * to.p.value_step + position]),
          [&](int64_t target, A value, int64_t from) {
            to.add(matrix, static_cast<int>(i - position * to.sharers), target, value, from);
          });
    }
  });
  finish_panel(ex, p, to.sums);
}

template <class A, class X>
void scatter_transposed(cuda_executor& ex, const packed::matrix<A>& a, const panel<X>& p) {
  using namespace packed;
  const scatterer<X> to(ex, p);
  for_each(ex, a.tile_count * lanes * to.sharers, [=] __device__(int64_t i) {
    const int64_t line = to.by_sharers(i);
    const auto& pattern = a.pattern.template at<pattern_tile>(line / lanes);
    const auto& values = a.values.template at<value_tile>(line / lanes);
    for (int s = 0; !to.p.factors().skips_matrix() && s < pattern.slice_count; ++s) {
      for_each_in_lane<A, code_layout::by_lane>(
          pattern, values, pattern.slices()[s], static_cast<int>(line % lanes),
          [&](int64_t row, int64_t column, A value) {
            for (int64_t matrix = 0; matrix < to.p.count; ++matrix) {
              to.add(matrix, static_cast<int>(i - line * to.sharers), column,
                     conjugate_if(to.p.conjugate, value), row);
            }
          });
    }
  });
  finish_panel(ex, p, to.sums);
}

#define INSTANTIATE(A, X) \
  template void scatter(cuda_executor&, const coo_pattern&, orientation, const A*, const panel<X>&);
STIPPLE_FOR_EACH_PAIR(INSTANTIATE)
#undef INSTANTIATE
#define INSTANTIATE(A, X) \
  template void scatter_transposed(cuda_executor&, const packed::matrix<A>&, const panel<X>&);
STIPPLE_FOR_EACH_PAIR_OF_VALUES(INSTANTIATE)

}  // namespace stipple::detail
