// Small untidy matrices in every layout, each with the elements that it stands for.
#pragma once

#include "support/backends.hpp"
#include "support/forms.hpp"
#include "support/layouts.hpp"

/// Unsorted, with repeats and empty rows. A triangle also stores entries in the other one.
inline sparsity untidy(int64_t rows, int64_t cols, st::structure kind = st::structure::general) {
  std::mt19937_64 random(static_cast<std::uint64_t>(rows + cols));
  sparsity a{"untidy", rows, cols, {}, kind};
  for (int64_t row = 0; row < rows && cols > 0; ++row) {
    for (auto left = row % 7 == 3 ? 0 : 2 + random() % 9; left > 0; --left) {
      a.entries.push_back(
          {row, (left % 3 == 0 ? row : static_cast<int64_t>(random() % 99)) % cols});
    }
  }
  return a;
}

inline bool is_hermitian(st::structure kind) {
  return kind == st::structure::hermitian_lower || kind == st::structure::hermitian_upper;
}

/// The elements of the whole matrix, if it is given by a triangle.
template <st::sparse_matrix M, class T = typename M::value_type>
element_map<T> whole_of(st::context& ctx, const M& a) {
  using enum st::structure;
  const st::structure kind = st::view_of(a).structure;
  element_map<T> stored = elements_of(ctx, a);
  if (kind == general) {
    return stored;
  }
  element_map<T> whole;
  for (const auto& [place, value] : stored) {
    const auto [row, column] = place;
    T mirrored = value;
    if constexpr (is_complex<T>) {
      mirrored = is_hermitian(kind) ? std::conj(value) : value;
    }
    if (row == column) {
      whole[place] = (value + mirrored) / T{2};
    } else if ((row > column) == (kind == symmetric_lower || kind == hermitian_lower)) {
      whole[place] = value;
      whole[{column, row}] = mirrored;
    }
  }
  return without_zeros(std::move(whole));
}

/// Calls check(matrix, whole) for a range of shapes and structures, in every layout and as shuffled
/// COO, with both bases and index widths.
template <class T, class Check>
void for_each_sample(st::context& ctx, const Check& check) {
  using enum st::structure;
  int turn = 0;
  for (const sparsity& shape :
       {untidy(23, 37), untidy(31, 12), untidy(22, 22), untidy(19, 19, hermitian_lower),
        untidy(17, 17, symmetric_upper), untidy(0, 0), untidy(0, 3), untidy(3, 0),
        sparsity{"no entries", 5, 5}}) {
    SCOPED_TRACE(testing::Message() << shape.rows << " x " << shape.cols);
    const auto values = summable_values<T>(shape.nnz(), 1);
    const auto csr = as_csr(ctx, shape, values);
    const element_map<T> whole = whole_of(ctx, csr);
    st::any_matrix<T> shuffled(ctx, st::as_any(as_coo(ctx, shape, values, 1, true)));
    check(shuffled, whole);
    for (const layout_choice& layout : every_layout()) {
      SCOPED_TRACE(layout.name);
      st::convert_options options = layout.options;
      options.base = layout.format == st::format::dense ? 0 : ++turn % 2;
      auto a = st::convert(ctx, csr, {layout.format, turn % 3 == 0}, options);
      check(a, whole);
    }
  }
}

/// A matrix of one row.
template <class T>
st::csr_matrix<T> row_of(st::context& ctx, const std::vector<T>& values) {
  sparsity a{"", 1, std::ssize(values)};
  for (int64_t column = 0; column < a.cols; ++column) {
    a.entries.push_back({0, column});
  }
  return as_csr(ctx, a, values);
}
