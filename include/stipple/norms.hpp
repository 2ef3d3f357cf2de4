// Sums and norms of a matrix in any format. Repeats add up before magnitudes are taken, one
// triangle stands for the whole matrix, and NaN propagates. Every call validates the matrix, waits,
// and gives the same bits each time.
#pragma once

#include <stipple/matrix.hpp>

namespace stipple {

/// The real type of a matrix's values.
template <class M>
using magnitude_t = decltype(std::real(typename M::value_type{}));

namespace detail {

enum class norm_kind : std::uint8_t { one, infinity, frobenius, largest };

template <value T>
struct STIPPLE_API measurer {
  using real = magnitude_t<any_view<T>>;

  static void sums(context& ctx, const any_view<T>& a, order lines, vector_view<T> to);
  static void magnitude_sums(context& ctx, const any_view<T>& a, order lines, vector_view<real> to);
  static real norm(context& ctx, const any_view<T>& a, norm_kind kind);
};

template <class M>
using measurer_of = measurer<typename M::value_type>;

}  // namespace detail

template <sparse_matrix M, dense_vector V>
void row_sums(context& ctx, const M& a, V&& sums) {
  detail::measurer_of<M>::sums(ctx, as_any(a), order::by_row, view_of(std::forward<V>(sums)));
}

template <sparse_matrix M, dense_vector V>
void column_sums(context& ctx, const M& a, V&& sums) {
  detail::measurer_of<M>::sums(ctx, as_any(a), order::by_column, view_of(std::forward<V>(sums)));
}

/// `sums` is real.
template <sparse_matrix M, dense_vector V>
void row_magnitude_sums(context& ctx, const M& a, V&& sums) {
  detail::measurer_of<M>::magnitude_sums(ctx, as_any(a), order::by_row,
                                         view_of(std::forward<V>(sums)));
}

template <sparse_matrix M, dense_vector V>
void column_magnitude_sums(context& ctx, const M& a, V&& sums) {
  detail::measurer_of<M>::magnitude_sums(ctx, as_any(a), order::by_column,
                                         view_of(std::forward<V>(sums)));
}

// The same four, into a new vector.

template <sparse_matrix M>
auto row_sums(context& ctx, const M& a) {
  vector<typename M::value_type> sums(detail::unchecked, ctx, view_of(a).rows);
  row_sums(ctx, a, sums);
  return sums;
}

template <sparse_matrix M>
auto column_sums(context& ctx, const M& a) {
  vector<typename M::value_type> sums(detail::unchecked, ctx, view_of(a).cols);
  column_sums(ctx, a, sums);
  return sums;
}

template <sparse_matrix M>
auto row_magnitude_sums(context& ctx, const M& a) {
  vector<magnitude_t<M>> sums(detail::unchecked, ctx, view_of(a).rows);
  row_magnitude_sums(ctx, a, sums);
  return sums;
}

template <sparse_matrix M>
auto column_magnitude_sums(context& ctx, const M& a) {
  vector<magnitude_t<M>> sums(detail::unchecked, ctx, view_of(a).cols);
  column_magnitude_sums(ctx, a, sums);
  return sums;
}

/// The largest sum of magnitudes in a column. Every norm of an empty matrix is zero.
template <sparse_matrix M>
magnitude_t<M> one_norm(context& ctx, const M& a) {
  return detail::measurer_of<M>::norm(ctx, as_any(a), detail::norm_kind::one);
}

/// The largest sum of magnitudes in a row.
template <sparse_matrix M>
magnitude_t<M> infinity_norm(context& ctx, const M& a) {
  return detail::measurer_of<M>::norm(ctx, as_any(a), detail::norm_kind::infinity);
}

/// Overflows or underflows only if the result does.
template <sparse_matrix M>
magnitude_t<M> frobenius_norm(context& ctx, const M& a) {
  return detail::measurer_of<M>::norm(ctx, as_any(a), detail::norm_kind::frobenius);
}

template <sparse_matrix M>
magnitude_t<M> largest_magnitude(context& ctx, const M& a) {
  return detail::measurer_of<M>::norm(ctx, as_any(a), detail::norm_kind::largest);
}

}  // namespace stipple
