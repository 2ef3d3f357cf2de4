// Products of sparse and dense matrices, and products in mixed precision.
#include "panels/exact.hpp"

namespace {

ON_EACH_BACKEND(MatrixProduct);

using enum st::order;

struct setting {
  int64_t width = 5;
  operation op{};
  arrangement b{};
  arrangement c{};
  bool conjugate_b = false;
  int64_t count = 1;
  /// Whether B is on the left, and all is transposed.
  bool dense_first = false;
};

/// alpha * op(A) * op(B), by one serial loop.
dense_numbers expected_product(const std::vector<stored_entry>& entries, st::structure kind,
                               const numbers& values, int64_t stride, const setting& how,
                               number alpha, const dense_numbers& b, dense_numbers c) {
  using enum st::structure;
  const bool hermitian = kind == hermitian_lower || kind == hermitian_upper;
  const bool lower = kind == symmetric_lower || kind == hermitian_lower;
  for (int64_t matrix = 0; matrix < c.count; ++matrix) {
    const auto add = [&](int64_t row, int64_t column, number value) {
      for (int64_t k = 0; k < how.width; ++k) {
        const number factor = b.cells[b.place(matrix, how.op.transposed ? row : column, k)];
        c.cells[c.place(matrix, how.op.transposed ? column : row, k)] +=
            alpha * (how.op.conjugated ? std::conj(value) : value) *
            (how.conjugate_b ? std::conj(factor) : factor);
      }
    };
    for (const auto [position, row, column] : entries) {
      const number value = values[(matrix * stride + position) % std::ssize(values)];
      if (kind == general || row == column) {
        add(row, column, hermitian ? value.real() : value);
      } else if (lower == (row > column)) {
        add(row, column, value);
        add(column, row, hermitian ? std::conj(value) : value);
      }
    }
  }
  return c;
}

/// Plainly into poison, and then with factors and an addend.
template <class A, class X = A, class Y = X>
void check(st::context& ctx, const refilled<A>& a, const std::vector<operand<A>>& forms,
           const setting& how) {
  SCOPED_TRACE(testing::Message() << "width " << how.width
                                  << (how.op.transposed ? ", transposed" : ""));
  const int64_t rows = how.op.transposed ? a.view.cols : a.view.rows;
  dense_numbers b(how.op.transposed ? a.view.rows : a.view.cols, how.width, how.b, how.count);
  st::vector<X> input = upload<X>(ctx, b.fill<X>(2).cells);
  const auto factor = under({false, how.conjugate_b}, st::transposed(st::transposed(b.in(input))));
  for (const bool adds : {false, true}) {
    const number alpha = adds ? number(-2, has_imaginary_part<Y> ? 1 : 0) : 1;
    dense_numbers before(rows, how.width, how.c, how.count);
    dense_numbers start = adds ? before.fill<Y>(3) : before;
    start.set_each(
        [&](int64_t, auto... at) { return adds ? 3.0 * before.cells[before.place(at...)] : 0; });
    const dense_numbers wanted =
        expected_product(a.entries, a.view.structure, a.cells, a.stride, how, alpha, b, start);
    for (std::size_t i = 0; i < forms.size(); ++i) {
      st::vector<Y> output = upload<Y>(ctx, before.cells);
      const auto scale = as_element<st::sum_t<Y>>(alpha);
      const int beta = adds ? 3 : 0;
      if (how.dense_first) {
        dense_numbers turned(how.width, rows,
                             {before.by_row() ? by_column : by_row, how.c.gap, how.c.lead},
                             how.count);
        st::multiply(ctx, st::scaled(scale, st::transposed(factor)),
                     st::transposed(under(how.op, forms[i])), st::scaled(beta, turned.in(output)),
                     turned.in(output));
      } else {
        st::multiply(ctx, st::scaled(scale, under(how.op, forms[i])), factor,
                     st::scaled(beta, before.in(output)), before.in(output));
      }
      ASSERT_TRUE(holds(ctx, output, wanted.cells)) << "form " << i << (adds ? ", scaled" : "");
    }
  }
}

template <class A, class X = A, class Y = X>
void check_prepared(st::context& ctx, const st::any_pattern& pattern,
                    const std::vector<setting>& settings) {
  const refilled<A> a(ctx, pattern);
  const auto inspected = st::inspect(ctx, a.view, {.transpose = true});
  std::vector<operand<A>> forms{st::batched(a.view, 1, {}), st::batched(inspected, 1, {})};
  std::vector<std::shared_ptr<void>> owners;
  if constexpr (st::value<A>) {
    for (const bool transpose : {false, true}) {
      const auto fast =
          std::make_shared<st::optimized_matrix<A>>(st::optimize(ctx, a.view, {transpose}));
      forms.push_back(st::batched(*fast, 1, {}));
      owners.push_back(fast);
    }
  }
  for (const setting& how : settings) {
    check<A, X, Y>(ctx, a, forms, how);
  }
}

template <class A, class X = A, class Y = X>
void check_bare(st::context& ctx, const st::any_pattern& pattern,
                const std::vector<setting>& settings) {
  const refilled<A> a(ctx, pattern);
  for (const setting& how : settings) {
    check<A, X, Y>(ctx, a, {st::batched(a.view, 1, {})}, how);
  }
}

TEST_P(MatrixProduct, AwkwardShapes) {
  for (const sparsity& shape : awkward_shapes()) {
    SCOPED_TRACE(shape.name);
    check_prepared<double>(ctx(), st::as_any(pattern_of(ctx(), shape)), {{2}, {18}, {3, {true}}});
  }
}

TEST_P(MatrixProduct, EveryFormat) {
  for (const sparsity& shape : {grid(13, 11), skewed(150), oblong(), sparsity{"none", 4, 3}}) {
    for_each_layout(ctx(), shape, [&](const st::any_pattern& a) {
      check_bare<double>(ctx(), a, {{4}, {35}, {6, {true}}});
      check_bare<std::complex<float>>(ctx(), a, {{3, {false, true}}, {3, {true, true}}});
    });
  }
}

TEST_P(MatrixProduct, AnyWidthInEachType) {
  const auto a = pattern_of(ctx(), skewed(40));
  const auto blocks = st::convert<st::bsr_matrix>(ctx(), a, {.block = {5, 2}});
  const auto slots = st::convert<st::ell_matrix>(ctx(), a);
  const std::vector<setting> widths{{0}, {1}, {2}, {7}, {16}, {31}, {64}, {255}, {530}};
  const auto check_type = [&]<class A, class X, class Y> {
    check_prepared<A, X, Y>(ctx(), st::as_any(a), widths);
    check_bare<A, X, Y>(ctx(), st::as_any(blocks), widths);
    check_bare<A, X, Y>(ctx(), st::as_any(slots), widths);
  };
  for_each_value_type(check_type);
  for_each_mixture(check_type);
}

TEST_P(MatrixProduct, AnyOrderPitchAndSide) {
  std::vector<setting> settings(48);
  const std::array<arrangement, 4> ways{
      {{by_row, 2}, {by_row, 1, 1}, {by_column}, {by_column, 3, 1}}};
  for (int i = 0; i < 48; ++i) {
    settings[i] = {i < 16   ? 1
                   : i < 32 ? 6
                            : 37,
                   {i % 3 == 0, i % 5 == 0},
                   ways[i % 4],
                   ways[i / 4 % 4],
                   i % 7 < 3,
                   1,
                   i % 11 < 4};
  }
  const auto a = pattern_of(ctx(), oblong());
  check_bare<std::complex<float>>(ctx(), st::as_any(a), settings);
  check_bare<st::half>(ctx(), st::as_any(a), settings);
  check_bare<float, double>(ctx(), st::as_any(a), settings);
}

TEST_P(MatrixProduct, OneTriangleStandsForTheWholeMatrix) {
  using enum st::structure;
  for (const auto kind : {symmetric_lower, symmetric_upper, hermitian_lower, hermitian_upper}) {
    sparsity shape = grid(7, 5);
    shape.structure = kind;
    for_each_layout(ctx(), shape, [&](const st::any_pattern& a) {
      check_prepared<std::complex<double>>(ctx(), a, {{3}, {2, {true}}});
    });
  }
}

TEST_P(MatrixProduct, MixedPrecisionInEveryFormat) {
  for_each_layout(ctx(), grid(9, 7), [&](const st::any_pattern& a) {
    for_each_mixture([&]<class A, class X, class Y> {
      check_bare<A, X, Y>(ctx(), a, {{1}, {1, {true}}, {9}, {3, {true}}});
    });
  });
  const auto ragged = pattern_of(ctx(), skewed(1300));
  for_each_mixture([&]<class A, class X, class Y> {
    check_prepared<A, X, Y>(ctx(), st::as_any(ragged), {{1}});
  });
}

TEST_P(MatrixProduct, MixedPrecisionSumsAndScalesInTheWiderType) {
  sparsity row{"", 1, 5000};
  for (int64_t column = 0; column < row.cols; ++column) {
    row.entries.push_back({0, column});
  }
  const std::vector ones(row.cols, st::half::from(1));
  st::vector<st::half> sum(ctx(), 1);
  st::multiply(ctx(), as_csr(ctx(), row, ones), st::vector<st::half>(ctx(), ones), sum);
  EXPECT_EQ(static_cast<float>(st::to_host(ctx(), sum)[0]), 5000);

  const auto a = as_csr(ctx(), {"", 1, 1, {{0, 0}}}, std::vector{3.0F});
  st::vector<double> y(ctx(), 1);
  st::multiply(ctx(), st::scaled(0.1, a), st::vector<double>(ctx(), {1 + 0x1p-40}), y);
  EXPECT_EQ(st::to_host(ctx(), y)[0], 0.1 * (3 * (1 + 0x1p-40)));
}

TEST_P(MatrixProduct, EveryShortFloatIsReadExactly) {
  const auto check_type = [&]<class T>(T one) {
    std::vector<T> all(1 << 16);
    numbers wanted(all.size());
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i] = {static_cast<std::uint16_t>(i)};
      wanted[i] = as_number(all[i]);
    }
    const st::vector<T> input(ctx(), all);
    st::vector<T> output(ctx(), input.size());
    st::multiply(
        ctx(), as_csr(ctx(), {"", 1, 1, {{0, 0}}}, std::vector{one}),
        st::dense_view<T>{
            .rows = 1, .cols = input.size(), .values = input.data(), .space = input.space()},
        st::dense_span<T>{1, input.size(), by_row, 0, output.data(), output.space()});
    EXPECT_TRUE(holds(ctx(), output, wanted));
  };
  check_type(st::half::from(1));
  check_type(st::bfloat16::from(1));
}

TEST_P(MatrixProduct, BatchesThatShareAPattern) {
  for_each_layout(ctx(), skewed(60), [&](const st::any_pattern& pattern) {
    const refilled<float> each(ctx(), pattern, 3);
    const refilled<float> shared(ctx(), pattern);
    for (const setting& how :
         {setting{.width = 8, .count = 3}, setting{3, {true}, {by_column, 1}, {}, false, 3}}) {
      check<float>(ctx(), each, {st::batched(each.view, 3, {.values = each.stride})}, how);
      check<float>(ctx(), shared, {st::batched(shared.view, 1, {})}, how);
    }
  });
  for (const auto& [shape, count] : {std::pair{skewed(1300), 2}, {grid(2, 2), 1100}}) {
    const auto pattern = pattern_of(ctx(), shape);
    const refilled<float> a(ctx(), st::as_any(pattern), count);
    const auto inspected = st::inspect(ctx(), a.view);
    check<float>(ctx(), a, {st::batched(inspected, count, {.values = a.stride})}, {.count = count});
  }
}

TEST_P(MatrixProduct, BatchesWithAPatternEach) {
  const st::vector<int> offsets(ctx(), {0, 2, 3, 0, 0, 3});
  const st::vector<int> rows(ctx(), {0, 0, 1, -9, 1, 1, 1});
  const st::vector<int> columns(ctx(), {0, 1, 1, -9, 1, 0, 1});
  const st::vector<double> values(ctx(), {1, 2, 3, 4, 5, 6});
  const st::vector<double> b(ctx(), {1, 10, 100, 1000});
  const auto run = [&](const auto& first, bool transposed) {
    st::vector<double> c(ctx(), 8, not_a_number<double>);
    st::multiply(
        ctx(),
        under({transposed}, st::batched(first, 2, {.values = 3, .offsets = 3, .indices = 4})),
        st::dense_view<double>{.rows = 2, .cols = 2, .values = b.data(), .space = b.space()},
        st::batched(st::dense_span<double>{2, 2, by_row, 4, c.data(), c.space()}, 2,
                    {.values = 2}));
    return st::to_host(ctx(), c);
  };
  const st::csr_view<double> csr{
      2, 2, 3, offsets.data(), columns.data(), values.data(), 0, ctx().space()};
  const st::coo_view<double> coo{
      2, 2, 3, rows.data(), columns.data(), values.data(), 0, ctx().space()};
  const std::vector<double> plain{201, 2010, 0, 0, 300, 3000, 1005, 10050};
  EXPECT_EQ(run(csr, false), plain);
  EXPECT_EQ(run(coo, false), plain);
  EXPECT_EQ(run(csr, true), (std::vector<double>{1, 10, 500, 5000, 302, 3020, 1000, 10000}));
}

TEST_P(MatrixProduct, LargeResults) {
  check_prepared<float>(ctx(), st::as_any(pattern_of(ctx(), grid(300, 280))),
                        {{.width = 51, .c = {by_row, 0, 1}}});
  // A GPU takes so many short rows in smaller tiles.
  check_prepared<std::complex<double>>(ctx(), st::as_any(pattern_of(ctx(), grid(400, 331))),
                                       {{17}});
}

/// A GPU's blocks take whole rows of these, once they are inspected.
TEST_P(MatrixProduct, RowsOfLikeLength) {
  for (const int percent : {5, 45}) {
    sparsity pruned{"pruned", 203, 450};
    std::mt19937_64 random(1);
    for (int64_t cell = 0; cell < pruned.rows * pruned.cols; ++cell) {
      if (const int64_t row = cell / pruned.cols;
          std::cmp_less(random() % 100, row % 50 < 6 ? 0 : percent)) {
        pruned.entries.push_back({row, cell % pruned.cols});
      }
    }
    const auto a = pattern_of(ctx(), pruned);
    check_prepared<float>(ctx(), st::as_any(a),
                          {{3}, {16}, {150}, {.width = 9, .op = {true}, .count = 2}});
  }
}

/// Only a large matrix has its values coded: by slot, by a table, or by their top bits.
TEST_P(MatrixProduct, OptimizedMatricesWithCodedValues) {
  constexpr int64_t width = 5;
  const sparsity shape = patchwork(2'200'000);
  std::vector<double> values(shape.nnz());
  std::vector<double> cells(shape.cols * width);
  std::ranges::generate(cells, [next = 0]() mutable { return next++ % 13 - 6; });
  auto b = st::make_dense<double>(ctx(), shape.cols, width);
  st::copy(ctx(), cells, b.values());
  for (const int64_t kinds : {1, 11, 1'000'003}) {
    std::vector<double> wanted(shape.rows * width);
    for (int64_t i = 0; i < shape.nnz(); ++i) {
      values[i] = static_cast<double>(1'000'000 + i * 7919 % kinds);
      const auto [row, column] = shape.entries[i];
      for (int64_t k = 0; k < width; ++k) {
        wanted[row * width + k] += values[i] * cells[column * width + k];
      }
    }
    auto c = st::make_dense<double>(ctx(), shape.rows, width, by_row, std::nan(""));
    st::multiply(ctx(), st::optimize(ctx(), as_csr(ctx(), shape, values)), b, c);
    EXPECT_TRUE(st::to_host(ctx(), c.values()) == wanted) << kinds << " kinds of value";
  }
}

TEST_P(MatrixProduct, ZeroAlphaReadsNeitherFactor) {
  const st::vector<double> zero(ctx(), {0.0});
  const sparsity shape = skewed(150);
  const auto b = st::make_dense(ctx(), shape.cols, 3, by_row, not_a_number<double>);
  for_each_layout(ctx(), shape, [&](const st::any_pattern& pattern) {
    const st::vector<double> values(ctx(), poisoned<double>(st::lengths_of(pattern).values));
    for (const bool transposed : {false, true}) {
      auto c = st::make_dense(ctx(), shape.rows, 3, by_row, 3.0);
      const auto a = st::batched(st::any_view<double>{pattern, values.data()}, 1, {});
      st::multiply(ctx(), st::scaled(st::scalar_at(zero.data()), under({transposed}, a)), b,
                   st::scaled(2, c), c);
      EXPECT_EQ(st::to_host(ctx(), c.values()), std::vector<double>(shape.rows * 3, 6));
    }
  });
}

TEST_P(MatrixProduct, NotANumberReachesOnlyRowsThatStoreItsColumn) {
  for_each_layout(ctx(), grid(13, 11), [&](const st::any_pattern& pattern) {
    const refilled<double> a(ctx(), pattern);
    dense_numbers b(pattern.cols, 2, {});
    b.fill<double>(2).cells[0] = b.cells.back() = poison;
    dense_numbers c(pattern.rows, 2, {});
    st::vector<double> output = upload<double>(ctx(), c.cells);
    st::vector<double> input = upload<double>(ctx(), b.cells);
    st::multiply(ctx(), a.view, b.in(input), c.in(output));
    std::ranges::fill(c.cells, 0);
    EXPECT_TRUE(
        holds(ctx(), output,
              expected_product(a.entries, pattern.structure, a.cells, 0, {2}, 1, b, c).cells));
  });
}

TEST_P(MatrixProduct, ChosenBlockRowsLeaveTheOthers) {
  const auto a = st::convert<st::bsr_matrix>(ctx(), st::make_dense(ctx(), 5, 3, by_row, 1.0),
                                             {.block = {2, 2}});
  const st::vector<int> chosen(ctx(), {0, 2});
  const auto some = st::choose_block_rows(ctx(), a, chosen);
  auto c = st::make_dense(ctx(), 5, 2, by_row, 7.0);
  st::multiply(ctx(), some, st::make_dense(ctx(), 3, 2, by_row, 1.0), c);
  EXPECT_EQ(st::to_host(ctx(), c.values()), (std::vector<double>{3, 3, 3, 3, 7, 7, 7, 7, 3, 3}));
  auto back = st::make_dense<double>(ctx(), 3, 2);
  st::multiply(ctx(), st::transposed(some), c, back);
  EXPECT_EQ(st::to_host(ctx(), back.values()), std::vector<double>(6, 9));
  const st::vector<int> none;
  const auto before = st::to_host(ctx(), c.values());
  st::multiply(ctx(), st::choose_block_rows(ctx(), a, none), back, c);
  EXPECT_EQ(st::to_host(ctx(), c.values()), before);
}

TEST_P(MatrixProduct, RepeatsToTheBit) {
  const sparsity shape = skewed(1300);
  const auto a = as_csr(ctx(), shape, random_values<float>(shape.nnz(), 1));
  auto b = st::make_dense<float>(ctx(), shape.cols, 12);
  st::copy(ctx(), random_values<float>(shape.cols * 12, 2), b.values());
  ctx().forbid_atomics();
  for (const auto& op : {st::conjugated(a), st::transposed(a)}) {
    const auto run = [&] {
      auto c = st::make_dense<float>(ctx(), shape.rows, 12);
      st::multiply(ctx(), op, b, c);
      return st::to_host(ctx(), c.values());
    };
    EXPECT_EQ(run(), run());
  }
}

TEST_P(MatrixProduct, ColumnsOfOneArrayAreApartUnlessTheyMeet) {
  const auto a = as_csr(ctx(), {"", 2, 2, {{0, 1}, {1, 0}}}, std::vector<double>{1, 1});
  st::vector<double> all(ctx(), {1, 2, 0, 0, 3, 4, 0, 0});
  const auto from = [&](int64_t column) {
    return st::dense_span<double>{2, 2, by_row, 4, all.data() + column, all.space()};
  };
  st::multiply(ctx(), a, from(0), from(2));
  EXPECT_EQ(st::to_host(ctx(), all), (std::vector<double>{1, 2, 3, 4, 3, 4, 1, 2}));
  st::multiply(ctx(), from(2), st::make_dense(ctx(), 2, 2, by_row, 1.0), from(0));
  EXPECT_EQ(st::to_host(ctx(), all), (std::vector<double>{7, 7, 3, 4, 3, 3, 1, 2}));
  using enum st::errc;
  EXPECT_TRUE(fails_with(invalid_argument, "C overlaps B",
                         [&] { st::multiply(ctx(), a, from(0), from(1)); }));
  EXPECT_TRUE(fails_with(invalid_argument, "C overlaps the addend", [&] {
    st::multiply(ctx(), a, from(0), st::transposed(from(2)), from(2));
  }));
  EXPECT_TRUE(fails_with(invalid_argument, "overlap at a stride of 1", [&] {
    st::multiply(ctx(), a, from(0), st::batched(from(2), 2, {.values = 1}));
  }));
}

template <class Result>
constexpr bool is_taken_as_result =
    requires(st::context ctx, st::csr_view<double> a, st::dense_view<double> b, Result c) {
      st::multiply(ctx, a, b, c);
    };
static_assert(is_taken_as_result<st::dense_span<double>> &&
              !is_taken_as_result<st::dense_view<double>>);

TEST_P(MatrixProduct, MismatchesGiveBothShapes) {
  const auto a = pattern_of(ctx(), {"", 3, 4});
  const auto b = st::make_dense<double>(ctx(), 4, 2);
  auto c = st::make_dense<double>(ctx(), 3, 5);
  using enum st::errc;
  EXPECT_TRUE(fails_with(shape_mismatch, "a 4 x 3 matrix cannot be multiplied by a 4 x 2 one",
                         [&] { st::multiply(ctx(), st::transposed(a), b, c); }));
  EXPECT_TRUE(fails_with(shape_mismatch, "a 4 x 2 matrix cannot be multiplied by a 3 x 4 one",
                         [&] { st::multiply(ctx(), b, a, c); }));
  EXPECT_TRUE(fails_with(shape_mismatch, "C is 3 x 5, and the product is 3 x 2",
                         [&] { st::multiply(ctx(), a, b, c); }));
  EXPECT_TRUE(fails_with(invalid_argument, "needs a dense factor",
                         [&] { st::multiply(ctx(), a, st::transposed(a), c); }));
  auto fitting = st::make_dense<double>(ctx(), 3, 2);
  EXPECT_TRUE(fails_with(shape_mismatch, "A is a batch of 2, and C of 1",
                         [&] { st::multiply(ctx(), st::batched(a.view(), 2, {}), b, fitting); }));
}

}  // namespace
