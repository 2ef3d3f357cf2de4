// The dense side of y = alpha * op(A) * x + beta * z, as kernels take it.
#pragma once

#include "core/scalar.hpp"

namespace stipple::detail {

template <class Y>
struct factor {
  Y value{};
  const Y* address = nullptr;

  [[nodiscard]] STIPPLE_SHARED Y get() const { return address == nullptr ? value : *address; }
};

/// How every row ends.
template <class Y>
struct epilogue {
  Y alpha;
  Y beta;
  const Y* addend;
  Y* y;

  [[nodiscard]] STIPPLE_SHARED bool skips_matrix() const { return alpha == Y{}; }

  /// Whether a row without entries needs no writing.
  [[nodiscard]] STIPPLE_SHARED bool keeps_empty_rows() const { return beta == Y{1} && addend == y; }

  /// For a row whose products are left out, or are yet to be scattered into it.
  STIPPLE_SHARED void start(int64_t row) const { y[row] = beta == Y{} ? Y{} : beta * addend[row]; }

  STIPPLE_SHARED void finish(int64_t row, Y sum) const {
    y[row] = beta == Y{} ? alpha * sum : multiply_add(alpha * sum, beta, addend[row]);
  }
};

template <class X, class Y>
struct product {
  factor<Y> alpha;
  factor<Y> beta;
  const X* x = nullptr;
  const Y* addend = nullptr;
  Y* y = nullptr;
  int64_t x_size = 0;
  int64_t y_size = 0;
  /// Whether the matrix's values are conjugated.
  bool conjugate = false;

  /// Reads the factors.
  [[nodiscard]] STIPPLE_SHARED epilogue<Y> ending() const {
    return {alpha.get(), beta.get(), addend, y};
  }
};

}  // namespace stipple::detail
