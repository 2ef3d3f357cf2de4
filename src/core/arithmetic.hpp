// Magnitudes, quotients and roots that overflow or underflow only if their result does. They never
// branch, so that loops over them vectorise.
#pragma once

#include <cmath>
#include <limits>

#include "core/scalar.hpp"

namespace stipple::detail {

/// first ? a : b. g++ would copy the arithmetic that follows into both arms of that, and then have
/// each vector work through both.
template <class T>
STIPPLE_SHARED T choose(bool first, T a, T b) {
#ifdef __CUDA_ARCH__
  return first ? a : b;
#else
  if constexpr (is_complex<T>) {
    return {choose(first, a.real, b.real), choose(first, a.imag, b.imag)};
  } else {
    const auto mask = -static_cast<bits_of<T>>(first);
    return bits_as<T>((bits_as<bits_of<T>>(a) & mask) | (bits_as<bits_of<T>>(b) & ~mask));
  }
#endif
}

template <class T>
STIPPLE_SHARED bool is_zero(T x) {
  if constexpr (is_complex<T>) {
    return (x.real == 0) & (x.imag == 0);
  } else {
    return x == 0;
  }
}

template <class T>
STIPPLE_SHARED bool is_finite(T x) {
  constexpr auto most = std::numeric_limits<real_t<T>>::max();
  if constexpr (is_complex<T>) {
    const bool has_finite_real = std::fabs(x.real) <= most;
    const bool has_finite_imag = std::fabs(x.imag) <= most;
    return has_finite_real && has_finite_imag;
  } else {
    return std::fabs(x) <= most;
  }
}

template <class T>
STIPPLE_SHARED T negated(T x) {
  if constexpr (is_complex<T>) {
    return {-x.real, -x.imag};
  } else {
    return -x;
  }
}

template <class R>
STIPPLE_SHARED R larger_part(complex<R> x) {
  return larger(std::fabs(x.real), std::fabs(x.imag));
}

/// A power of four near a complex number, and its inverse. Both are normal, whatever the number.
template <class R>
struct complex_scale {
  static constexpr auto step = bits_of<R>{1} << (std::numeric_limits<R>::digits - 1);
  static constexpr auto one = (std::numeric_limits<R>::max_exponent - 1) * step;

  STIPPLE_SHARED explicit complex_scale(complex<R> x)
      : bits((bits_as<bits_of<R>>(larger_part(x)) & (2 * one - 2 * step)) | step) {}

  [[nodiscard]] STIPPLE_SHARED R unit() const { return bits_as<R>(bits); }
  [[nodiscard]] STIPPLE_SHARED R inverse() const { return bits_as<R>(2 * one - bits); }
  [[nodiscard]] STIPPLE_SHARED R root() const { return bits_as<R>((one + bits) / 2); }

  [[nodiscard]] STIPPLE_SHARED R magnitude_in_units(complex<R> x) const {
    const R a = x.real * inverse();
    const R b = x.imag * inverse();
    return std::sqrt(a * a + b * b);
  }

  bits_of<R> bits;
};

/// NaN if either part is, unlike hypot.
template <class T>
STIPPLE_SHARED real_t<T> magnitude(T x) {
  if constexpr (is_complex<T>) {
    const complex_scale<real_t<T>> scale(x);
    return scale.magnitude_in_units(x) * scale.unit();
  } else {
    return std::fabs(x);
  }
}

template <class T>
STIPPLE_SHARED T divided(T x, T y) {
  if constexpr (is_complex<T>) {
    using R = real_t<T>;
    // Smith's method, on halves where its sums could overflow.
    constexpr R large = std::numeric_limits<R>::max() / 2;
    const R scale = choose(larger(larger_part(x), larger_part(y)) > large, R{0.5}, R{1});
    const bool turned = std::fabs(y.real) < std::fabs(y.imag);
    const auto [a, b] = choose(turned, T{x.imag, -x.real}, x);
    const auto [c, d] = choose(turned, T{y.imag, -y.real}, y);
    const R ratio = d / c * scale;
    const auto scaled_sum = [=](R first, R second) { return first * scale + second * ratio; };
    const R divisor = scaled_sum(c, d);
    return {scaled_sum(a, b) / divisor, scaled_sum(b, -a) / divisor};
  } else {
    return x / y;
  }
}

/// The sign of a zero imaginary part picks the side of the cut.
template <class T>
STIPPLE_SHARED T principal_root(T x) {
  if constexpr (is_complex<T>) {
    using R = real_t<T>;
    const complex_scale<R> scale(x);
    const R height = std::fabs(x.imag);
    const R major =
        std::sqrt((std::fabs(x.real) * scale.inverse() + scale.magnitude_in_units(x)) / 2) *
        scale.root();
    const R minor = choose((major == 0) | (height > std::numeric_limits<R>::max()), major,
                           height / (2 * major));
    const T root = choose(x.real < 0, T{minor, major}, T{major, minor});
    return {root.real, std::copysign(root.imag, x.imag)};
  } else {
    return std::sqrt(x);
  }
}

}  // namespace stipple::detail
