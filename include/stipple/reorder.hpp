// Orderings of the rows and columns of a square matrix in any format, of fewer than 2^31 - 1 rows.
// They go by the pattern of A + A^T, and depend on nothing else: not on the format, the order of
// the entries, the back end or its threads. A permutation counts from the matrix's base, as
// `permute` takes it: row i of the reordered matrix is row permutation[i]. Every call validates the
// matrix, and waits.
#pragma once

#include <algorithm>
#include <functional>
#include <stipple/sort.hpp>

namespace stipple {

struct reorder_options {
  /// Leaves out stored zeros, such as the fill of blocks, diagonals and dense matrices.
  bool drop_zeros = false;
};

/// How far the entries reach from the diagonal.
struct bandwidths {
  std::int64_t lower = 0;
  std::int64_t upper = 0;

  [[nodiscard]] std::int64_t widest() const noexcept { return std::max(lower, upper); }
  bool operator==(const bandwidths&) const = default;
};

/// No entry off the diagonal has its row and its column in one colour.
template <index I>
struct colouring {
  /// For each row of the original, from zero.
  vector<I> colours;
  /// The rows by colour, and within each in their own order.
  vector<I> permutation;
  /// Colour c has the permutation's positions from starts[c] up to starts[c + 1], from zero.
  vector<I> starts;

  [[nodiscard]] std::int64_t count() const noexcept { return starts.size() - 1; }
};

namespace detail {

template <value T>
struct STIPPLE_API orderer {
  static bandwidths bandwidth(context& ctx, const any_view<T>& a, const reorder_options& options);
  static void reverse_cuthill_mckee(context& ctx, const any_view<T>& a,
                                    const index_range& permutation, const reorder_options& options);
  /// `starts`, unless it is empty, is asked for an array of the given length.
  static std::int64_t colour(context& ctx, const any_view<T>& a, const index_range& colours,
                             const index_range& permutation,
                             const std::function<index_range(std::int64_t)>& starts,
                             const reorder_options& options);
};

/// Throws unless the matrix is square, and small enough to order.
STIPPLE_API std::int64_t rows_to_order(const any_pattern& a);

}  // namespace detail

/// Takes any shape and size.
template <sparse_matrix M>
bandwidths bandwidth(context& ctx, const M& a, const reorder_options& options = {}) {
  return detail::orderer<typename M::value_type>::bandwidth(ctx, as_any(a), options);
}

/// An ordering that brings the entries near the diagonal. Connected components come one after
/// another, in the order of their first rows.
template <sparse_matrix M, writable_index_vector P>
// NOLINTNEXTLINE(cppcoreguidelines-missing-std-forward): a view may be a temporary
void reverse_cuthill_mckee(context& ctx, const M& a, P&& permutation,
                           const reorder_options& options = {}) {
  detail::orderer<typename M::value_type>::reverse_cuthill_mckee(
      ctx, as_any(a), detail::indices_of(permutation), options);
}

template <index I = std::int32_t, sparse_matrix M>
vector<I> reverse_cuthill_mckee(context& ctx, const M& a, const reorder_options& options = {}) {
  vector<I> permutation(detail::unchecked, ctx, detail::rows_to_order(as_any(a)));
  reverse_cuthill_mckee(ctx, a, permutation, options);
  return permutation;
}

/// Writes those members of a `colouring` to the caller's arrays, and returns the number of colours.
template <sparse_matrix M, writable_index_vector C, writable_index_vector P>
// NOLINTNEXTLINE(cppcoreguidelines-missing-std-forward): views may be temporaries
std::int64_t colour(context& ctx, const M& a, C&& colours, P&& permutation,
                    const reorder_options& options = {}) {
  return detail::orderer<typename M::value_type>::colour(
      ctx, as_any(a), detail::indices_of(colours), detail::indices_of(permutation), {}, options);
}

template <index I = std::int32_t, sparse_matrix M>
colouring<I> colour(context& ctx, const M& a, const reorder_options& options = {}) {
  const std::int64_t rows = detail::rows_to_order(as_any(a));
  colouring<I> result{{detail::unchecked, ctx, rows}, {detail::unchecked, ctx, rows}, {}};
  const auto starts = [&](std::int64_t length) {
    result.starts = {detail::unchecked, ctx, length};
    return detail::indices_of(result.starts);
  };
  detail::orderer<typename M::value_type>::colour(
      ctx, as_any(a), detail::indices_of(result.colours), detail::indices_of(result.permutation),
      starts, options);
  return result;
}

}  // namespace stipple
