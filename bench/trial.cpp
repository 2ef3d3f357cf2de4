#include "trial.hpp"

#include <algorithm>
#include <format>

#include "machine/timing.hpp"

namespace stipple::bench {
namespace {

/// Enough calls to hide the launch of the graph itself, and few where each is slow.
int calls_per_graph(double call_us) {
  return static_cast<int>(std::clamp(500 / call_us, 1.0, 50.0));
}

/// Throws if the output is wrong, and else returns its error.
using checker = std::function<double(const call&)>;

timing check_and_time_heavy(const workbench& bench, const checker& check, const call& work) {
  double first_us = 0;
  const double error = check([&] { first_us = wall_us(bench.device.ctx(), work); });
  return {sparing_median_us(bench.device, work, bench.milliseconds_on(bench.device), first_us),
          error};
}

timing check_and_time(const workbench& bench, const checked_output& output, const checker& check,
                      const call& work) {
  if (output.is_heavy()) {
    return check_and_time_heavy(bench, check, work);
  }
  const auto time = [&](const call& timed) {
    return median_us(bench.device, timed, bench.milliseconds_on(bench.device));
  };
  timing result{.error = check(work)};
  result.us = time(work);

  launcher* launches = bench.device.launches();
  if (launches == nullptr || bench.member.matrix_class != "small") {
    return result;
  }
  result.mixed_us = time([&] {
    launches->launch_unrelated();
    work();
  });
  call single;
  try {
    single = launches->captured(work, 1);
  } catch (const std::exception& failure) {
    result.notes.push_back(std::format("no graph: {}", failure.what()));
    return result;
  }
  check(single);
  const int calls = calls_per_graph(result.us);
  result.graph_us = time(launches->captured(work, calls)) / calls;
  return result;
}

/// A peer need not promise to ignore the old output, so a NaN that survives does not rule it out.
double check_leniently(checked_output& output, const call& work) {
  try {
    return check_once(output, work);
  } catch (const std::runtime_error&) {
    output.reset(false);
    work();
    return output.check();
  }
}

timing time_peer(const workbench& bench, checked_output& output, const peer& other,
                 double& setup_us) {
  if (other.run_elsewhere) {
    timing result;
    result.error = check_once(output, [&] { result.us = other.run_elsewhere(); });
    return result;
  }
  call work;
  setup_us = wall_us(bench.device.ctx(), [&] { work = other.prepare(); });
  return check_and_time(
      bench, output, [&](const call& once) { return check_leniently(output, once); }, work);
}

void keep_least(std::optional<double>& least, std::optional<double> other) {
  if (other && (!least || *other < *least)) {
    least = other;
  }
}

void record(const timing& times, const std::string& prefix, row& result) {
  result.figures[prefix + "us"] = times.us;
  result.figures[prefix + "error"] = times.error;
  if (times.graph_us) {
    result.figures[prefix + "graph_us"] = *times.graph_us;
  }
  if (times.mixed_us) {
    result.figures[prefix + "mixed_us"] = *times.mixed_us;
  }
}

void record_each(const peer_timing& fastest, row& result) {
  for (const auto& [name, us] : fastest.each_us) {
    result.figures[name + "_us"] = us;
  }
  result.notes.insert(result.notes.end(), fastest.best.notes.begin(), fastest.best.notes.end());
}

}  // namespace

double check_once(checked_output& output, const call& work) {
  output.reset(true);
  work();
  return output.check();
}

void measure(const workbench& bench, checked_output& output, const call& work, row& result) {
  const auto times = check_and_time(
      bench, output, [&](const call& once) { return check_once(output, once); }, work);
  // A call that leaves scratch or flags in disorder is right only the first time.
  check_once(output, work);
  record(times, "", result);
  result.notes.insert(result.notes.end(), times.notes.begin(), times.notes.end());
}

peer_timing measure_peers(const workbench& bench, checked_output& output,
                          std::span<const peer> peers) {
  peer_timing fastest;
  auto& best = fastest.best;
  for (const auto& other : peers) {
    const auto& name = other.name;
    try {
      double setup_us = 0;
      const auto times = time_peer(bench, output, other, setup_us);
      if (fastest.name.empty() || times.us < best.us) {
        fastest.name = name;
        fastest.setup_us = setup_us;
        best.us = times.us;
        best.error = times.error;
      }
      keep_least(best.graph_us, times.graph_us);
      keep_least(best.mixed_us, times.mixed_us);
      fastest.each_us.emplace_back(name, times.us);
      for (const auto& note : times.notes) {
        best.notes.push_back(std::format("{}: {}", name, note));
      }
    } catch (const std::exception& failure) {
      ++fastest.failures;
      // Variants of one peer tend to fail for one reason.
      if (best.notes.empty() || !best.notes.back().ends_with(failure.what())) {
        best.notes.push_back(std::format("{}: {}", name, failure.what()));
      }
    }
  }
  return fastest;
}

void record_peer(const peer_timing& fastest, row& result) {
  record_each(fastest, result);
  result.lacks_a_peer = fastest.failures > 0;
  if (!fastest.name.empty()) {
    result.peer = fastest.name;
    result.figures["peer_setup_us"] = fastest.setup_us;
    record(fastest.best, "peer_", result);
  }
}

void record_further_peer(const peer_timing& fastest, row& result) {
  record_each(fastest, result);
  if (const auto first = result.figure("peer_us")) {
    result.figures["best_peer_us"] =
        fastest.name.empty() ? *first : std::min(*first, fastest.best.us);
  }
}

void record_floor(machine& device, std::size_t bytes, row& result) {
  result.figures["bytes"] = static_cast<double>(bytes);
  result.figures["floor_us"] = static_cast<double>(bytes) / device.bandwidth();
}

}  // namespace stipple::bench
