// Bad input gets an error that names the cause.
#include "support/backends.hpp"
#include "support/forms.hpp"
#include "support/shapes.hpp"

namespace {

using index_list = std::vector<std::int32_t>;
using st::errc;

ON_EACH_BACKEND(Errors);

const std::vector<double> eight_ones(8, 1);

testing::AssertionResult refuses_csr(st::context& ctx, const index_list& offsets,
                                     const index_list& columns, int base, std::string_view words) {
  const st::vector<std::int32_t> own_offsets(ctx, offsets);
  const st::vector<std::int32_t> own_columns(ctx, columns);
  const st::vector<double> values(ctx, eight_ones);
  const st::csr_view<double> a{
      2,    3,          std::ssize(columns), own_offsets.data(), own_columns.data(), values.data(),
      base, ctx.space()};
  const std::array<std::function<void()>, 6> calls{
      [&] { st::validate(ctx, a); },
      [&] { const st::csr_matrix<double> owner(ctx, a); },
      [&] { st::inspect(ctx, a); },
      [&] { st::optimize(ctx, a); },
      [&] { st::convert<st::ell_matrix>(ctx, a); },
      [&] { st::convert<st::coo_matrix>(ctx, a); }};
  for (const auto& call : calls) {
    if (auto result = fails_with(errc::invalid_matrix, words, call); !result) {
      return result;
    }
  }
  return testing::AssertionSuccess();
}

TEST_P(Errors, MalformedCsr) {
  EXPECT_TRUE(refuses_csr(ctx(), {0, 1, 2}, {0, 3}, 0, "row 1, column 3"));
  EXPECT_TRUE(refuses_csr(ctx(), {0, 0, 2}, {-1, 7}, 0, "row 1, column -1"));
  EXPECT_TRUE(refuses_csr(ctx(), {1, 2, 3}, {0, 1}, 1, "row 1, column 0"));
  EXPECT_TRUE(refuses_csr(ctx(), {1, 2, 3}, {0, 1}, 0, "first offset is 1"));
  EXPECT_TRUE(refuses_csr(ctx(), {0, 9, 2}, {0, 1}, 0, "decrease from 9 to 2 in row 1"));
  EXPECT_TRUE(refuses_csr(ctx(), {0, 1, 3}, {0, 1}, 0, "last offset is 3"));
}

TEST_P(Errors, MalformedCoo) {
  const st::vector<std::int32_t> rows(ctx(), {1, 0, 2});
  const st::vector<std::int32_t> columns(ctx(), {0, 1, 1});
  const st::vector<double> values(ctx(), eight_ones);
  st::coo_view<double> a{2, 2, 3, rows.data(), columns.data(), values.data(), 0, ctx().space()};
  EXPECT_TRUE(fails_with(errc::invalid_matrix, "position 2 has row 2, column 1",
                         [&] { st::validate(ctx(), a); }));
  a.rows = 3;
  a.sorted = true;
  EXPECT_TRUE(fails_with(errc::invalid_matrix, "row 0 at position 1 follows row 1",
                         [&] { st::optimize(ctx(), a); }));
}

TEST_P(Errors, MalformedEll) {
  const auto build = [&](const index_list& columns) {
    return [=, this] {
      const st::ell_matrix<double> a(
          ctx(), st::ell_view<double>{2, 3, 2, columns.data(), eight_ones.data(), 1});
    };
  };
  EXPECT_TRUE(fails_with(errc::invalid_matrix, "row 2, column 0, outside", build({1, 2, -1, 0})));
  EXPECT_TRUE(fails_with(errc::invalid_matrix, "row 1, column 3, and follows padding",
                         build({-1, 2, 3, -1})));
}

TEST_P(Errors, BadHeaders) {
  const auto owner = as_csr<double>(ctx(), {"", 2, 3, {{0, 0}}}, {1});
  const auto spoiled = [&](auto spoil) {
    return [&, spoil] {
      auto a = owner.view();
      spoil(a);
      product_of<double>(ctx(), a, {1, 2, 3}, {0, 0});
    };
  };
  EXPECT_TRUE(
      fails_with(errc::invalid_argument, "rows is -1", spoiled([](auto& a) { a.rows = -1; })));
  EXPECT_TRUE(
      fails_with(errc::invalid_argument, "base is 2", spoiled([](auto& a) { a.base = 2; })));
  EXPECT_TRUE(fails_with(errc::invalid_argument, "offsets is null",
                         spoiled([](auto& a) { a.offsets = nullptr; })));
  EXPECT_TRUE(fails_with(errc::invalid_argument, "values is null",
                         spoiled([](auto& a) { a.values = nullptr; })));
  EXPECT_TRUE(fails_with(errc::overflow, "32-bit offsets",
                         spoiled([](auto& a) { a.nnz = 3'000'000'000; })));
  EXPECT_TRUE(fails_with(errc::shape_mismatch, "square, not 2 x 3",
                         spoiled([](auto& a) { a = st::symmetric(a, st::triangle::lower); })));
  EXPECT_TRUE(fails_with(errc::wrong_memory, "the matrix is in", spoiled([](auto& a) {
                           a.space =
                               a.space == st::memory::host ? st::memory::device : st::memory::host;
                         })));
}

TEST_P(Errors, MismatchedVectors) {
  for (const auto& f : every_form<double>(ctx(), {"", 2, 3, {{0, 0}}}, {1})) {
    EXPECT_TRUE(fails_with(errc::shape_mismatch, "x has 2 elements, and a 2 x 3 matrix needs 3",
                           [&] { product_of<double>(ctx(), f.matrix, {1, 2}, {0, 0}); }));
    EXPECT_TRUE(fails_with(errc::shape_mismatch, "y has 2 elements, and the transpose of",
                           [&] { product_of<double>(ctx(), f.under({true}), {1, 2}, {0, 0}); }));
  }
}

TEST_P(Errors, OverlapIsRefusedAndLeavesEverythingIntact) {
  auto a = as_csr<double>(ctx(), {"", 2, 2, {{0, 1}, {1, 0}}}, {5, 6});
  st::vector<double> array(ctx(), {1, 2, 3, 4});
  const auto part = [&](int first) {
    return st::vector_view{array.data() + first, 2, ctx().space()};
  };
  const st::vector<double> x(ctx(), 2, 1.0);
  EXPECT_TRUE(fails_with(errc::invalid_argument, "y overlaps x",
                         [&] { st::multiply(ctx(), a, part(0), part(1)); }));
  EXPECT_TRUE(fails_with(errc::invalid_argument, "y overlaps the addend",
                         [&] { st::multiply(ctx(), a, x, part(0), part(1)); }));
  EXPECT_TRUE(fails_with(errc::invalid_argument, "y overlaps the matrix's values",
                         [&] { st::multiply(ctx(), st::inspect(ctx(), a), x, a.values()); }));
  EXPECT_TRUE(fails_with(errc::invalid_argument, "y overlaps alpha", [&] {
    st::multiply(ctx(), st::scaled(st::scalar_at(array.data()), a), x, part(0));
  }));
  st::multiply(ctx(), a, part(0), part(2));
  EXPECT_EQ(st::to_host(ctx(), array), (std::vector<double>{1, 2, 10, 6}));
}

TEST_P(Errors, TooMuchMemoryNamesTheBytes) {
  EXPECT_TRUE(fails_with(errc::out_of_memory, "8000000000000000 bytes",
                         [&] { const st::vector<double> huge(ctx(), 1'000'000'000'000'000); }));
  EXPECT_EQ(st::to_host(ctx(), st::vector<double>(ctx(), 8, 1.0)), eight_ones);
}

TEST_P(Errors, OptimizeRefusesMoreColumnsThanItCanNumber) {
  const auto a = as_csr<double, int64_t>(ctx(), {"", 1, 3'000'000'000, {{0, 2'999'999'999}}}, {1});
  EXPECT_TRUE(fails_with(errc::over_limit, "2^31 - 1", [&] { st::optimize(ctx(), a); }));
}

TEST(Context, RefusesWhatItCannotBe) {
  EXPECT_TRUE(fails_with(errc::invalid_argument, "threads is -1", [] { st::context::cpu(-1); }));
  EXPECT_TRUE(fails_with(errc::no_device, "no usable GPU", [] { st::context::cuda(999); }));
}

}  // namespace
