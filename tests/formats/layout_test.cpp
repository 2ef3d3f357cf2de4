// The exact arrays of each format, as other libraries expect them.
#include "support/backends.hpp"
#include "support/forms.hpp"
#include "support/layouts.hpp"
#include "support/shapes.hpp"

namespace {

using st::errc;
using std::int32_t;
using indices = std::vector<int32_t>;
using doubles = std::vector<double>;

ON_EACH_BACKEND(Layout);

/// [[2, 0, 1, 0], [0, 0, 0, 0], [0, 3, 0, 4]]
st::csr_matrix<double> example(st::context& ctx) {
  return as_csr<double>(ctx, {"", 3, 4, {{0, 0}, {0, 2}, {2, 1}, {2, 3}}}, {2, 1, 3, 4});
}

#define EXPECT_ARRAY(array, ...) \
  EXPECT_EQ(st::to_host(ctx(), array), (decltype(st::to_host(ctx(), array)){__VA_ARGS__}))

TEST_P(Layout, Entries) {
  const auto csc = st::convert<st::csc_matrix>(ctx(), example(ctx()), {.base = 1});
  EXPECT_ARRAY(csc.offsets(), 1, 2, 3, 4, 5);
  EXPECT_ARRAY(csc.row_indices(), 1, 3, 1, 3);
  EXPECT_ARRAY(csc.values(), 2, 3, 1, 4);
  const auto pairs = st::convert<st::interleaved_coo_matrix>(ctx(), csc, {.base = 0});
  EXPECT_ARRAY(pairs.indices(), 0, 0, 0, 2, 2, 1, 2, 3);
  EXPECT_TRUE(pairs.view().sorted);
}

TEST_P(Layout, Slots) {
  const auto a = example(ctx());
  const auto ell = st::convert<st::ell_matrix>(ctx(), a, {.base = 1});
  EXPECT_ARRAY(ell.columns(), 1, -1, 2, 3, -1, 4);
  EXPECT_ARRAY(ell.values(), 2, 0, 3, 1, 0, 4);
  const auto sliced = st::convert<st::sliced_ell_matrix>(ctx(), a, {.base = 1, .slice_rows = 2});
  EXPECT_ARRAY(sliced.offsets(), 1, 5, 9);
  EXPECT_ARRAY(sliced.columns(), 1, -1, 3, -1, 2, -1, 4, -1);
  const auto hacked = st::convert<st::hacked_ell_matrix>(ctx(), a, {.base = 1, .slice_rows = 2});
  EXPECT_ARRAY(hacked.offsets(), 0, 4, 8);
  EXPECT_ARRAY(hacked.columns(), 1, 1, 3, 1, 2, 1, 4, 1);
  EXPECT_ARRAY(hacked.lengths(), 2, 0, 2);
  EXPECT_ARRAY(hacked.diagonals(), 1, 0, 0);
  const auto hyb = st::convert<st::hyb_matrix>(ctx(), a, {.width = 1});
  EXPECT_ARRAY(hyb.row_indices(), 0, 2);
  EXPECT_ARRAY(hyb.columns(), 0, -1, 1, 2, 3);
  EXPECT_ARRAY(hyb.values(), 2, 0, 3, 1, 4);
}

TEST_P(Layout, Blocks) {
  const auto a = example(ctx());
  const auto bsr = st::convert<st::bsr_matrix>(ctx(), a, {.block = {2, 3, st::order::by_column}});
  EXPECT_ARRAY(bsr.offsets(), 0, 1, 3);
  EXPECT_ARRAY(bsr.columns(), 0, 0, 1);
  EXPECT_ARRAY(bsr.values(), 2, 0, 0, 0, 1, 0, 0, 0, 3, 0, 0, 0, 4, 0, 0, 0, 0, 0);
  const auto bsc = st::convert<st::bsc_matrix>(ctx(), a, {.block = {2, 3}});
  EXPECT_ARRAY(bsc.offsets(), 0, 2, 3);
  EXPECT_ARRAY(bsc.row_indices(), 0, 1, 1);
  // A block exists where it overlaps one of the source, whatever the values.
  const auto cut = st::convert<st::bsr_matrix>(ctx(), bsr, {.block = {1, 2}});
  EXPECT_ARRAY(cut.offsets(), 0, 2, 4, 6);
  EXPECT_ARRAY(cut.values(), 2, 0, 1, 0, 0, 0, 0, 0, 0, 3, 0, 4);
  EXPECT_EQ(st::convert<st::csr_matrix>(ctx(), bsr).nnz(), 10);
  const auto blocked = st::convert<st::blocked_ell_matrix>(ctx(), a, {.block = {2, 3}});
  EXPECT_ARRAY(blocked.columns(), 0, -1, 0, 1);
  EXPECT_ARRAY(blocked.values(), 2, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 3, 0, 4, 0, 0, 0, 0, 0, 0,
               0, 0);
}

TEST_P(Layout, Diagonals) {
  const auto dia = st::convert<st::dia_matrix>(ctx(), example(ctx()), {.base = 1});
  EXPECT_ARRAY(dia.diagonals(), -1, 0, 1, 2);
  EXPECT_ARRAY(dia.values(), 0, 0, 3, 2, 0, 0, 0, 0, 4, 1, 0, 0);
  const auto sliced = st::convert<st::sliced_dia_matrix>(ctx(), dia, {.slice_rows = 2});
  EXPECT_ARRAY(sliced.offsets(), 0, 2, 4);
  EXPECT_ARRAY(sliced.diagonals(), 0, 2, -1, 1);
  EXPECT_ARRAY(sliced.values(), 2, 0, 1, 0, 3, 0, 4, 0);
}

TEST_P(Layout, CsrToCooAndEllKeepsTheOrderOfEntries) {
  for (const sparsity& a : awkward_shapes()) {
    SCOPED_TRACE(a.name);
    const auto values = random_values<float>(a.nnz(), 1);
    const auto csr = as_csr<float, int32_t, int64_t>(ctx(), a, values, 1);
    const auto host = [&](const auto& array) { return st::to_host(ctx(), array); };
    const auto coo = st::convert<st::coo_matrix>(ctx(), csr);
    EXPECT_EQ(host(coo.row_indices()), host(as_coo(ctx(), a, values, 1).row_indices()));
    EXPECT_EQ(host(coo.columns()), host(csr.columns()));
    EXPECT_EQ(host(coo.values()), values);

    const auto ell = st::convert<st::ell_matrix>(ctx(), csr);
    const auto expected = as_ell(ctx(), a, values, 1);
    auto zero_padded = host(expected.values());
    std::ranges::replace_if(zero_padded, [](float value) { return std::isnan(value); }, 0);
    EXPECT_EQ(host(ell.columns()), host(expected.columns()));
    EXPECT_EQ(host(ell.values()), zero_padded);
    const auto back = st::convert<st::csr_matrix<float, int32_t, int64_t>>(ctx(), expected);
    EXPECT_EQ(host(back.offsets()), host(csr.offsets()));
    EXPECT_EQ(host(back.values()), values);
  }
}

TEST_P(Layout, EveryOffsetOfAnEmptyMatrixIsTheBase) {
  const indices padding(6, -1);
  const doubles zeros(6);
  for (const auto& [rows, cols, width] : {std::tuple{0, 0, 0}, {0, 3, 2}, {3, 0, 0}, {3, 3, 2}}) {
    const st::ell_matrix<double> ell(ctx(), {rows, cols, width, padding.data(), zeros.data()});
    for (const int base : {0, 1}) {
      const auto csr = st::convert<st::csr_matrix>(ctx(), ell, {.base = base});
      const auto csc = st::convert<st::csc_matrix>(ctx(), csr);
      const auto coo = st::convert<st::coo_matrix>(ctx(), csc);
      EXPECT_EQ(st::to_host(ctx(), csr.offsets()), indices(rows + 1, base));
      EXPECT_EQ(st::to_host(ctx(), csc.offsets()), indices(cols + 1, base));
      EXPECT_EQ(st::to_host(ctx(), st::convert<st::csr_matrix>(ctx(), coo).offsets()),
                indices(rows + 1, base));
      EXPECT_EQ(csr.nnz(), 0);
    }
  }
}

TEST_P(Layout, PitchedEllMayHaveSlotsAndNoRows) {
  const st::vector<int> columns(ctx(), 32'768);
  const st::vector<double> values(ctx(), 32'768);
  const st::pitched_ell_view<double> a{.cols = 5,
                                       .width = 1024,
                                       .pitch = 32,
                                       .columns = columns.data(),
                                       .values = values.data(),
                                       .space = ctx().space()};
  const auto inspected = st::inspect(ctx(), a);
  EXPECT_EQ(product_of(ctx(), st::transposed(inspected), doubles(), doubles(5, 1)), doubles(5, 0));
}

TEST_P(Layout, PitchedEllIsAllocatedFromAHint) {
  const auto a = st::empty_pitched_ell<double>(ctx(), 20, 30, 41, 1);
  EXPECT_EQ(std::pair(a.view().pitch, a.width()), std::pair(int64_t{32}, int64_t{3}));
  EXPECT_EQ(st::to_host(ctx(), a.lengths()), indices(20, 0));
  EXPECT_EQ(st::to_host(ctx(), a.diagonals()), indices(20, 0));
  EXPECT_EQ(st::to_host(ctx(), a.columns()), indices(96, 1));
  EXPECT_EQ(st::to_host(ctx(), a.values()), doubles(96, 0));
  EXPECT_EQ(st::empty_pitched_ell<double>(ctx(), 5, 10).view().pitch, 16);
  EXPECT_EQ(st::empty_pitched_ell<float>(ctx(), 5, 10).view().pitch, 32);
  EXPECT_EQ(st::empty_pitched_ell<float>(ctx(), 5, 10).width(), 14);
  EXPECT_EQ(st::empty_pitched_ell<float>(ctx(), 0, 10).values().size, 0);
  EXPECT_TRUE(fails_with(errc::invalid_argument, "rows is -1",
                         [&] { st::empty_pitched_ell<float>(ctx(), -1, -2); }));
  EXPECT_TRUE(fails_with(errc::invalid_argument, "expected_entries is -3",
                         [&] { st::empty_pitched_ell<float>(ctx(), 1, 2, -3); }));
  EXPECT_TRUE(fails_with(errc::out_of_memory, "bytes", [&] {
    st::empty_pitched_ell<float>(ctx(), 1000, 1000, int64_t{1} << 50);
  }));
}

TEST(Sizes, ThosePast32BitsAreCountedIn64) {
  const st::ell_view<float> ell{.rows = 70'000, .cols = 70'000, .width = 40'000};
  EXPECT_EQ(st::lengths_of(st::as_any(ell)).values, 2'800'000'000);
  EXPECT_EQ(st::bytes_of(st::as_any(ell), sizeof(float)), 22'400'000'000);
  const st::ell_view<float> absurd{.rows = int64_t{1} << 40, .width = int64_t{1} << 40};
  EXPECT_TRUE(fails_with(errc::over_limit, "2^56", [&] { st::lengths_of(st::as_any(absurd)); }));
}

TEST_P(Layout, OwnersCopyBetweenHostAndDevice) {
  auto host = st::context::cpu();
  for (const layout_choice& layout : every_layout()) {
    const auto original = st::convert(host, example(host), {layout.format}, layout.options);
    const st::any_matrix<double> copy(ctx(), original.view());
    EXPECT_EQ(copy.view().space, ctx().space());
    const auto back = st::copy_to_host(ctx(), copy);
    EXPECT_EQ(back.view().space, st::memory::host);
    EXPECT_EQ(product_of<double>(host, back, {1, 2, 3, 4}, poisoned<double>(3)),
              (doubles{5, 0, 22}))
        << layout.name;
  }
}

TEST_P(Layout, AViewOfAnotherKindIsRefused) {
  const auto a = st::convert(ctx(), example(ctx()), {st::format::csc});
  EXPECT_EQ(st::view_as<st::csc_view<double>>(a.view()).nnz, 4);
  EXPECT_TRUE(fails_with(errc::invalid_argument, "is csc with 32-bit indices",
                         [&] { st::view_as<st::csr_view<double>>(a.view()); }));
}

}  // namespace
