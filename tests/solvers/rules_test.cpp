// What a solve promises about its answer, and about its failures.
#include "solvers/problems.hpp"

namespace {

ON_EACH_BACKEND(SolveRules);

using numbers = std::vector<double>;

TEST_P(SolveRules, PenaltyRowsDoNotHideTheOthers) {
  problem<double> p(12, 12, [](int64_t row, int64_t column) {
    return row == column && row < 12 ? 1e30 : laplacian(row, column);
  });
  std::fill_n(p.b.begin(), 12, 2e30);
  for (const st::method method : every_method()) {
    const auto [report, x] = solved(ctx(), p.matrix(ctx()), p.b, {.method = method});
    EXPECT_TRUE(report.converged()) << name_of(method);
    const auto r = p.residual_vector(x);
    for (std::size_t row = 0; row < r.size(); ++row) {
      ASSERT_LE(std::abs(r[row]), row < 12 ? 1e23 : 1e-6) << name_of(method) << ", row " << row;
    }
  }
}

TEST_P(SolveRules, NorDoTheyInARectangularSystem) {
  const auto tall = as_csr(ctx(), {"", 3, 2, {{0, 0}, {1, 1}, {2, 1}}}, numbers{0x1p100, 1, 1});
  const auto fit = solved(ctx(), tall, numbers{0x1p100, 4, 6}, {}, {0, 0});
  EXPECT_TRUE(fit.report.converged());
  EXPECT_NEAR(fit.x[1], 5, 1e-7);
  const auto coupled =
      as_csr(ctx(), {"", 4, 3, {{0, 0}, {0, 1}, {1, 1}, {1, 2}, {2, 1}, {2, 2}, {3, 2}}},
             numbers{1e30, -1, 2, -1, -1, 2, 1});
  const auto doubtful = solved(ctx(), coupled, numbers{3e30, 0, 3, 2}, {}, {0, 0, 0});
  EXPECT_EQ(doubtful.report.converged(), std::abs(doubtful.x[1] - 1) < 1e-6);
  const auto wide = as_csr(ctx(), {"", 2, 3, {{0, 0}, {1, 1}, {1, 2}}}, numbers{1e30, 1, 1});
  const auto shortest = solved(ctx(), wide, numbers{1e30, 10}, {}, {0, 0, 0});
  EXPECT_TRUE(shortest.report.converged());
  EXPECT_NEAR(shortest.x[2], 5, 1e-7);
  const auto tiny = as_csr(ctx(), {"", 2, 1, {{0, 0}, {1, 0}}}, numbers{1e-170, 1e-170});
  EXPECT_NEAR(solved(ctx(), tiny, numbers{1e-170, 3e-170}, {}, {0}).x[0], 2, 1e-7);
}

TEST_P(SolveRules, CgGoesOnWhileOnlyItsErrorFalls) {
  const problem<double> p(4200, 1,
                          [](int64_t row, int64_t column) { return row == column ? 2 : -1; });
  const auto report = solved(ctx(), p.matrix(ctx()), numbers(4200, 1),
                             {.method = st::method::cg, .preconditioner = st::jacobi{}})
                          .report;
  EXPECT_TRUE(report.converged());
  EXPECT_EQ(report.iterations, 2100);
}

TEST_P(SolveRules, TheScaleOfBChangesNothing) {
  for (const st::method method : every_method()) {
    for (const double scale : {1e170, 1e-170}) {
      problem<double> p(8, 8, laplacian);
      std::ranges::transform(p.b, p.b.begin(), [=](double each) { return each * scale; });
      const auto [report, x] = solved(ctx(), p.matrix(ctx()), p.b, {.method = method});
      EXPECT_TRUE(report.converged()) << name_of(method);
      EXPECT_LE(p.residual(x), 1e-8) << name_of(method);
    }
  }
}

TEST_P(SolveRules, ASubnormalRightSideIsSolved) {
  const auto a = as_csr(ctx(), {"", 2, 2, {{0, 0}, {1, 1}}}, numbers{1, 1});
  const auto [report, x] = solved(ctx(), a, numbers{0x1p-1040, 0});
  EXPECT_TRUE(report.converged());
  EXPECT_EQ(x, (numbers{0x1p-1040, 0}));
}

/// Here BiCGSTAB divides by a rounding error, and then claims to have reached its target.
TEST_P(SolveRules, ANearBreakdownIsNotTheLimitOfThePrecision) {
  const auto a = as_csr(ctx(), {"", 2, 2, {{0, 0}, {0, 1}, {1, 0}}}, numbers{-2, 1, -1});
  const auto [report, x] = solved(ctx(), a, numbers{1, 1});
  EXPECT_TRUE(report.converged());
  EXPECT_NEAR(x[0], -1, 1e-7);
  EXPECT_NEAR(x[1], -1, 1e-7);
}

TEST_P(SolveRules, AZeroRightSideAndAnExactGuessTakeNoIteration) {
  const problem<double> p(5, 5, laplacian);
  const auto a = p.matrix(ctx());
  const auto zero = solved(ctx(), a, numbers(25), {.has_guess = true}, numbers(25, 3));
  EXPECT_TRUE(zero.report.converged());
  EXPECT_EQ(zero.x, numbers(25));
  const numbers twos(25, 2);
  const auto exact = solved(ctx(), a, product_of(ctx(), a, twos, twos), {.has_guess = true}, twos);
  EXPECT_TRUE(exact.report.converged());
  EXPECT_EQ(exact.x, twos);
  EXPECT_EQ(zero.report.iterations + exact.report.iterations, 0);
  EXPECT_TRUE(solved(ctx(), as_csr(ctx(), {}, numbers{}), numbers{}).report.converged());
}

TEST_P(SolveRules, EachCriterionHoldsItsOwnQuantity) {
  const problem<double> p(20, 20, laplacian);
  const auto a = p.matrix(ctx());
  const auto rough = solved(ctx(), a, p.b, {.tolerance = 1e-3});
  const auto further =
      solved(ctx(), a, p.b,
             {.tolerance = 1e-3, .criterion = st::criterion::initial_residual, .has_guess = true},
             rough.x);
  EXPECT_NEAR(p.residual(further.x) / p.residual(rough.x), further.report.residual, 1e-9);
  EXPECT_NEAR(further.report.residual, 0.6e-3, 0.4e-3);

  const auto backward = solved(ctx(), a, p.b, {.criterion = st::criterion::backward_error});
  const auto largest = [](const auto& list) {
    return std::abs(std::ranges::max(list, {}, [](auto each) { return std::abs(each); }));
  };
  EXPECT_NEAR(largest(p.residual_vector(backward.x)) / (8 * largest(backward.x) + largest(p.b)),
              backward.report.residual, 1e-14);
  EXPECT_LE(backward.report.residual, 1e-8);

  const auto absolute = solved(ctx(), a, p.b, {.tolerance = 0, .absolute_tolerance = 0.01});
  EXPECT_TRUE(absolute.report.converged());
  EXPECT_NEAR(p.residual(absolute.x) * st::two_norm(ctx(), st::vector<double>(ctx(), p.b)), 0.007,
              0.003);
}

TEST_P(SolveRules, AFailureReturnsTheBestIterate) {
  const problem<double> p(40, 40,
                          [](int64_t row, int64_t column) { return row == column ? 3.95 : -1; });
  int worse_at_the_end = 0;
  for (const auto method : {st::method::cocg, st::method::cgs, st::method::bicgstab}) {
    for (const int64_t cap : {0, 11, 23, 37, 51}) {
      const auto [report, x] = solved(
          ctx(), p.matrix(ctx()), p.b,
          {.method = method, .preconditioner = st::no_preconditioner{}, .max_iterations = cap});
      EXPECT_EQ(report.outcome, st::outcome::iteration_cap);
      EXPECT_EQ(report.iterations, cap);
      EXPECT_NEAR(p.residual(x), std::ranges::min(report.history), 1e-6) << name_of(method);
      worse_at_the_end += report.history.back() > 1.01 * report.residual ? 1 : 0;
    }
  }
  EXPECT_GT(worse_at_the_end, 3);
}

TEST_P(SolveRules, FailuresAreToldApart) {
  using enum st::outcome;
  const auto swap = as_csr(ctx(), {"", 2, 2, {{0, 1}, {1, 0}}}, numbers{1, 1});
  for (const auto method : {st::method::cg, st::method::bicg, st::method::bicgstab}) {
    const auto [report, x] = solved(ctx(), swap, numbers{1, 0}, {.method = method});
    EXPECT_EQ(report.outcome, breakdown) << name_of(method);
    EXPECT_EQ(x, numbers(2));
  }
  EXPECT_EQ(
      solved(ctx(), swap, numbers{1, 0},
             {.method = st::method::gmres, .preconditioner = st::no_preconditioner{}, .restart = 1})
          .report.outcome,
      stagnation);

  problem<double> p(9, 9, laplacian);
  const auto finest = solved(ctx(), p.matrix(ctx()), p.b, {.tolerance = 1e-30});
  EXPECT_EQ(finest.report.outcome, stagnation);
  EXPECT_EQ(finest.report.method, st::method::cg);
  EXPECT_LE(p.residual(finest.x), 1e-14);
  const auto stop_soon = [](const st::solve_progress& so_far) { return so_far.iterations < 4; };
  const auto stopped = solved(ctx(), p.matrix(ctx()), p.b, {.progress = stop_soon}).report;
  EXPECT_EQ(stopped.outcome, cancelled);
  EXPECT_EQ(stopped.iterations, 4);

  numbers spoiled = p.b;
  spoiled[7] = not_a_number<double>;
  EXPECT_EQ(solved(ctx(), p.matrix(ctx()), spoiled).report.outcome, not_finite);
  p.values[20] = not_a_number<double>;
  EXPECT_EQ(solved(ctx(), p.matrix(ctx()), p.b).report.outcome, not_finite);
}

TEST_P(SolveRules, TheDefaultMovesOnFromABreakdown) {
  // Symmetric, with a positive diagonal, and not definite.
  const problem<double> p(12, 12,
                          [](int64_t row, int64_t column) { return row == column ? 1.3 : -1; });
  const auto [report, x] = solved(ctx(), p.matrix(ctx()), p.b);
  EXPECT_EQ(report.method, st::method::minres);
  EXPECT_LE(p.residual(x), 1e-8);
}

TEST_P(SolveRules, AGivenNullSpaceIsKeptOutOfTheAnswer) {
  constexpr int64_t side = 16;
  problem<double> p(side, side, [](int64_t row, int64_t column) {
    const auto inner = [](int64_t i) { return i == 0 || i == side - 1 ? 1 : 2; };
    return row == column ? inner(row / side) + inner(row % side) : -1;
  });
  const st::vector<double> ones(ctx(), side * side, 1);
  const auto [report, x] = solved(ctx(), p.matrix(ctx()), p.b, {.null_space = {ones.view()}});
  EXPECT_TRUE(report.converged());
  EXPECT_EQ(report.method, st::method::cg);
  EXPECT_NEAR(std::reduce(x.begin(), x.end()), 0, 1e-10);
  const double mean = std::reduce(p.b.begin(), p.b.end()) / (side * side);
  std::ranges::transform(p.b, p.b.begin(), [=](double each) { return each - mean; });
  EXPECT_LE(p.residual(x), 1e-8);
  const auto unreachable =
      solved(ctx(), p.matrix(ctx()), numbers(side * side, 0.3), {.null_space = {ones.view()}});
  EXPECT_TRUE(unreachable.report.converged());
  EXPECT_EQ(unreachable.x, numbers(side * side));

  // Without that option, a right-hand side that has no solution does not spoil the next.
  auto solver = st::make_solver(ctx(), p.matrix(ctx()), {.max_iterations = 300});
  st::vector<double> any(ctx(), side * side);
  EXPECT_FALSE(solver.solve(ctx(), ones, any).converged());
  const auto after = solver.solve(ctx(), st::vector<double>(ctx(), p.b), any);
  EXPECT_TRUE(after.converged());
  EXPECT_EQ(after.method, st::method::cg);
}

TEST_P(SolveRules, ABriefSolverRepeatsToTheBit) {
  const problem<double> p(90, 90, laplacian);
  const auto a = p.matrix(ctx());
  auto solver = st::make_solver(ctx(), a, {.preconditioner = st::jacobi{}}, st::solver_use::brief);
  const st::vector<double> b(ctx(), p.b);
  st::vector<double> x(ctx(), b.size());
  const auto first = solver.solve(ctx(), b, x);
  EXPECT_EQ(solver.solve(ctx(), b, x).history, first.history);
}

TEST_P(SolveRules, ASolverTakesNewRightSidesAndNewValues) {
  const problem<double> first(15, 15, laplacian);
  auto solver = st::make_solver(ctx(), first.matrix(ctx()));
  st::vector<double> x(ctx(), 225);
  const auto faster = [](int64_t row, int64_t column) { return drifting(column, row) * 2; };
  for (const auto& p :
       {first, problem<double>(15, 15, drifting), problem<double>(15, 15, faster)}) {
    solver.update_values(ctx(), st::vector<double>(ctx(), p.values));
    const st::vector<double> b(ctx(), p.b);
    const auto report = solver.solve(ctx(), b, x);
    const auto once = st::to_host(ctx(), x);
    EXPECT_LE(p.residual(once), 1e-8);
    EXPECT_EQ(report.method, p.values == first.values ? st::method::cg : st::method::bicgstab);
    EXPECT_EQ(solver.solve(ctx(), b, x).history, report.history);
    EXPECT_TRUE(st::to_host(ctx(), x) == once);
    EXPECT_EQ(st::make_solver(ctx(), p.matrix(ctx())).solve(ctx(), b, x).history, report.history);
  }
}

TEST_P(SolveRules, BadArgumentsAreNamed) {
  using enum st::errc;
  const auto holed = as_csr(ctx(), {"", 2, 2, {{0, 0}}}, numbers{1}, 1);
  const auto swap = as_csr(ctx(), {"", 2, 2, {{0, 1}, {1, 0}}}, numbers{1, 1});
  const auto tall = as_csr(ctx(), {"", 2, 1, {{0, 0}}}, numbers{1});
  const st::linear_operator<double> same{2, 2,
                                         [](auto& own, auto x, auto y) { st::copy(own, x, y); }};
  const auto refuses = [&](st::errc code, const char* words, const auto& a,
                           const st::solve_options<double>& options) {
    return fails_with(code, words, [&] { solved(ctx(), a, numbers{1, 1}, options); });
  };
  EXPECT_TRUE(refuses(bad_pivot, "row 2 is empty", holed, {}));
  EXPECT_TRUE(refuses(bad_pivot, "row 0 has a diagonal that is missing", swap,
                      {.preconditioner = st::jacobi{}}));
  EXPECT_TRUE(refuses(invalid_argument, "only LSQR", tall, {.method = st::method::cg}));
  EXPECT_TRUE(refuses(shape_mismatch, "x has 2", tall, {}));
  EXPECT_TRUE(refuses(invalid_argument, "apply_adjoint", same, {.method = st::method::bicg}));
  EXPECT_TRUE(refuses(invalid_argument, "A is an operator", same, {.preconditioner = st::ilu{}}));
  EXPECT_TRUE(refuses(invalid_argument, "tolerance", swap, {.tolerance = -1}));
  EXPECT_TRUE(refuses(invalid_argument, "restart is 0", swap, {.restart = 0}));
  st::vector<double> x(ctx(), 2);
  EXPECT_TRUE(fails_with(invalid_argument, "x overlaps b",
                         [&] { std::ignore = st::solve(ctx(), swap, x, x); }));
}

}  // namespace
