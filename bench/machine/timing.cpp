#include "machine/timing.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

namespace stipple::bench {

double wall_us(context& ctx, const call& work) {
  using clock = std::chrono::steady_clock;
  ctx.synchronize();
  const auto start = clock::now();
  work();
  ctx.synchronize();
  return std::chrono::duration<double, std::micro>(clock::now() - start).count();
}

double median_us(machine& device, const call& work, double milliseconds) {
  constexpr int usual_batches = 7;
  constexpr int fewest_batches = 3;
  const double batch_us = 1000 * milliseconds / usual_batches;

  // Finding the length of a batch is the warm-up. The first call may load code, so it is left out.
  work();
  std::int64_t count = 1;
  double elapsed = device.time_batch(work, count);
  while (elapsed < batch_us / 4) {
    count *= 2;
    elapsed = device.time_batch(work, count);
  }
  std::vector<double> batches(elapsed > 1000 * milliseconds ? fewest_batches : usual_batches);
  count = std::max<std::int64_t>(1, std::llround(static_cast<double>(count) * batch_us / elapsed));

  for (double& time : batches) {
    time = device.time_batch(work, count) / static_cast<double>(count);
  }
  std::ranges::sort(batches);
  return batches[batches.size() / 2];
}

}  // namespace stipple::bench
