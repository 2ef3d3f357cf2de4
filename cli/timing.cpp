#include "timing.hpp"

#include <algorithm>
#include <array>
#include <chrono>

namespace stipple::cli {

double seconds_for(context& ctx, const std::function<void()>& work) {
  using clock = std::chrono::steady_clock;
  ctx.synchronize();
  const auto start = clock::now();
  work();
  ctx.synchronize();
  return std::chrono::duration<double>(clock::now() - start).count();
}

double seconds_per_call(context& ctx, const std::function<void()>& call,
                        const std::function<double(double)>& agreed) {
  // Long enough that the clock and the final wait do not show.
  constexpr double shortest_batch = 0.005;
  std::int64_t calls = 1;
  const auto time_batch = [&] {
    return agreed(seconds_for(ctx, [&] {
      for (std::int64_t i = 0; i < calls; ++i) {
        call();
      }
    }));
  };
  // Beside this, a warm-up counts for little.
  constexpr double never_again = 2;
  if (const double first = time_batch(); first > never_again) {
    return first;
  }
  while (time_batch() < shortest_batch) {
    calls *= 2;
  }
  std::array<double, 5> batches{};
  std::ranges::generate(batches, time_batch);
  std::ranges::sort(batches);
  return batches[batches.size() / 2] / static_cast<double>(calls);
}

}  // namespace stipple::cli
