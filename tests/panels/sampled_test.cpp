// Products of dense matrices at a pattern's entries.
#include "panels/exact.hpp"

namespace {

ON_EACH_BACKEND(SampledProduct);

using enum st::order;

struct sampling {
  int64_t depth = 5;
  arrangement a{};
  arrangement b{by_column};
  bool conjugate_a = false;
  bool conjugate_b = false;
  bool transposed = false;
};

template <class A, class X = A, class Y = X>
void check_sampled(st::context& ctx, const st::any_pattern& pattern,
                   const std::vector<sampling>& settings) {
  const refilled<Y> c(ctx, pattern);
  const auto inspected = st::inspect(ctx, c.view, {.transpose = true});
  for (const sampling& how : settings) {
    SCOPED_TRACE(testing::Message() << "depth " << how.depth);
    dense_numbers a(how.transposed ? pattern.cols : pattern.rows, how.depth, how.a);
    dense_numbers b(how.depth, how.transposed ? pattern.rows : pattern.cols, how.b);
    st::vector<A> left = upload<A>(ctx, a.fill<A>(2).cells);
    st::vector<X> right = upload<X>(ctx, b.fill<X>(3).cells);
    for (const int beta : {0, 3}) {
      const int alpha = beta == 0 ? 1 : -2;
      numbers wanted(c.cells.size(), poison);
      for (const auto [position, row, column] : c.entries) {
        wanted[position] = beta == 0 ? 0 : 3.0 * c.cells[position];
        for (int64_t k = 0; k < how.depth; ++k) {
          const number first = a.cells[a.place(0, how.transposed ? column : row, k)];
          const number second = b.cells[b.place(0, k, how.transposed ? row : column)];
          wanted[position] += number(alpha) * (how.conjugate_a ? std::conj(first) : first) *
                              (how.conjugate_b ? std::conj(second) : second);
        }
      }
      st::vector<Y> values = upload<Y>(ctx, beta == 0 ? numbers(wanted.size(), poison) : c.cells);
      const auto at = beta == 0 ? st::batched(c.view, 1, {}) : st::batched(inspected, 1, {});
      st::multiply_sampled(
          ctx, st::scaled(alpha, under({false, how.conjugate_a}, st::batched(a.in(left), 1, {}))),
          under({false, how.conjugate_b}, st::batched(b.in(right), 1, {})),
          under({how.transposed}, at), st::scaled(beta, values), values);
      ASSERT_TRUE(holds(ctx, values, wanted)) << "beta " << beta;
    }
  }
}

TEST_P(SampledProduct, AwkwardShapes) {
  for (const sparsity& shape : awkward_shapes()) {
    SCOPED_TRACE(shape.name);
    check_sampled<double>(ctx(), st::as_any(pattern_of(ctx(), shape)), {{2}, {18}});
  }
}

TEST_P(SampledProduct, EveryFormat) {
  for (const sparsity& shape : {grid(13, 11), oblong(), sparsity{"none", 4, 3}}) {
    for_each_layout(ctx(), shape, [&](const st::any_pattern& a) {
      check_sampled<float>(ctx(), a, {{4}, {.depth = 35, .transposed = true}});
    });
  }
}

TEST_P(SampledProduct, AnyWidthInEachType) {
  const auto a = pattern_of(ctx(), skewed(40));
  const auto check_type = [&]<class A, class X, class Y> {
    check_sampled<A, X, Y>(ctx(), st::as_any(a), {{0}, {1}, {4}, {7}, {16}, {31}, {64}, {300}});
  };
  for_each_value_type(check_type);
  for_each_mixture(check_type);
}

TEST_P(SampledProduct, AnyOrderPitchAndConjugation) {
  std::vector<sampling> settings(16);
  const std::array<arrangement, 4> ways{
      {{by_row, 2}, {by_row, 1, 1}, {by_column}, {by_column, 3, 1}}};
  for (int i = 0; i < 16; ++i) {
    settings[i] = {6, ways[i % 4], ways[i / 4], i % 2 == 0, i % 3 == 0, i % 5 < 2};
  }
  const auto by_rows = pattern_of(ctx(), oblong());
  const auto by_columns = st::convert<st::csc_matrix>(ctx(), by_rows);
  for (const st::any_pattern& a : {st::as_any(by_rows), st::as_any(by_columns)}) {
    check_sampled<std::complex<float>>(ctx(), a, settings);
    check_sampled<double, std::complex<double>>(ctx(), a, settings);
  }
}

TEST_P(SampledProduct, LargePatterns) {
  check_sampled<double>(ctx(), st::as_any(pattern_of(ctx(), grid(700, 640))), {{2}, {5}});
}

/// A GPU takes the terms of large operands in slabs, and rows of like length without a list.
TEST_P(SampledProduct, DeepProducts) {
  const auto large = pattern_of(ctx(), {"tall", 8000, 3, {{0, 0}, {0, 2}, {41, 1}, {7999, 2}}});
  check_sampled<std::complex<double>>(ctx(), st::as_any(large), {{530}});
  sparsity band{"band", 101, 120};
  for (int64_t entry = 0; entry < 19 * band.rows; ++entry) {
    band.entries.push_back({entry / 19, entry / 19 + entry % 19});
  }
  check_sampled<double>(ctx(), st::as_any(pattern_of(ctx(), band)), {{13}, {70}});
  check_sampled<float>(ctx(), st::as_any(pattern_of(ctx(), band)), {{20}, {300}});
}

/// A GPU forms the whole product for these.
TEST_P(SampledProduct, FairlyDensePatterns) {
  sparsity pruned{"pruned", 701, 450};
  std::mt19937_64 random(1);
  for (int64_t cell = 0; cell < pruned.rows * pruned.cols; ++cell) {
    if (random() % 7 < 3) {
      pruned.entries.push_back({cell / pruned.cols, cell % pruned.cols});
    }
  }
  const auto a = pattern_of(ctx(), pruned);
  const auto coo = st::convert<st::coo_matrix>(ctx(), a);
  check_sampled<double>(ctx(), st::as_any(a), {{35}});
  check_sampled<float>(ctx(), st::as_any(coo), {{.depth = 37, .transposed = true}});
  check_sampled<std::complex<float>>(ctx(), st::as_any(a), {{.depth = 17, .conjugate_a = true}});
}

TEST_P(SampledProduct, PaddingWithoutColumnsReadsNothing) {
  auto c = st::empty_pitched_ell<double>(ctx(), 3, 0);
  const auto before = st::to_host(ctx(), c.values());
  const auto a = st::make_dense<double>(ctx(), 3, 4);
  const auto b = st::make_dense<double>(ctx(), 4, 0);
  st::multiply_sampled(ctx(), a, b, c, c.values());
  EXPECT_EQ(st::to_host(ctx(), c.values()), before);
}

TEST_P(SampledProduct, ZeroAlphaReadsNeitherFactor) {
  auto c = as_csr(ctx(), {"", 2, 2, {{0, 1}, {1, 0}}}, std::vector<double>{1, 2});
  const auto spoiled = st::make_dense(ctx(), 2, 2, by_row, not_a_number<double>);
  const st::vector<double> zero(ctx(), {0.0});
  st::multiply_sampled(ctx(), st::scaled(st::scalar_at(zero.data()), spoiled), spoiled, c,
                       st::scaled(2, c.values()), c.values());
  EXPECT_EQ(st::to_host(ctx(), c.values()), (std::vector<double>{2, 4}));
}

TEST_P(SampledProduct, ErrorsNameTheCause) {
  auto c = pattern_of(ctx(), {"", 3, 2, {{0, 1}}});
  auto a = st::make_dense<double>(ctx(), 3, 4);
  const auto b = st::make_dense<double>(ctx(), 4, 2);
  using enum st::errc;
  EXPECT_TRUE(fails_with(shape_mismatch, "a 3 x 4 matrix cannot be multiplied by a 3 x 4 one",
                         [&] { st::multiply_sampled(ctx(), a, a, c, c.values()); }));
  EXPECT_TRUE(fails_with(shape_mismatch, "the pattern is 3 x 2, and the product is 3 x 3", [&] {
    st::multiply_sampled(ctx(), a, st::transposed(a), c, c.values());
  }));
  EXPECT_TRUE(fails_with(shape_mismatch, "has 12 elements",
                         [&] { st::multiply_sampled(ctx(), a, b, c, a.values()); }));
  EXPECT_TRUE(fails_with(invalid_argument, "overlaps A", [&] {
    st::multiply_sampled(ctx(), a, b, c, st::vector_view{a.values().data, 1, ctx().space()});
  }));
  EXPECT_TRUE(fails_with(invalid_argument, "A must be a general dense matrix",
                         [&] { st::multiply_sampled(ctx(), c, b, c, c.values()); }));
}

}  // namespace
