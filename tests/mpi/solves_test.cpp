#include "mpi/fixture.hpp"

namespace {

class with_solves : public on_ranks {
 protected:
  /// Solves for a known x, and holds the result to it.
  template <class T>
  static st::solve_report solved(const mpi::matrix<T>& a, const triplets<T>& whole,
                                 const st::solve_options<T>& options,
                                 std::optional<mpi::schwarz> subdomains = {}) {
    const std::vector<T> wanted = numbers<T>(whole.column_count);
    const mpi::vector<T> b = spread(a.rows(), whole.times(wanted));
    mpi::vector<T> x(a.cols());
    const st::solve_report report = mpi::solve(a, b, x, options, subdomains);
    EXPECT_TRUE(report.converged()) << name_of(report.method) << ' ' << report.preconditioner;
    const mpi::vector<T> exact = spread(a.cols(), wanted);
    st::add(a.cols().ranks().context(), x.local(), st::scaled(-1, exact.local()), x.local());
    EXPECT_LT(x.two_norm(), 1e-4 * exact.two_norm())
        << name_of(report.method) << ' ' << report.preconditioner;
    return report;
  }

  template <class T>
  st::solve_report solved_alone(const triplets<T>& whole, const st::solve_options<T>& options) {
    const st::vector<T> b(ctx(), whole.times(numbers<T>(whole.column_count)));
    st::vector<T> x(ctx(), whole.column_count);
    return st::solve(ctx(), st::any_matrix<T>(ctx(), whole.view()), b, x, options);
  }

  template <class T>
  void expect_like_one_process(const triplets<T>& whole,
                               std::initializer_list<st::method> methods) {
    const mpi::matrix<T> a = spread(with_idle_rank(whole.row_count), whole);
    for (const st::method kind : methods) {
      const st::solve_options<T> options{.method = kind, .preconditioner = st::jacobi{}};
      const st::solve_report alone = solved_alone(whole, options);
      const st::solve_report report = solved(a, whole, options);
      EXPECT_NEAR(report.iterations, alone.iterations, 2) << name_of(kind);
      EXPECT_NEAR(report.history.at(5), alone.history.at(5), 1e-12) << name_of(kind);
    }
  }
};

ON_EACH_BACKEND_WITH(Solves, with_solves);

TEST_P(Solves, EveryMethodTakesTheStepsOfOneProcess) {
  using enum st::method;
  expect_like_one_process(grid<double>(12), {cg, flexible_cg, minres, gmres});
  expect_like_one_process(grid<complex>(12), {cg, cocg});
  expect_like_one_process(scattered<complex>(150, 150, {20, 3}),
                          {cgs, bicg, bicgstab, bicgstab_l, gmres, flexible_gmres, gcr, lsqr});
}

TEST_P(Solves, ReductionsAreMerged) {
  const triplets<double> whole = grid<double>(12);
  const mpi::matrix<double> a = spread(evenly(144), whole);
  const mpi::vector<double> b = spread(a.rows(), numbers<double>(144));
  mpi::vector<double> x(a.cols());
  for (const auto& [kind, each] :
       {std::pair{st::method::cg, 2}, {st::method::bicgstab, 3}, {st::method::cgs, 2}}) {
    const auto reductions_in = [&](std::int64_t iterations) {
      mpi::solver<double> solver(
          a, {.method = kind, .preconditioner = st::chebyshev{2}, .max_iterations = iterations});
      std::ignore = ranks().take_traffic();
      EXPECT_EQ(solver.solve(b, x).iterations, iterations);
      return ranks().take_traffic().reductions;
    };
    EXPECT_EQ(reductions_in(8) - reductions_in(4), 4 * each) << name_of(kind);
  }
}

TEST_P(Solves, TheDefaultChoosesAsOneProcessDoes) {
  triplets<double> uneven = scattered<double>(120, 120, 20);
  for (std::size_t k = 0; k < uneven.values.size(); ++k) {
    uneven.values[k] *= uneven.rows[k] == 119 ? 1e9 : 1;
  }
  for (const triplets<double>& whole : {grid<double>(10), grid<double>(240), uneven}) {
    const st::solve_report alone = solved_alone(whole, {});
    const st::solve_report report =
        solved(spread(with_idle_rank(whole.row_count), whole), whole, {});
    EXPECT_EQ(report.method, alone.method);
    EXPECT_EQ(report.preconditioner, alone.preconditioner);
  }
}

TEST_P(Solves, EveryPreconditionerServesAloneAndInSubdomains) {
  const triplets<double> whole = grid<double>(20);
  for (const mpi::distribution& layout : each_kind(400)) {
    const mpi::matrix<double> a = spread(layout, whole);
    for (const char* const name : st::preconditioner_names) {
      if (const auto kind = st::preconditioner_named<double>(name)) {
        const st::solve_options<double> options{.method = st::method::gmres,
                                                .preconditioner = *kind};
        solved(a, whole, options);
        solved(a, whole, options, mpi::schwarz{1});
      }
    }
  }
}

TEST_P(Solves, OverlapSavesIterations) {
  const triplets<double> whole = grid<double>(30);
  const mpi::matrix<double> a = spread(evenly(900), whole);
  for (const st::method kind : {st::method::cg, st::method::gmres, st::method::bicg}) {
    const st::solve_options<double> options{.method = kind, .preconditioner = st::ilu{.level = 60}};
    const std::int64_t apart = solved(a, whole, options, mpi::schwarz{0}).iterations;
    EXPECT_LE(solved(a, whole, options, mpi::schwarz{4}).iterations,
              std::max<std::int64_t>(1, 3 * apart / 4));
  }
}

TEST_P(Solves, MultigridCouplesTheRanks) {
  const triplets<double> whole = grid<double>(130);
  for (const mpi::distribution& layout :
       {with_idle_rank(whole.row_count), mpi::partition(ranks(), whole.view())}) {
    const mpi::matrix<double> a = spread(layout, whole);
    for (const st::amg grids :
         {st::amg{}, st::amg{.cycle = st::cycle::w, .degree = 2}, st::amg{.cycle = st::cycle::k}}) {
      const st::solve_report alone = solved_alone<double>(whole, {.preconditioner = grids});
      const st::solve_report report = solved<double>(a, whole, {.preconditioner = grids});
      EXPECT_LE(report.iterations, alone.iterations + 4);
      EXPECT_NEAR(report.multigrid.value().operator_complexity,
                  alone.multigrid.value().operator_complexity, 0.1);
    }
  }
}

TEST_P(Solves, MultigridTakesNodesAndANearNullSpace) {
  const triplets<complex> whole = grid<complex>(48, true, 2);
  const mpi::distribution layout = evenly(whole.row_count);
  const mpi::matrix<complex> a = spread(layout, whole);
  std::vector<mpi::vector<complex>> modes;
  for (const int unknown : {0, 1}) {
    std::vector<complex> mode(whole.row_count);
    for (std::size_t i = unknown; i < mode.size(); i += 2) {
      mode[i] = {1, 1};
    }
    modes.push_back(spread(layout, mode));
  }
  st::solve_options<complex> options{.preconditioner = st::amg{.block_size = 2}};
  EXPECT_LE(solved(a, whole, options).iterations, 20);
  options.near_null_space = {modes[0].local(), modes[1].local()};
  EXPECT_LE(solved(a, whole, options).iterations, 20);
  EXPECT_LE(
      solved(a, whole, {.preconditioner = st::amg{}, .near_null_space = options.near_null_space},
             mpi::schwarz{2})
          .iterations,
      60);
}

TEST_P(Solves, APartitionKeepsNodesWhole) {
  const triplets<double> whole = grid<double>(23, true, 2);
  EXPECT_EQ(mpi::node_size_of(ranks(), whole.view()), 2);
  for (const mpi::distribution& layout : {mpi::partition(ranks(), whole.view()),
                                          mpi::distribution::evenly(ranks(), whole.row_count, 2)}) {
    for (std::int32_t local = 0; local < layout.local_size(); local += 2) {
      EXPECT_EQ(layout.local_index(layout.global_index(local) ^ 1), local + 1);
    }
  }
}

TEST_P(Solves, LinksThatRepeatFromRankToRankAreNotTakenForSymmetric) {
  const std::int64_t size = 20 * std::int64_t{std::max(ranks().size(), 3)};
  triplets<double> whole{size, size};
  for (std::int64_t row = 0; row < size; ++row) {
    whole.add(row, row, 4);
    whole.add(row, (row + 20) % size, 1);
  }
  EXPECT_EQ(solved(spread(evenly(size), whole), whole, {}).method, st::method::bicgstab);
}

TEST_P(Solves, LeastSquaresAndNullSpaces) {
  const triplets<double> tall = scattered<double>(90, 30, 20);
  solved(mpi::matrix<double>::scatter(with_idle_rank(90), shuffled(30), tall.view()), tall, {});

  const triplets<double> floating = grid<double>(15, false);
  const mpi::matrix<double> a = spread(shuffled(225), floating);
  const mpi::vector<double> ones(a.cols(), 1);
  const mpi::vector<double> b = spread(a.rows(), floating.times(numbers<double>(225)));
  mpi::vector<double> x(a.cols());
  EXPECT_TRUE(mpi::solve(a, b, x, {.null_space = {ones.local()}}).converged());
  EXPECT_NEAR(x.dot(ones), 0, 1e-10);
}

TEST_P(Solves, FewerRowsThanRanks) {
  for (const std::int64_t side : {0, 1, 2}) {
    const triplets<float> whole = grid<float>(side);
    const mpi::matrix<float> a = spread(evenly(side * side), whole);
    const mpi::vector<float> b(a.rows(), 1);
    mpi::vector<float> x(a.cols());
    EXPECT_TRUE(mpi::solve(a, b, x).converged());
    EXPECT_TRUE(mpi::solve(a, b, x, {.preconditioner = st::amg{}}).converged());
  }
}

}  // namespace
