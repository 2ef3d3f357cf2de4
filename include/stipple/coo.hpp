// Coordinate format: a row, a column and a value for each entry.
#pragma once

#include <stipple/matrix.hpp>

namespace stipple {

/// Entries may come in any order, and repeats add up.
template <value T, index I = std::int32_t>
struct coo_view {
  using value_type = T;
  using index_type = I;

  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t nnz = 0;
  const I* row_indices = nullptr;
  const I* columns = nullptr;
  const T* values = nullptr;
  int base = 0;
  memory space = memory::host;
  stipple::structure structure = structure::general;
  /// A promise that the row indices never decrease, which makes products faster and repeatable.
  bool sorted = false;
};

template <class T, class I>
detail::coo_pattern pattern_of(const coo_view<T, I>& a) {
  return {{a.rows, a.cols, a.nnz, a.base, a.space, a.structure},
          detail::erase(a.row_indices),
          detail::erase(a.columns),
          a.sorted};
}

namespace detail {
STIPPLE_API bool rows_ascend(context& ctx, const coo_pattern& a);
}

/// Owns valid COO arrays, and knows whether their rows are sorted. The pattern is fixed and the
/// values may be changed.
template <value T, index I = std::int32_t>
class coo_matrix {
 public:
  using value_type = T;
  using view_type = coo_view<T, I>;

  /// Takes over arrays in the context's memory, and validates them.
  coo_matrix(context& ctx, std::int64_t rows, std::int64_t cols, vector<I> row_indices,
             vector<I> columns, vector<T> values, int base = 0)
      : coo_matrix(detail::unchecked, {.rows = rows, .cols = cols, .base = base},
                   std::move(row_indices), std::move(columns), std::move(values)) {
    detail::check_array(ctx, "row_indices", row_indices_, nnz());
    detail::check_array(ctx, "columns", columns_, nnz());
    detail::check_array(ctx, "values", values_, nnz());
    examine(ctx);
  }

  /// Copies a matrix from any memory into the context's, and validates it.
  coo_matrix(context& ctx, const view_type& a)
      : header_(detail::checked_header(a)),
        row_indices_(ctx, vector_view{a.row_indices, a.nnz, a.space}),
        columns_(ctx, vector_view{a.columns, a.nnz, a.space}),
        values_(ctx, vector_view{a.values, a.nnz, a.space}) {
    examine(ctx);
  }

  /// Takes over arrays known to be valid; `header` gives all but the arrays and their length.
  coo_matrix(detail::unchecked_t /*tag*/, const view_type& header, vector<I> row_indices,
             vector<I> columns, vector<T> values)
      : header_(header),
        row_indices_(std::move(row_indices)),
        columns_(std::move(columns)),
        values_(std::move(values)) {}

  [[nodiscard]] std::int64_t rows() const noexcept { return header_.rows; }
  [[nodiscard]] std::int64_t cols() const noexcept { return header_.cols; }
  [[nodiscard]] std::int64_t nnz() const noexcept { return values_.size(); }
  [[nodiscard]] vector_view<const I> row_indices() const noexcept { return row_indices_.view(); }
  [[nodiscard]] vector_view<const I> columns() const noexcept { return columns_.view(); }
  [[nodiscard]] vector_view<const T> values() const noexcept { return values_.view(); }
  [[nodiscard]] vector_view<T> values() noexcept { return values_.view(); }

  [[nodiscard]] view_type view() const noexcept {
    view_type a = header_;
    a.nnz = nnz();
    a.row_indices = row_indices_.data();
    a.columns = columns_.data();
    a.values = values_.data();
    return a;
  }

 private:
  void examine(context& ctx) {
    header_.space = ctx.space();
    header_.sorted = detail::rows_ascend(ctx, pattern_of(view()));
    validate(ctx, view());
  }

  view_type header_;
  vector<I> row_indices_;
  vector<I> columns_;
  vector<T> values_;
};

}  // namespace stipple
