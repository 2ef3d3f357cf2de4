// The core's arithmetic, for the std::complex numbers that files and generators deal in.
#pragma once

#include <bit>

#include "core/structure.hpp"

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

}  // namespace stipple::detail::io
