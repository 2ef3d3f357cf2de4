#pragma once

#include "core/scalar.hpp"

namespace stipple::detail {

/// It holds a value of any type exactly, so that what handles few values is built once.
using any_value = complex<double>;

template <class T>
STIPPLE_SHARED any_value as_any_value(T x) {
  if constexpr (!is_complex<T>) {
    return {x, 0};
  } else if constexpr (std::is_same_v<T, native_t<T>>) {
    return {x.real, x.imag};
  } else {
    return {x.real(), x.imag()};
  }
}

template <class T>
STIPPLE_SHARED T rounded_to(any_value x) {
  if constexpr (is_complex<T>) {
    return {static_cast<real_t<T>>(x.real), static_cast<real_t<T>>(x.imag)};
  } else {
    return static_cast<T>(x.real);
  }
}

}  // namespace stipple::detail
