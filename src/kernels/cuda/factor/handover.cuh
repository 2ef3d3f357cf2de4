// Handing finished entries to other blocks in the array of the result. Each is its own flag, so
// neither side needs a fence.
#pragma once

#include "core/arithmetic.hpp"

namespace stipple::detail {

/// Every byte of an entry that has yet to be written. That is a NaN.
inline constexpr int pending_byte = 0xff;

template <class T>
__device__ T pending() {
  if constexpr (is_complex<T>) {
    return {pending<real_t<T>>(), pending<real_t<T>>()};
  } else {
    return bits_as<T>(~bits_of<T>{});
  }
}

template <class T>
__device__ bool is_pending(T value) {
  if constexpr (is_complex<T>) {
    return is_pending(value.real) | is_pending(value.imag);
  } else {
    return static_cast<uint32_t>(bits_as<bits_of<T>>(value) >> (8 * sizeof(T) - 32)) == ~0U;
  }
}

/// A NaN that looks pending becomes another NaN.
template <class T>
__device__ void hand_over(T* entry, T value) {
  if constexpr (is_complex<T>) {
    hand_over(&entry->real, value.real);
    hand_over(&entry->imag, value.imag);
  } else {
    *static_cast<volatile T*>(entry) = is_pending(value) ? bits_as<T>(~bits_of<T>{} >> 1U) : value;
  }
}

template <class T>
__device__ T look_at(const T* entry) {
  if constexpr (is_complex<T>) {
    return {look_at(&entry->real), look_at(&entry->imag)};
  } else {
    return *static_cast<const volatile T*>(entry);
  }
}

// A GPU's division takes a slow path for a zero, which blocks and fill are full of. The product is
// the same for any pivot that is not refused.

template <class T>
__device__ T real_quotient(T x, real_t<T> y) {
  if constexpr (is_complex<T>) {
    return {real_quotient(x.real, y), real_quotient(x.imag, y)};
  } else {
    const T found = (x == 0 ? y : x) / y;
    return x == 0 ? x * y : found;
  }
}

template <class T>
__device__ T quotient(T x, T y) {
  if constexpr (is_complex<T>) {
    return divided(x, y);
  } else {
    return real_quotient(x, y);
  }
}

}  // namespace stipple::detail
