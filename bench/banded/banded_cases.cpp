// The cases of banded solvers, which have shapes of their own in place of the suite's matrices.
#include <ranges>

#include "banded/systems.hpp"
#include "peers/available.hpp"

namespace stipple::bench {
namespace {

constexpr std::int64_t most_unknowns = 1 << 24;

/// A member's size is the rows of a system. Its name begins with the layout.
std::vector<suite_member> shapes(const char* layout, const char* size_class,
                                 std::initializer_list<int> sizes) {
  std::vector<suite_member> list;
  for (const int rows : sizes) {
    list.push_back({std::format("{}-{}", layout, rows), size_class, {}, rows});
  }
  return list;
}

std::vector<suite_member> joined(std::initializer_list<std::vector<suite_member>> lists) {
  return lists | std::views::join | std::ranges::to<std::vector>();
}

banded_problem problem_of(const workbench& bench, const std::string& case_name) {
  using enum banded_layout;
  const std::string& name = bench.member.name;
  const std::int64_t unknowns = std::min(most_unknowns, bench.chosen.tiled_entries);
  const std::int64_t rows = std::min(bench.member.size, unknowns);
  return {.type = bench.chosen.type,
          .reach = is_under(case_name, "pentadiagonal") ? 2 : 1,
          .layout = name.starts_with("interleaved") ? interleaved
                    : name.starts_with("columns")   ? columns
                                                    : strided,
          .rows = static_cast<int>(rows),
          .systems = name.starts_with("single") ? 1 : static_cast<int>(unknowns / rows)};
}

std::vector<peer> peers_of(machine& device, const banded_problem& job) {
  if constexpr (has_cuda) {
    if (device.is_gpu()) {
      return cusparse_banded_peers(job, device.ctx());
    }
  }
  return mkl_banded_peers(job, device.ctx().threads());
}

/// Peers overwrite their operands. Each call restores them first, and that time is taken off.
void compare(const workbench& bench, checked_output& output, std::vector<peer> peers,
             const call& restore, row& result) {
  for (peer& other : peers) {
    other.prepare = [&restore, prepare = other.prepare]() -> call {
      return [&restore, solve = prepare()] {
        restore();
        solve();
      };
    };
  }
  peer_timing fastest = measure_peers(bench, output, peers);
  const auto time = [&](const call& work) {
    return median_us(bench.device, work, bench.milliseconds_on(bench.device));
  };
  const double restoring_us = peers.empty() ? 0 : time(restore);
  if (!fastest.name.empty() && fastest.best.us <= restoring_us) {
    result.notes.emplace_back("no peer: its time is lost in the noise of restoring");
    result.lacks_a_peer = true;
    return;
  }
  fastest.best.us -= restoring_us;
  for (auto& [name, us] : fastest.each_us) {
    us -= restoring_us;
  }
  if (fastest.best.mixed_us) {
    *fastest.best.mixed_us -= restoring_us;
  }
  if (fastest.best.graph_us) {
    constexpr int calls = 20;
    *fastest.best.graph_us -= time(bench.device.launches()->captured(restore, calls)) / calls;
  }
  record_peer(fastest, result);
}

template <class T>
void run_cases(const workbench& bench, std::span<const std::string> cases) {
  std::optional<banded_systems<T>> systems;
  for (const auto& name : cases) {
    bench.run_case(name, [&](row& result) {
      const banded_problem shape = problem_of(bench, name);
      result.nnz = std::int64_t{shape.rows} * shape.systems;
      bench.refuse_unless_fits(result.nnz * sizeof(T) * (4 * shape.reach + 4));
      if (!systems) {
        systems.emplace(bench.device, shape);
      }
      const bool pivots = name.ends_with("/pivoting");
      measure(
          bench, *systems, [&] { systems->solve(pivots ? pivoting::partial : pivoting::none); },
          result);
      result.figures["setup_us"] = 0;
      record_floor(bench.device, systems->compulsory_bytes(), result);
      if (bench.chosen.peers) {
        compare(
            bench, *systems, peers_of(bench.device, systems->for_peers(pivots)),
            [&] { systems->restore(); }, result);
      }
    });
  }
}

void run_banded(const workbench& bench, std::span<const std::string> cases) {
  with_value_type(bench.chosen.type, [&]<class T>(T) { run_cases<T>(bench, cases); });
}

family banded_family(const std::string& name, std::vector<suite_member> members) {
  return {.cases = {name + "/pivoting", name + "/no-pivoting"},
          .run = run_banded,
          .own_members = std::move(members)};
}

}  // namespace

family tridiagonal_family() {
  const auto sizes = {64, 256, 513, 1024, 4096};
  return banded_family("tridiagonal", joined({shapes("single", "small", {64, 1024, 16384, 262144}),
                                              shapes("single", "generated", {most_unknowns}),
                                              shapes("strided", "generated", sizes),
                                              shapes("interleaved", "generated", sizes)}));
}

family tridiagonal_columns_family() {
  return banded_family("tridiagonal-columns",
                       shapes("columns", "generated", {256, 4096, 65536, 1048576}));
}

family pentadiagonal_family() {
  return banded_family("pentadiagonal", joined({shapes("interleaved", "generated", {64, 512, 4096}),
                                                shapes("strided", "generated", {512})}));
}

}  // namespace stipple::bench
