// The cases under trsv and trsm.
#include <format>
#include <stipple/convert.hpp>
#include <stipple/triangular.hpp>

#include "convert/operands.hpp"
#include "peers/available.hpp"
#include "peers/substitution.hpp"
#include "triangular/systems.hpp"

namespace stipple::bench {
namespace {

enum class timed : std::uint8_t { optimized, inspected, analysis };

struct triangular_case {
  const char* name;
  timed what;
  bool blocks = false;
  std::int64_t width = 1;
};

constexpr auto triangular_cases =
    std::to_array<triangular_case>({{"trsv/solve", timed::optimized},
                                    {"trsv/inspected", timed::inspected},
                                    {"trsv/analysis", timed::analysis},
                                    {"trsv/bsr", timed::inspected, true},
                                    {"trsm/16", timed::optimized, false, 16}});

/// Holds x to the backward error of a substitution, row by row.
template <class T>
class solution final : public checked_output {
 public:
  solution(machine& device, const host_matrix& lower, const substitution& job)
      : device_(device),
        lower_(lower),
        job_(job),
        host_b_(random_array<T>(random_use::x, lower.rows * job.width)),
        b(device.ctx(), host_b_),
        x(device.ctx(), b.size()) {}

  void reset(bool /*poison*/) override {
    device_.fill(std::as_writable_bytes(std::span(x.data(), x.size())), std::byte{0xff});
  }

  [[nodiscard]] bool is_heavy() const override { return solve_first != nullptr; }

  double check() override {
    if (solve_first) {
      solve_first();
    }
    const auto unknowns = to_host(device_.ctx(), x);
    double worst = 0;
#pragma omp parallel for reduction(max : worst)
    for (std::int64_t column = 0; column < job_.width; ++column) {
      worst = std::max(worst, worst_in(column, unknowns));
    }
    if (worst == std::numeric_limits<double>::infinity()) {
      throw std::runtime_error("a row of the solution is past its backward error");
    }
    return worst;
  }

 private:
  [[nodiscard]] double worst_in(std::int64_t column, const std::vector<T>& unknowns) const {
    using wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;
    struct residual {
      wide rest = 0;
      double size = 0;
      double terms = 0;
    };
    std::vector<residual> rows(lower_.rows);
    const auto add = [&](std::int64_t row, wide term) {
      rows[row] = {rows[row].rest + term,
                   rows[row].size + std::abs(std::real(term)) + std::abs(std::imag(term)),
                   rows[row].terms + 1};
    };
    for (std::int64_t i = 0; i < lower_.rows; ++i) {
      add(i, -wide(rounded<T>(job_.alpha)) * wide(host_b_[i * job_.width + column]));
      for (std::int64_t k = lower_.offsets[i]; k < lower_.offsets[i + 1]; ++k) {
        const std::int64_t j = lower_.columns[k];
        const wide value =
            rounded<T>(job_.op == 'c' ? std::conj(lower_.entry(k)) : lower_.entry(k));
        add(job_.op == 'n' ? i : j,
            value * wide(unknowns[(job_.op == 'n' ? j : i) * job_.width + column]));
      }
    }
    double worst = 0;
    for (const residual& row : rows) {
      const double error = std::abs(row.rest) / (row.size + std::numeric_limits<real_t<T>>::min());
      const bool within = error <= 2 * (row.terms + 4) * std::numeric_limits<real_t<T>>::epsilon();
      worst = within ? std::max(worst, error) : std::numeric_limits<double>::infinity();
    }
    return worst;
  }

  machine& device_;
  const host_matrix& lower_;
  const substitution& job_;
  host_array<T> host_b_;

 public:
  vector<T> b;
  vector<T> x;
  /// Set when the analysis is what is timed.
  call solve_first;
};

/// Uploads the system, in blocks if the case asks.
template <class T>
sparse_arrays upload(const workbench& bench, const element_types& types, const host_matrix& lower,
                     bool blocks) {
  context& ctx = bench.device.ctx();
  sparse_arrays csr = upload_pattern(ctx, types, lower);
  copy(ctx, lower.entries<T>(), vector_view{static_cast<T*>(csr.values), csr.count, ctx.space()});
  if (!blocks) {
    return csr;
  }
  const any_view<T> source{pattern_of(csr, types, ctx.space()), static_cast<const T*>(csr.values)};
  const auto owner = std::make_shared<any_matrix<T>>(
      convert(ctx, source, {format::bsr, source.wide_indices}, {.block = bench.chosen.block}));
  const any_view<T> bsr = owner->view();
  // NOLINTBEGIN(cppcoreguidelines-pro-type-const-cast): nothing writes them
  return {format::bsr,
          bsr.rows,
          bsr.cols,
          bsr.blocks,
          bsr.block,
          const_cast<void*>(bsr.offsets),
          const_cast<void*>(bsr.columns),
          owner->values().data,
          owner};
  // NOLINTEND(cppcoreguidelines-pro-type-const-cast)
}

/// `chosen` picks the call to time from each peer's.
std::vector<peer> peers_on(machine& device, const substitution& job,
                           const std::function<call(const substitution_calls&)>& chosen) {
  std::vector<peer> peers;
  const auto add = [&](const char* name, auto prepare, auto... arguments) {
    peers.push_back({name, [=] { return chosen(prepare(job, arguments...)); }});
  };
  if constexpr (has_cuda) {
    if (device.is_gpu() && job.a.format == format::bsr) {
      add("bsrsv2_no_level", prepare_cusparse_bsr, 0, device.ctx().stream());
      add("bsrsv2_level", prepare_cusparse_bsr, 1, device.ctx().stream());
    } else if (device.is_gpu()) {
      add("cusparse", prepare_cusparse, device.ctx().stream());
    }
  }
  if (!device.is_gpu() && job.a.format == format::csr) {
    add("mkl_optimized", prepare_mkl, 1, device.ctx().threads());
    add("mkl_plain", prepare_mkl, 0, device.ctx().threads());
  }
  return peers;
}

template <class T>
void run_case(const workbench& bench, const triangular_case& entry, const host_matrix& lower,
              row& result) {
  context& ctx = bench.device.ctx();
  const options& chosen = bench.chosen;
  substitution job{.types = {chosen.type, chosen.index_bits, chosen.base},
                   .op = chosen.op == 'c' && !is_complex<T> ? 't' : chosen.op,
                   .alpha = chosen.alpha,
                   .width = entry.width};
  job.a = upload<T>(bench, job.types, lower, entry.blocks);
  solution<T> output(bench.device, lower, job);
  job.b = output.b.data();
  job.x = output.x.data();
  const triangle_view<T> a{
      .whole = {pattern_of(job.a, job.types, ctx.space()), static_cast<const T*>(job.a.values)},
      .transposed = job.op != 'n',
      .conjugated = job.op == 'c'};
  const dense_span<T> x{lower.rows, job.width, order::by_row, 0, output.x.data(), ctx.space()};
  dense_span<T> b = x;
  b.values = output.b.data();
  const auto solve = [&](const auto& prepared) {
    if (job.width == 1) {
      solve_triangular(ctx, prepared, scaled(rounded<T>(job.alpha), output.b), output.x);
    } else {
      solve_triangular(ctx, prepared, scaled(rounded<T>(job.alpha), b), x);
    }
  };
  const auto time = [&](auto prepare) {
    auto prepared = set_up(ctx, prepare, result);
    const call work = [&] { solve(prepared); };
    output.solve_first = entry.what == timed::analysis ? work : nullptr;
    measure(bench, output, output.solve_first ? [&] { prepared = prepare(); } : work, result);
    result.figures["levels"] = static_cast<double>(prepared.levels());
    result.figures["plan_share"] = quotient(prepared.bytes(), job.a.bytes(job.types));
  };
  if (entry.what == timed::inspected) {
    time([&] { return inspect(ctx, a); });
  } else {
    time([&] { return optimize(ctx, a); });
  }
  result.nnz = lower.nnz();
  record_floor(bench.device, job.a.bytes(job.types) + 2 * output.b.size() * sizeof(T), result);
  if (chosen.peers) {
    const auto peers = peers_on(bench.device, job, [&](const substitution_calls& calls) {
      output.solve_first = entry.what == timed::analysis ? calls.solve : nullptr;
      return output.solve_first ? calls.analyse : calls.solve;
    });
    record_peer(measure_peers(bench, output, peers), result);
  }
}

void run_triangular(const workbench& bench, std::span<const std::string> cases) {
  // The copies of a tiled matrix are independent, as the parts of no real system are.
  if (bench.member.matrix_class == "tiled") {
    return;
  }
  std::map<std::int64_t, host_matrix> systems;
  for (const auto& entry : triangular_cases) {
    if (std::ranges::contains(cases, entry.name)) {
      bench.run_case(entry.name, [&](row& result) {
        const std::int64_t step = entry.blocks ? bench.chosen.block.rows : 1;
        if (!systems.contains(step)) {
          systems[step] = dominant_system(bench.matrix, true, step);
        }
        with_value_type(bench.chosen.type, [&](auto zero) {
          run_case<decltype(zero)>(bench, entry, systems[step], result);
        });
      });
    }
  }
}

}  // namespace

family triangular_family() {
  family group{.run = run_triangular, .heavy = true};
  for (const auto& entry : triangular_cases) {
    group.cases.emplace_back(entry.name);
  }
  return group;
}

}  // namespace stipple::bench
