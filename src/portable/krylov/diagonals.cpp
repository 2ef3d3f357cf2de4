#include "portable/krylov/diagonals.hpp"

#include "core/arithmetic.hpp"
#include "core/types.hpp"
#include "exec/passes.hpp"
#include "exec/whole_rows.hpp"

namespace stipple::detail {
namespace {

/// What a row's diagonal and sum do not show.
struct row_remarks {
  float imbalance;
  bool is_empty;
  bool lacks_diagonal;
};

template <class T>
STIPPLE_WORKER real_t<T> real_part(T x) {
  if constexpr (is_complex<T>) {
    return x.real;
  } else {
    return x;
  }
}

using row_extremes = numbers<7>;

struct folded_rows {
  row_extremes extremes;
  double imbalance;
};

}  // namespace

template <class Executor, class T>
row_summary summarise_rows(Executor& ex, const csr_pattern& a, const T* values, T* diagonal,
                           T* sums) {
  const int64_t rows = a.rows;
  const auto remarks = ex.template allocate<row_remarks>(rows);
  const auto folded = ex.template allocate<folded_rows>(1);
  row_remarks* const remark = remarks.data();
  folded_rows* const result = folded.data();
  for_each_row(ex, a, [=] STIPPLE_WORKER(int64_t row, int64_t first, int64_t last) {
    T own{};
    T sum{};
    real_t<T> size = 0;
    for (int64_t k = first; k < last; ++k) {
      own = a.column(k) == row ? values[k] : own;
      sum += values[k];
      size += magnitude(values[k]);
    }
    diagonal[row] = is_zero(own) ? T{1} : own;
    sums[row] = T{size == 0 ? 1 : size};
    remark[row] = {size == 0 ? 1 : static_cast<float>(magnitude(sum) / size), size == 0,
                   is_zero(own)};
  });
  const auto extremes_of = [=] STIPPLE_WORKER(int64_t row, row_remarks found) {
    const auto from_end = static_cast<double>(rows - row);
    const double size = found.is_empty ? 0 : real_part(sums[row]);
    const double sign = found.lacks_diagonal ? 0 : real_part(diagonal[row]);
    return row_extremes{{found.is_empty ? from_end : 0, found.lacks_diagonal ? from_end : 0,
                         sign > 0 ? 0.0 : 1.0, sign < 0 ? 0.0 : 1.0, size, size == 0 ? 0 : 1 / size,
                         size / magnitude(diagonal[row])}};
  };
  const auto remark_of = [=] STIPPLE_WORKER(int64_t row) { return remark[row]; };
  fold<keep_largest>(
      ex, rows, [=] STIPPLE_WORKER() { return staged{remark_of, extremes_of}; },
      [=] STIPPLE_WORKER(const row_extremes& all) { result->extremes = all; });
  fold<add_up>(
      ex, rows,
      [=] STIPPLE_WORKER() {
        return staged{remark_of, [](int64_t /*row*/, row_remarks found) {
                        return numbers<1>{{found.imbalance}};
                      }};
      },
      [=] STIPPLE_WORKER(numbers<1> all) { result->imbalance = all.at[0]; });
  const folded_rows found = ex.read(result);
  const auto [empty, no_diagonal, not_positive, not_negative, largest_sum, inverse_sum, radius] =
      found.extremes.at;
  return {.first_empty = rows - static_cast<int64_t>(empty),
          .first_without_diagonal = rows - static_cast<int64_t>(no_diagonal),
          .has_one_sign = not_positive == 0 || not_negative == 0,
          .largest_sum = largest_sum,
          .least_sum = 1 / inverse_sum,
          .radius = radius,
          .imbalance = found.imbalance / static_cast<double>(larger<int64_t>(rows, 1))};
}

template <class Executor, class T>
void widen_without_zeros(Executor& ex, int64_t size, const real_t<T>* from, T* to) {
  for_each(ex, size, [=] STIPPLE_WORKER(int64_t i) { to[i] = T{from[i] == 0 ? 1 : from[i]}; });
}

template <class Executor, class T>
void fill_with_noise(Executor& ex, int64_t size, const T* squares, T* to) {
  for_each(ex, size, [=] STIPPLE_WORKER(int64_t i) {
    constexpr uint64_t golden = 0x9e3779b97f4a7c15U;
    const uint64_t mixed = static_cast<uint64_t>(i + 1) * golden;
    const double part =
        static_cast<double>(static_cast<int64_t>((mixed ^ mixed >> 32U) * golden)) * 0x1p-63;
    const auto noise = static_cast<real_t<T>>(part + std::copysign(1.0, part));
    to[i] = T{squares == nullptr ? noise : noise * std::sqrt(magnitude(squares[i]))};
  });
}

#define INSTANTIATE(T)                                                               \
  template row_summary summarise_rows(this_executor&, const csr_pattern&, const T*,  \
                                      std::add_pointer_t<T>, std::add_pointer_t<T>); \
  template void widen_without_zeros(this_executor&, int64_t, const real_t<T>*,       \
                                    std::add_pointer_t<T>);                          \
  template void fill_with_noise(this_executor&, int64_t, const T*, std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
