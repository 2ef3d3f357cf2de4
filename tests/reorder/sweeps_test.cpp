// Jacobi sweeps on triangles, against serial sweeps on the elements that the formats stand for.
#include <stipple/sweeps.hpp>

#include "formats/samples.hpp"
#include "support/shapes.hpp"

namespace {

ON_EACH_BACKEND(Sweeps);

using exact = std::complex<double>;

/// `a` with a further entry on each row's diagonal, which makes that dominant.
template <class T>
st::csr_matrix<T> dominant(st::context& ctx, sparsity a, int base = 0, std::uint64_t seed = 1) {
  for (int64_t row = 0; row < a.rows; ++row) {
    a.entries.push_back({row, row});
  }
  std::ranges::stable_sort(a.entries, {}, &position::row);
  auto values = summable_values<T>(a.nnz(), seed);
  for (int64_t i = 0, first = 0; i < a.nnz(); ++i) {
    if (i + 1 == a.nnz() || a.entries[i + 1].row != a.entries[i].row) {
      values[i] += static_cast<real_of<T>>(2 * (i + 1 - std::exchange(first, i + 1)));
    }
  }
  return as_csr(ctx, a, values, base);
}

/// Serial sweeps from zero on A x = alpha * b.
template <class T>
std::vector<exact> swept(const element_map<T>& whole, const st::triangle_view<T>& a, exact alpha,
                         const std::vector<T>& b, int64_t sweeps) {
  std::vector<exact> x(b.size());
  for (; sweeps > 0; --sweeps) {
    std::vector<exact> sums(b.size());
    std::vector<exact> pivots(b.size(), 1);
    for (const auto& [place, stored] : whole) {
      const auto [row, column] = place;
      const exact value = a.conjugated ? std::conj(exact(stored)) : exact(stored);
      if (row == column) {
        pivots[row] = a.diagonal == st::diagonal::unit ? 1 : value;
      } else if ((row > column) == (a.part == st::triangle::lower)) {
        sums[a.transposed ? column : row] += value * x[a.transposed ? row : column];
      }
    }
    for (std::size_t row = 0; row < x.size(); ++row) {
      x[row] = (alpha * exact(b[row]) - sums[row]) / pivots[row];
    }
  }
  return x;
}

template <class T>
testing::AssertionResult is_near(st::context& ctx, const st::vector<T>& found,
                                 const std::vector<exact>& expected) {
  const auto x = st::to_host(ctx, found);
  double size = 0;
  for (const exact element : expected) {
    size = std::max(size, std::abs(element));
  }
  for (std::size_t row = 0; row < x.size(); ++row) {
    if (!(std::abs(exact(x[row]) - expected[row]) <=
          64 * size * std::numeric_limits<real_of<T>>::epsilon())) {
      return testing::AssertionFailure() << row << ": " << x[row] << ", not " << expected[row];
    }
  }
  return testing::AssertionSuccess();
}

/// The bits of `variant` choose the triangle, the diagonal and op(A).
template <class T>
void check_variant(st::context& ctx, const st::any_view<T>& matrix, const element_map<T>& whole,
                   int variant, int64_t exact_sweeps) {
  SCOPED_TRACE(variant);
  const st::triangle_view<T> a{matrix, variant % 2 == 0 ? st::triangle::lower : st::triangle::upper,
                               (variant & 8) == 0 ? st::diagonal::stored : st::diagonal::unit,
                               (variant & 2) != 0, (variant & 4) != 0};
  const auto on_host = random_values<T>(matrix.rows, 2);
  const st::vector<T> b(ctx, on_host);
  st::vector<T> x(ctx, matrix.rows, not_a_number<T>);
  EXPECT_TRUE(st::solve_by_sweeps(ctx, a, b, x).converged);
  EXPECT_TRUE(is_near(ctx, x, swept(whole, a, 1, on_host, exact_sweeps)));

  const int64_t sweeps = 1 + variant % 5;
  st::copy(ctx, b, x);
  st::apply_sweeps(ctx, st::prepare_sweeps(ctx, a), sweeps, st::scaled(-3, x), x);
  EXPECT_TRUE(is_near(ctx, x, swept(whole, a, -3, on_host, sweeps)));
}

template <class T>
void check_every_variant(st::context& ctx, st::structure kind = st::structure::general) {
  const auto a = dominant<T>(ctx, untidy(40, 40, kind), 1);
  for (int variant = 0; variant < 16; ++variant) {
    check_variant(ctx, st::as_any(a), whole_of(ctx, a), variant, 40);
  }
}

TEST_P(Sweeps, EveryTriangleOperationAndTypeMatchesSerialSweeps) {
  check_every_variant<float>(ctx());
  check_every_variant<double>(ctx(), st::structure::symmetric_lower);
  check_every_variant<exact>(ctx());
  check_every_variant<exact>(ctx(), st::structure::hermitian_upper);
}

TEST_P(Sweeps, EveryFormatAndShapeDoes) {
  const auto a = dominant<exact>(ctx(), untidy(40, 40));
  for (int variant = 0; const layout_choice& layout : every_layout()) {
    SCOPED_TRACE(layout.name);
    const bool wide = variant % 3 == 0;
    const auto b = st::convert(ctx(), a, {layout.format, wide, wide}, layout.options);
    check_variant(ctx(), st::as_any(b), whole_of(ctx(), a), variant++, 40);
  }
  for (const sparsity& shape : {sparsity{}, sparsity{"diagonal", 9, 9}, skewed(1300)}) {
    const auto b = dominant<double>(ctx(), shape);
    check_variant(ctx(), st::as_any(b), whole_of(ctx(), b), 1, 25);
  }
}

/// x[i] - ratio * x[i - 1] = b[i], where the diagonal is unit and is not stored.
st::csr_matrix<double> chain(st::context& ctx, int64_t rows, double ratio) {
  sparsity a{"chain", rows, rows};
  for (int64_t row = 1; row < rows; ++row) {
    a.entries.push_back({row, row - 1});
  }
  return as_csr(ctx, a, std::vector(rows - 1, -ratio));
}

TEST_P(Sweeps, TheReportFollowsTheOptions) {
  const auto halving = chain(ctx(), 6, 0.5);
  const auto a = st::prepare_sweeps(ctx(), st::lower(halving, st::diagonal::unit));
  const st::vector<double> b(ctx(), {8, 0, 0, 0, 0, 0});
  st::vector<double> x(ctx(), 6, not_a_number<double>);
  const auto solve = [&](st::sweep_options options) {
    options.keep_history = true;
    const st::sweep_report report = st::solve_by_sweeps(ctx(), a, b, x, options);
    EXPECT_EQ(report.sweeps, std::ssize(report.history));
    EXPECT_EQ(report.residual, report.history.back());
    return std::pair(report.converged, report.history);
  };
  using doubles = std::vector<double>;
  EXPECT_EQ(solve({}), std::pair(true, doubles{8, 4, 2, 1, 0.5, 0.25, 0}));
  EXPECT_EQ(solve({.has_guess = true}), std::pair(true, doubles{0}));
  EXPECT_EQ(solve({.tolerance = 0.25}), std::pair(true, doubles{8, 4, 2}));
  EXPECT_EQ(solve({.absolute_tolerance = 4}), std::pair(true, doubles{8, 4}));
  EXPECT_EQ(solve({.max_sweeps = 2, .has_guess = true}), std::pair(false, doubles{2, 1}));
  EXPECT_EQ(st::to_host(ctx(), x), (doubles{8, 4, 2, 1, 0, 0}));

  const st::sweep_report of_zero =
      st::solve_by_sweeps(ctx(), a, st::scaled(0, b), x, {.has_guess = true});
  EXPECT_TRUE(of_zero.converged && of_zero.sweeps == 0 && of_zero.history.empty());
  EXPECT_EQ(st::to_host(ctx(), x), doubles(6));
}

TEST_P(Sweeps, NothingThatIsNotFiniteConverges) {
  const auto growing = chain(ctx(), 1000, 1e200);
  const auto a = st::lower(growing, st::diagonal::unit);
  st::vector<double> x(ctx(), 1000);
  for (const double element : {1.0, not_a_number<double>, HUGE_VAL}) {
    const st::sweep_report report = st::solve_by_sweeps(
        ctx(), a, st::vector<double>(ctx(), 1000, element), x, {.tolerance = 0.1});
    EXPECT_TRUE(!report.converged && !std::isfinite(report.residual) && report.sweeps <= 3);
  }
}

TEST_P(Sweeps, IteratesMayOverflowOnTheWayToAFiniteSolution) {
  // With ones throughout the triangle, iterates grow as binomial coefficients do.
  constexpr int64_t rows = 200;
  sparsity full{"full", rows, rows};
  for (int64_t i = 0; i < rows * rows; ++i) {
    full.entries.push_back({i / rows, i % rows});
  }
  const auto ones = as_csr(ctx(), full, std::vector<float>(rows * rows, 1));
  std::vector<float> sums(rows);
  std::iota(sums.begin(), sums.end(), 1.0F);
  for (const auto& a : {st::lower(ones), st::transposed(st::lower(ones))}) {
    st::vector<float> x(ctx(), rows, not_a_number<float>);
    const st::sweep_report report =
        st::solve_by_sweeps(ctx(), a, st::vector<float>(ctx(), sums), x, {.keep_history = true});
    EXPECT_TRUE(report.converged);
    EXPECT_FALSE(std::ranges::all_of(report.history, [](double r) { return std::isfinite(r); }));
    EXPECT_EQ(st::to_host(ctx(), x), std::vector<float>(rows, 1));
    std::ranges::reverse(sums);
  }
}

TEST_P(Sweeps, AZeroFactorReadsNothing) {
  const auto poisoned = chain(ctx(), 5, not_a_number<double>);
  const auto a = st::prepare_sweeps(ctx(), st::lower(poisoned, st::diagonal::unit));
  const st::vector<double> zero(ctx(), 1);
  st::vector<double> x(ctx(), 5, not_a_number<double>);
  st::apply_sweeps(ctx(), a, 3, st::scaled(st::scalar_at(zero.data()), x), x);
  EXPECT_EQ(st::to_host(ctx(), x), std::vector<double>(5));
}

TEST_P(Sweeps, APreparedTriangleOutlivesItsSourceAndTakesNewValuesWithoutAllocating) {
  const sparsity shape = untidy(500, 500);
  auto a = [&] {
    const auto source = dominant<double>(ctx(), shape);
    return st::prepare_sweeps(ctx(), st::transposed(st::upper(source)));
  }();
  const auto next = dominant<double>(ctx(), shape, 0, 9);
  const st::vector<double> zeros(ctx(), next.nnz());
  const auto on_host = random_values<double>(500, 2);
  const st::vector<double> b(ctx(), on_host);
  st::vector<double> x(ctx(), 500, not_a_number<double>);
  a.update_values(ctx(), next.values());
  EXPECT_TRUE(
      fails_with(st::errc::bad_pivot, "row 0 is zero", [&] { a.update_values(ctx(), zeros); }));
  EXPECT_TRUE(fails_with(st::errc::shape_mismatch, "values", [&] { a.update_values(ctx(), b); }));
  static_cast<void>(ctx().take_peak_bytes());
  const std::size_t before = ctx().bytes_in_use();
  st::apply_sweeps(ctx(), a, 4, b, x);
  // A CPU's product borrows a few bytes for the rows that its threads share.
  EXPECT_LE(ctx().take_peak_bytes(), before + (GetParam() == st::memory::host ? 256 : 0));
  EXPECT_TRUE(is_near(
      ctx(), x, swept(whole_of(ctx(), next), st::transposed(st::upper(next)), 1, on_host, 4)));
}

TEST_P(Sweeps, RefusalsNameTheirCause) {
  using enum st::errc;
  const auto prepare = [&](const sparsity& shape, const std::vector<double>& values) {
    const auto matrix = as_csr(ctx(), shape, values, 1);
    return st::prepare_sweeps(ctx(), st::lower(matrix));
  };
  const sparsity gap{"", 3, 3, {{0, 0}, {1, 0}, {2, 2}}};
  const sparsity twice{"", 2, 2, {{0, 0}, {1, 1}, {1, 1}}};
  EXPECT_TRUE(fails_with(bad_pivot, "row 2 is missing", [&] { prepare(gap, {1, 1, 0}); }));
  EXPECT_TRUE(fails_with(bad_pivot, "row 2 is zero", [&] { prepare(twice, {1, 2, -2}); }));
  EXPECT_TRUE(
      fails_with(bad_pivot, "row 1 is infinite", [&] { prepare(twice, {HUGE_VAL, 1, 1}); }));
  EXPECT_TRUE(fails_with(shape_mismatch, "not 2 x 3", [&] { prepare({"", 2, 3}, {}); }));

  auto matrix = as_csr<double>(ctx(), twice, {1, 1, 1});
  const auto a = st::lower(matrix);
  st::vector<double> three(ctx(), 3);
  const st::vector_view b{three.data(), 2, three.space()};
  const st::vector_view shifted{three.data() + 1, 2, three.space()};
  const st::vector_view within{matrix.values().data, 2, three.space()};
  const auto solve = [&](st::vector_view<double> x, const st::sweep_options& options = {}) {
    return [=, this] { return st::solve_by_sweeps(ctx(), a, b, x, options).sweeps; };
  };
  EXPECT_TRUE(fails_with(shape_mismatch, "x has 3", solve(three.view())));
  EXPECT_TRUE(fails_with(invalid_argument, "b", solve(shifted)));
  EXPECT_TRUE(fails_with(invalid_argument, "values", solve(within)));
  EXPECT_TRUE(fails_with(invalid_argument, "tolerance is -1", solve(b, {.tolerance = -1})));
  EXPECT_TRUE(fails_with(invalid_argument, "max_sweeps is 0", solve(b, {.max_sweeps = 0})));
}

}  // namespace
