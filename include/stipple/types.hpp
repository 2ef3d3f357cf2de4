// The vocabulary that every other header shares.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>

#define STIPPLE_API __attribute__((visibility("default")))

namespace stipple {

template <class T>
concept value = std::same_as<T, float> || std::same_as<T, double> ||
                std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

template <class I>
concept index = std::signed_integral<I> && (sizeof(I) == 4 || sizeof(I) == 8);

/// Where an array lives. An operation takes arrays in its context's space and never copies them.
enum class memory : std::uint8_t { host, device };

/// What the stored entries stand for. With one triangle, entries in the other are ignored, and so
/// is the imaginary part of a Hermitian diagonal.
enum class structure : std::uint8_t {
  general,
  symmetric_lower,
  symmetric_upper,
  hermitian_lower,
  hermitian_upper
};

/// The release of the loaded library, as "major.minor.patch".
STIPPLE_API const char* version() noexcept;

}  // namespace stipple
