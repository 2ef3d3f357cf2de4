// Each preconditioner against what it is defined to be, and the forms that a matrix may come in.
#include "solvers/problems.hpp"

namespace {

ON_EACH_BACKEND(Preconditioners);

/// The iterations of a solve that has to succeed.
template <class T>
int64_t iterations_for(st::context& ctx, const problem<T>& p, st::method method,
                       const std::type_identity_t<st::preconditioner<T>>& preconditioner) {
  const auto [report, x] = solved(ctx, as_csr(ctx, p.pattern, p.values, 1), p.b,
                                  {.method = method, .preconditioner = preconditioner});
  EXPECT_LE(p.residual(x), sizeof(real_of<T>) == sizeof(double) ? 1.1e-8 : 1.1e-5)
      << name_of(method) << " with " << report.preconditioner;
  return report.iterations;
}

TEST_P(Preconditioners, EachSavesIterations) {
  const problem<double> real(23, 25, laplacian);
  const problem<float> single(23, 25, laplacian);
  const problem<complex> unsymmetric(23, 25, twisted);
  const auto all = [&](const auto& kind) {
    return std::array{iterations_for(ctx(), real, st::method::cg, kind),
                      iterations_for(ctx(), single, st::method::cg, kind),
                      iterations_for(ctx(), unsymmetric, st::method::gmres, kind)};
  };
  const auto plain = all(st::jacobi{});
  const auto check = [&](const auto& kind, int percent) {
    for (const auto [own, of_jacobi] : std::views::zip(all(kind), plain)) {
      EXPECT_LE(100 * own, percent * of_jacobi) << typeid(kind).name();
    }
  };
  check(st::block_jacobi{46}, 70);
  check(st::chebyshev{5}, 45);
  check(st::gauss_seidel{}, 56);
  check(st::approximate_inverse{}, 62);
  check(st::amg{}, 45);
}

TEST_P(Preconditioners, AdjointsServeBiCg) {
  const problem<complex> p(11, 12, twisted);
  for (const st::preconditioner<complex>& kind : std::initializer_list<st::preconditioner<complex>>{
           st::block_jacobi{5}, st::gauss_seidel{}, st::approximate_inverse{}}) {
    // With a wrong adjoint it would take far more than GMRES, which needs none.
    EXPECT_LE(iterations_for(ctx(), p, st::method::bicg, kind),
              iterations_for(ctx(), p, st::method::gmres, kind) + 4);
  }
}

TEST_P(Preconditioners, SomeAreExact) {
  // Blocks of three along the diagonal, the last cut short, which need rows to be exchanged.
  const problem<complex> blocks(20, 1, [](int64_t row, int64_t column) {
    return row / 3 != column / 3 || (row == column && row % 3 == 0) ? 0 : twisted(row, column);
  });
  EXPECT_EQ(iterations_for(ctx(), blocks, st::method::gmres, st::block_jacobi{3}), 1);
  EXPECT_EQ(iterations_for(ctx(), problem<complex>(8, 8, twisted), st::method::gmres, st::amg{}),
            1);

  problem<complex> full(6, 4, twisted);
  full.pattern.entries.clear();
  full.values = random_values<complex>(24 * 24, 2);
  for (int64_t i = 0; i < 24 * 24; ++i) {
    full.pattern.entries.push_back({i / 24, i % 24});
  }
  EXPECT_EQ(iterations_for(ctx(), full, st::method::gmres, st::approximate_inverse{}), 1);

  // A path has two colours, and so a triangle of it has one sweep's work in either order.
  const problem<double> one_way(
      40, 1, [](int64_t row, int64_t column) { return row == column ? 2 + row % 3 : row % 2; });
  EXPECT_EQ(iterations_for(ctx(), one_way, st::method::gmres, st::gauss_seidel{}), 1);
}

TEST_P(Preconditioners, EachTakesNewValues) {
  const problem<double> first(12, 13, laplacian);
  const problem<double> second(12, 13, drifting);
  const st::vector<double> b(ctx(), second.b);
  st::vector<double> x(ctx(), b.size());
  for (const st::preconditioner<double>& kind : std::initializer_list<st::preconditioner<double>>{
           st::block_jacobi{}, st::chebyshev{}, st::gauss_seidel{}, st::approximate_inverse{}}) {
    const st::solve_options<double> options{.method = st::method::gmres, .preconditioner = kind};
    auto solver = st::make_solver(ctx(), first.matrix(ctx()), options);
    for (const double factor : {1, 3}) {
      st::vector<double> values(ctx(), second.values);
      st::scale(ctx(), factor, values, values);
      solver.update_values(ctx(), values);
      EXPECT_EQ(solver.solve(ctx(), b, x).iterations,
                iterations_for(ctx(), second, st::method::gmres, kind));
    }
  }
}

TEST_P(Preconditioners, AMatrixMayComeInAnyForm) {
  const problem<double> p(14, 9, drifting);
  const st::vector<double> b(ctx(), p.b);
  const st::solve_options<double> options{.preconditioner = st::amg{}};
  const int64_t iterations = solved(ctx(), p.matrix(ctx()), p.b, options).report.iterations;
  const auto check = [&](const auto& a, st::vector_view<const double> values) {
    EXPECT_EQ(solved(ctx(), a, p.b, options).report.iterations, iterations);
    auto solver = st::make_solver(ctx(), a, options);
    st::vector<double> halves(ctx(), values);
    st::scale(ctx(), 0.5, halves, halves);
    solver.update_values(ctx(), halves);
    st::vector<double> x(ctx(), b.size());
    EXPECT_EQ(solver.solve(ctx(), b, x).iterations, iterations);
    st::scale(ctx(), 0.5, x, x);
    EXPECT_LE(p.residual(st::to_host(ctx(), x)), 1e-8);
  };
  // Each entry in two parts.
  sparsity twice = p.pattern;
  twice.entries.append_range(p.pattern.entries);
  std::vector<double> parts;
  for (const double share : {0.25, 0.75}) {
    parts.append_range(p.values | std::views::transform([=](double each) { return share * each; }));
  }
  const auto coo = as_coo<double, int64_t>(ctx(), twice, parts, 1, true);
  const auto ell = as_ell(ctx(), p.pattern, p.values);
  check(coo, coo.values());
  check(ell, ell.values());
  check(st::optimize(ctx(), coo), coo.values());
}

TEST_P(Preconditioners, AnOptimizedMatrixIsUnpackedWhole) {
  for (sparsity shape : {skewed(6000), patchwork(100'000)}) {
    shape.rows = shape.cols = std::max(shape.rows, shape.cols);
    problem<double> p(1, 1, laplacian);
    p.values = random_values<double>(shape.nnz(), 3);
    std::vector<double> sums(shape.rows, 1);
    for (int64_t i = 0; i < shape.nnz(); ++i) {
      sums[shape.entries[i].row] += 2 * std::abs(p.values[i]);
    }
    for (int64_t row = 0; row < shape.rows; ++row) {
      shape.entries.push_back({row, row});
    }
    p.values.append_range(sums);
    p.pattern = shape;
    p.b = random_values<double>(shape.rows, 4);
    auto solver = st::make_solver(ctx(), st::optimize(ctx(), as_coo(ctx(), shape, p.values)),
                                  {.preconditioner = st::jacobi{}});
    st::vector<double> x(ctx(), shape.rows);
    EXPECT_TRUE(solver.solve(ctx(), st::vector<double>(ctx(), p.b), x).converged());
    EXPECT_LE(p.residual(st::to_host(ctx(), x)), 1e-8);
  }
}

TEST_P(Preconditioners, CgOnAPackedMatrixWithALongRow) {
  // On a GPU the product takes the dot, here over many tiles and the pieces of a row.
  constexpr int64_t size = 60'000;
  problem<complex> p(size, 1, [](int64_t row, int64_t column) {
    return row == column ? complex(row == 0 ? 30 : 3) : complex(-0.6, column < row ? 0.8 : -0.8);
  });
  for (int64_t other = 2; other < size; ++other) {
    p.pattern.entries.append_range(std::array<position, 2>{{{0, other}, {other, 0}}});
    p.values.append_range(std::array<complex, 2>{{{0, 0.01}, {0, -0.01}}});
  }
  const auto a = as_coo(ctx(), p.pattern, p.values);
  const auto plain = solved(ctx(), a, p.b).report;
  const auto [report, x] = solved(ctx(), st::optimize(ctx(), a), p.b);
  EXPECT_EQ(report.method, st::method::cg);
  ASSERT_EQ(report.iterations, plain.iterations);
  EXPECT_NEAR(report.history[5], plain.history[5], 1e-12);
  EXPECT_LE(p.residual(x), 1e-8);
}

TEST_P(Preconditioners, OneCanBeAppliedAlone) {
  const problem<double> p(3, 1, laplacian);
  const st::vector<double> r(ctx(), {4, 8, -2});
  st::vector<double> z(ctx(), 3);
  auto solver = st::make_solver(ctx(), p.matrix(ctx()), {.preconditioner = st::jacobi{}});
  solver.precondition(ctx(), r, z);
  EXPECT_EQ(st::to_host(ctx(), z), (std::vector{1.0, 2.0, -0.5}));
  EXPECT_TRUE(fails_with(st::errc::invalid_argument, "z overlaps r",
                         [&] { solver.precondition(ctx(), z, z); }));
}

TEST_P(Preconditioners, FaultsAreNamed) {
  using enum st::errc;
  const problem<double> p(5, 1, [](int64_t row, int64_t column) {
    return row == column && row == 0 ? 0 : row < 2 && column < 2 ? 2 : 1;
  });
  const auto a = as_csr(ctx(), p.pattern, p.values, 1);
  const auto refuses = [&](st::errc code, const char* words, const st::preconditioner<double>& kind,
                           st::method method = {}) {
    return fails_with(code, words,
                      [&] { solved(ctx(), a, p.b, {.method = method, .preconditioner = kind}); });
  };
  EXPECT_TRUE(refuses(bad_pivot, "row 4 is in a singular block", st::block_jacobi{2}));
  EXPECT_TRUE(refuses(bad_pivot, "row 1 and its neighbours", st::approximate_inverse{}));
  EXPECT_TRUE(refuses(bad_pivot, "row 1 has a diagonal", st::chebyshev{}));
  EXPECT_TRUE(refuses(bad_pivot, "row 1 has a diagonal", st::gauss_seidel{}));
  EXPECT_TRUE(refuses(bad_pivot, "row 1 has a diagonal", st::amg{}));
  EXPECT_TRUE(refuses(invalid_argument, "is 65", st::block_jacobi{65}));
  EXPECT_TRUE(refuses(invalid_argument, "degree is 0", st::chebyshev{0}));
  EXPECT_TRUE(refuses(invalid_argument, "threshold", st::amg{.threshold = 2}));
  EXPECT_TRUE(refuses(shape_mismatch, "nodes of 3", st::amg{.block_size = 3}));
  EXPECT_TRUE(refuses(invalid_argument, "K cycle", st::amg{st::cycle::k}, st::method::cg));
  EXPECT_TRUE(fails_with(invalid_argument, "brief", [&] {
    st::make_solver(ctx(), a, {}, st::solver_use::brief).update_values(ctx(), a.values());
  }));
}

}  // namespace
