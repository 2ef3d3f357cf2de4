// Factors that kernels work out from numbers in memory, and the vectors that they scale.
#pragma once

#include "core/arithmetic.hpp"

namespace stipple::detail {

/// The public `quotient`, as kernels take it.
template <class T>
struct quotient_factor {
  static constexpr int pairs = 2;

  T constant{1};
  const T* above[pairs]{};
  const T* below[pairs]{};

  [[nodiscard]] STIPPLE_SHARED bool is_constant() const {
    return above[0] == nullptr && below[0] == nullptr;
  }

  [[nodiscard]] STIPPLE_SHARED T get() const {
    T result = constant;
    for (int i = 0; i < pairs && (above[i] != nullptr || below[i] != nullptr); ++i) {
      T part = above[i] == nullptr ? T{1} : *above[i];
      if (below[i] != nullptr) {
        const T divisor = *below[i];
        part = is_zero(part) && is_zero(divisor) ? T{} : divided(part, divisor);
      }
      result = result * part;
    }
    return result;
  }
};

/// A vector whose factor has been read.
template <class T>
struct open_term {
  T factor;
  const T* values;
  bool counts;

  /// Reads nothing if the factor is zero.
  [[nodiscard]] STIPPLE_SHARED T load(int64_t i) const { return load_beside(values, i); }

  /// Likewise for another vector of the same product.
  [[nodiscard]] STIPPLE_SHARED T load_beside(const T* other, int64_t i) const {
    return counts ? T(other[i]) : T{};
  }

  /// sum + factor * loaded.
  [[nodiscard]] STIPPLE_SHARED T added_to(T sum, T loaded) const {
    return counts ? multiply_add(sum, factor, loaded) : sum;
  }
};

template <class T>
struct scaled_values {
  quotient_factor<T> factor;
  const T* values = nullptr;

  [[nodiscard]] STIPPLE_SHARED open_term<T> open() const {
    const T known = factor.get();
    return {known, values, !is_zero(known)};
  }
};

/// What a step loads from two vectors.
template <class X, class Y = X>
struct two_values {
  X x;
  Y y;
};

}  // namespace stipple::detail
