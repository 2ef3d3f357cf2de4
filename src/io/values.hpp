// The values that files and generators deal in: reals, std::complex numbers and 64-bit integers.
#pragma once

#include <bit>
#include <limits>
#include <stipple/io.hpp>

#include "core/structure.hpp"
#include "io/numbers.hpp"

namespace stipple::detail::io {

template <class Real>
constexpr const char* real_name = std::is_same_v<Real, float> ? "float" : "double";

template <class T>
T after_change(const T& number, value_change change) {
  return std::bit_cast<T>(changed(std::bit_cast<native_t<T>>(number), change));
}

template <class T>
T conjugate_of(const T& number) {
  return after_change(number, value_change::conjugate);
}

/// The least integer has no negative.
template <class T>
bool has_mirror_image(const T& number, file_symmetry symmetry) {
  if constexpr (std::is_integral_v<T>) {
    return symmetry != file_symmetry::skew_symmetric || number != std::numeric_limits<T>::min();
  }
  return true;
}

template <class T>
T mirror_image(const T& number, file_symmetry symmetry) {
  if constexpr (is_complex<T>) {
    if (symmetry == file_symmetry::hermitian) {
      return conjugate_of(number);
    }
  }
  return symmetry == file_symmetry::skew_symmetric ? -number : number;
}

inline int numbers_per_value(file_field field) {
  if (field == file_field::pattern) {
    return 0;
  }
  return field == file_field::complex ? 2 : 1;
}

template <class Real>
bool holds_exactly(std::int64_t number) {
  const auto real = static_cast<Real>(number);
  return real < static_cast<Real>(0x1p63) && static_cast<std::int64_t>(real) == number;
}

/// Throws line_fault.
template <class Real>
Real real_from_integer(std::int64_t number, bool may_round) {
  if (!may_round && !holds_exactly<Real>(number)) {
    refuse_inexact(number, real_name<Real>);
  }
  return static_cast<Real>(number);
}

}  // namespace stipple::detail::io
