// A cube cooling through its faces: finite elements in space, Crank-Nicolson in time. One solver
// serves every step, and takes new values when the step's length changes.
#include <cmath>
#include <cstdio>
#include <numbers>
#include <stipple/stipple.hpp>
#include <vector>

namespace st = stipple;

namespace {

constexpr int cells = 32;  // along an edge of the unit cube
constexpr double width = 1.0 / cells;
constexpr int elements = cells * cells * cells;
constexpr int corners = 8;
constexpr int inner = cells - 1;
constexpr int unknowns = inner * inner * inner;
constexpr double pi = std::numbers::pi;

/// The unknown at a node, or -1 on the faces, which are held at zero.
int unknown_at(int i, int j, int k) {
  const bool on_a_face = i % cells == 0 || j % cells == 0 || k % cells == 0;
  return on_a_face ? -1 : ((k - 1) * inner + j - 1) * inner + i - 1;
}

/// The eight unknowns of each element. A corner's three bits are its place along the axes.
std::vector<int> mesh() {
  std::vector<int> nodes;
  nodes.reserve(elements * corners);
  for (int e = 0; e < elements; ++e) {
    for (int c = 0; c < corners; ++c) {
      nodes.push_back(
          unknown_at(e % cells + c % 2, e / cells % cells + c / 2 % 2, e / cells / cells + c / 4));
    }
  }
  return nodes;
}

/// M + weight * K for each trilinear element, from the mass and stiffness of a linear one.
std::vector<double> element_matrices(double weight) {
  std::vector<double> values(elements * corners * corners);
  for (int n = 0; n < std::ssize(values); ++n) {
    const int differing = (n / corners % corners) ^ (n % corners);
    double mass = 1;
    double stiffness = 0;
    for (const int axis : {1, 2, 4}) {
      const bool apart = (differing & axis) != 0;
      const double line_mass = apart ? width / 6 : width / 3;
      stiffness = stiffness * line_mass + mass * (apart ? -1 : 1) / width;
      mass *= line_mass;
    }
    values[n] = mass + weight * stiffness;
  }
  return values;
}

/// The exact temperature: the cube's slowest mode keeps its shape as it fades.
st::vector<double> temperature_at(st::context& ctx, double time) {
  const auto wave = [](int index) { return std::sin(pi * width * (index % inner + 1)); };
  std::vector<double> u(unknowns);
  for (int n = 0; n < unknowns; ++n) {
    u[n] = std::exp(-3 * pi * pi * time) * wave(n) * wave(n / inner) * wave(n / inner / inner);
  }
  return {ctx, u};
}

/// Returns the relative error at the end.
double simulate(st::context& ctx) {
  // Each step solves (M + dt/2 K) next = (M - dt/2 K) now.
  double dt = 0.001;
  const std::vector<int> nodes = mesh();
  st::assembler<double> parts(ctx, unknowns, unknowns, {.skip_negative = true});
  parts.insert_blocks(ctx, {corners, corners}, nodes, nodes, element_matrices(dt / 2));
  auto left = parts.freeze<st::csr_matrix>(ctx);
  st::csr_matrix<double> right(ctx, left.view());
  const auto refill = [&](st::csr_matrix<double>& a, double weight) {
    parts.refill(ctx, st::vector<double>(ctx, element_matrices(weight)), a.values());
  };
  refill(right, -dt / 2);
  auto solver = st::make_solver(ctx, left, {.has_guess = true});

  double time = 0;
  st::vector<double> u = temperature_at(ctx, time);
  st::vector<double> b(ctx, unknowns);
  const auto advance = [&](int steps) {
    for (int step = 0; step < steps; ++step, time += dt) {
      st::multiply(ctx, right, u, b);
      if (const st::solve_report report = solver.solve(ctx, b, u); !report.converged()) {
        throw std::runtime_error(st::name_of(report.outcome));
      }
    }
  };
  advance(20);

  dt *= 2;
  refill(left, dt / 2);
  refill(right, -dt / 2);
  solver.update_values(ctx, left.values());
  advance(15);

  const st::vector<double> exact = temperature_at(ctx, time);
  st::add(ctx, u, st::scaled(-1.0, exact), u);
  return st::two_norm(ctx, u) / st::two_norm(ctx, exact);
}

}  // namespace

int main() {
  try {
    auto ctx = st::context::best();
    const double error = simulate(ctx);
    std::printf("%d unknowns on %s, error %.1e\n", unknowns, ctx.hardware().c_str(), error);
    // The mesh and the steps account for 0.15%.
    return error < 0.002 ? 0 : 1;
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "cooling_cube: %s\n", failure.what());
    return 1;
  }
}
