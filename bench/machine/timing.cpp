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

double sparing_median_us(machine& device, const call& work, double milliseconds, double first_us) {
  // Beside this, loading code and touching pages count for little.
  constexpr double never_again_us = 2e6;
  constexpr double not_thrice_us = 2e5;
  if (first_us > never_again_us) {
    return first_us;
  }
  const double second_us = device.time_batch(work, 1);
  if (second_us > not_thrice_us) {
    return std::min(first_us, second_us);
  }
  if (second_us < 1000 * milliseconds) {
    return median_us(device, work, milliseconds);
  }
  std::vector times{second_us, device.time_batch(work, 1), device.time_batch(work, 1)};
  std::ranges::sort(times);
  return times[1];
}

}  // namespace stipple::bench
