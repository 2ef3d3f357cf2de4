// Counter-based random numbers: each is a function of a key and a counter alone, so any thread may
// draw any of them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace stipple::detail::io {

class random_stream {
 public:
  explicit random_stream(std::uint64_t seed) : key_(seed) {}

  /// SplitMix64.
  [[nodiscard]] std::uint64_t bits(std::uint64_t counter) const {
    std::uint64_t z = key_ + (counter + 1) * 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31U);
  }

  /// Uniform in (-1, 1). Rounding 64 bits, unlike scaling 53, leaves no trailing zeros in the
  /// mantissas of small numbers.
  template <class Real>
  [[nodiscard]] Real uniform(std::uint64_t counter) const {
    constexpr Real largest = 1 - std::numeric_limits<Real>::epsilon() / 2;
    const auto number = static_cast<Real>(static_cast<std::int64_t>(bits(counter)));
    return std::clamp(number * static_cast<Real>(0x1p-63), -largest, largest);
  }

  [[nodiscard]] random_stream substream(std::uint64_t counter) const {
    return random_stream(bits(counter));
  }

 private:
  std::uint64_t key_;
};

}  // namespace stipple::detail::io
