// The product of ELL and its relatives, a row in each lane.
#include <span>

#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/spmv.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/ell.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

/// A band of rows is read slot by slot, so that each slot is a stream long enough to prefetch. Rows
/// go as vectors until one of a vector's rows ends, and one by one from there.
template <bool Counted, class T, class I>
void ell_range(const ell_pattern& a, const I* columns, const T* values, int64_t first_row,
               int64_t last_row, const product<T, T>& p) {
  using vector = values_of<T, 8>;
  constexpr int band_rows = 1024;
  constexpr uint32_t whole_vector = (1U << vector::size) - 1;
  struct open_rows {
    int first;
    uint32_t lanes;
  };
  const epilogue<T> ending = p.ending();
  const T* const x = p.x - a.base;
  // A slice is one stream. Otherwise the next slot is far away, where no prefetcher would look.
  const int64_t ahead = a.sliced ? larger<int64_t>(a.pitch, 512) : a.pitch;
  T sums[band_rows];
  open_rows open[band_rows / vector::size];
  for (int64_t band = first_row, end = band; band < last_row; band = end) {
    end = smaller(smaller(last_row, band + band_rows), (band / a.pitch + 1) * a.pitch);
    const auto rows = static_cast<int>(end - band);
    const strided_run slots = a.slots_of(band);
    std::fill_n(sums, rows, T{});
    int open_count = 0;
    for (int first = 0; first < rows; first += vector::size) {
      open[open_count++] = {first, low_bits(whole_vector, smaller(vector::size, rows - first))};
    }
    for (int64_t slot = 0; slot < slots.count && open_count > 0; ++slot) {
      const int was_open = std::exchange(open_count, 0);
      for (auto [first, lanes] : std::span(open, was_open)) {
        const I* const column = columns + slots[slot] + first;
        const T* const value = values + slots[slot] + first;
        __builtin_prefetch(value + ahead);
        __builtin_prefetch(column + ahead);
        const auto is_entry = [&, row = band + first](int i) {
          return Counted ? slot < static_cast<const I*>(a.lengths.data)[row + i]
                         : is_inside(column[i], a.base, a.cols);
        };
        bool whole = lanes == whole_vector;
        if (whole) {
          for (int i = 0; i < vector::size; ++i) {
            whole &= is_entry(i);
          }
        }
        if (whole) {
          vector sum = vector::load(sums + first);
          sum.add_product(vector::load(value).conjugated_if(p.conjugate),
                          vector::gather(x, column));
          sum.store(sums + first);
        }
        for (uint32_t left = whole ? 0 : lanes; left != 0; left &= left - 1) {
          if (const int i = std::countr_zero(left); is_entry(i)) {
            sums[first + i] =
                multiply_add(sums[first + i], conjugate_if(p.conjugate, value[i]), x[column[i]]);
          } else {
            lanes &= ~(1U << i);
          }
        }
        open[open_count] = {first, lanes};
        open_count += lanes != 0 ? 1 : 0;
      }
    }
    finish_rows(ending, band, rows, sums);
  }
}

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stipple::detail {

template <class A, class X, class Y>
void multiply_ell(cpu_executor& ex, const ell_pattern& a, const A* values, const product<X, Y>& p) {
  // Whole vectors of rows, so that how each is summed does not depend on the ranges.
  constexpr int64_t grain = 32;
  with_typed(a.columns, [&]<class I>(const I* columns) {
    const auto multiply_range = a.counted ? STIPPLE_BEST_BUILD(ell_range<true, A, I>)
                                          : STIPPLE_BEST_BUILD(ell_range<false, A, I>);
    for_each_chunk(ex, ceil_div(a.rows, grain), a.stored, [&](int64_t first, int64_t last) {
      multiply_range(a, columns, values, first * grain, smaller(last * grain, a.rows), p);
    });
  });
}

#define INSTANTIATE(T) \
  template void multiply_ell(cpu_executor&, const ell_pattern&, const T*, const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
#endif
