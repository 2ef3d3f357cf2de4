// Compressed sparse rows.
#pragma once

#include <stipple/matrix.hpp>

namespace stipple {

/// Row i holds the entries from offsets[i] - base up to offsets[i + 1] - base. The base applies to
/// offsets and columns alike. Columns may come in any order, and repeats add up.
template <value T, index I = std::int32_t, index O = I>
  requires(sizeof(O) >= sizeof(I))
struct csr_view {
  using value_type = T;
  using index_type = I;
  using offset_type = O;

  std::int64_t rows = 0;
  std::int64_t cols = 0;
  std::int64_t nnz = 0;
  const O* offsets = nullptr;
  const I* columns = nullptr;
  const T* values = nullptr;
  int base = 0;
  memory space = memory::host;
  stipple::structure structure = structure::general;
};

template <class T, class I, class O>
detail::csr_pattern pattern_of(const csr_view<T, I, O>& a) {
  return {{a.rows, a.cols, a.nnz, a.base, a.space, a.structure},
          detail::erase(a.offsets),
          detail::erase(a.columns)};
}

/// Owns valid CSR arrays. The pattern is fixed and the values may be changed.
template <value T, index I = std::int32_t, index O = I>
class csr_matrix {
 public:
  using value_type = T;
  using view_type = csr_view<T, I, O>;

  /// Takes over arrays in the context's memory, and validates them.
  csr_matrix(context& ctx, std::int64_t rows, std::int64_t cols, vector<O> offsets,
             vector<I> columns, vector<T> values, int base = 0)
      : csr_matrix(detail::unchecked,
                   {.rows = rows, .cols = cols, .base = base, .space = ctx.space()},
                   std::move(offsets), std::move(columns), std::move(values)) {
    detail::check_array(ctx, "offsets", offsets_, rows + 1);
    detail::check_array(ctx, "columns", columns_, nnz());
    detail::check_array(ctx, "values", values_, nnz());
    validate(ctx, view());
  }

  /// Copies a matrix from any memory into the context's, and validates it.
  csr_matrix(context& ctx, const view_type& a)
      : header_(detail::checked_header(a)),
        offsets_(a.offsets == nullptr
                     ? vector<O>(ctx, 1, static_cast<O>(a.base))
                     : vector<O>(ctx, vector_view{a.offsets, a.rows + 1, a.space})),
        columns_(ctx, vector_view{a.columns, a.nnz, a.space}),
        values_(ctx, vector_view{a.values, a.nnz, a.space}) {
    header_.space = ctx.space();
    validate(ctx, view());
  }

  /// Takes over arrays known to be valid; `header` gives all but the arrays and their length.
  csr_matrix(detail::unchecked_t /*tag*/, const view_type& header, vector<O> offsets,
             vector<I> columns, vector<T> values)
      : header_(header),
        offsets_(std::move(offsets)),
        columns_(std::move(columns)),
        values_(std::move(values)) {}

  [[nodiscard]] std::int64_t rows() const noexcept { return header_.rows; }
  [[nodiscard]] std::int64_t cols() const noexcept { return header_.cols; }
  [[nodiscard]] std::int64_t nnz() const noexcept { return values_.size(); }
  [[nodiscard]] vector_view<const O> offsets() const noexcept { return offsets_.view(); }
  [[nodiscard]] vector_view<const I> columns() const noexcept { return columns_.view(); }
  [[nodiscard]] vector_view<const T> values() const noexcept { return values_.view(); }
  [[nodiscard]] vector_view<T> values() noexcept { return values_.view(); }

  [[nodiscard]] view_type view() const noexcept {
    view_type a = header_;
    a.nnz = nnz();
    a.offsets = offsets_.data();
    a.columns = columns_.data();
    a.values = values_.data();
    return a;
  }

 private:
  view_type header_;
  vector<O> offsets_;
  vector<I> columns_;
  vector<T> values_;
};

}  // namespace stipple
