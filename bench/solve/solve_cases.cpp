// The cases cg, solve and multigrid.
#include <numeric>
#include <stipple/generate.hpp>
#include <stipple/solve.hpp>

#include "peers/available.hpp"
#include "shapes.hpp"
#include "solve/posed_system.hpp"
#include "solve/system.hpp"

namespace stipple::bench {
namespace {

constexpr double solve_tolerance = 1e-8;

host_matrix system_of(const workbench& bench, row& result) {
  result.type = 'd';
  const host_matrix& a = bench.matrix;
  bench.refuse_unless_fits(24 * a.nnz() + 80 * a.rows);
  return bench.member.file.empty() ? diffusion_system(a) : definite_system(a);
}

/// Two lengths of a solve. What each solve costs once drops out of the difference of their times.
struct iteration_counts {
  std::int64_t few;
  std::int64_t many;

  /// `with(count)` gives a call that makes so many iterations. The longer solve runs last.
  double iteration_us(const workbench& bench, const std::function<call(std::int64_t)>& with) const {
    const auto time = [&](std::int64_t count) {
      const call work = with(count);
      work();
      return sparing_median_us(bench.device, work, bench.milliseconds_on(bench.device),
                               wall_us(bench.device.ctx(), work));
    };
    const double few_us = time(few);
    return std::max(time(many) - few_us, 0.0) / static_cast<double>(many - few);
  }
};

/// Whole batches that end before the plain method has converged.
iteration_counts counts_within(std::int64_t plain_iterations) {
  const std::int64_t batches = plain_iterations / iterations_per_batch;
  if (batches < 2) {
    throw error(errc::over_limit, "it converges too soon to time an iteration");
  }
  return {std::max<std::int64_t>(batches / 3, 1) * iterations_per_batch,
          batches * iterations_per_batch};
}

void require_count(std::int64_t made, std::int64_t wanted) {
  if (made != wanted) {
    throw std::runtime_error(std::format("it stopped after {} of {} iterations", made, wanted));
  }
}

[[maybe_unused]] peer_timing time_iterations(const workbench& bench, posed_system& posed,
                                             const iteration_counts& counts,
                                             const std::vector<krylov_peer>& solvers) {
  std::vector<peer> peers;
  peers.reserve(solvers.size());
  for (const krylov_peer& other : solvers) {
    peers.push_back({.name = other.name, .run_elsewhere = [&] {
                       const solver_call work = other.prepare();
                       return counts.iteration_us(bench, [&](std::int64_t count) -> call {
                         posed.task.max_iterations = count;
                         return [&work, count] { require_count(work(), count); };
                       });
                     }});
  }
  return measure_peers(bench, posed, peers);
}

void time_cg(const workbench& bench, row& result) {
  context& ctx = bench.device.ctx();
  const host_matrix matrix = system_of(bench, result);
  const auto exact = random_array<double>(random_use::x, matrix.rows);
  const auto right_side = product_on_host(matrix, exact);
  const std::int64_t batches = matrix.nnz() > 4'000'000 ? 3 : 12;
  const auto [plain_x, gains] = plain_cg(matrix, right_side, 1e-11, batches * iterations_per_batch);
  const iteration_counts counts = counts_within(std::ssize(gains));

  // Rounding delays CG a little, and a solve that is cut short returns its best iterate.
  const std::vector<double> zero(matrix.rows);
  const double first_energy = error_energy(matrix, exact, zero);
  const double left = std::accumulate(gains.begin() + counts.many * 3 / 4, gains.end(),
                                      error_energy(matrix, exact, plain_x));
  posed_system posed(
      bench.device, matrix, right_side,
      [&](auto x) { return std::sqrt(error_energy(matrix, exact, x) / first_energy); },
      std::sqrt(left / first_energy));

  const auto ours = [&](std::int64_t count) -> call {
    const solve_options<double> fixed{
        .method = method::cg, .preconditioner = jacobi{}, .tolerance = 0, .max_iterations = count};
    const auto cg = std::make_shared<solver<double>>(
        set_up(ctx, [&] { return make_solver(ctx, posed.a, fixed); }, result));
    return [&, cg, count] { require_count(cg->solve(ctx, posed.b, posed.x).iterations, count); };
  };
  result.figures["error"] =
      check_once(posed, [&] { result.figures["us"] = counts.iteration_us(bench, ours); });
  result.figures["iterations"] = static_cast<double>(counts.many);
  // The matrix and its diagonal are read, and x, r and p are read and written.
  record_floor(bench.device, 12 * matrix.nnz() + (4 + 7 * 8) * matrix.rows, result);
  if constexpr (has_cuda) {
    if (bench.chosen.peers && bench.device.is_gpu()) {
      const auto time = [&](const std::vector<krylov_peer>& solvers) {
        return time_iterations(bench, posed, counts, solvers);
      };
      record_peer(time(cusparse_jacobi_peers(posed.task, bench.device)), result);
      record_further_peer(time({cusparse_sliced_ell_peer(posed.task, bench.device)}), result);
    }
  }
}

peer_timing time_solvers(const workbench& bench, posed_system& posed, row& result) {
  if constexpr (has_cuda) {
    if (bench.device.is_gpu()) {
      auto solvers = cusparse_jacobi_peers(posed.task, bench.device);
      solvers.append_range(cusparse_ic0_peers(posed.task, bench.device));
      std::vector<peer> peers;
      peers.reserve(solvers.size());
      for (const krylov_peer& other : solvers) {
        peers.push_back({other.name, [&]() -> call {
                           return
                               [&result, key = other.name + "_iterations", work = other.prepare()] {
                                 result.figures[key] = static_cast<double>(work());
                               };
                         }});
      }
      return measure_peers(bench, posed, peers);
    }
  }
  int outrun = 0;
  peer_timing fastest = measure_peers(
      bench, posed, petsc_peers(posed.task, bench.device.ctx().threads(), result, outrun));
  fastest.failures -= outrun;
  fastest.setup_us = result.figure(fastest.name + "_setup_us").value_or(0);
  return fastest;
}

/// With a random right-hand side.
posed_system pose(machine& device, const host_matrix& matrix) {
  const auto b =
      std::make_shared<host_array<double>>(random_array<double>(random_use::y, matrix.rows));
  // Stipple's own residual is only in double.
  return {device, matrix, *b, [&matrix, b](auto x) { return relative_residual(matrix, *b, x); },
          1.1 * solve_tolerance};
}

solve_report measure_solve(const workbench& bench, posed_system& posed,
                           const solve_options<double>& chosen, row& result) {
  context& ctx = bench.device.ctx();
  solve_report found;
  measure(bench, posed, [&] { found = solve(ctx, posed.a, posed.b, posed.x, chosen); }, result);
  set_up(ctx, [&] { return make_solver(ctx, posed.a, chosen, solver_use::brief); }, result);
  result.figures["iterations"] = static_cast<double>(found.iterations);
  result.notes.push_back(std::format("{} with {}: {} iterations, setup {:.1f} ms",
                                     name_of(found.method), found.preconditioner, found.iterations,
                                     result.figures["setup_us"] / 1000));
  return found;
}

void time_solve(const workbench& bench, row& result) {
  const host_matrix matrix = system_of(bench, result);
  posed_system posed = pose(bench.device, matrix);
  measure_solve(bench, posed, {}, result);
  if (!bench.chosen.peers) {
    return;
  }
  // Peers stop by their recurrence, which drifts from the true residual.
  posed.bound = 10 * solve_tolerance;
  posed.task.tolerance = solve_tolerance;
  posed.task.max_iterations = solve_options<double>{}.max_iterations;
  const peer_timing fastest = time_solvers(bench, posed, result);
  if (const auto iterations = result.figure(fastest.name + "_iterations")) {
    result.figures["peer_iterations"] = *iterations;
    result.notes.push_back(std::format("{}: {} iterations", fastest.name, *iterations));
  }
  record_peer(fastest, result);
}

void time_multigrid(const workbench& bench, row& result) {
  const auto edge = std::min<std::int64_t>(bench.member.size,
                                           std::llround(std::cbrt(bench.chosen.tiled_entries)));
  bench.refuse_unless_fits(200 * edge * edge * edge);
  const host_matrix matrix = to_host_matrix(generate<double>(bench.host.ctx(), "poisson7", edge));
  result.type = 'd';
  result.nnz = matrix.nnz();
  posed_system posed = pose(bench.device, matrix);
  const solve_report found =
      measure_solve(bench, posed, {.method = method::cg, .preconditioner = amg{}}, result);
  const multigrid_report& hierarchy = found.multigrid.value();
  result.figures["levels"] = hierarchy.levels;
  result.figures["complexity"] = hierarchy.operator_complexity;
  result.notes.push_back(
      std::format("{} levels, complexity {:.2f}", hierarchy.levels, hierarchy.operator_complexity));

  const auto earlier = bench.output.rows();
  const auto first = std::ranges::find(earlier, result.case_name, &row::case_name);
  if (first != earlier.end() && !first->figures.empty()) {
    result.figures["growth"] = result.figures["iterations"] / first->figures.at("iterations");
  }
}

template <void (*time_case)(const workbench&, row&)>
void run_solver_case(const workbench& bench, std::span<const std::string> cases) {
  bench.run_case(cases.front(), [&](row& result) { time_case(bench, result); });
}

/// The copies of a tiled matrix are independent, and the others are not symmetric.
std::optional<std::int64_t> size_for_cg(const suite_member& member, machine& /*device*/) {
  if (member.matrix_class == "tiled" || (member.file.empty() && member.name == "rmat") ||
      (member.matrix_class == "shapes" && !is_symmetric_shape(member.name))) {
    return std::nullopt;
  }
  return member.size;
}

std::optional<std::int64_t> size_for_solve(const suite_member& member, machine& device) {
  const bool whole = device.is_gpu() || member.name == "poisson7";
  return size_for_cg(member, device).transform([&](std::int64_t size) {
    return whole ? size : member.smaller_size;
  });
}

}  // namespace

family cg_family() {
  return {.cases = {"cg"}, .run = run_solver_case<time_cg>, .size_for = size_for_cg};
}

family solve_family() {
  return {.cases = {"solve"}, .run = run_solver_case<time_solve>, .size_for = size_for_solve};
}

family multigrid_family() {
  family group{.cases = {"multigrid"}, .run = run_solver_case<time_multigrid>};
  for (const int edge : {64, 128, 256}) {
    group.own_members.push_back({std::format("poisson7-{}", edge), "generated", {}, edge});
  }
  return group;
}

}  // namespace stipple::bench
