// What every product promises, with results known exactly.
#include <cstring>
#include <thread>

#include "support/backends.hpp"
#include "support/bits.hpp"
#include "support/forms.hpp"
#include "support/shapes.hpp"

namespace {

using reals = std::vector<double>;
constexpr double nan = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

ON_EACH_BACKEND(Rules);

/// [[2, 0, 1, 0], [0, 0, 0, 0], [0, 3, 0, 4]]
const sparsity small{"small", 3, 4, {{0, 0}, {0, 2}, {2, 1}, {2, 3}}};
const reals small_values{2, 1, 3, 4};
const reals small_x{1, 2, 3, 4};

template <class M>
constexpr bool takes_modifiers = requires { st::transposed(std::declval<M>()); } || requires {
  st::scaled(2, std::declval<M>());
} || requires { st::symmetric(std::declval<M>(), st::triangle::lower); };
static_assert(takes_modifiers<st::csr_view<double>> && takes_modifiers<st::csr_matrix<double>&>);
static_assert(!takes_modifiers<st::csr_matrix<double>> && !takes_modifiers<st::vector<double>> &&
              !takes_modifiers<st::optimized_matrix<double>>);

TEST_P(Rules, ZeroBetaNeverReadsY) {
  for (const auto& f : every_form(ctx(), small, small_values)) {
    EXPECT_EQ(product_of(ctx(), f.matrix, small_x, {nan, infinity, nan}), (reals{5, 0, 22}))
        << f.name;
  }
}

TEST_P(Rules, BetaOfMinusOne) {
  for (const auto& f : every_form(ctx(), small, small_values)) {
    EXPECT_EQ(product_of(ctx(), f.matrix, small_x, {1, 2, 3}, 1.0, -1.0), (reals{4, -2, 19}))
        << f.name;
  }
}

TEST_P(Rules, SubnormalFloatsCount) {
  using floats = std::vector<float>;
  constexpr float u = std::numeric_limits<float>::denorm_min();
  for (const auto& f : every_form(ctx(), small, floats{2 * u, u, 3 * u, 4 * u})) {
    EXPECT_EQ(product_of<float>(ctx(), f.matrix, {1, 2, 3, 4}, floats(3, u), 1, 1),
              (floats{6 * u, u, 23 * u}))
        << f.name;
    EXPECT_EQ(product_of<float>(ctx(), f.under({true}), {1, 2, 0}, floats(4, u), 1, 1),
              (floats{3 * u, u, 2 * u, u}))
        << f.name;
  }
}

TEST_P(Rules, FactorsAtAnAddressAreReadWhenTheProductRuns) {
  const st::vector<double> factors(ctx(), {0.0, 2.0});
  const auto zero = st::scalar_at(factors.data());
  const auto two = st::scalar_at(factors.data() + 1);
  const st::vector<double> x(ctx(), small_x);
  for (const auto& f : every_form(ctx(), small, small_values)) {
    st::vector<double> y(ctx(), 3, nan);
    st::multiply(ctx(), st::scaled(two, f.matrix), x, st::scaled(zero, y), y);
    st::multiply(ctx(), f.matrix, x, st::scaled(two, y), y);
    EXPECT_EQ(st::to_host(ctx(), y), (reals{25, 0, 110})) << f.name;
  }
}

TEST_P(Rules, ZeroAlphaNeverReadsTheMatrixOrX) {
  const sparsity a = skewed(600);
  const st::vector<double> zero(ctx(), 1, 0.0);
  const st::vector<double> x(ctx(), a.cols, nan);
  for (const auto& f : every_form(ctx(), a, poisoned<double>(a.nnz()))) {
    for (const bool transposed : {false, true}) {
      st::vector<double> y(ctx(), a.rows, 1.0);
      st::multiply(ctx(), st::scaled(0, f.under({transposed})), x, st::scaled(2, y), y);
      st::multiply(ctx(), st::scaled(st::scalar_at(zero.data()), f.under({transposed})), x,
                   st::scaled(3, y), y);
      EXPECT_EQ(st::to_host(ctx(), y), reals(a.rows, 6)) << f.name;
    }
  }
}

TEST_P(Rules, NoEntriesAndNullArraysStillWriteY) {
  const st::vector<std::int32_t> offsets(ctx(), 4, 0);
  for (const int64_t cols : {4, 0}) {
    const st::csr_view<double> a{3, cols, 0, offsets.data(), nullptr, nullptr, 0, ctx().space()};
    EXPECT_EQ(product_of<double>(ctx(), a, reals(cols), {7, 8, 9}), (reals{0, 0, 0}));
    EXPECT_EQ(product_of<double>(ctx(), a, reals(cols), {7, 8, 9}, 1, 2), (reals{14, 16, 18}));
  }
}

TEST_P(Rules, OutputMayBePartOfAnArrayAndTheAddendAnother) {
  const st::vector<double> x(ctx(), small_x);
  const st::vector<double> addend(ctx(), {1, 2, 3});
  for (const auto& f : every_form(ctx(), small, small_values)) {
    st::vector<double> array(ctx(), 5, 9.0);
    st::multiply(ctx(), f.matrix, x, addend, st::vector_view{array.data() + 1, 3, ctx().space()});
    EXPECT_EQ(st::to_host(ctx(), array), (reals{9, 6, 2, 25, 9})) << f.name;
  }
}

TEST_P(Rules, ComplexArraysNeedOnlyTheAlignmentOfTheirParts) {
  using complex = std::complex<double>;
  const auto shifted = [&](st::vector<double>& parts) {
    return st::vector_view{reinterpret_cast<complex*>(parts.data() + 1), parts.size() / 2,
                           ctx().space()};
  };
  st::vector<double> values(ctx(), {9, 2, 1, 1, 0, 3, 0, 0, 4});
  st::vector<double> x(ctx(), {9, 1, 0, 2, 0, 3, 1, 4, 0});
  st::vector<double> y(ctx(), 7, 9.0);
  const auto owner = as_csr(ctx(), small, std::vector<complex>(4));
  auto a = owner.view();
  a.values = shifted(values).data;
  const reals expected{9, 5, 2, 0, 0, 6, 16};
  st::multiply(ctx(), a, shifted(x), shifted(y));
  EXPECT_EQ(st::to_host(ctx(), y), expected);
  st::multiply(ctx(), st::optimize(ctx(), a), shifted(x), shifted(y));
  EXPECT_EQ(st::to_host(ctx(), y), expected);
}

TEST_P(Rules, RepeatsAddUpEvenPastRowsTimesColumns) {
  for (const auto& f : every_form<double>(ctx(), {"", 1, 2, {{0, 1}, {0, 1}, {0, 1}}}, {1, 2, 4})) {
    EXPECT_EQ(product_of<double>(ctx(), f.matrix, {10, 100}, {nan}), reals{700}) << f.name;
  }
}

TEST_P(Rules, UpperTriangle) {
  const auto a =
      as_csr<double>(ctx(), {"", 3, 3, {{0, 0}, {0, 1}, {1, 1}, {1, 2}, {2, 2}}}, {2, 1, 3, 4, 5});
  EXPECT_EQ(product_of<double>(ctx(), st::symmetric(a, st::triangle::upper), {1, 2, 3}, reals(3)),
            (reals{4, 19, 23}));
}

TEST_P(Rules, InfinityReachesOnlyTheRowsThatStoreItsColumn) {
  for (const sparsity& a : {grid(47, 53), skewed(600)}) {
    for (const int64_t column : {int64_t{0}, int64_t{46}, a.cols - 1}) {
      reals x(a.cols, 1);
      x[column] = infinity;
      reals expected(a.rows);
      for (const position& entry : a.entries) {
        expected[entry.row] += x[entry.column];
      }
      for (const auto& f : every_form(ctx(), a, reals(a.nnz(), 1))) {
        EXPECT_EQ(product_of(ctx(), f.matrix, x, reals(a.rows)), expected) << f.name;
      }
    }
  }
}

TEST_P(Rules, AnEllRowEndsAtItsFirstColumnOutside) {
  constexpr int64_t rows = 70;
  constexpr int64_t width = 50;
  std::vector<std::int32_t> columns(rows * width, 1);
  reals expected(rows, width);
  for (int row = 0; row < width; ++row) {
    columns[row * rows + row] = std::array{-1, 0, 3, std::numeric_limits<int>::min()}[row % 4];
    expected[row] = row;
  }
  const st::vector<std::int32_t> indices(ctx(), columns);
  const st::vector<double> values(ctx(), rows * width, 1.0);
  const st::ell_view<double> a{rows, 2, width, indices.data(), values.data(), 1, ctx().space()};
  EXPECT_EQ(product_of<double>(ctx(), a, {1, nan}, reals(rows)), expected);
  EXPECT_EQ(product_of(ctx(), st::transposed(a), reals(rows, 1), reals(2)),
            (reals{std::reduce(expected.begin(), expected.end()), 0}));
}

TEST_P(Rules, MatricesShareAContextWithoutLeavingTraces) {
  const sparsity first = skewed(600);
  const sparsity second = skewed(1300);
  const auto row_lengths = [](const sparsity& a) {
    reals lengths(a.rows);
    for (const position& entry : a.entries) {
      ++lengths[entry.row];
    }
    return lengths;
  };
  const auto first_forms = every_form(ctx(), first, reals(first.nnz(), 1));
  const auto second_forms = every_form(ctx(), second, reals(second.nnz(), 1));
  for (const auto& f : first_forms) {
    for (const auto& g : second_forms) {
      EXPECT_EQ(product_of(ctx(), f.matrix, reals(first.cols, 1), reals(first.rows)),
                row_lengths(first));
      EXPECT_EQ(product_of(ctx(), g.matrix, reals(second.cols, 1), reals(second.rows)),
                row_lengths(second));
    }
  }
}

TEST_P(Rules, SameBitsOnEveryRun) {
  const sparsity a = skewed(3000);
  const auto values = random_values<float>(a.nnz(), 1);
  const auto x = random_values<float>(a.cols, 2);
  for (const auto& f : every_form(ctx(), a, values)) {
    for (const bool transposed : {false, true}) {
      if (f.name == "optimized" && transposed) {
        continue;
      }
      ctx().forbid_atomics(transposed ? !f.repeats_transposed : !f.repeats);
      const auto run = [&] {
        return product_of(ctx(), f.under({transposed}), x, poisoned<float>(a.rows));
      };
      const auto first = run();
      EXPECT_TRUE(oracle<float>(a, values, {transposed}, 1, x, 0, {}).accepts(first)) << f.name;
      // A GPU has far more orders in which its threads can run.
      for (int i = 0; i < (ctx().space() == st::memory::host ? 20 : 1000); ++i) {
        ASSERT_TRUE(same_bits(run(), first)) << f.name;
      }
    }
  }
}

TEST_P(Rules, ThreadsShareAPreparedMatrix) {
  const sparsity a = skewed(3000);
  const auto values = random_values<double>(a.nnz(), 1);
  const auto forms = every_form(ctx(), a, values);
  const auto work = [&](std::uint64_t seed) {
    auto own = new_context();
    const auto x = random_values<double>(a.cols, seed);
    const oracle<double> expected(a, values, {}, 1, x, 0, {});
    for (const auto& f : forms) {
      EXPECT_TRUE(expected.accepts(product_of(own, f.matrix, x, poisoned<double>(a.rows))))
          << f.name;
    }
  };
  const std::jthread other(work, 2);
  work(3);
}

TEST_P(Rules, OwnersOutliveTheirContext) {
  const auto a = [] {
    auto gone = new_context();
    return st::optimize(gone, as_csr(gone, small, small_values));
  }();
  EXPECT_EQ(product_of(ctx(), a, small_x, reals(3)), (reals{5, 0, 22}));
}

TEST_P(Rules, InspectedValuesMayChange) {
  auto a = as_csr(ctx(), small, small_values);
  const auto plan = st::inspect(ctx(), a, {.transpose = true});
  st::copy(ctx(), reals{4, 2, 6, 8}, a.values());
  EXPECT_EQ(product_of(ctx(), plan, small_x, reals(3)), (reals{10, 0, 44}));
  EXPECT_EQ(product_of<double>(ctx(), st::transposed(plan), {1, 2, 3}, reals(4)),
            (reals{4, 18, 2, 24}));
}

}  // namespace
