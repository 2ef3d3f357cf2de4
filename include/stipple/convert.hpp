// Conversions from CSR, on the device that holds the matrix. Values are copied exactly.
#pragma once

#include <stipple/coo.hpp>
#include <stipple/csr.hpp>
#include <stipple/ell.hpp>

namespace stipple {

struct convert_options {
  /// A padded result is refused when it has over 20 slots per entry and takes more bytes than this.
  std::size_t padding_limit = std::size_t{1} << 30U;
};

namespace detail {

/// Validates, and returns the longest row if an ELL matrix of that width is within the limit.
STIPPLE_API std::int64_t ell_width(context& ctx, const csr_pattern& a, const void* values,
                                   std::size_t slot_bytes, const convert_options& options);
template <value T>
STIPPLE_API void fill_ell(context& ctx, const csr_pattern& a, const T* values, std::int64_t width,
                          void* ell_columns, T* ell_values);
STIPPLE_API void fill_row_indices(context& ctx, const csr_pattern& a, void* row_indices);

template <class T, class I, class O>
ell_matrix<T, I> convert_to(std::type_identity<ell_matrix<T, I>> /*target*/, context& ctx,
                            const csr_view<T, I, O>& a, const convert_options& options) {
  const auto width = ell_width(ctx, pattern_of(a), a.values, sizeof(T) + sizeof(I), options);
  vector<I> columns(unchecked, ctx, a.rows * width);
  vector<T> values(unchecked, ctx, a.rows * width);
  fill_ell(ctx, pattern_of(a), a.values, width, columns.data(), values.data());
  return {unchecked,
          {a.rows, a.cols, width, nullptr, nullptr, a.base, a.space, a.structure},
          std::move(columns),
          std::move(values)};
}

template <class T, class I, class O>
coo_matrix<T, I> convert_to(std::type_identity<coo_matrix<T, I>> /*target*/, context& ctx,
                            const csr_view<T, I, O>& a, const convert_options& /*options*/) {
  stipple::validate(ctx, a);
  vector<I> row_indices(unchecked, ctx, a.nnz);
  fill_row_indices(ctx, pattern_of(a), row_indices.data());
  return {unchecked,
          {a.rows, a.cols, a.nnz, nullptr, nullptr, nullptr, a.base, a.space, a.structure, true},
          std::move(row_indices),
          vector<I>(ctx, vector_view{a.columns, a.nnz, a.space}),
          vector<T>(ctx, vector_view{a.values, a.nnz, a.space})};
}

}  // namespace detail

/// `convert<ell_matrix>(ctx, a)` or `convert<coo_matrix>(ctx, a)`, for a CSR view or owner. Keeps
/// the base and the order within rows. Validates `a`, and waits.
template <template <class, class> class Target, sparse_matrix M>
auto convert(context& ctx, const M& a, const convert_options& options = {}) {
  const auto view = view_of(a);
  using view_type = std::remove_const_t<decltype(view)>;
  using target = Target<typename view_type::value_type, typename view_type::index_type>;
  auto result = detail::convert_to(std::type_identity<target>{}, ctx, view, options);
  ctx.synchronize();
  return result;
}

}  // namespace stipple
