// The suite's products and solves.
#include <cmath>
#include <print>
#include <stipple/vector_ops.hpp>

#include "mpi/cases.hpp"
#include "mpi/peer.hpp"
#include "solve/system.hpp"
#include "suite.hpp"

namespace stipple::bench {
namespace {

constexpr double target_ratio = 1.5;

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

}  // namespace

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

}  // namespace stipple::bench
