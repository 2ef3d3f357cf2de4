// ELLPACK: the same number of slots in every row, stored slot by slot.
#pragma once

#include <stipple/matrix.hpp>

namespace stipple {

/// Slot p of row i is at p * rows + i. Padding is column -1, in either base, and follows a row's
/// entries. A product ends each row at its first column outside the matrix.
template <value T, index I = std::int32_t>
struct ell_view {
  using value_type = T;
  using index_type = I;

  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t width = 0;
  const I* columns = nullptr;
  const T* values = nullptr;
  int base = 0;
  memory space = memory::host;
  stipple::structure structure = structure::general;
};

template <class T, class I>
detail::ell_pattern pattern_of(const ell_view<T, I>& a) {
  std::int64_t slots = 0;
  if (__builtin_mul_overflow(a.rows, a.width, &slots)) {
    throw error(errc::overflow, "rows * width of the ELL matrix does not fit in 64 bits");
  }
  return {{a.rows, a.cols, slots, a.base, a.space, a.structure}, a.width, detail::erase(a.columns)};
}

/// Owns valid ELL arrays. The pattern is fixed and the values may be changed.
template <value T, index I = std::int32_t>
class ell_matrix {
 public:
  using value_type = T;
  using view_type = ell_view<T, I>;

  /// Takes over arrays in the context's memory, and validates them.
  ell_matrix(context& ctx, std::int64_t rows, std::int64_t cols, std::int64_t width,
             vector<I> columns, vector<T> values, int base = 0)
      : ell_matrix(detail::unchecked,
                   {.rows = rows, .cols = cols, .width = width, .base = base, .space = ctx.space()},
                   std::move(columns), std::move(values)) {
    detail::check_array(ctx, "columns", columns_, pattern_of(header_).stored);
    detail::check_array(ctx, "values", values_, pattern_of(header_).stored);
    validate(ctx, view());
  }

  /// Copies a matrix from any memory into the context's, and validates it.
  ell_matrix(context& ctx, const view_type& a)
      : header_(detail::checked_header(a)),
        columns_(ctx, vector_view{a.columns, a.rows * a.width, a.space}),
        values_(ctx, vector_view{a.values, a.rows * a.width, a.space}) {
    header_.space = ctx.space();
    validate(ctx, view());
  }

  /// Takes over arrays known to be valid; `header` gives all but the arrays.
  ell_matrix(detail::unchecked_t /*tag*/, const view_type& header, vector<I> columns,
             vector<T> values)
      : header_(header), columns_(std::move(columns)), values_(std::move(values)) {}

  [[nodiscard]] std::int64_t rows() const noexcept { return header_.rows; }
  [[nodiscard]] std::int64_t cols() const noexcept { return header_.cols; }
  [[nodiscard]] std::int64_t width() const noexcept { return header_.width; }
  [[nodiscard]] vector_view<const I> columns() const noexcept { return columns_.view(); }
  [[nodiscard]] vector_view<const T> values() const noexcept { return values_.view(); }
  [[nodiscard]] vector_view<T> values() noexcept { return values_.view(); }

  [[nodiscard]] view_type view() const noexcept {
    view_type a = header_;
    a.columns = columns_.data();
    a.values = values_.data();
    return a;
  }

 private:
  view_type header_;
  vector<I> columns_;
  vector<T> values_;
};

}  // namespace stipple
