// Arithmetic on values, for the host and the device.
#pragma once

#include <complex>
#include <type_traits>

#include "core/portability.hpp"

namespace stipple::detail {

/// Laid out and aligned as std::complex, which device code cannot use and whose product calls a
/// library routine.
template <class R>
struct complex {
  R real;
  R imag;

  // It is no aggregate, since nvcc 13.0 can leave unset a member that braces leave out.
  complex() = default;
  STIPPLE_SHARED constexpr explicit complex(R real_part) : real(real_part), imag{} {}
  STIPPLE_SHARED constexpr complex(R real_part, R imag_part) : real(real_part), imag(imag_part) {}

  STIPPLE_SHARED friend complex operator+(complex a, complex b) {
    return {a.real + b.real, a.imag + b.imag};
  }
  STIPPLE_SHARED friend complex operator-(complex a, complex b) {
    return {a.real - b.real, a.imag - b.imag};
  }
  STIPPLE_SHARED friend complex operator*(complex a, complex b) {
    return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
  }
  STIPPLE_SHARED friend bool operator==(complex a, complex b) {
    return a.real == b.real && a.imag == b.imag;
  }
  STIPPLE_SHARED complex& operator+=(complex other) { return *this = *this + other; }
};

template <class T>
struct scalar_traits {
  using real = T;
  using native = T;
};

template <class R>
struct scalar_traits<complex<R>> {
  using real = R;
  using native = complex<R>;
};

template <class R>
struct scalar_traits<std::complex<R>> : scalar_traits<complex<R>> {};

template <class T>
using real_t = typename scalar_traits<T>::real;

template <class T>
using native_t = typename scalar_traits<T>::native;

template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, real_t<T>>;

/// The unsigned integer as wide as a real number.
template <class R>
using bits_of = std::conditional_t<sizeof(R) == sizeof(uint32_t), uint32_t, uint64_t>;

template <class T>
STIPPLE_SHARED T conjugate_if(bool wanted, T value) {
  if constexpr (is_complex<T>) {
    value.imag = wanted ? -value.imag : value.imag;
  }
  return value;
}

template <class T>
STIPPLE_SHARED T without_imaginary_part(T value) {
  if constexpr (is_complex<T>) {
    value.imag = 0;
  }
  return value;
}

/// sum + a * x in the type of the sum, spelled so that compilers fuse every step.
template <class Sum, class A, class X>
STIPPLE_SHARED Sum multiply_add(Sum sum, A a, X x) {
  if constexpr (is_complex<A>) {
    return {sum.real + a.real * x.real - a.imag * x.imag,
            sum.imag + a.real * x.imag + a.imag * x.real};
  } else {
    return sum + static_cast<Sum>(a) * static_cast<Sum>(x);
  }
}

template <class T>
const native_t<T>* native(const T* values) {
  return reinterpret_cast<const native_t<T>*>(values);
}

template <class T>
native_t<T>* native(T* values) {
  return reinterpret_cast<native_t<T>*>(values);
}

}  // namespace stipple::detail
