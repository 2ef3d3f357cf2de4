// The products of DIA and of dense matrices, whose values and x both lie in runs.
#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/spmv.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/diagonals.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

/// The sums of a band of y stay in cache while the matrix streams past them.
constexpr int band_rows = 1024;

/// sums[i] += values[i] * x[i], or without `Steps` times x[0].
template <bool Steps, class T>
HWY_INLINE void add_run(T* sums, const T* values, const T* x, int64_t count, bool conjugate) {
  using vector = values_of<T, 8>;
  int64_t i = 0;
  for (; i + vector::size <= count; i += vector::size) {
    vector sum = vector::load(sums + i);
    sum.add_product(vector::load(values + i).conjugated_if(conjugate),
                    Steps ? vector::load(x + i) : vector::broadcast(*x));
    sum.store(sums + i);
  }
  for (; i < count; ++i) {
    sums[i] = multiply_add(sums[i], conjugate_if(conjugate, values[i]), x[Steps ? i : 0]);
  }
}

template <class T>
void diagonal_range(const diagonal_pattern& a, bool transposed, const T* values, int64_t first,
                    int64_t last, const product<T, T>& p) {
  const index_reader diagonals{a.diagonals};
  HWY_ALIGN T sums[band_rows];
  for (int64_t band = first, end = first; band < last; band = end) {
    const int64_t slice = a.sliced ? band / a.slice_rows : 0;
    end = smaller(smaller(last, band + band_rows), a.sliced ? (slice + 1) * a.slice_rows : last);
    std::fill(sums, sums + (end - band), T{});
    for (int64_t k = a.start_of(slice), stop = a.start_of(slice + 1); k < stop; ++k) {
      const int64_t shift = transposed ? -diagonals[k] : diagonals[k];
      const int64_t from = larger(band, -shift);
      if (const int64_t to = smaller(end, p.x_size - shift); from < to) {
        add_run<true>(sums + (from - band),
                      values + ((k - slice) * a.slice_rows + from + (transposed ? shift : 0)),
                      p.x + (from + shift), to - from, p.conjugate);
      }
    }
    finish_rows(p.ending(), band, static_cast<int>(end - band), sums);
  }
}

template <class T>
void dense_column_range(const dense_pattern& a, const T* values, int64_t first, int64_t last,
                        const product<T, T>& p) {
  HWY_ALIGN T sums[band_rows];
  for (int64_t band = first; band < last; band += band_rows) {
    const auto count = static_cast<int>(smaller<int64_t>(band_rows, last - band));
    std::fill_n(sums, count, T{});
    for (int64_t row = 0; row < a.rows; ++row) {
      add_run<false>(sums, values + row * a.pitch + band, p.x + row, count, p.conjugate);
    }
    finish_rows(p.ending(), band, count, sums);
  }
}

/// Rows go four at a time, which share the loads of x. Past the last, that one is summed again.
template <class T>
void dense_row_range(const dense_pattern& a, const T* values, int64_t first, int64_t last,
                     const product<T, T>& p) {
  using vector = values_of<T, 8>;
  constexpr int together = 4;
  const epilogue<T> ending = p.ending();
  const int64_t whole = a.cols / vector::size * vector::size;
  for (int64_t top = first; top < last; top += together) {
    const auto row_at = [&](int i) { return values + smaller(top + i, last - 1) * a.pitch; };
    vector totals[together];
    std::fill_n(totals, together, vector::zero());
    for (int64_t j = 0; j < whole; j += vector::size) {
      HWY_UNROLL(4)
      for (int i = 0; i < together; ++i) {
        totals[i].add_product(vector::load(row_at(i) + j).conjugated_if(p.conjugate),
                              vector::load(p.x + j));
      }
    }
    for (int i = 0; i < together && top + i < last; ++i) {
      T sum = totals[i].total();
      for (int64_t j = whole; j < a.cols; ++j) {
        sum = multiply_add(sum, conjugate_if(p.conjugate, row_at(i)[j]), p.x[j]);
      }
      ending.finish(top + i, sum);
    }
  }
}

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stipple::detail {

template <class A, class X, class Y>
void multiply_diagonals(cpu_executor& ex, const diagonal_pattern& a, bool transposed,
                        const A* values, const product<X, Y>& p) {
  const auto multiply_range = STIPPLE_BEST_BUILD(diagonal_range<A>);
  for_each_range(ex, p.y_size, a.stored / 2, [&](int64_t first, int64_t last) {
    multiply_range(a, transposed, values, first, last, p);
  });
}

template <class A, class X, class Y>
void multiply_dense(cpu_executor& ex, const dense_pattern& a, bool transposed, const A* values,
                    const product<X, Y>& p) {
  const auto multiply_range = transposed ? STIPPLE_BEST_BUILD(dense_column_range<A>)
                                         : STIPPLE_BEST_BUILD(dense_row_range<A>);
  for_each_range(ex, p.y_size, a.stored / 4,
                 [&](int64_t first, int64_t last) { multiply_range(a, values, first, last, p); });
}

#define INSTANTIATE(T)                                                                     \
  template void multiply_diagonals(cpu_executor&, const diagonal_pattern&, bool, const T*, \
                                   const product<T, T>&);                                  \
  template void multiply_dense(cpu_executor&, const dense_pattern&, bool, const T*,        \
                               const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
#endif
