// How a solve's iterations, traffic and memory grow with the ranks.
#include <cmath>
#include <print>

#include "mpi/cases.hpp"

namespace stipple::bench {
namespace {

constexpr double target_growth = 1.5;

/// Poisson's equation on a cube, of which each rank makes its own slab.
mpi::matrix<double> cube_on(const mpi::communicator& ranks, std::int64_t rows_per_rank) {
  const std::int64_t side =
      std::llround(std::cbrt(static_cast<double>(rows_per_rank * ranks.size())));
  const auto layout = mpi::distribution::evenly(ranks, side * side * side);
  mpi::assembler<double> parts(layout, layout);
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> columns;
  std::vector<double> values;
  for (std::int32_t local = 0; local < layout.local_size(); ++local) {
    const std::int64_t row = layout.global_index(local);
    for (const std::int64_t step : {-side * side, -side, -1L, 0L, 1L, side, side * side}) {
      if (step == 0 || row / std::abs(step) % side != (step < 0 ? 0 : side - 1)) {
        rows.push_back(row);
        columns.push_back(row + step);
        values.push_back(step == 0 ? 6 : -1);
      }
    }
  }
  parts.insert(rows, columns, values);
  return parts.assemble();
}

struct scaling_row {
  double iterations;
  double bytes_per_row;
};

scaling_row solve_cube(const mpi::communicator& ranks, std::int64_t rows_per_rank) {
  const mpi::matrix<double> a = cube_on(ranks, rows_per_rank);
  const mpi::vector<double> b(a.rows(), 1);
  mpi::vector<double> x(a.cols());
  const auto busiest = [&](const char* step, double us, double share) {
    const auto [messages, bytes, reductions] = ranks.take_traffic();
    const auto most = [&](std::int64_t count) {
      return ranks.largest(static_cast<double>(count)) / share;
    };
    const std::string line =
        std::format("  {:14} {:9.0f} us, {:6.1f} messages, {:9.0f} bytes, {:5.1f} reductions", step,
                    us / share, most(messages), most(bytes), most(reductions));
    std::ignore = ranks.take_traffic();
    if (ranks.rank() == 0) {
      std::println("{}", line);
    }
  };
  std::ignore = ranks.take_traffic();
  ranks.context().take_peak_bytes();
  std::optional<mpi::solver<double>> solver;
  busiest("setup",
          us_for(ranks, [&] { solver.emplace(a, solve_options<double>{.preconditioner = amg{}}); }),
          1);
  solve_report report = solver->solve(b, x);
  std::ignore = ranks.take_traffic();
  const double us = us_for(ranks, [&] { report = solver->solve(b, x); });
  require(report.converged(), "the cube's solve did not converge");
  busiest("an iteration", us, static_cast<double>(report.iterations));
  const scaling_row row{static_cast<double>(report.iterations),
                        ranks.largest(static_cast<double>(ranks.context().take_peak_bytes()) /
                                      a.rows().local_size())};
  if (ranks.rank() == 0) {
    std::println("{} ranks, {} rows: {} levels, {} iterations, at most {:.0f} bytes a row",
                 ranks.size(), a.rows().size(), report.multigrid.value().levels, row.iterations,
                 row.bytes_per_row);
  }
  return row;
}

}  // namespace

void run_scaling(int rank, int size, std::int64_t rows_per_rank) {
  std::vector<scaling_row> rows;
  for (int count = 1; count < 2 * size; count *= 2) {
    MPI_Comm some = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, rank < count ? 0 : MPI_UNDEFINED, rank, &some);
    if (some != MPI_COMM_NULL) {
      rows.push_back(solve_cube(mpi::connect(some, mpi::device::cpu), rows_per_rank));
      MPI_Comm_free(&some);
    }
  }
  if (rank == 0) {
    const double growth = rows.back().iterations / rows.front().iterations;
    std::println("memory a row grew by {:.2f}, and iterations by {:.2f}; target {}: {}",
                 rows.back().bytes_per_row / rows.front().bytes_per_row, growth, target_growth,
                 growth <= target_growth ? "met" : "MISSED");
  }
}

}  // namespace stipple::bench
