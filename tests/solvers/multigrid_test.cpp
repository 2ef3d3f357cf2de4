// Multigrid on the kinds of problem that it is for. A wrong part costs iterations, and never the
// answer, so each test bounds them.
#include "solvers/problems.hpp"

namespace {

ON_EACH_BACKEND(Multigrid);

/// Diffusion on a square grid, where `conductance(a, b)` links two neighbours. The first `held`
/// points are linked to a fixed value too.
template <class T = double, class Conductance>
problem<T> diffusion(int64_t side, int64_t held, const Conductance& conductance) {
  return {
      side, side, [=](int64_t row, int64_t column) {
        if (row != column) {
          return -static_cast<double>(conductance(std::min(row, column), std::max(row, column)));
        }
        return (row < held ? 1.0 : 0.0) + (row % side > 0 ? conductance(row - 1, row) : 0) +
               (row % side < side - 1 ? conductance(row, row + 1) : 0) +
               (row >= side ? conductance(row - side, row) : 0) +
               (row < side * (side - 1) ? conductance(row, row + side) : 0);
      }};
}

double uniform(int64_t /*a*/, int64_t /*b*/) { return 1; }

template <class T>
st::solve_report report_for(st::context& ctx, const problem<T>& p, const st::amg& kind,
                            std::type_identity_t<st::solve_options<T>> options = {}) {
  options.preconditioner = kind;
  const auto [report, x] = solved(ctx, as_coo(ctx, p.pattern, p.values), p.b, options);
  EXPECT_STREQ(name_of(report.outcome), "converged");
  EXPECT_LE(p.residual(x), 1.1 * options.tolerance.value_or(1e-8));
  return report;
}

TEST_P(Multigrid, IterationsHardlyGrowWithPoissonsGrid) {
  for (const bool same : {false, true}) {
    for (const int64_t side : {12, 40}) {
      const auto a = st::generate<double>(ctx(), "poisson7", side);
      const auto report = solved(ctx(), a, random_values<double>(a.rows(), 1),
                                 {.preconditioner = st::amg{.same_on_every_device = same}})
                              .report;
      EXPECT_TRUE(report.converged());
      EXPECT_LE(report.iterations, 17);
      EXPECT_LT(report.multigrid.value_or(st::multigrid_report{0, 2}).operator_complexity, 1.7);
    }
  }
}

TEST_P(Multigrid, IsTheDefaultOnlyWhereItPays) {
  const auto chosen_for = [&](const problem<double>& p) {
    return solved(ctx(), p.matrix(ctx()), p.b, {.max_iterations = 0}).report.preconditioner;
  };
  EXPECT_EQ(chosen_for({250, 250, laplacian}), "amg");
  EXPECT_EQ(chosen_for({30, 30, laplacian}), "jacobi");
  EXPECT_EQ(
      chosen_for({250, 250, [](int64_t row, int64_t column) { return row == column ? 5 : -1; }}),
      "jacobi");
}

TEST_P(Multigrid, EveryDeviceCanFindTheSameLevels) {
  const problem<double> p(70, 70, laplacian);
  st::context one_thread = st::context::cpu(1);
  const auto own = report_for(ctx(), p, {.same_on_every_device = true});
  const auto other = report_for(one_thread, p, {.same_on_every_device = true});
  EXPECT_EQ(own.iterations, other.iterations);
  EXPECT_NEAR(own.history[3], other.history[3], 1e-8);
}

TEST_P(Multigrid, CostlierCyclesAndSmoothersTakeFewerIterations) {
  const problem<double> p(110, 110, laplacian);
  const auto with = [&](st::cycle kind, int degree) {
    return report_for(ctx(), p, {.cycle = kind, .degree = degree, .same_on_every_device = true});
  };
  // With a weak smoother, the finest level would hide what the coarse ones gain.
  const int64_t v = with(st::cycle::v, 4).iterations;
  const auto k = with(st::cycle::k, 4);
  EXPECT_EQ(k.method, st::method::flexible_cg);
  EXPECT_LT(with(st::cycle::w, 4).iterations, v);
  EXPECT_LT(k.iterations, v);
  EXPECT_LT(v, with(st::cycle::v, 2).iterations);
  EXPECT_LT(3 * v, 2 * with(st::cycle::v, 1).iterations);
}

TEST_P(Multigrid, AnisotropyJumpsAndPenalties) {
  constexpr int64_t side = 80;
  const auto stretched = report_for(
      ctx(),
      diffusion(side, side * side / 2, [](int64_t a, int64_t b) { return b == a + 1 ? 1 : 1e-3; }),
      {});
  EXPECT_LE(stretched.iterations, 25);
  EXPECT_LT(stretched.multigrid.value_or(st::multigrid_report{0, 9}).operator_complexity, 2.5);
  const auto islands = diffusion(side, side, [](int64_t a, int64_t b) {
    const auto is_inside = [](int64_t i) { return i % 16 >= 6 && i / side % 16 >= 6; };
    return is_inside(a) && is_inside(b) ? 1e4 : 1;
  });
  EXPECT_LE(report_for(ctx(), islands, {}).iterations, 35);
  const problem<double> pinned(side, side, [](int64_t row, int64_t column) {
    return row == column && row < side ? 1e30 : laplacian(row, column);
  });
  EXPECT_LE(report_for(ctx(), pinned, {}).iterations, 25);
}

TEST_P(Multigrid, HubsAndSmallWorldsDoNotFillTheLevels) {
  for (const bool has_hub : {true, false}) {
    problem<double> p(130, 130, laplacian);
    std::mt19937 random(1);
    for (int64_t node = 1; node < p.pattern.rows; ++node) {
      const int64_t other = has_hub ? 0 : static_cast<int64_t>(random() % node);
      p.pattern.entries.append_range(
          std::array<position, 4>{{{node, node}, {other, other}, {node, other}, {other, node}}});
      p.values.append_range(std::array{1.0, 1.0, -1.0, -1.0});
    }
    const auto report = report_for(ctx(), p, {});
    EXPECT_LT(report.multigrid.value_or(st::multigrid_report{0, 9}).operator_complexity, 4);
    EXPECT_LE(report.iterations, 40);
  }
}

TEST_P(Multigrid, OtherKindsOfMatrix) {
  const auto negative = [](int64_t row, int64_t column) { return -laplacian(row, column); };
  EXPECT_LE(report_for(ctx(), problem<float>(40, 40, negative), {}, {.tolerance = 1e-4}).iterations,
            12);
  const problem<complex> damped(40, 40, [](int64_t row, int64_t column) {
    return laplacian(row, column) + complex(0, row == column ? 0.02 : 0);
  });
  const auto symmetric = report_for(ctx(), damped, {});
  EXPECT_EQ(symmetric.method, st::method::cocg);
  EXPECT_LE(symmetric.iterations, 25);
  const problem<double> flow(40, 40, [](int64_t row, int64_t column) {
    return row == column ? 4 : column < row ? -1.1 : -0.9;
  });
  EXPECT_LE(report_for(ctx(), flow, {.cycle = st::cycle::k}).iterations, 25);
  const problem<double> unlinked(
      40, 40, [](int64_t row, int64_t column) { return row == column ? 1 + row : 0; });
  EXPECT_EQ(report_for(ctx(), unlinked, {}).iterations, 1);

  auto floating = diffusion(40, 0, uniform);
  const double mean = std::reduce(floating.b.begin(), floating.b.end()) / 1600;
  std::ranges::transform(floating.b, floating.b.begin(), [=](double each) { return each - mean; });
  const st::vector<double> ones(ctx(), 1600, 1);
  EXPECT_LE(report_for(ctx(), floating, {}, {.null_space = {ones.view()}}).iterations, 25);
}

TEST_P(Multigrid, FollowsAGivenNearNullSpace) {
  // A change of phase at each point hides the constant.
  const auto phase = [](int64_t i) { return std::polar(1.0, static_cast<double>(i * i % 17)); };
  const problem<complex> p(50, 50, [&](int64_t row, int64_t column) {
    return phase(row) * laplacian(row, column) * std::conj(phase(column));
  });
  const st::vector<complex> mode(ctx(), std::views::iota(0, 2500) | std::views::transform(phase) |
                                            std::ranges::to<std::vector>());
  const auto report = report_for(ctx(), p, {}, {.near_null_space = {mode.view()}});
  EXPECT_EQ(report.method, st::method::cg);
  EXPECT_LE(report.iterations, 25);
  EXPECT_GT(report_for(ctx(), p, {}).iterations, 2 * report.iterations);
}

/// A plane truss of squares and their diagonals, held at one end, and its three rigid motions.
struct truss : problem<double> {
  truss(int64_t length, int64_t height) : problem(2 * length, height, laplacian) {
    pattern.entries.clear();
    values.clear();
    const auto add = [&](int64_t row, int64_t column, double value) {
      pattern.entries.push_back({row, column});
      values.push_back(value);
    };
    for (int64_t node = 0; node < length * height; ++node) {
      const int64_t x = node / height;
      const int64_t y = node % height;
      motions[0].append_range(std::array{1.0, 0.0});
      motions[1].append_range(std::array{0.0, 1.0});
      motions[2].append_range(std::array{-static_cast<double>(y), static_cast<double>(x)});
      for (const std::array<int, 2> way : {std::array{0, 1}, {1, -1}, {1, 0}, {1, 1}}) {
        const std::array ends{node, node + way[0] * height + way[1]};
        const bool is_inside = x + way[0] < length && y + way[1] >= 0 && y + way[1] < height;
        for (int cell = 0; cell < (is_inside ? 16 : 0); ++cell) {
          const int i = cell / 4;
          const int j = cell % 4;
          add(2 * ends[i / 2] + i % 2, 2 * ends[j / 2] + j % 2,
              (i / 2 == j / 2 ? 1 : -1) * way[i % 2] * way[j % 2]);
        }
      }
      for (int part = 0; part < (x == 0 ? 2 : 0); ++part) {
        add(2 * node + part, 2 * node + part, 1);
      }
    }
  }

  std::array<std::vector<double>, 3> motions;
};

TEST_P(Multigrid, ElasticityGainsFromNodesAndRigidMotions) {
  const truss p(120, 16);
  const std::array motions{st::vector<double>(ctx(), p.motions[0]),
                           st::vector<double>(ctx(), p.motions[1]),
                           st::vector<double>(ctx(), p.motions[2])};
  st::solve_options<double> options{
      .near_null_space = {motions[0].view(), motions[1].view(), motions[2].view()}};
  const int64_t by_nodes = report_for(ctx(), p, {.block_size = 2}).iterations;
  const int64_t with_motions = report_for(ctx(), p, {.block_size = 2}, options).iterations;
  EXPECT_LT(2 * by_nodes, report_for(ctx(), p, {.block_size = 1}).iterations);
  EXPECT_EQ(report_for(ctx(), p, {}).iterations, by_nodes);
  EXPECT_LT(with_motions, by_nodes);
  EXPECT_LE(with_motions, 30);

  // A block format names the nodes, and a mode that is given twice does no harm.
  options.near_null_space.push_back(motions[0].view());
  const auto blocks =
      st::convert<st::bsr_matrix>(ctx(), as_coo(ctx(), p.pattern, p.values), {.block = {2, 2}});
  const auto report = solved(ctx(), blocks, p.b, options).report;
  EXPECT_EQ(report.preconditioner, "amg");
  EXPECT_NEAR(report.iterations, with_motions, 3);
}

TEST_P(Multigrid, TakesNewValues) {
  for (const st::amg& kind : {st::amg{}, st::amg{.same_on_every_device = true}}) {
    auto solver =
        st::make_solver(ctx(), diffusion(50, 50, uniform).matrix(ctx()), {.preconditioner = kind});
    for (const double scale : {1e3, 1e-3}) {
      const auto p = diffusion(50, 50, [=](int64_t a, int64_t /*b*/) {
        return scale * (1 + static_cast<double>(a) / 500);
      });
      solver.update_values(ctx(), st::vector<double>(ctx(), p.values));
      st::vector<double> x(ctx(), 2500);
      const auto report = solver.solve(ctx(), st::vector<double>(ctx(), p.b), x);
      EXPECT_LE(p.residual(st::to_host(ctx(), x)), 1e-8);
      EXPECT_LE(report.iterations, report_for(ctx(), p, kind).iterations + 6);
    }
  }
}

}  // namespace
