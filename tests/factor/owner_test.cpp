// The owner of incomplete factors, by each method.
#include "factor/product_check.hpp"
#include "support/shapes.hpp"

namespace {

ON_EACH_BACKEND(IncompleteFactors);

/// Unsorted, with repeats.
sparsity scatter(int64_t size, int per_row) {
  std::mt19937 random(size);
  sparsity a{"scatter", size, size};
  for (int64_t i = 0; i < size * per_row; ++i) {
    a.entries.push_back({i / per_row, static_cast<int64_t>(random() % size)});
  }
  return with_diagonal(a);
}

template <class T>
std::vector<T> dominant_values(const sparsity& a, std::uint64_t seed) {
  auto values = summable_values<T>(a.nnz(), seed);
  for (int64_t i = 0; i < a.nnz(); ++i) {
    values[i] += real_of<T>(a.entries[i].row == a.entries[i].column ? 16 : 0);
  }
  return values;
}

long double distance(const std::vector<exact_number>& a, const std::vector<exact_number>& b) {
  long double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    sum += std::abs(a[i] - b[i]);
  }
  return sum / static_cast<long double>(a.size());
}

/// Each way of applying, against products with the factors.
template <class T>
void check_applying(st::context& ctx, const st::incomplete_factors<T>& m) {
  const auto [l, u] = factors_of(ctx, m);
  const auto b = random_values<T>(m.rows(), 9);
  const auto exact = [](const std::vector<T>& x, bool conjugate) {
    std::vector<exact_number> result(x.begin(), x.end());
    for (exact_number& each : result) {
      each = conjugate ? std::conj(each) : each;
    }
    return result;
  };
  const double allowed = 100 * epsilon_of<T>;
  const st::vector<T> given(ctx, b);
  st::vector<T> x(ctx, m.rows(), not_a_number<T>);
  m.apply(ctx, given, x);
  EXPECT_LT(distance(times(l, times(u, exact(st::to_host(ctx, x), false))), exact(b, false)),
            allowed);
  for (const bool plainly : {false, true}) {
    st::copy(ctx, given, x);
    plainly ? m.apply_transpose(ctx, x, x) : m.apply_adjoint(ctx, x, x);
    EXPECT_LT(
        distance(times(adjoint_of(u), times(adjoint_of(l), exact(st::to_host(ctx, x), plainly))),
                 exact(b, plainly)),
        allowed);
  }
}

template <class T>
void check_methods(st::context& ctx) {
  const sparsity a = scatter(150, 4);
  const auto next = dominant_values<T>(a, 2);
  for (const st::incomplete_method& method :
       std::vector<st::incomplete_method>{st::ilu{}, st::ilu{2}, st::ilu{1, 0.5}, st::ilut{1e-3, 6},
                                          st::ic0{}, st::iterative_ilu0{{0, 500}}}) {
    SCOPED_TRACE(method.index());
    const auto* const levels = std::get_if<st::ilu>(&method);
    const product_terms terms{.epsilon = epsilon_of<T>,
                              .cholesky = std::holds_alternative<st::ic0>(method),
                              .skips_diagonal = levels != nullptr && levels->modified > 0};
    auto m = st::factor_incompletely(ctx, as_csr(ctx, a, dominant_values<T>(a, 1), 1), method,
                                     {.transpose = true, .adjoint = true});
    if (!std::holds_alternative<st::ilut>(method)) {
      EXPECT_TRUE(product_is(rows_of(ctx, as_csr(ctx, a, dominant_values<T>(a, 1))),
                             factors_of(ctx, m), terms));
    }
    check_applying(ctx, m);
    m.update_values(ctx, st::vector<T>(ctx, next));
    const auto keeps_the_update = [&] {
      EXPECT_TRUE(product_is(rows_of(ctx, as_csr(ctx, a, next)), factors_of(ctx, m), terms));
      check_applying(ctx, m);
    };
    keeps_the_update();
    EXPECT_TRUE(fails_with(st::errc::bad_pivot, "row 1 is zero",
                           [&] { m.update_values(ctx, st::vector<T>(ctx, a.nnz())); }));
    keeps_the_update();
    EXPECT_EQ(m.lower(ctx).view().base, 1);
    EXPECT_GT(m.bytes(), m.nnz() * sizeof(T));
  }
}

TEST_P(IncompleteFactors, EveryMethodIsAppliedAndUpdated) {
  check_methods<float>(ctx());
  check_methods<std::complex<double>>(ctx());
}

TEST_P(IncompleteFactors, OneTriangleStandsForTheWhole) {
  using T = std::complex<double>;
  const sparsity a = scatter(80, 5);
  const auto matrix =
      st::convert(ctx(), as_csr(ctx(), a, dominant_values<T>(a, 1)), {st::format::csc});
  const auto half = st::hermitian(matrix, st::triangle::upper);
  const auto rows = rows_of(ctx(), matrix);
  const auto mirror = adjoint_of(rows);
  exact_rows whole(a.rows);
  for (int64_t i = 0; i < a.rows; ++i) {
    std::ranges::copy_if(mirror[i], std::back_inserter(whole[i]),
                         [&](const element& e) { return e.column < i; });
    for (const auto& [column, value] : rows[i]) {
      if (column >= i) {
        whole[i].push_back({column, column == i ? value.real() : value});
      }
    }
  }
  EXPECT_TRUE(product_is(whole, factors_of(ctx(), st::factor_incompletely(ctx(), half))));
  EXPECT_TRUE(
      product_is(whole, factors_of(ctx(), st::factor_incompletely(ctx(), half, st::ic0{}))));
}

TEST_P(IncompleteFactors, FillHasItsLevels) {
  const sparsity a = scatter(70, 2);
  const auto matrix = as_csr(ctx(), a, dominant_values<double>(a, 1));
  constexpr int never = 1000;
  std::vector levels(a.rows, std::vector(a.rows, never));
  for (const auto [row, column] : a.entries) {
    levels[row][column] = 0;
  }
  for (int64_t k = 0; k < a.rows; ++k) {
    for (int64_t i = k + 1; i < a.rows; ++i) {
      for (int64_t j = k + 1; j < a.rows; ++j) {
        levels[i][j] = std::min(levels[i][j], levels[i][k] + levels[k][j] + 1);
      }
    }
  }
  for (const int level : {1, 2, 3, 7, std::numeric_limits<int>::max()}) {
    const auto m = st::factor_incompletely(ctx(), matrix, st::ilu{level});
    int64_t expected = 0;
    for (const auto& row : levels) {
      expected +=
          std::ranges::count_if(row, [&](int each) { return each <= level && each < never; });
    }
    EXPECT_EQ(m.nnz(), expected);
    const auto factors = factors_of(ctx(), m);
    for (int64_t i = 0; i < a.rows; ++i) {
      for (const exact_rows* factor : {&factors.lower, &factors.upper}) {
        ASSERT_TRUE(std::ranges::all_of(
            (*factor)[i], [&](const element& e) { return levels[i][e.column] <= level; }));
      }
    }
  }
}

TEST_P(IncompleteFactors, ModifiedFactorsKeepRowSums) {
  const sparsity a = grid(3500, 5);
  const auto matrix = as_csr(ctx(), a, tame_values<double>(a, 1));
  const std::vector<exact_number> ones(a.rows, 1);
  const auto miss = [&](const st::ilu& method) {
    const auto [l, u] = factors_of(ctx(), st::factor_incompletely(ctx(), matrix, method));
    return distance(times(l, times(u, ones)), times(rows_of(ctx(), matrix), ones));
  };
  EXPECT_LT(miss({0, 1}), 1e-14);
  EXPECT_LT(miss({1, 1}), 1e-14);
  EXPECT_NEAR(static_cast<double>(miss({0, 0.75}) / miss({0, 0})), 0.25, 0.01);
}

TEST_P(IncompleteFactors, ThresholdAndFillBoundWhatIsKept) {
  const sparsity a = scatter(120, 5);
  const auto matrix = as_csr(ctx(), a, dominant_values<double>(a, 1));
  const auto rows = rows_of(ctx(), matrix);
  const auto by = [&](const st::ilut& limits) {
    return st::factor_incompletely(ctx(), matrix, limits);
  };
  EXPECT_EQ(by({0, a.rows}).nnz(), st::factor_incompletely(ctx(), matrix, st::ilu{1000}).nnz());
  EXPECT_EQ(by({0, 0}).nnz(), a.rows);

  // Without a cap, a dropped entry causes no terms.
  const auto thinned = factors_of(ctx(), by({1e-3, a.rows}));
  EXPECT_TRUE(product_is(rows, thinned));
  for (int64_t i = 0; i < a.rows; ++i) {
    for (const element& each : thinned.upper[i]) {
      ASSERT_GT(std::abs(each.value), 1e-3 * 15);
    }
  }
  EXPECT_LT(by({1e-3, a.rows}).nnz(), by({1e-5, a.rows}).nnz());

  const auto capped = st::factor_incompletely(
      ctx(), small_matrix(ctx(), {{8, 1, -3, 2}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 2, -1, 1}}),
      st::ilut{0, 1});
  EXPECT_EQ(values_of(ctx(), capped.upper(ctx()).view()), (std::vector<double>{8, -3, 1, 1, 1}));
  EXPECT_EQ(values_of(ctx(), capped.lower(ctx()).view()), (std::vector<double>{1, 1, 1, 2, 1}));
}

TEST_P(IncompleteFactors, FillSuppliesAMissingDiagonal) {
  const auto a = small_matrix(ctx(), {{2, 1}, {4, 0}});
  EXPECT_TRUE(fails_with(st::errc::bad_pivot, "row 1 is missing",
                         [&] { st::factor_incompletely(ctx(), a); }));
  for (const st::incomplete_method& method :
       std::vector<st::incomplete_method>{st::ilu{1}, st::ilut{}}) {
    const auto m = st::factor_incompletely(ctx(), a, method);
    EXPECT_EQ(values_of(ctx(), m.lower(ctx()).view()), (std::vector<double>{1, 2, 1}));
    EXPECT_EQ(values_of(ctx(), m.upper(ctx()).view()), (std::vector<double>{2, 1, -2}));

    const auto singular = small_matrix(ctx(), {{2, 1}, {4, 2}}, 1);
    EXPECT_TRUE(fails_with(st::errc::bad_pivot, "row 2 is zero",
                           [&] { st::factor_incompletely(ctx(), singular, method); }));
    EXPECT_EQ(st::factor_incompletely(ctx(), singular, method, {.pivots = {.boost = {{0, 1}}}})
                  .pivots()
                  .boosted,
              1);
    const auto spoilt = small_matrix(ctx(), {{2, not_a_number<double>}, {0, 2}});
    EXPECT_TRUE(fails_with(st::errc::bad_pivot, "row 0 shares",
                           [&] { st::factor_incompletely(ctx(), spoilt, method); }));
  }
}

/// Work that grew with the square of a row's length would take minutes.
TEST_P(IncompleteFactors, AFullRowAndColumnCostLittle) {
  constexpr int64_t size = 200'000;
  for (const int64_t hub : {int64_t{0}, size - 1}) {
    sparsity a{"arrow", size, size};
    for (int64_t i = 0; i < size; ++i) {
      for (int64_t j = 0; i == hub && j < size; ++j) {
        a.entries.push_back({i, j});
      }
      if (i != hub) {
        a.entries.append_range(
            std::array{position{i, std::min(i, hub)}, position{i, std::max(i, hub)}});
      }
    }
    const auto matrix = as_csr(ctx(), a, tame_values<double>(a, 1));
    EXPECT_EQ(st::factor_incompletely(ctx(), matrix, st::ilu{hub == 0 ? 0 : 3}).nnz(), a.nnz());
    EXPECT_EQ(st::factor_incompletely(ctx(), matrix, st::ic0{}).nnz(), 2 * size - 1);
    EXPECT_LE(st::factor_incompletely(ctx(), matrix, st::ilut{0, 2}).nnz(), 5 * size);
  }
}

TEST_P(IncompleteFactors, ChecksItsArguments) {
  const auto a = small_matrix(ctx(), {{2, 1}, {4, 5}});
  for (const st::incomplete_method& method : std::vector<st::incomplete_method>{
           st::ilu{-1}, st::ilu{0, 2}, st::ilut{-1}, st::ilut{0, -1}, st::iterative_ilu0{{1, 0}}}) {
    EXPECT_TRUE(fails_with(st::errc::invalid_argument, "must",
                           [&] { st::factor_incompletely(ctx(), a, method); }));
  }
  auto m = st::factor_incompletely(ctx(), a);
  st::vector<double> x(ctx(), {3, 9, 6, 18});
  EXPECT_TRUE(fails_with(st::errc::invalid_argument, "`transpose`",
                         [&] { m.apply_transpose(ctx(), x, x); }));
  EXPECT_TRUE(fails_with(st::errc::shape_mismatch, "values",
                         [&] { m.update_values(ctx(), st::vector<double>(ctx(), 3)); }));
  const st::dense_span<double> two_sides{.rows = 2,
                                         .cols = 2,
                                         .order = st::order::by_column,
                                         .pitch = 2,
                                         .values = x.data(),
                                         .space = ctx().space()};
  m.apply(ctx(), st::scaled(2, two_sides), two_sides);
  EXPECT_EQ(st::to_host(ctx(), x), (std::vector<double>{2, 2, 4, 4}));
  for (const st::incomplete_method& method : std::vector<st::incomplete_method>{
           st::ilu{1, 1}, st::ilut{}, st::ic0{}, st::iterative_ilu0{}}) {
    EXPECT_EQ(st::factor_incompletely(ctx(), small_matrix(ctx(), {}), method).lower(ctx()).rows(),
              0);
  }
}

}  // namespace
