// Usage: mpirun -np N stipple-bench-mpi mpi-spmv|mpi-solve [CLASS or MATRIX...]
//        mpirun -np N stipple-bench-mpi mpi-scaling [ROWS_PER_RANK]
#include <cmath>
#include <print>
#include <stipple/mpi.hpp>
#include <stipple/vector_ops.hpp>

#include "mpi/peer.hpp"
#include "solve/system.hpp"
#include "suite.hpp"

namespace stipple::bench {
namespace {

constexpr double target_ratio = 1.5;
constexpr double target_growth = 1.5;

/// A rank's consecutive rows of a matrix that every rank has whole.
struct shared_matrix {
  shared_matrix(const mpi::communicator& ranks, const host_matrix& whole, int node_size = 1)
      : rows(mpi::distribution::evenly(ranks, whole.rows, node_size)),
        cols(mpi::distribution::evenly(ranks, whole.cols, node_size)) {
    const std::int64_t first = first_of(rows);
    const std::int32_t start = whole.offsets[first];
    for (std::int64_t row = first; row <= first + rows.local_size(); ++row) {
      offsets.push_back(whole.offsets[row] - start);
    }
    const csr_view<double> own{rows.local_size(),
                               whole.cols,
                               offsets.back(),
                               offsets.data(),
                               whole.columns.data() + start,
                               whole.real.data() + start};
    ours = mpi::matrix<double>::from_rows(rows, cols, as_any(own));
#ifdef STIPPLE_BENCH_PETSC
    if (ranks.context().space() == memory::host) {
      peer = petsc_with(own, cols.local_size());
    }
#endif
  }

  static std::int64_t first_of(const mpi::distribution& layout) {
    return layout.local_size() == 0 ? 0 : layout.global_index(0);
  }

  static std::span<const double> part_of(const mpi::distribution& layout,
                                         std::span<const double> whole) {
    return whole.subspan(first_of(layout), layout.local_size());
  }

  mpi::distribution rows;
  mpi::distribution cols;
  std::vector<std::int32_t> offsets;
  std::optional<mpi::matrix<double>> ours;
  std::unique_ptr<distributed_peer> peer;
};

/// By the slowest rank.
double us_for(const mpi::communicator& ranks, const std::function<void()>& work) {
  ranks.context().synchronize();
  std::ignore = ranks.sum(0);
  const double start = MPI_Wtime();
  work();
  ranks.context().synchronize();
  return 1e6 * ranks.largest(MPI_Wtime() - start);
}

double median_us(const mpi::communicator& ranks, const std::function<void()>& call) {
  const int calls = 1 + static_cast<int>(1e4 / us_for(ranks, call));
  std::array<double, 7> batches{};
  for (double& each : batches) {
    each = us_for(ranks, [&] {
      for (int i = 0; i < calls; ++i) {
        call();
      }
    });
  }
  std::ranges::sort(batches);
  return batches[batches.size() / 2] / calls;
}

void require(bool holds, const char* complaint) {
  if (!holds) {
    throw std::runtime_error(complaint);
  }
}

struct measured {
  double us = 0;
  /// Infinite without a peer.
  double peer_us = HUGE_VAL;
  std::string note{};
};

measured time_product(const mpi::communicator& ranks, const host_matrix& whole) {
  context& ctx = ranks.context();
  const shared_matrix a(ranks, whole);
  const auto whole_x = random_array<double>(random_use::x, whole.cols);
  const auto check = [&](std::span<const double> y) {
    ranks.together([&] {
      for (std::int64_t row = shared_matrix::first_of(a.rows); const double found : y) {
        double sum = 0;
        double size = 0;
        for (std::int64_t k = whole.offsets[row], last = whole.offsets[++row]; k < last; ++k) {
          sum += whole.real[k] * whole_x[whole.columns[k]];
          size += std::abs(whole.real[k] * whole_x[whole.columns[k]]);
        }
        require(std::abs(found - sum) <= 1e-12 * size, "a product is wrong");
      }
    });
  };
  const std::span<const double> own_x = shared_matrix::part_of(a.cols, whole_x);
  vector<double> x(ctx, own_x);
  vector<double> y(ctx, a.rows.local_size(), std::nan(""));
  a.ours->multiply(x, y);
  measured result{median_us(ranks, [&] { a.ours->multiply(x, y); })};
  check(to_host(ctx, y));
  if (a.peer) {
    fill(ctx, std::nan(""), y);
    result.peer_us =
        median_us(ranks, a.peer->product({x.data(), own_x.size()}, std::span(y.data(), y.size())));
    check(to_host(ctx, y));
  }
  return result;
}

/// The fastest of up to five runs, of which none starts after two seconds.
double fastest_us(const std::function<double()>& run) {
  double fastest = HUGE_VAL;
  double spent = 0;
  for (int runs = 0; runs < 5 && spent < 2e6; ++runs) {
    const double us = run();
    spent += us;
    fastest = std::min(fastest, us);
  }
  return fastest;
}

measured time_solve(const mpi::communicator& ranks, const host_matrix& whole) {
  const csr_view<double> view{whole.rows,           whole.cols,           whole.nnz(),
                              whole.offsets.data(), whole.columns.data(), whole.real.data()};
  const shared_matrix a(ranks, whole, mpi::node_size_of(ranks, as_any(view)));
  const auto whole_b = random_array<double>(random_use::y, whole.rows);
  mpi::vector<double> b(a.rows);
  mpi::vector<double> x(a.cols);
  b.scatter(whole_b);
  const auto check = [&](double most) {
    const std::vector<double> found = x.gather();
    ranks.together([&] {
      require(ranks.rank() > 0 || relative_residual(whole, whole_b, found) <= most,
              "a solution is wrong");
    });
  };
  solve_report report;
  measured result{
      fastest_us([&] { return us_for(ranks, [&] { report = mpi::solve(*a.ours, b, x); }); })};
  check(1.1e-8);
  std::string peer_note;
  for (const auto& [name, options] : petsc_variants()) {
    if (!a.peer || !options.contains("gamg")) {
      continue;
    }
    petsc_outcome outcome;
    try {
      const double us = fastest_us([&] {
        outcome = a.peer->solve(options + " -ksp_rtol 1e-8 -ksp_max_it 20000",
                                shared_matrix::part_of(a.rows, whole_b),
                                std::span(x.local().data, x.local().size));
        return ranks.largest(outcome.us);
      });
      check(1e-7);
      if (us < result.peer_us) {
        result.peer_us = us;
        peer_note = std::format(", {} {}", name, outcome.iterations);
      }
    } catch (const std::runtime_error&) {
      result.note += std::format("{} failed, ", name);
    }
  }
  result.note +=
      std::format("{} {} iterations{}", report.preconditioner, report.iterations, peer_note);
  return result;
}

void run_suite(const mpi::communicator& ranks, bool solves, std::span<char*> names) {
  options chosen;
  for (const std::string_view name : names) {
    const bool is_class = name == "small" || name == "tiled" || name == "generated";
    (is_class ? chosen.classes : chosen.only).emplace_back(name);
  }
  if (const char* const folder = std::getenv("STIPPLE_MATRICES")) {
    chosen.matrices.push_back(std::string(folder) + "/real");
  }
  context host = context::cpu(ranks.context().threads());
  std::vector<double> ratios;
  for (suite_member member : list_suite(chosen)) {
    if (solves && (member.matrix_class == "tiled" || member.name == "rmat")) {
      continue;
    }
    member.size = solves ? member.smaller_size : member.size;
    host_matrix a = build_matrix(member, chosen, host, SIZE_MAX);
    try {
      a = !solves ? std::move(a) : member.file.empty() ? diffusion_system(a) : definite_system(a);
    } catch (const error&) {
      continue;
    }
    const auto [us, peer_us, note] = (solves ? time_solve : time_product)(ranks, a);
    if (std::isfinite(peer_us)) {
      ratios.push_back(peer_us / us);
    }
    if (ranks.rank() == 0) {
      std::println("{:19} {:9} {:12.1f} us  PETSc {:12.1f} us {:6.2f}  {}", member.name,
                   member.matrix_class, us, peer_us, peer_us / us, note);
    }
  }
  double logarithms = 0;
  for (const double ratio : ratios) {
    logarithms += std::log(ratio);
  }
  const double mean = std::exp(logarithms / static_cast<double>(ratios.size()));
  if (ranks.rank() == 0 && !ratios.empty()) {
    std::println("{} ranks, geometric mean of {}: {:.2f}, worst {:.2f}; target {}: {}",
                 ranks.size(), ratios.size(), mean, std::ranges::min(ratios), target_ratio,
                 mean >= target_ratio ? "met" : "MISSED");
  }
}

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

/// On 1, 2, 4 and so on of the ranks, and on all.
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

int run(std::span<char*> words) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const std::string_view name = words.size() > 1 ? words[1] : "";
  try {
    if (name == "mpi-scaling") {
      run_scaling(rank, size, words.size() > 2 ? std::stoll(words[2]) : 262'144);
    } else {
      require(name == "mpi-spmv" || name == "mpi-solve",
              "the cases are mpi-spmv, mpi-solve and mpi-scaling");
      run_suite(mpi::connect(MPI_COMM_WORLD), name == "mpi-solve", words.subspan(2));
    }
    return 0;
  } catch (const std::exception& failure) {
    std::println(stderr, "stipple-bench-mpi: {}", failure.what());
    return MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

}  // namespace
}  // namespace stipple::bench

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): only if printing fails
  int support = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &support);
  const int status = stipple::bench::run({argv, static_cast<std::size_t>(argc)});
  MPI_Finalize();
  return status;
}
