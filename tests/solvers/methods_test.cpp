// Each method on the kind of system that it is for.
#include <numbers>

#include "solvers/problems.hpp"
#include "support/public_matrices.hpp"

namespace {

ON_EACH_BACKEND(Krylov);

template <class T>
void check_methods(st::context& ctx, const problem<T>& p, std::span<const st::method> methods,
                   const std::vector<st::preconditioner<T>>& preconditioners) {
  const double tolerance = sizeof(real_of<T>) == sizeof(double) ? 1e-8 : 1e-5;
  const auto a = p.matrix(ctx);
  for (const st::method method : methods) {
    for (const auto& preconditioner : preconditioners) {
      const auto [report, x] =
          solved(ctx, a, p.b, {.method = method, .preconditioner = preconditioner, .degree = 3});
      SCOPED_TRACE(std::string(name_of(method)) + " with " + report.preconditioner);
      EXPECT_STREQ(name_of(report.outcome), "converged");
      EXPECT_LE(p.residual(x), 1.1 * tolerance);
      EXPECT_NEAR(report.residual, p.residual(x), 0.1 * tolerance);
      // A wrong recurrence would still get there, by fresh rounds.
      EXPECT_LE(report.iterations, method == st::method::lsqr ? 260 : 90);
      EXPECT_NEAR(report.history.back(), report.residual, 0.5 * tolerance);
      EXPECT_EQ(std::ssize(report.history), report.iterations + 1);
    }
  }
}

TEST_P(Krylov, HermitianSystems) {
  const auto hermitian = [](int64_t row, int64_t column) {
    return row == column ? complex(4.5 + static_cast<double>(row % 3))
                         : complex(-0.8, column < row ? 0.6 : -0.6);
  };
  check_methods<double>(ctx(), {14, 15, laplacian}, hermitian_methods,
                        {st::no_preconditioner{}, st::ic0{}});
  check_methods<complex>(ctx(), {14, 15, hermitian}, hermitian_methods, {st::jacobi{}, st::ic0{}});
  check_methods<std::complex<float>>(ctx(), {14, 15, hermitian}, hermitian_methods,
                                     {st::l1_jacobi{}});
}

/// Given as an operator, the matrix cannot stay on a GPU's chip.
template <class T>
void check_beside_operator(st::context& ctx, const problem<T>& p, int64_t iterations) {
  const auto a = p.matrix(ctx);
  const int64_t rows = p.pattern.rows;
  const st::linear_operator<T> product{
      rows, rows, [&](st::context& own, auto x, auto y) { st::multiply(own, a, x, y); }};
  st::solve_options<T> options{
      .method = st::method::cg, .tolerance = 0, .max_iterations = iterations};
  const auto expected = solved(ctx, product, p.b, options);
  options.preconditioner = st::jacobi{};
  const auto found = solved(ctx, a, p.b, options);
  ASSERT_EQ(found.report.iterations, iterations);
  const double bound = sizeof(real_of<T>) == sizeof(double) ? 1e-6 : 1e-2;
  for (int64_t i = 0; i <= iterations; ++i) {
    ASSERT_NEAR(found.report.history[i] / expected.report.history[i], 1, bound) << rows << " rows";
  }
  EXPECT_NEAR(p.residual(found.x) / p.residual(expected.x), 1, bound);
}

TEST_P(Krylov, ScalingByAConstantDiagonalChangesNoIterate) {
  const auto hermitian = [](int64_t row, int64_t column) {
    return row == column ? complex(4.5) : complex(-0.8, column < row ? 0.6 : -0.6);
  };
  check_beside_operator<double>(ctx(), {9, 7, laplacian}, 5);
  check_beside_operator<double>(ctx(), {131, 77, laplacian}, 135);
  check_beside_operator<float>(ctx(), {40, 41, laplacian}, 9);
  check_beside_operator<complex>(ctx(), {400, 351, hermitian}, 4);
}

TEST_P(Krylov, UnsymmetricSystems) {
  check_methods<double>(ctx(), {14, 15, drifting}, general_methods,
                        {st::no_preconditioner{}, st::ilut{}});
  check_methods<float>(ctx(), {14, 15, drifting}, general_methods, {st::jacobi{}});
  check_methods<complex>(ctx(), {14, 15, twisted}, general_methods, {st::jacobi{}, st::ilu{}});
}

TEST_P(Krylov, IndefiniteAndComplexSymmetricSystems) {
  const problem<double> indefinite(14, 15, [](int64_t row, int64_t column) {
    return row != column ? -1 : row % 4 == 0 ? -7 : 7;
  });
  check_methods<double>(ctx(), indefinite, std::array{st::method::minres}, {st::l1_jacobi{}});
  const problem<complex> damped(14, 15, [](int64_t row, int64_t column) {
    return row == column ? complex(3.5, 1 + static_cast<double>(row % 2)) : complex(-1);
  });
  check_methods<complex>(ctx(), damped, std::array{st::method::cocg}, {st::jacobi{}});
  EXPECT_EQ(solved(ctx(), indefinite.matrix(ctx()), indefinite.b).report.method,
            st::method::minres);
  EXPECT_EQ(solved(ctx(), damped.matrix(ctx()), damped.b).report.method, st::method::cocg);
}

TEST_P(Krylov, ThreeEigenvaluesTakeThreeIterations) {
  const problem<double> p(
      40, 50, [](int64_t row, int64_t column) { return row == column ? 1 + row % 3 : 0; });
  for (const st::method method : every_method()) {
    const auto report = solved(ctx(), p.matrix(ctx()), p.b,
                               {.method = method, .preconditioner = st::no_preconditioner{}})
                            .report;
    EXPECT_TRUE(report.converged()) << name_of(method);
    EXPECT_EQ(report.iterations, 3) << name_of(method);
  }
}

TEST_P(Krylov, CgEstimatesTheConditionNumber) {
  const problem<double> p(20, 20, laplacian);
  const double exact = std::pow(std::tan(std::numbers::pi / 42), -2);
  const auto report = solved(ctx(), p.matrix(ctx()), p.b).report;
  EXPECT_EQ(report.method, st::method::cg);
  EXPECT_NEAR(report.condition.value_or(0), exact, 0.01 * exact);
}

TEST_P(Krylov, LeastSquares) {
  // The line through (0, 1), (1, 3), (2, 2) and (3, 6), and the shortest x with x0 + x1 = 4.
  const sparsity tall{"", 4, 2, {{0, 0}, {1, 0}, {1, 1}, {2, 0}, {2, 1}, {3, 0}, {3, 1}}};
  const auto a = as_csr(ctx(), tall, std::vector<double>{1, 1, 1, 1, 2, 1, 3});
  const auto fit = solved<double>(ctx(), a, {1, 3, 2, 6}, {}, {0, 0});
  EXPECT_TRUE(fit.report.converged());
  EXPECT_NEAR(fit.x[0], 0.9, 1e-9);
  EXPECT_NEAR(fit.x[1], 1.4, 1e-9);
  const auto wide = as_csr(ctx(), {"", 1, 2, {{0, 0}, {0, 1}}}, std::vector<double>{1, 3});
  const auto shortest = solved<double>(ctx(), wide, {10}, {}, {0, 0});
  EXPECT_NEAR(shortest.x[0], 1, 1e-9);
  EXPECT_NEAR(shortest.x[1], 3, 1e-9);
}

TEST_P(Krylov, OperatorsAndAPreconditionerThatVaries) {
  const problem<double> p(30, 30, laplacian);
  const auto a = p.matrix(ctx());
  const st::linear_operator<double> product{
      900, 900, [&](st::context& own, auto x, auto y) { st::multiply(own, a, x, y); }};
  auto inner = st::make_solver(ctx(), a,
                               {.method = st::method::gmres,
                                .preconditioner = st::no_preconditioner{},
                                .max_iterations = 5});
  const st::linear_operator<double> rough{
      900, 900, [&](st::context& own, auto r, auto z) { std::ignore = inner.solve(own, r, z); }};
  for (const auto method : {st::method::flexible_cg, st::method::flexible_gmres, st::method::gcr}) {
    const auto [report, x] =
        solved(ctx(), product, p.b, {.method = method, .preconditioner = rough});
    EXPECT_LE(p.residual(x), 1e-8) << name_of(method);
    EXPECT_LE(report.iterations, 30) << name_of(method);
  }
  EXPECT_LE(p.residual(solved(ctx(), product, p.b).x), 1e-8);
}

class on_real_matrices : public on_each_backend {
 protected:
  void SetUp() override {
    on_each_backend::SetUp();
    if (public_folder().empty()) {
      GTEST_SKIP() << no_public_matrices;
    }
  }

  template <class T = double>
  void check(const std::string& name) {
    const auto a = st::read_matrix<T>(ctx(), real_matrix(name));
    const std::vector<T> ones(a.rows(), T{1});
    const auto [report, x] = solved(ctx(), a, ones);
    EXPECT_STREQ(name_of(report.outcome), "converged") << name;
    long double squares = 0;
    for (const T each : product_of<T>(ctx(), a, x, ones, -1, 1)) {
      squares += std::norm(each);
    }
    EXPECT_LE(std::sqrt(squares / a.rows()), 1.1e-8) << name;
  }
};

ON_EACH_BACKEND_WITH(DefaultSolve, on_real_matrices);

TEST_P(DefaultSolve, InHundredsOfIterations) {
  for (const char* name :
       {"Dubcova1", "Na5", "bcsstk16", "cage11", "coupled", "crystm03", "wang4"}) {
    check(name);
  }
  EXPECT_TRUE(fails_with(st::errc::bad_pivot, "is empty", [&] { check("coater2"); }));
}

TEST_P(DefaultSolve, InThousandsOfIterations) {
  check("G2_circuit");
  check("bcsstk28");
  check<complex>("conf5_0-4x4-18");
  check<complex>("nlevp_gun");
}

}  // namespace
