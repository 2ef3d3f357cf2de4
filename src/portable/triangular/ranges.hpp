// How many rows a CPU thread takes at a time.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "core/substitution.hpp"

namespace stipple::detail {

/// The mean number of ranges that have rows in a level, and so can be solved side by side. A
/// range's levels are taken to be spread evenly, so that a few stray ones do not count.
inline double overlap_of(std::span<const uint32_t> levels, int64_t depth, int64_t range_places) {
  constexpr int64_t samples = 256;
  // Odd, to keep out of step with a mesh's lines.
  const int64_t stride = range_places / samples | 1;
  double spans = 0;
  for (int64_t first = 0; first < std::ssize(levels); first += range_places) {
    double count = 0;
    double sum = 0;
    double squares = 0;
    for (int64_t turn = first; turn < std::min(first + range_places, std::ssize(levels));
         turn += stride) {
      const double level = static_cast<double>(levels[turn]) - levels[first];
      count += 1;
      sum += level;
      squares += level * level;
    }
    spans += std::sqrt(12 * std::max(squares * count - sum * sum, 0.0)) / count;
  }
  return spans / static_cast<double>(depth);
}

/// A thread follows the one before it by about two steps, which must be a small part of a range.
inline int64_t step_places_for(int64_t range_places) {
  return std::clamp<int64_t>(std::bit_floor<uint64_t>(range_places / 32), 64, 256);
}

/// A range's part of x stays in a core's cache while its rows go by level. Shorter ranges pass more
/// of x between the cores, which pays only if it keeps more of them busy, as along a slender mesh.
inline int64_t range_places_for(std::span<const uint32_t> levels, int64_t depth, int threads) {
  constexpr int64_t most_rows = 1 << 14;
  constexpr int64_t fewest_rows = 512;
  constexpr int64_t fewest_a_thread = 4;
  constexpr double enough_overlap = 1.5;
  constexpr double worthwhile_gain = 1.25;
  const int64_t rows = std::ssize(levels);
  const auto places_in = [&](int64_t ranges) {
    const int64_t places = ceil_div(rows, ranges);
    return round_up(places, step_places_for(places));
  };
  int64_t ranges = larger(ceil_div(rows, most_rows), fewest_a_thread * threads);
  double overlap = overlap_of(levels, depth, places_in(ranges));
  while (threads > 1 && overlap < enough_overlap * threads && rows >= 2 * ranges * fewest_rows) {
    const double finer = overlap_of(levels, depth, places_in(2 * ranges));
    if (finer <= worthwhile_gain * overlap) {
      break;
    }
    ranges *= 2;
    overlap = finer;
  }
  return places_in(ranges);
}

}  // namespace stipple::detail
