// Conversions keep every value, whatever their route.
#include "support/backends.hpp"
#include "support/forms.hpp"
#include "support/layouts.hpp"
#include "support/shapes.hpp"

namespace {

using st::errc;
using std::int32_t;
using indices = std::vector<int32_t>;
using doubles = std::vector<double>;

ON_EACH_BACKEND(Convert);

template <class T>
st::any_matrix<T> checked_step(st::context& ctx, const st::any_view<T>& a,
                               const layout_choice& layout, std::uint64_t variant,
                               const element_map<T>& expected) {
  st::convert_options options = layout.options;
  options.base = variant % 2;
  auto result = st::convert(ctx, a, {layout.format, variant / 2 % 2 == 1}, options);
  st::validate(ctx, result);
  EXPECT_EQ(std::pair(result.rows(), result.cols()), std::pair(a.rows, a.cols));
  EXPECT_TRUE(elements_of(ctx, result) == expected) << name_of(a.format) << " to " << layout.name;
  return result;
}

TEST_P(Convert, AwkwardShapesToEachFormatAndBack) {
  std::uint64_t variant = 0;
  for (const sparsity& a : awkward_shapes()) {
    SCOPED_TRACE(a.name);
    const auto values = summable_values<double>(a.nnz(), 1);
    const auto expected = elements_of(a, values);
    const auto csr = as_csr(ctx(), a, values);
    for (const layout_choice& layout : every_layout()) {
      if (suits(ctx(), st::as_any(csr), layout)) {
        const auto there = checked_step(ctx(), st::as_any(csr), layout, ++variant, expected);
        checked_step(ctx(), there.view(), every_layout().front(), variant / 4, expected);
      }
    }
  }
}

TEST_P(Convert, EachFormatToEachOther) {
  using T = std::complex<float>;
  sparsity a{"ragged", 41, 38};
  std::mt19937_64 random(1);
  for (int64_t row = 0; row < a.rows; ++row) {
    for (auto left = row % 7 == 3 ? 0 : random() % 6; left > 0; --left) {
      a.entries.push_back({row, static_cast<int64_t>(random() % a.cols)});
    }
  }
  const auto values = summable_values<T>(a.nnz(), 1);
  const auto expected = elements_of(a, values);
  const auto coo = as_coo(ctx(), a, values, 1, true);
  for (const layout_choice& from : every_layout()) {
    const auto source = checked_step(ctx(), st::as_any(coo), from, random(), expected);
    for (const layout_choice& to : every_layout()) {
      checked_step(ctx(), source.view(), to, random(), expected);
    }
  }
}

TEST_P(Convert, AnyChainKeepsValuesAndProducts) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    const sparsity a = random_shape(seed);
    const auto values = summable_values<double>(a.nnz(), seed);
    const auto expected = elements_of(a, values);
    const auto x = summable_values<double>(a.cols, seed);
    auto link = st::convert(ctx(), as_csr(ctx(), a, values), {st::format::csr});
    const auto product = product_of(ctx(), link, x, poisoned<double>(a.rows));
    std::mt19937_64 random(seed);
    for (int step = 0; step < 6; ++step) {
      const layout_choice& layout = every_layout()[random() % every_layout().size()];
      if (suits(ctx(), link.view(), layout)) {
        link = checked_step(ctx(), link.view(), layout, random(), expected);
        EXPECT_EQ(product_of(ctx(), link, x, poisoned<double>(a.rows)), product);
      }
    }
  }
}

/// Past the sizes at which routes change their shape.
TEST_P(Convert, LargeShapes) {
  for (const sparsity& a : {grid(800, 700), skewed(60'000)}) {
    const auto values = summable_values<double>(a.nnz(), 1);
    const auto x = summable_values<double>(a.cols, 2);
    const auto csr = as_csr(ctx(), a, values);
    const auto product = product_of(ctx(), csr, x, poisoned<double>(a.rows));
    auto link = st::convert(ctx(), csr, {st::format::csc});
    for (const layout_choice& layout : std::vector<layout_choice>{
             {"hyb", st::format::hyb},
             {"bsr", st::format::bsr, {.block = {3, 3}}},
             {"reblocked", st::format::bsr, {.block = {2, 4}}},
             {"sliced dia", st::format::sliced_dia, {.slice_rows = 4, .zeros = st::zeros::drop}},
             {"coo", st::format::coo}}) {
      link = st::convert(ctx(), link, {layout.format}, layout.options);
      EXPECT_EQ(product_of(ctx(), link, x, poisoned<double>(a.rows)), product) << layout.name;
    }
  }
}

/// Whole blocks need no scan, and a GPU flags the new ones only if few are possible.
TEST_P(Convert, BetweenBlocksThatDivideTheMatrixOrNot) {
  for (const sparsity& a : {grid(6, 4), grid(60, 40)}) {
    const auto values = summable_values<double>(a.nnz(), 1);
    const auto expected = elements_of(a, values);
    auto link = st::convert(ctx(), as_csr(ctx(), a, values), {st::format::csr});
    std::uint64_t variant = 0;
    for (const st::block_shape block : {st::block_shape{3, 2}, {8, 8}, {33, 33}, {2, 5}}) {
      link = checked_step(ctx(), link.view(), {"bsr", st::format::bsr, {.block = block}}, ++variant,
                          expected);
      checked_step(ctx(), link.view(), {"csr", st::format::csr}, variant / 2, expected);
    }
  }
}

/// A conversion to or from blocks validates in the pass that looks at the order of the columns.
TEST_P(Convert, BlocksRefuseWhatValidationRefuses) {
  const auto csr = as_csr(ctx(), grid(3, 2), doubles(grid(3, 2).nnz(), 1), 1);
  const st::vector<double> values(ctx(), doubles(4 * csr.nnz(), 1));
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    indices offsets = st::to_host(ctx(), csr.offsets());
    indices columns = st::to_host(ctx(), csr.columns());
    indices& spoiled = trial % 2 == 0 ? offsets : columns;
    int32_t& index = spoiled[random() % spoiled.size()];
    index = std::array{index - 1, index + 1, 0, 7, 15, INT32_MIN, INT32_MAX}[random() % 7];
    const st::vector<int32_t> own_offsets(ctx(), offsets);
    const st::vector<int32_t> own_columns(ctx(), columns);
    st::any_view<double> a = st::as_any(csr);
    a.offsets = own_offsets.data();
    a.columns = own_columns.data();
    a.values = values.data();
    if (trial % 4 > 1) {
      a.format = st::format::bsr;
      a.blocks = csr.nnz();
      a.block = {2, 2};
      a.rows = a.cols = 12;
    }
    const auto complaint_of = [](const auto& call) -> std::string {
      try {
        call();
      } catch (const st::error& fault) {
        return fault.what();
      }
      return {};
    };
    EXPECT_EQ(complaint_of([&] { st::convert(ctx(), a, {st::format::bsr}, {.block = {2, 3}}); }),
              complaint_of([&] { st::validate(ctx(), a); }))
        << trial;
  }
}

TEST_P(Convert, EveryBitOfAValueSurvives) {
  const doubles values{-0.0, 5e-324, std::bit_cast<double>(0x7ff8000000000123), -HUGE_VAL};
  const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };
  const auto csr = as_csr(ctx(), {"", 2, 2, {{0, 0}, {0, 1}, {1, 0}, {1, 1}}}, values);
  for (const layout_choice& layout : every_layout()) {
    const auto there = st::convert(ctx(), csr, {layout.format}, layout.options);
    const auto back = st::convert<st::csr_matrix>(ctx(), there, {.zeros = st::zeros::keep});
    EXPECT_TRUE(std::ranges::equal(st::to_host(ctx(), back.values()), values, {}, bits, bits))
        << layout.name;
  }
}

TEST_P(Convert, APlanConvertsNewValues) {
  for (const auto kind : {st::structure::general, st::structure::hermitian_upper}) {
    using T = std::complex<double>;
    sparsity a = kind == st::structure::general ? skewed(90) : grid(8, 6);
    a.structure = kind;
    auto coo = as_coo(ctx(), a, random_values<T>(a.nnz(), 1), 0, true);
    auto bsr = st::convert(ctx(), coo, {st::format::bsr}, {.block = {2, 3}});
    auto ell = st::convert(ctx(), coo, {st::format::ell});
    for (const auto& [source, values] : {std::pair{st::as_any(coo), coo.values()},
                                         {bsr.view(), bsr.values()},
                                         {ell.view(), ell.values()}}) {
      std::uint64_t seed = 1;
      for (const layout_choice& layout : every_layout()) {
        st::convert_options options = layout.options;
        options.whole = true;
        const auto job = st::count_conversion(ctx(), source, {layout.format}, options);
        auto target = job.make(ctx());
        const st::value_plan plan = job.plan(ctx());
        st::copy(ctx(), random_values<T>(values.size, ++seed), values);
        plan.apply(ctx(), values, target.values());
        EXPECT_EQ(st::to_host(ctx(), target.values()),
                  values_of(ctx(), st::convert(ctx(), source, {layout.format}, options).view()))
            << name_of(source.format) << " to " << layout.name;
      }
    }
  }
}

TEST_P(Convert, CountThenFillWritesTheCallersArrays) {
  const auto a = as_csr<double>(ctx(), {"", 2, 4, {{0, 3}, {1, 0}}}, {1, 2});
  const auto job = st::count_conversion<st::bsr_matrix>(ctx(), a, {.base = 1, .block = {2, 2}});
  EXPECT_EQ(job.lengths(), (st::array_lengths{.offsets = 2, .columns = 2, .values = 8}));
  st::vector<int32_t> offsets(ctx(), 2, -7);
  st::vector<int32_t> columns(ctx(), 2, -7);
  st::vector<double> values(ctx(), poisoned<double>(8));
  const auto fill = [&](st::vector_view<int32_t> to_columns) {
    return job.fill(ctx(),
                    {.offsets = offsets.view(), .columns = to_columns, .values = values.view()});
  };
  EXPECT_TRUE(fails_with(errc::shape_mismatch, "columns has 0 elements", [&] { fill({}); }));
  EXPECT_TRUE(fails_with(errc::invalid_argument, "columns overlaps offsets",
                         [&] { fill(offsets.view()); }));
  EXPECT_EQ(fill(columns.view()).blocks, 2);
  EXPECT_EQ(st::to_host(ctx(), offsets), (indices{1, 3}));
  EXPECT_EQ(st::to_host(ctx(), columns), (indices{1, 2}));
  EXPECT_EQ(st::to_host(ctx(), values), (doubles{0, 0, 2, 0, 0, 1, 0, 0}));
}

TEST_P(Convert, RepeatsAndZerosFollowTheOptions) {
  const auto a =
      as_csr<double>(ctx(), {"", 2, 3, {{1, 2}, {1, 0}, {1, 2}, {1, 1}}}, {1, 2, 4, 0}, 1);
  const auto values = [&](const st::convert_options& options) {
    return st::to_host(ctx(), st::convert<st::csr_matrix>(ctx(), a, options).values());
  };
  EXPECT_EQ(values({}), (doubles{1, 2, 4, 0}));
  EXPECT_EQ(values({.repeats = st::repeats::add}), (doubles{2, 0, 5}));
  EXPECT_EQ(values({.repeats = st::repeats::overwrite, .zeros = st::zeros::drop}), (doubles{2, 4}));
  EXPECT_TRUE(fails_with(errc::invalid_matrix, "row 2, column 3 has more than one", [&] {
    st::convert<st::csc_matrix>(ctx(), a, {.repeats = st::repeats::refuse});
  }));
  const auto dense = st::convert<st::dense_matrix>(ctx(), a);
  EXPECT_EQ(st::convert<st::coo_matrix>(ctx(), dense).nnz(), 2);
  EXPECT_TRUE(fails_with(errc::invalid_argument, "zeros::keep", [&] {
    std::ignore = st::count_conversion<st::csr_matrix>(ctx(), dense).plan(ctx());
  }));
}

TEST_P(Convert, IntoATargetUsesItsArraysAgain) {
  const sparsity a = grid(9, 8);
  const auto values = summable_values<double>(a.nnz(), 1);
  auto target = st::empty_pitched_ell<double>(ctx(), a.rows, a.cols, {}, 1);
  const double* const array = target.values().data;
  st::convert_into(ctx(), as_csr(ctx(), a, values), target);
  EXPECT_EQ(target.values().data, array);
  EXPECT_EQ(std::pair(target.width(), target.view().base), std::pair(int64_t{7}, 1));
  EXPECT_EQ(elements_of(ctx(), target), elements_of(a, values));

  const sparsity wider = skewed(72);
  const auto more = summable_values<double>(wider.nnz(), 1);
  st::convert_into(ctx(), as_csr(ctx(), wider, more), target);
  st::convert_into(ctx(), target, target);
  EXPECT_EQ(elements_of(ctx(), target), elements_of(wider, more));
}

TEST_P(Convert, RowIndicesAndOffsets) {
  std::vector<sparsity> shapes = awkward_shapes();
  shapes.push_back({"mostly empty", 70'001, 2, {{5, 0}, {5, 1}, {32, 0}, {999, 1}, {70'000, 0}}});
  for (const sparsity& a : shapes) {
    const auto csr = as_csr<double, int32_t, int64_t>(ctx(), a, doubles(a.nnz()), 1);
    const auto coo = as_coo(ctx(), a, doubles(a.nnz()), 1);
    st::vector<int64_t> offsets(ctx(), a.rows + 1, -1);
    st::vector<int32_t> rows(ctx(), a.nnz(), -1);
    st::compress_rows(ctx(), coo.row_indices(), offsets, 1);
    st::expand_rows(ctx(), csr.offsets(), rows, 1);
    EXPECT_EQ(st::to_host(ctx(), offsets), st::to_host(ctx(), csr.offsets())) << a.name;
    EXPECT_EQ(st::to_host(ctx(), rows), st::to_host(ctx(), coo.row_indices())) << a.name;
  }
}

TEST_P(Convert, BadRowIndicesAndOffsetsAreThrownByTheNextWait) {
  const auto compressing = [&](const indices& rows, int base = 0, int64_t height = 3) {
    return [=, this] {
      const st::vector<int32_t> own(ctx(), rows);
      st::vector<int32_t> offsets(ctx(), height + 1);
      st::compress_rows(ctx(), own, offsets, base);
      ctx().synchronize();
    };
  };
  EXPECT_TRUE(fails_with(errc::invalid_matrix, "position 2", compressing({0, 2, 1})));
  EXPECT_TRUE(fails_with(errc::invalid_matrix, "position 1", compressing({0, 3, 3})));
  EXPECT_TRUE(fails_with(errc::invalid_matrix, "position 0", compressing({0, 1}, 1)));
  EXPECT_TRUE(fails_with(errc::invalid_matrix, "position 2", compressing({0, 99, 1}, 0, 70'000)));
  EXPECT_TRUE(fails_with(errc::invalid_matrix, "position 1", compressing({0, 70'000}, 0, 70'000)));
  EXPECT_TRUE(fails_with(errc::invalid_argument, "base is 2", compressing({2}, 2)));
  EXPECT_TRUE(fails_with(errc::invalid_matrix, "offset at position 2", [&] {
    const st::vector<int32_t> offsets(ctx(), {0, 2, 1, 3});
    st::vector<int32_t> rows(ctx(), 3);
    st::expand_rows(ctx(), offsets, rows);
    ctx().synchronize();
  }));
  EXPECT_TRUE(fails_with(errc::overflow, "32-bit offsets", [&] {
    st::vector<int32_t> offsets(ctx(), 2);
    st::compress_rows(ctx(), st::vector_view{offsets.data(), INT32_MAX, ctx().space()}, offsets, 1);
  }));
  EXPECT_NO_THROW(compressing({0, 2, 2})());
}

TEST_P(Convert, PaddingThatWouldExplodeIsRefusedBeforeAllocating) {
  sparsity arrow{"arrow", 100000, 100000};
  for (int64_t column = 0; column < arrow.cols; ++column) {
    arrow.entries.push_back({0, column});
  }
  const auto a = as_csr(ctx(), arrow, doubles(arrow.nnz()));
  ctx().take_peak_bytes();
  EXPECT_TRUE(fails_with(errc::over_limit, "120000000000 bytes",
                         [&] { st::convert<st::ell_matrix>(ctx(), a); }));
  EXPECT_LT(ctx().take_peak_bytes(), ctx().bytes_in_use() + 1000);
  for (const auto format :
       {st::format::pitched_ell, st::format::blocked_ell, st::format::dia, st::format::dense}) {
    EXPECT_TRUE(fails_with(errc::over_limit, "padding limit",
                           [&] { st::convert(ctx(), a, {format}, {.block = {2, 2}}); }));
  }
  EXPECT_LT(ctx().take_peak_bytes(), 4 * ctx().bytes_in_use());
}

TEST_P(Convert, WhatDoesNotFitIsRefused) {
  const auto wide =
      as_csr<double, int64_t>(ctx(), {"", 1, 3'000'000'000, {{0, 2'999'999'999}}}, {1});
  EXPECT_TRUE(fails_with(errc::overflow, "32-bit indices",
                         [&] { st::convert<st::coo_matrix<double>>(ctx(), wide); }));
  EXPECT_EQ(elements_of(ctx(), st::convert<st::bsr_matrix<double>>(ctx(), wide, {.block = {1, 2}})),
            elements_of(ctx(), wide));
  const auto a = as_csr(ctx(), grid(3, 3), doubles(33));
  EXPECT_TRUE(fails_with(errc::invalid_argument, "longest row has 5",
                         [&] { st::convert<st::ell_matrix>(ctx(), a, {.width = 4}); }));
  EXPECT_TRUE(fails_with(errc::overflow, "32-bit offsets", [&] {
    st::convert<st::sliced_ell_matrix>(ctx(), a,
                                       {.slice_rows = 1 << 30, .padding_limit = SIZE_MAX});
  }));
}

TEST_P(Convert, EachBlockSizeIsCheckedByItself) {
  const auto a =
      st::convert<st::bsr_matrix>(ctx(), as_csr(ctx(), grid(3, 3), doubles(33)), {.block = {2, 2}});
  const auto converting = [&](st::block_shape from, st::block_shape to) {
    return [&, from, to] {
      auto view = a.view();
      view.block = from;
      st::convert<st::bsr_matrix>(ctx(), view, {.block = to});
    };
  };
  EXPECT_NO_THROW(converting({2, 2}, {3, 1})());
  EXPECT_TRUE(fails_with(errc::invalid_argument, "block.rows is 0", converting({0, 2}, {3, 1})));
  EXPECT_TRUE(fails_with(errc::invalid_argument, "block.cols is 0", converting({2, 0}, {3, 1})));
  EXPECT_TRUE(fails_with(errc::invalid_argument, "block.rows is 0", converting({2, 2}, {0, 1})));
  EXPECT_TRUE(fails_with(errc::invalid_argument, "block.cols is -1", converting({2, 2}, {3, -1})));
}

TEST_P(Convert, NoOptionIsIgnored) {
  const auto a = as_csr(ctx(), grid(3, 3), doubles(33, -0.0), 1);
  const auto bsr = st::convert<st::bsr_matrix>(ctx(), a, {.block = {2, 3}});
  const auto turned =
      st::convert<st::bsr_matrix>(ctx(), bsr, {.block = {.order = st::order::by_column}});
  EXPECT_EQ(std::pair(turned.view().block.cols, turned.view().block.order),
            std::pair(int64_t{3}, st::order::by_column));
  EXPECT_TRUE(fails_with(errc::invalid_argument, "block.order", [&] {
    st::convert<st::bsr_matrix>(ctx(), bsr, {.order = st::order::by_column});
  }));

  auto blocked = st::convert<st::blocked_ell_matrix>(ctx(), bsr, {.width = 5});
  st::convert_into(ctx(), a, blocked);
  EXPECT_EQ(blocked.width(), 5);
  auto pitched = st::empty_pitched_ell<double>(ctx(), 60, 60);
  st::convert_into(ctx(), a, pitched);
  EXPECT_EQ(pitched.view().pitch, 64);

  const auto dense = st::convert<st::dense_matrix>(ctx(), a);
  const auto by_column = st::convert<st::dense_matrix>(
      ctx(), dense, {.order = st::order::by_column, .padding_limit = 0});
  EXPECT_EQ(by_column.view().base, 1);
  EXPECT_TRUE(std::signbit(st::to_host(ctx(), by_column.values()).front()));
}

TEST_P(Convert, BlockedEllWhoseSlotsLieFarApart) {
  const sparsity a = grid(400, 300);
  const auto csr = as_csr(ctx(), a, summable_values<double>(a.nnz(), 1));
  const auto blocked = st::convert<st::blocked_ell_matrix>(
      ctx(), csr, {.block = {2, 2}, .order = st::order::by_column});
  const auto x = summable_values<double>(a.cols, 2);
  EXPECT_EQ(product_of(ctx(), blocked, x, x), product_of(ctx(), csr, x, x));
}

TEST_P(Convert, ScratchStaysUnderTwiceSourceAndResult) {
  const sparsity a = grid(70, 60);
  const auto coo = as_coo(ctx(), a, random_values<float>(a.nnz(), 1), 0, true);
  for (const layout_choice& from : every_layout()) {
    const auto source = from.format == st::format::dense
                            ? st::any_matrix<float>(ctx(), st::as_any(coo))
                            : st::convert(ctx(), coo, {from.format}, from.options);
    for (const auto to : {st::format::csr, st::format::csc, st::format::hacked_ell, st::format::bsr,
                          st::format::dia, st::format::sliced_dia}) {
      ctx().take_peak_bytes();
      const auto result = st::convert(ctx(), source, {to}, {.block = {2, 2}});
      EXPECT_LE(ctx().take_peak_bytes() - ctx().bytes_in_use(),
                2 * (st::bytes_of(source.view(), 4) + st::bytes_of(result.view(), 4)))
          << from.name << " to " << name_of(to);
    }
  }
}

template <class M>
concept countable =
    requires(st::context& ctx) { st::count_conversion<st::csc_matrix>(ctx, std::declval<M>()); };
static_assert(countable<st::csr_matrix<float>&> && countable<st::csr_view<float>>);
static_assert(!countable<st::csr_matrix<float>>);

TEST_P(Convert, VectorsOfAnyItemAreFilled) {
  using item = std::array<char, 3>;
  EXPECT_EQ(st::to_host(ctx(), st::vector<item>(ctx(), 5000, item{1, 2, 3})),
            std::vector<item>(5000, item{1, 2, 3}));
}

}  // namespace
