// Sums and norms.
#include <stipple/norms.hpp>

#include "exec/dispatch.hpp"
#include "ops/checks.hpp"
#include "ops/validate.hpp"
#include "portable/edit/magnitudes.hpp"
#include "portable/edit/sums.hpp"

namespace stipple::detail {
namespace {

/// The rows or the columns of the caller's whole matrix, as sorted rows.
template <class Executor>
row_order lines_of(Executor& ex, const pattern& a, order lines) {
  return order_rows(ex, a, layout_of(a).by_columns != (lines == order::by_column));
}

template <class Executor>
void sum_magnitudes(Executor& ex, const magnitudes& sizes, double* sums) {
  const csr_pattern& rows = sizes.merged.pattern;
  sum_rows(ex, rows.starts(), rows.rows, value_source<double>{sizes.values.data()}, sums);
}

template <class Executor>
void sum_magnitudes(Executor& ex, const magnitudes& sizes, float* sums) {
  const int64_t rows = sizes.merged.pattern.rows;
  const auto wide_sums = ex.template allocate<double>(rows);
  sum_magnitudes(ex, sizes, wide_sums.data());
  round_to_floats(ex, wide_sums.data(), rows, sums);
  ex.synchronize();
}

template <class Executor>
double norm_of(Executor& ex, const magnitudes& sizes, norm_kind kind) {
  const csr_pattern& rows = sizes.merged.pattern;
  if (kind == norm_kind::frobenius) {
    return root_of_squares(ex, sizes.values.data(), rows.stored);
  }
  if (kind == norm_kind::largest) {
    return largest_of(ex, sizes.values.data(), rows.stored);
  }
  const auto sums = ex.template allocate<double>(rows.rows);
  sum_magnitudes(ex, sizes, sums.data());
  return largest_of(ex, sums.data(), rows.rows);
}

template <class T, class Sum>
pattern checked(context& ctx, const any_view<T>& a, order lines, vector_view<Sum> sums) {
  const array_ranges arrays = check_header(a, a.values, sizeof(T));
  check_vector(ctx, "sums", sums, lines == order::by_row ? a.rows : a.cols);
  check_apart("sums", bytes_of(sums), arrays);
  return validated(ctx, a, a.values);
}

}  // namespace

template <value T>
void measurer<T>::sums(context& ctx, const any_view<T>& a, order lines, vector_view<T> to) {
  const pattern source = checked(ctx, a, lines, to);
  dispatch(ctx, [&](auto& ex) {
    const row_order rows = lines_of(ex, source, lines);
    sum_rows(ex, rows.pattern.starts(), to.size, rows.values_from(native(a.values)).terms,
             native(to.data));
  });
}

template <value T>
void measurer<T>::magnitude_sums(context& ctx, const any_view<T>& a, order lines,
                                 vector_view<real> to) {
  const pattern source = checked(ctx, a, lines, to);
  dispatch(ctx, [&](auto& ex) {
    const row_order rows = lines_of(ex, source, lines);
    sum_magnitudes(ex, magnitudes_of(ex, rows, native(a.values)), to.data);
  });
}

template <value T>
auto measurer<T>::norm(context& ctx, const any_view<T>& a, norm_kind kind) -> real {
  const pattern source = validated(ctx, a, a.values);
  // The other two norms take the entries as they lie.
  const bool by_columns =
      kind == norm_kind::one || (kind != norm_kind::infinity && layout_of(source).by_columns);
  return dispatch(ctx, [&](auto& ex) {
    const row_order rows = lines_of(ex, source, by_columns ? order::by_column : order::by_row);
    return static_cast<real>(norm_of(ex, magnitudes_of(ex, rows, native(a.values)), kind));
  });
}

#define INSTANTIATE(T) template struct measurer<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
