// New matrices from some or all of the entries of another, in its format, index types, blocks and
// slices. Each has a one-call form, and a `count_` form that gives a `conversion`. Rows and columns
// count from the source's base, and one triangle stands for the whole matrix. Every call validates
// its source, and waits.
#pragma once

#include <stipple/convert.hpp>
#include <stipple/norms.hpp>
#include <stipple/sort.hpp>
#include <variant>

namespace stipple {

struct edit_options {
  /// The source's, unless given.
  std::optional<int> base{};
  /// Leaves out the source's stored zeros, such as the fill of blocks, before anything else.
  bool drop_zeros = false;
  std::size_t padding_limit = convert_options{}.padding_limit;
};

/// Rows or columns from `first` up to `end`, which is left out.
struct interval {
  std::int64_t first = 0;
  std::int64_t end = 0;
};

namespace detail {

struct tolerance_edit {
  double tolerance;
};
struct percentage_edit {
  double percentage;
};
struct triangle_edit {
  triangle part;
  std::int64_t offset;
};
struct rows_edit {
  index_range rows;
};
struct window_edit {
  interval rows;
  interval columns;
};
struct permutation_edit {
  index_range permutation;
};

using edit = std::variant<tolerance_edit, percentage_edit, triangle_edit, rows_edit, window_edit,
                          permutation_edit>;

template <value T>
struct STIPPLE_API editor {
  static storage make(context& ctx, const any_view<T>& a, const edit& change,
                      const edit_options& options);
  static std::shared_ptr<const conversion_job> count(context& ctx, const any_view<T>& a,
                                                     const edit& change,
                                                     const edit_options& options);
  /// With a plan of `a` it does not validate, and waits unless `a` has short, plain rows.
  static void diagonal(context& ctx, const any_view<T>& a, std::int64_t offset, vector_view<T> to,
                       const product_plan* plan = nullptr);
};

template <sparse_matrix M>
auto make_edit(context& ctx, const M& a, const edit& change, const edit_options& options) {
  return matrix<decltype(view_of(a))>(
      editor<typename M::value_type>::make(ctx, as_any(a), change, options));
}

template <sparse_matrix M>
auto count_edit(context& ctx, const M& a, const edit& change, const edit_options& options) {
  return conversion<decltype(view_of(a))>(
      editor<typename M::value_type>::count(ctx, as_any(a), change, options));
}

STIPPLE_API std::int64_t diagonal_length(const any_pattern& a, std::int64_t offset);

}  // namespace detail

/// Adds up repeats, and keeps the entries whose magnitude exceeds the tolerance or is NaN. A matrix
/// given by a triangle stays so.
template <sparse_matrix M>
auto drop_small(context& ctx, const M& a, magnitude_t<M> tolerance,
                const edit_options& options = {}) {
  return detail::make_edit(ctx, a, detail::tolerance_edit{tolerance}, options);
}

template <sparse_matrix M>
auto count_drop_small(context& ctx, const M& a, magnitude_t<M> tolerance,
                      const edit_options& options = {}) {
  return detail::count_edit(ctx, a, detail::tolerance_edit{tolerance}, options);
}

/// The same, with the tolerance that drops the smallest ceil(entries * percentage / 100) entries
/// and any that tie with them. Zero drops nothing.
template <sparse_matrix M>
auto drop_percentage(context& ctx, const M& a, double percentage,
                     const edit_options& options = {}) {
  return detail::make_edit(ctx, a, detail::percentage_edit{percentage}, options);
}

template <sparse_matrix M>
auto count_drop_percentage(context& ctx, const M& a, double percentage,
                           const edit_options& options = {}) {
  return detail::count_edit(ctx, a, detail::percentage_edit{percentage}, options);
}

/// The entries whose column less row is at most `offset` (lower), or at least `offset` (upper).
template <sparse_matrix M>
auto extract_triangle(context& ctx, const M& a, triangle part, std::int64_t offset = 0,
                      const edit_options& options = {}) {
  return detail::make_edit(ctx, a, detail::triangle_edit{part, offset}, options);
}

template <sparse_matrix M>
auto count_extract_triangle(context& ctx, const M& a, triangle part, std::int64_t offset = 0,
                            const edit_options& options = {}) {
  return detail::count_edit(ctx, a, detail::triangle_edit{part, offset}, options);
}

/// Row i of the result is row rows[i]. The list may have any order, and name a row many times.
template <sparse_matrix M, index_vector V>
auto extract_rows(context& ctx, const M& a, const V& rows, const edit_options& options = {}) {
  return detail::make_edit(ctx, a, detail::rows_edit{detail::indices_of(rows)}, options);
}

template <sparse_matrix M, index_vector V>
auto count_extract_rows(context& ctx, const M& a, const V& rows, const edit_options& options = {}) {
  return detail::count_edit(ctx, a, detail::rows_edit{detail::indices_of(rows)}, options);
}

/// The result has the size of the window.
template <sparse_matrix M>
auto extract_window(context& ctx, const M& a, interval rows, interval columns,
                    const edit_options& options = {}) {
  return detail::make_edit(ctx, a, detail::window_edit{rows, columns}, options);
}

template <sparse_matrix M>
auto count_extract_window(context& ctx, const M& a, interval rows, interval columns,
                          const edit_options& options = {}) {
  return detail::count_edit(ctx, a, detail::window_edit{rows, columns}, options);
}

/// P A P^T, whose element (i, j) is A's (permutation[i], permutation[j]). Its rows are sorted, and
/// a matrix given by a triangle stays so.
template <sparse_matrix M, index_vector V>
auto permute(context& ctx, const M& a, const V& permutation, const edit_options& options = {}) {
  return detail::make_edit(ctx, a, detail::permutation_edit{detail::indices_of(permutation)},
                           options);
}

template <sparse_matrix M, index_vector V>
auto count_permute(context& ctx, const M& a, const V& permutation,
                   const edit_options& options = {}) {
  return detail::count_edit(ctx, a, detail::permutation_edit{detail::indices_of(permutation)},
                            options);
}

// A conversion would outlive the arrays of a temporary owner.
void count_drop_small(context&, detail::temporary_owner auto&&, double,
                      const edit_options& = {}) = delete;
void count_drop_percentage(context&, detail::temporary_owner auto&&, double,
                           const edit_options& = {}) = delete;
void count_extract_triangle(context&, detail::temporary_owner auto&&, triangle, std::int64_t = 0,
                            const edit_options& = {}) = delete;
void count_extract_rows(context&, detail::temporary_owner auto&&, const auto&,
                        const edit_options& = {}) = delete;
void count_extract_window(context&, detail::temporary_owner auto&&, interval, interval,
                          const edit_options& = {}) = delete;
void count_permute(context&, detail::temporary_owner auto&&, const auto&,
                   const edit_options& = {}) = delete;

/// The elements whose column less row is `offset`: repeats added, and zero where none is stored.
template <sparse_matrix M, dense_vector V>
void extract_diagonal(context& ctx, const M& a, V&& diagonal, std::int64_t offset = 0) {
  detail::editor<typename M::value_type>::diagonal(ctx, as_any(a), offset,
                                                   view_of(std::forward<V>(diagonal)));
}

template <sparse_matrix M>
auto extract_diagonal(context& ctx, const M& a, std::int64_t offset = 0) {
  vector<typename M::value_type> diagonal(detail::unchecked, ctx,
                                          detail::diagonal_length(as_any(a), offset));
  extract_diagonal(ctx, a, diagonal, offset);
  return diagonal;
}

}  // namespace stipple
