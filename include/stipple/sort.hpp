// Sorting the caller's index arrays in place. Every sort is stable, validates the arrays before it
// changes them, and waits. Entry k of the result was entry permutation[k], counted from zero in
// either base; the permutation is returned, or written to an array of either index type.
#pragma once

#include <stipple/matrix.hpp>

namespace stipple {

/// What a sort needs to know besides the arrays.
struct sort_options {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  int base = 0;
  /// For COO: by row and then column, or by column and then row.
  stipple::order order = order::by_row;
};

template <class V>
concept index_vector = dense_vector<V> && index<element_t<V>>;

template <class V>
concept writable_index_vector =
    index_vector<V> && requires(V& v) { *view_of(v).data = element_t<V>{}; };

namespace detail {

/// An array of indices of either width.
struct index_range {
  byte_range bytes;
  bool wide = false;
};

template <index_vector V>
index_range indices_of(const V& indices) {
  return {bytes_of(view_of(indices)), sizeof(element_t<V>) > sizeof(std::int32_t)};
}

/// `outer` is offsets, COO's rows or nothing, and `inner` is the other array.
STIPPLE_API void sort_entries(context& ctx, format kind, const index_range& outer,
                              const index_range& inner, const index_range& permutation,
                              const sort_options& options);

template <value T>
STIPPLE_API void gather_listed(context& ctx, vector_view<const T> from,
                               const index_range& positions, vector_view<T> to);

}  // namespace detail

template <writable_index_vector Rows, writable_index_vector Columns, writable_index_vector P>
  requires std::same_as<element_t<Rows>, element_t<Columns>>
void sort_coo(context& ctx, Rows&& row_indices, Columns&& columns, P&& permutation,
              const sort_options& options) {
  detail::sort_entries(ctx, format::coo, detail::indices_of(row_indices),
                       detail::indices_of(columns), detail::indices_of(permutation), options);
}

template <writable_index_vector Rows, writable_index_vector Columns>
auto sort_coo(context& ctx, Rows&& row_indices, Columns&& columns, const sort_options& options) {
  vector<element_t<Rows>> permutation(detail::unchecked, ctx, view_of(columns).size);
  sort_coo(ctx, row_indices, columns, permutation, options);
  return permutation;
}

template <writable_index_vector Pairs, writable_index_vector P>
void sort_interleaved_coo(context& ctx, Pairs&& indices, P&& permutation,
                          const sort_options& options) {
  detail::sort_entries(ctx, format::interleaved_coo, {}, detail::indices_of(indices),
                       detail::indices_of(permutation), options);
}

template <writable_index_vector Pairs>
auto sort_interleaved_coo(context& ctx, Pairs&& indices, const sort_options& options) {
  vector<element_t<Pairs>> permutation(detail::unchecked, ctx, view_of(indices).size / 2);
  sort_interleaved_coo(ctx, indices, permutation, options);
  return permutation;
}

/// Sorts the columns within each row.
template <index_vector Offsets, writable_index_vector Columns, writable_index_vector P>
void sort_csr(context& ctx, const Offsets& offsets, Columns&& columns, P&& permutation,
              const sort_options& options) {
  detail::sort_entries(ctx, format::csr, detail::indices_of(offsets), detail::indices_of(columns),
                       detail::indices_of(permutation), options);
}

template <index_vector Offsets, writable_index_vector Columns>
auto sort_csr(context& ctx, const Offsets& offsets, Columns&& columns,
              const sort_options& options) {
  vector<element_t<Offsets>> permutation(detail::unchecked, ctx, view_of(columns).size);
  sort_csr(ctx, offsets, columns, permutation, options);
  return permutation;
}

/// Sorts the rows within each column.
template <index_vector Offsets, writable_index_vector Rows, writable_index_vector P>
void sort_csc(context& ctx, const Offsets& offsets, Rows&& row_indices, P&& permutation,
              const sort_options& options) {
  detail::sort_entries(ctx, format::csc, detail::indices_of(offsets),
                       detail::indices_of(row_indices), detail::indices_of(permutation), options);
}

template <index_vector Offsets, writable_index_vector Rows>
auto sort_csc(context& ctx, const Offsets& offsets, Rows&& row_indices,
              const sort_options& options) {
  vector<element_t<Offsets>> permutation(detail::unchecked, ctx, view_of(row_indices).size);
  sort_csc(ctx, offsets, row_indices, permutation, options);
  return permutation;
}

/// to[k] = from[positions[k]], with positions from zero. `to` may be `from` itself. Waits.
template <dense_vector From, index_vector Positions, dense_vector To>
  requires std::same_as<element_t<From>, element_t<To>> && value<element_t<To>>
void gather(context& ctx, const From& from, const Positions& positions, To&& to) {
  detail::gather_listed<element_t<To>>(ctx, view_of(from), detail::indices_of(positions),
                                       view_of(std::forward<To>(to)));
}

}  // namespace stipple
