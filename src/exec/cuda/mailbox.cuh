// Handing numbers from block to block within one kernel.
#pragma once

#include "core/scalar.hpp"

namespace stipple::detail {

/// Hands a number to another block through a box that holds zero bits. The number is its own flag,
/// so neither side needs a fence, which would also empty the L1 cache.
template <class T>
__device__ void post(T* box, T value) {
  if constexpr (is_complex<T>) {
    post(&box->real, value.real);
    post(&box->imag, value.imag);
  } else {
    // Inverted, only one NaN has zero bits, and it becomes the next NaN.
    *reinterpret_cast<volatile bits_of<T>*>(box) =
        larger<bits_of<T>>(~bits_as<bits_of<T>>(value), 1);
  }
}

/// What a box holds, for those who look without emptying it.
template <class T>
struct box_contents {
  using word = bits_of<real_t<T>>;
  static constexpr int parts = sizeof(T) / sizeof(word);

  word words[parts];

  __device__ static box_contents filled_with(word bits) {
    box_contents result;
    for (word& each : result.words) {
      each = bits;
    }
    return result;
  }

  __device__ static box_contents of(const T* box) {
    box_contents result;
    for (int i = 0; i < parts; ++i) {
      result.words[i] = reinterpret_cast<const volatile word*>(box)[i];
    }
    return result;
  }

  [[nodiscard]] __device__ bool is_empty() const { return words[0] == 0 || words[parts - 1] == 0; }

  [[nodiscard]] __device__ T number() const {
    box_contents inverted;
    for (int i = 0; i < parts; ++i) {
      inverted.words[i] = ~words[i];
    }
    return bits_as<T>(inverted);
  }
};

/// Takes the numbers from Count boxes that lie `stride` apart, waits for any that are still on
/// their way, and empties the boxes. Returns their sum.
template <int Count, class T>
__device__ T collect(T* first, int stride) {
  using R = real_t<T>;
  constexpr int parts = sizeof(T) / sizeof(R);
  const auto box = [&](int i) {
    return reinterpret_cast<volatile bits_of<R>*>(first + i / parts * stride) + i % parts;
  };
  bits_of<R> words[Count * parts];
  for (bool missing = true; missing;) {
    missing = false;
#pragma unroll
    for (int i = 0; i < Count * parts; ++i) {
      words[i] = *box(i);
      missing |= words[i] == 0;
    }
  }
  R sum[parts]{};
#pragma unroll
  for (int i = 0; i < Count * parts; ++i) {
    *box(i) = 0;
    sum[i % parts] += bits_as<R>(~words[i]);
  }
  if constexpr (is_complex<T>) {
    return {sum[0], sum[1]};
  } else {
    return sum[0];
  }
}

}  // namespace stipple::detail
