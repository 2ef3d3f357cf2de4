// Changing a matrix's values in place. Each call takes an owner, or any matrix together with the
// writable array of its values. It validates its arguments first, and waits.
#pragma once

#include <optional>
#include <stipple/matrix.hpp>

namespace stipple {

namespace detail {

template <value T>
struct STIPPLE_API value_editor {
  using factors = std::optional<vector_view<const T>>;

  static void scale(context& ctx, const any_pattern& a, vector_view<T> values, factors of_rows,
                    factors of_columns);
  static void pad(context& ctx, const any_pattern& a, vector_view<T> values, T diagonal);
};

template <class M>
using value_editor_of = value_editor<typename M::value_type>;

}  // namespace detail

/// Multiplies row i by factors[i], and leaves padding alone. Refuses a matrix given by a triangle.
template <sparse_matrix M, dense_vector V, dense_vector F>
void scale_rows(context& ctx, const M& a, V&& values, const F& factors) {
  detail::value_editor_of<M>::scale(ctx, as_any(a), view_of(std::forward<V>(values)),
                                    view_of(factors), {});
}

template <class View, dense_vector F>
void scale_rows(context& ctx, matrix<View>& a, const F& factors) {
  scale_rows(ctx, a, a.values(), factors);
}

/// Likewise for columns.
template <sparse_matrix M, dense_vector V, dense_vector F>
void scale_columns(context& ctx, const M& a, V&& values, const F& factors) {
  detail::value_editor_of<M>::scale(ctx, as_any(a), view_of(std::forward<V>(values)), {},
                                    view_of(factors));
}

template <class View, dense_vector F>
void scale_columns(context& ctx, matrix<View>& a, const F& factors) {
  scale_columns(ctx, a, a.values(), factors);
}

/// Multiplies entry (i, j) by the product of row_factors[i] and column_factors[j]. The two must be
/// equal for a symmetric matrix, and conjugates for a Hermitian one.
template <sparse_matrix M, dense_vector V, dense_vector R, dense_vector C>
void scale_rows_and_columns(context& ctx, const M& a, V&& values, const R& row_factors,
                            const C& column_factors) {
  detail::value_editor_of<M>::scale(ctx, as_any(a), view_of(std::forward<V>(values)),
                                    view_of(row_factors), view_of(column_factors));
}

template <class View, dense_vector R, dense_vector C>
void scale_rows_and_columns(context& ctx, matrix<View>& a, const R& row_factors,
                            const C& column_factors) {
  scale_rows_and_columns(ctx, a, a.values(), row_factors, column_factors);
}

/// Puts `diagonal` where the diagonal of the last block overhangs a square BSR or BSC matrix with
/// square blocks, so that the block can be inverted. If it overhangs, the block must be stored.
template <sparse_matrix M, dense_vector V>
void pad_last_block(context& ctx, const M& a, V&& values, typename M::value_type diagonal) {
  detail::value_editor_of<M>::pad(ctx, as_any(a), view_of(std::forward<V>(values)), diagonal);
}

template <class View>
void pad_last_block(context& ctx, matrix<View>& a, typename View::value_type diagonal) {
  pad_last_block(ctx, a, a.values(), diagonal);
}

}  // namespace stipple
