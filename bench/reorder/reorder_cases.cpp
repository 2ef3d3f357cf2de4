// The cases that order the rows of A + A^T: by colour, and by reverse Cuthill-McKee.
#include <format>
#include <stipple/combine.hpp>
#include <stipple/reorder.hpp>

#include "peers/available.hpp"
#include "peers/ordering.hpp"
#include "trial.hpp"

namespace stipple::bench {
namespace {

using pattern_view = csr_view<double>;
using numbers = std::vector<std::int32_t>;

/// The peers take only symmetric patterns.
csr_matrix<double> symmetric_pattern(context& host, const host_matrix& a) {
  if (a.rows != a.cols) {
    throw error(errc::over_limit, "it is not square");
  }
  const pattern_view given{a.rows,           a.cols,           a.nnz(),
                           a.offsets.data(), a.columns.data(), a.real.data()};
  return add(host, given, transposed(given));
}

std::span<const std::int32_t> columns_of(const pattern_view& a, std::int64_t row) {
  return {a.columns + a.offsets[row], a.columns + a.offsets[row + 1]};
}

/// By one serial pass in the order of the rows.
std::int64_t count_greedy_colours(const pattern_view& a) {
  numbers colours(a.rows);
  // For each colour, the last row that found it taken.
  std::vector<std::int64_t> taken_for;
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (const std::int32_t column : columns_of(a, row)) {
      if (column < row) {
        taken_for[colours[column]] = row;
      }
    }
    const auto free = std::ranges::find_if(taken_for, [&](auto last) { return last != row; });
    colours[row] = static_cast<std::int32_t>(free - taken_for.begin());
    if (free == taken_for.end()) {
      taken_for.push_back(-1);
    }
  }
  return std::ssize(taken_for);
}

/// Throws unless every row is listed once.
numbers positions_in(const numbers& permutation) {
  numbers positions(permutation.size(), -1);
  for (std::int32_t at = 0; const std::int32_t row : permutation) {
    if (row < 0 || row >= std::ssize(positions) || std::exchange(positions[row], at++) >= 0) {
      throw std::runtime_error(std::format("the permutation has a stray or repeated {}", row));
    }
  }
  return positions;
}

std::int64_t bandwidth_under(const pattern_view& a, const numbers& positions) {
  std::int32_t widest = 0;
#pragma omp parallel for reduction(max : widest)
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (const std::int32_t column : columns_of(a, row)) {
      widest = std::max(widest, positions[row] - positions[column]);
    }
  }
  return widest;
}

/// Throws unless each row has a colour that its neighbours lack.
std::int64_t count_colours(const pattern_view& a, numbers colours) {
  std::int64_t wrong = 0;
#pragma omp parallel for reduction(+ : wrong)
  for (std::int64_t row = 0; row < a.rows; ++row) {
    const auto clashes = [&](auto column) {
      return column != row && colours[column] == colours[row];
    };
    wrong += colours[row] < 0 || std::ranges::any_of(columns_of(a, row), clashes) ? 1 : 0;
  }
  if (wrong > 0) {
    throw std::runtime_error(std::format("{} rows have no colour, or a neighbour's", wrong));
  }
  std::ranges::sort(colours);
  return std::ranges::unique(colours).begin() - colours.begin();
}

class ordering_output final : public checked_output {
 public:
  ordering_output(machine& device, const pattern_view& on_host, bool has_colours)
      : colours(device.ctx(), has_colours ? on_host.rows : 0),
        permutation(device.ctx(), on_host.rows),
        device_(device),
        on_host_(on_host) {}

  void reset(bool /*poison*/) override {
    for (auto* const array : {&colours, &permutation}) {
      device_.fill(std::as_writable_bytes(std::span(array->data(), array->size())),
                   std::byte{0xff});
    }
  }

  double check() override {
    const numbers positions = positions_in(to_host(device_.ctx(), permutation));
    quality = colours.size() > 0 ? count_colours(on_host_, to_host(device_.ctx(), colours))
                                 : bandwidth_under(on_host_, positions);
    return 0;
  }

  [[nodiscard]] bool is_heavy() const override { return true; }

  vector<std::int32_t> colours;
  vector<std::int32_t> permutation;
  /// The colours or the bandwidth at the last check.
  std::int64_t quality = 0;

 private:
  machine& device_;
  pattern_view on_host_;
};

std::vector<peer> ordering_peers(const workbench& bench, const ordering_task& task, bool colours) {
  if constexpr (has_cuda) {
    if (colours && bench.device.is_gpu()) {
      return {cusparse_colour_peer(task, bench.device.ctx().stream())};
    }
  }
  if (!colours && !bench.device.is_gpu()) {
    return {scipy_rcm_peer(task, bench.chosen.python, bench.milliseconds_on(bench.device))};
  }
  return {};
}

void time_ordering(const workbench& bench, bool colours, row& result) {
  context& ctx = bench.device.ctx();
  const auto on_host = symmetric_pattern(bench.host.ctx(), bench.matrix);
  const pattern_view host = on_host.view();
  const csr_matrix<double> a(ctx, host);
  ordering_output output(bench.device, host, colours);
  result.type = 'd';
  result.nnz = host.nnz;
  result.figures["setup_us"] = 0;
  const auto work = [&] {
    if (colours) {
      colour(ctx, a, output.colours, output.permutation);
    } else {
      reverse_cuthill_mckee(ctx, a, output.permutation);
    }
  };
  measure(bench, output, work, result);
  record_floor(bench.device, (host.nnz + (colours ? 3 : 2) * host.rows) * sizeof(std::int32_t),
               result);

  std::string note = colours ? "colours" : "bandwidth";
  const auto record = [&, key = note](const std::string& whose, std::int64_t quality) {
    result.figures[whose.empty() ? key : whose + "_" + key] = static_cast<double>(quality);
    note += std::format("{}{} {}", whose.empty() ? "" : ", ", whose, quality);
  };
  record("", output.quality);
  record(colours ? "greedy" : "given",
         colours ? count_greedy_colours(host) : bandwidth(ctx, a).widest());
  if (bench.chosen.peers) {
    const ordering_task task{a.view(), output.colours.data(), output.permutation.data()};
    record_peer(measure_peers(bench, output, ordering_peers(bench, task, colours)), result);
    if (!result.peer.empty()) {
      record("peer", output.quality);
    }
  }
  result.notes.push_back(note);
}

void run_orderings(const workbench& bench, std::span<const std::string> cases) {
  for (const auto& name : cases) {
    bench.run_case(name, [&](row& result) { time_ordering(bench, name == "colour", result); });
  }
}

}  // namespace

family ordering_family() { return {{"colour", "rcm"}, run_orderings, true}; }

}  // namespace stipple::bench
