// The operands of sums and products with a sparse result, and the arithmetic of their entries.
#pragma once

#include "core/pattern.hpp"
#include "core/product.hpp"

namespace stipple::detail {

template <class T>
struct combined_values {
  factor<T> alpha;
  /// Of B, in a sum.
  factor<T> beta;
  const T* a = nullptr;
  const T* b = nullptr;
  bool conjugate_a = false;
  bool conjugate_b = false;
  T* c = nullptr;
};

/// A zero factor keeps out whatever it scales.
template <class T>
STIPPLE_SHARED T scaled_unless_zero(T factor, T value) {
  return factor == T{} ? T{} : factor * value;
}

/// An entry of a sum or of an entrywise product. An operand that lacks it gives zero.
template <class T>
struct entry_rule {
  T alpha;
  T beta;
  bool conjugate_a;
  bool conjugate_b;

  STIPPLE_SHARED explicit entry_rule(const combined_values<T>& values)
      : alpha(values.alpha.get()),
        beta(values.beta.get()),
        conjugate_a(values.conjugate_a),
        conjugate_b(values.conjugate_b) {}

  [[nodiscard]] STIPPLE_SHARED T sum(bool has_a, T a, bool has_b, T b) const {
    return (has_a ? scaled_unless_zero(alpha, conjugate_if(conjugate_a, a)) : T{}) +
           (has_b ? scaled_unless_zero(beta, conjugate_if(conjugate_b, b)) : T{});
  }

  [[nodiscard]] STIPPLE_SHARED T product(T a, T b) const {
    return scaled_unless_zero(alpha, conjugate_if(conjugate_a, a) * conjugate_if(conjugate_b, b));
  }
};

/// Two operands and their result.
struct pattern_triple {
  csr_pattern a;
  csr_pattern b;
  csr_pattern c;
};

inline bool share_arrays(const csr_pattern& a, const csr_pattern& b) {
  return a.offsets.data == b.offsets.data && a.columns.data == b.columns.data &&
         a.offsets.wide == b.offsets.wide && a.columns.wide == b.columns.wide && a.rows == b.rows &&
         a.cols == b.cols && a.stored == b.stored && a.base == b.base;
}

}  // namespace stipple::detail
