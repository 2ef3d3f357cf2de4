// The values of a product whose pattern is known. Each row is summed in a dense window.
#include "core/types.hpp"
#include "kernels/cpu/combine/product.hpp"
#include "kernels/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/combine/product_values.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

/// Sums by stored column. The column of the first is in the address, so that no loop subtracts it.
template <class T>
class column_window {
 public:
  column_window(T* sums, int64_t first_column)
      : origin_(reinterpret_cast<std::uintptr_t>(sums) - first_column * sizeof(T)) {}

  T& operator[](int64_t column) const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the origin lies outside the array
    return *reinterpret_cast<T*>(origin_ + column * sizeof(T));
  }

 private:
  std::uintptr_t origin_;
};

template <class Reader, class T>
class row_multiplier {
 public:
  row_multiplier(const pattern_triple& p, const combined_values<T>& values, const likeness* like_b)
      : a_(p.a),
        b_(p.b),
        c_(p.c),
        values_(values),
        like_b_(like_b),
        alpha_(values.alpha.get()),
        // The conjugate of a sum of conjugates spares the inner loops.
        conjugate_factors_(values.conjugate_a != values.conjugate_b) {}

  /// `sums` is zero before and after.
  template <bool JoinsRows>
  HWY_INLINE void multiply(int64_t row, T* sums, int64_t window_size) const {
    const int64_t first = c_.starts[row];
    const int64_t last = c_.starts[row + 1];
    if (first == last) {
      return;
    }
    if (const int64_t only = a_.starts[row]; a_.starts[row + 1] == only + 1) {
      scale_row(only, first, last);
      return;
    }
    const int64_t left = c_.columns[first];
    if (c_.columns[last - 1] - left >= window_size) {
      multiply_by_search(row, first, last);
      return;
    }
    const column_window<T> for_b(sums, left + b_.columns.base);
    for (int64_t i = a_.starts[row], end = a_.starts[row + 1]; i < end;) {
      const int64_t k = a_.columns[i];
      const auto follows = [&](int n) {
        return i + n < end && k + n == a_.columns[i + n] && like_b_[k + n] == likeness::same;
      };
      if (!JoinsRows || !follows(1)) {
        i += add_rows<1>(i, k, for_b);
      } else if (!follows(2)) {
        i += add_rows<2>(i, k, for_b);
      } else {
        i += add_rows<3>(i, k, for_b);
      }
    }
    const column_window<T> for_c(sums, left + c_.columns.base);
    const Reader columns = c_.columns;
    T* const to = values_.c;
    const T alpha = alpha_;
    for (int64_t i = first; i < last; ++i) {
      to[i] = alpha * conjugate_if(values_.conjugate_b,
                                   std::exchange(for_c[stored_index(columns, i)], T{}));
    }
  }

 private:
  /// For an entry that is alone in its row of A, as in a scaling, permutation or aggregation.
  HWY_INLINE void scale_row(int64_t in_a, int64_t first, int64_t last) const {
    const T factor = conjugate_if(conjugate_factors_, values_.a[in_a]);
    const T* from = values_.b + b_.starts[a_.columns[in_a]];
    for (int64_t i = first; i < last; ++i) {
      values_.c[i] = alpha_ * conjugate_if(values_.conjugate_b, multiply_add(T{}, factor, *from++));
    }
  }

  /// For entries of A that meet rows of B with the same columns. Returns their number.
  template <int Rows>
  HWY_INLINE int add_rows(int64_t in_a, int64_t k, column_window<T> window) const {
    const int64_t first = b_.starts[k];
    const int64_t last = b_.starts[k + 1];
    const Reader columns = b_.columns;
    T factors[Rows];
    const T* from[Rows];
    for (int n = 0; n < Rows; ++n) {
      factors[n] = conjugate_if(conjugate_factors_, values_.a[in_a + n]);
      from[n] = values_.b + n * (last - first);
    }
    for (int64_t j = first; j < last; ++j) {
      T& cell = window[stored_index(columns, j)];
      T sum = cell;
      for (int n = 0; n < Rows; ++n) {
        sum = multiply_add(sum, factors[n], from[n][j]);
      }
      cell = sum;
    }
    return Rows;
  }

  HWY_NOINLINE void multiply_by_search(int64_t row, int64_t first, int64_t last) const {
    T* const to = values_.c;
    std::fill(to + first, to + last, T{});
    for (int64_t i = a_.starts[row]; i < a_.starts[row + 1]; ++i) {
      const T factor = conjugate_if(conjugate_factors_, values_.a[i]);
      for (int64_t k = a_.columns[i], j = b_.starts[k], at = first; j < b_.starts[k + 1];
           ++j, ++at) {
        at = partition_point_near(at, last, at,
                                  [&](int64_t n) { return c_.columns[n] < b_.columns[j]; });
        to[at] = multiply_add(to[at], factor, values_.b[j]);
      }
    }
    for (int64_t i = first; i < last; ++i) {
      to[i] = alpha_ * conjugate_if(values_.conjugate_b, to[i]);
    }
  }

  rows_of<Reader> a_;
  rows_of<Reader> b_;
  rows_of<Reader> c_;
  combined_values<T> values_;
  const likeness* like_b_;
  T alpha_;
  bool conjugate_factors_;
};

template <bool JoinsRows, class Reader, class T>
void multiply_rows(const pattern_triple& p, const combined_values<T>& values,
                   const likeness* like_b, row_queue& queue, T* window, int64_t window_size) {
  const row_multiplier<Reader, T> multiplier(p, values, like_b);
  std::fill_n(window, window_size, T{});
  while (const auto run = queue.next()) {
    for (int64_t row = run.first; row < run.last; ++row) {
      multiplier.template multiply<JoinsRows>(row, window, window_size);
    }
  }
}

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stipple::detail {
namespace {

/// Together the windows are no larger than the result's values, unless they are small.
int64_t window_size(const product_summary& found, int parts) {
  constexpr int64_t small_window = 2048;
  return round_up<int64_t>(smaller(found.widest, larger(small_window, found.entries / parts)),
                           cache_line / sizeof(float));
}

}  // namespace

shared_outline plan_product_values(cpu_executor& /*ex*/, const shared_outline& counted,
                                   const pattern_triple& /*p*/, int64_t /*spare_bytes*/) {
  const auto& found = static_cast<const product_summary&>(*counted);
  auto plan = std::make_shared<product_summary>();
  plan->entries = found.entries;
  plan->work = found.work;
  plan->widest = found.widest;
  plan->like_b = found.like_b;
  plan->joins_rows = found.joins_rows;
  return plan;
}

int64_t product_room(cpu_executor& ex, const outline& counted) {
  const auto& found = static_cast<const product_summary&>(counted);
  const int parts = ex.parts_for(found.work);
  return parts * window_size(found, parts);
}

template <class T>
void write_product_values(cpu_executor& ex, const outline& counted, const pattern_triple& p,
                          const combined_values<T>& values, T* room) {
  if (values.alpha.get() == T{}) {
    ex.clear(values.c, p.c.stored * sizeof(T));
    return;
  }
  const auto& found = static_cast<const product_summary&>(counted);
  const int parts = ex.parts_for(found.work);
  const int64_t size = window_size(found, parts);
  const likeness* const like_b = found.like_b->data();
  row_queue queue(p.a, parts);
  with_reader(
      [&]<class Reader>(std::type_identity<Reader>) {
        const auto multiply = found.joins_rows
                                  ? STIPPLE_BEST_BUILD(multiply_rows<true, Reader, T>)
                                  : STIPPLE_BEST_BUILD(multiply_rows<false, Reader, T>);
        for_each_part(
            parts, [&](int part) { multiply(p, values, like_b, queue, room + part * size, size); });
      },
      p.a, p.b, p.c);
}

#define INSTANTIATE(T)                                                                     \
  template void write_product_values(cpu_executor&, const outline&, const pattern_triple&, \
                                     const combined_values<T>&, std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
#endif
