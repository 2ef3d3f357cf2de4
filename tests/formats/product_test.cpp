// The products of every format against the serial oracle.
#include "support/backends.hpp"
#include "support/forms.hpp"
#include "support/layouts.hpp"
#include "support/shapes.hpp"

namespace {

ON_EACH_BACKEND(FormatProduct);

/// Padding and overhang hold NaN, which no product may notice.
template <class T>
st::any_matrix<T> poisoned_copy(st::context& ctx, const st::any_view<T>& a,
                                const layout_choice& layout, bool wide) {
  auto result = st::convert(ctx, a, {layout.format, wide}, layout.options);
  const auto clean = st::to_host(ctx, result.values());
  auto values = poisoned<T>(std::ssize(clean));
  for (const stored_entry& entry : stored_entries(ctx, result.view())) {
    values[entry.position] = clean[entry.position];
  }
  st::copy(ctx, values, result.values());
  return result;
}

/// With `prepared`, also inspected and optimized.
template <class T>
void check(st::context& ctx, const sparsity& a, int base, bool wide, bool prepared = false) {
  const auto values = random_values<T>(a.nnz(), 1);
  const auto csr = as_csr(ctx, a, values, base);
  const auto sizes = as_csr(ctx, a, std::vector<double>(a.nnz()));
  std::vector<form<T>> forms;
  const auto add = [&]<class M>(const std::string& name, M matrix) -> const M& {
    const auto owner = std::make_shared<const M>(std::move(matrix));
    forms.push_back({name, {st::transposed(st::transposed(*owner))}, false, false, owner});
    return *owner;
  };
  for (const layout_choice& layout : every_layout()) {
    if (suits(ctx, st::as_any(sizes), layout)) {
      const auto& owner = add(layout.name, poisoned_copy(ctx, st::as_any(csr), layout, wide));
      if (prepared) {
        add("bare " + layout.name, owner.view());
        add("inspected " + layout.name, st::inspect(ctx, owner, {.transpose = true}));
        add("optimized " + layout.name, st::optimize(ctx, owner, {.transpose = true}));
      }
    }
  }
  check_forms(ctx, a, values, forms);
}

TEST_P(FormatProduct, AwkwardShapesInDouble) {
  for (const sparsity& a : awkward_shapes()) {
    check<double>(ctx(), a, 0, false);
  }
}

TEST_P(FormatProduct, OtherTypes) {
  for (const sparsity& a : {grid(23, 9), skewed(300), random_shape(3)}) {
    check<float>(ctx(), a, 1, true);
    check<std::complex<float>>(ctx(), a, 0, true);
    check<std::complex<double>>(ctx(), a, 1, false);
  }
}

TEST_P(FormatProduct, RandomShapesAtEachLevelOfPreparation) {
  for (std::uint64_t seed = 0; seed < 8; ++seed) {
    check<double>(ctx(), random_shape(seed), seed % 2 == 0 ? 0 : 1, seed % 3 == 0, true);
  }
}

TEST_P(FormatProduct, OneTriangleStandsForTheWholeMatrix) {
  using enum st::structure;
  for (const auto kind : {symmetric_lower, symmetric_upper, hermitian_lower, hermitian_upper}) {
    sparsity a = grid(7, 5);
    a.structure = kind;
    check<std::complex<double>>(ctx(), a, 1, false, true);
  }
}

TEST_P(FormatProduct, FewLongLinesAreSummedInParts) {
  for (sparsity a : {sparsity{"wide", 3, 40'000}, sparsity{"tall", 40'000, 5}}) {
    for (int64_t i = 0; i < a.rows * a.cols; i += 2) {
      a.entries.push_back({i / a.cols, i % a.cols});
    }
    check<double>(ctx(), a, 0, false);
  }
}

/// Only large ones have the lengths of their rows planned, and only on a GPU.
TEST_P(FormatProduct, LargeShapesWithRaggedRows) {
  if (GetParam() == st::memory::host) {
    GTEST_SKIP() << "the CPU plans nothing";
  }
  sparsity a{"ragged", 140'003, 150'000};
  std::mt19937_64 random(1);
  for (int64_t row = 0; row < a.rows; ++row) {
    const auto length = static_cast<int64_t>(row % 9 == 0 ? random() % 200 : random() % 7);
    for (int64_t n = 0; n < length; ++n) {
      a.entries.push_back({row, row + 37 * n});
    }
  }
  const auto values = random_values<double>(a.nnz(), 1);
  const auto csr = as_csr(ctx(), a, values, 1);
  const auto ell = st::convert<st::ell_matrix>(ctx(), csr);
  const auto hyb = st::convert<st::hyb_matrix>(ctx(), csr, {.width = 62});
  const auto sliced = st::convert(ctx(), st::as_any(csr), {st::format::sliced_ell, true});
  check_forms<double>(ctx(), a, values,
                      {{"ell", {st::transposed(st::transposed(ell))}},
                       {"hyb", {st::transposed(st::transposed(hyb))}},
                       {"sliced", {st::transposed(st::transposed(sliced))}}});
}

TEST_P(FormatProduct, ZeroAlphaReadsNeitherTheMatrixNorX) {
  const sparsity a = grid(9, 7);
  const auto csr = as_csr(ctx(), a, poisoned<double>(a.nnz()));
  const st::vector<double> zero(ctx(), {0.0});
  const st::vector<double> x(ctx(), poisoned<double>(a.cols));
  for (const layout_choice& layout : every_layout()) {
    const auto matrix = st::convert(ctx(), csr, {layout.format}, layout.options);
    for (const auto& op : {st::conjugated(matrix), st::transposed(matrix)}) {
      st::vector<double> y(ctx(), a.rows, 3.0);
      st::multiply(ctx(), st::scaled(st::scalar_at(zero.data()), op), x, st::scaled(2, y), y);
      EXPECT_EQ(st::to_host(ctx(), y), std::vector<double>(a.rows, 6)) << layout.name;
    }
  }
}

TEST_P(FormatProduct, NotANumberReachesOnlyRowsThatStoreItsColumn) {
  const sparsity a = grid(13, 11);
  const auto csr = as_csr(ctx(), a, random_values<double>(a.nnz(), 1));
  for (const int64_t spoiled : {int64_t{0}, int64_t{70}, a.cols - 1}) {
    std::vector<double> x(a.cols, 1);
    x[spoiled] = not_a_number<double>;
    for (const layout_choice& layout : every_layout()) {
      const auto matrix = st::convert(ctx(), csr, {layout.format}, layout.options);
      std::vector<bool> stores(a.rows);
      for (const stored_entry& entry : stored_entries(ctx(), matrix.view())) {
        stores[entry.row] = stores[entry.row] || entry.column == spoiled;
      }
      const auto y = product_of(ctx(), matrix, x, poisoned<double>(a.rows));
      EXPECT_TRUE(std::ranges::equal(y, stores, {}, [](double sum) { return std::isnan(sum); }))
          << layout.name << ", column " << spoiled;
    }
  }
}

TEST_P(FormatProduct, ForbiddenAtomicsGiveTheSameBits) {
  ctx().forbid_atomics();
  const sparsity a = skewed(300);
  const auto values = random_values<double>(a.nnz(), 1);
  const auto x = random_values<double>(a.rows, 2);
  const auto y = poisoned<double>(a.cols);
  const oracle<double> expected(a, values, {true}, 1, x, 0, y);
  for (const layout_choice& layout : every_layout()) {
    const auto matrix =
        st::convert(ctx(), as_csr(ctx(), a, values), {layout.format}, layout.options);
    const auto first = product_of(ctx(), st::transposed(matrix), x, y);
    EXPECT_TRUE(expected.accepts(first)) << layout.name;
    EXPECT_EQ(product_of(ctx(), st::transposed(matrix), x, y), first) << layout.name;
  }
}

TEST_P(FormatProduct, DenseWithGapsBetweenItsLines) {
  const double gap = not_a_number<double>;
  const st::vector<double> values(ctx(), {1, 2, 3, gap, 4, 5, 6});
  const st::dense_view<double> a{2, 3, st::order::by_row, 4, values.data(), 0, ctx().space()};
  const st::dense_view<double> b{3, 2, st::order::by_column, 4, values.data(), 0, ctx().space()};
  EXPECT_EQ(product_of<double>(ctx(), a, {1, 10, 100}, {gap, gap}),
            (std::vector<double>{321, 654}));
  EXPECT_EQ(product_of<double>(ctx(), b, {1, 10}, {gap, gap, gap}),
            (std::vector<double>{41, 52, 63}));
  EXPECT_EQ(st::to_host(ctx(), st::convert<st::csr_matrix>(ctx(), b).values()),
            (std::vector<double>{1, 4, 2, 5, 3, 6}));
}

TEST_P(FormatProduct, StepsPast32Bits) {
  const st::vector<double> values(ctx(), {1, 2, 3});
  const st::dense_view<double> a{
      1, 3, st::order::by_row, int64_t{1} << 33, values.data(), 0, ctx().space()};
  EXPECT_EQ(product_of<double>(ctx(), a, {1, 10, 100}, {0}), std::vector<double>{321});
  EXPECT_EQ(product_of<double>(ctx(), st::transposed(a), {2}, {0, 0, 0}),
            (std::vector<double>{2, 4, 6}));
}

TEST_P(FormatProduct, ADiagonalWithoutColumns) {
  const std::int32_t below = -1;
  const auto values = poisoned<double>(5);
  const st::dia_matrix<double> a(ctx(), {5, 0, 1, &below, values.data()});
  EXPECT_EQ(product_of<double>(ctx(), st::inspect(ctx(), a), {}, values), std::vector<double>(5));
}

TEST_P(FormatProduct, ChosenBlockRowsLeaveTheOthersAlone) {
  const sparsity a = skewed(400);
  const auto values = summable_values<double>(a.nnz(), 1);
  const auto bsr =
      st::convert<st::bsr_matrix>(ctx(), as_csr(ctx(), a, values, 1), {.block = {3, 2}});
  const std::vector<std::int32_t> list{1, 2, 40, 77, 134};
  const st::vector<std::int32_t> block_rows(ctx(), list);
  const auto chosen = st::choose_block_rows(ctx(), bsr, block_rows);
  const auto is_chosen = [&](int64_t row) { return std::ranges::count(list, row / 3 + 1) > 0; };

  const auto x = summable_values<double>(a.rows, 2);
  const std::vector<double> y(a.rows, 5);
  for (const double alpha : {1.0, 0.0}) {
    auto expected = product_of(ctx(), bsr, x, y, alpha, 2.0);
    for (int64_t row = 0; row < a.rows; ++row) {
      expected[row] = is_chosen(row) ? expected[row] : y[row];
    }
    EXPECT_EQ(product_of(ctx(), chosen, x, y, alpha, 2.0), expected);
  }
  auto masked = x;
  for (int64_t row = 0; row < a.rows; ++row) {
    masked[row] = is_chosen(row) ? x[row] : 0;
  }
  for (const bool forbidden : {false, true}) {
    ctx().forbid_atomics(forbidden);
    EXPECT_EQ(product_of(ctx(), st::transposed(chosen), x, y),
              product_of(ctx(), st::transposed(bsr), masked, y));
  }
  const st::vector<std::int32_t> falling(ctx(), {2, 2});
  const st::vector<std::int32_t> outside(ctx(), {135});
  EXPECT_TRUE(fails_with(st::errc::invalid_argument, "must ascend",
                         [&] { st::choose_block_rows(ctx(), bsr, falling); }));
  EXPECT_TRUE(fails_with(st::errc::invalid_argument, "block row 135",
                         [&] { st::choose_block_rows(ctx(), bsr, outside); }));
}

}  // namespace
