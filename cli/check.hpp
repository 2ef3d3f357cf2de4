// Compares a product with a plain serial one that shares no code with the library's.
#pragma once

#include <cmath>
#include <format>
#include <limits>
#include <span>
#include <stipple/csr.hpp>

namespace stipple::cli {

struct operation {
  bool transposed = false;
  bool conjugated = false;
};

struct check_result {
  /// Relative to the sum of the magnitudes of an element's terms.
  double largest_error = 0;
  /// Elements that have a term which is not finite, or that overflow in some order of summation.
  std::int64_t out_of_range = 0;
};

/// One element of the product, with what bounds its rounding error.
struct reference_sum {
  std::complex<double> sum;
  double magnitude = 0;
  double terms = 0;
};

inline double magnitude_of(std::complex<double> number) {
  return std::abs(number.real()) + std::abs(number.imag());
}

template <class T, class I>
std::vector<reference_sum> reference_product(const csr_view<T, I>& a, operation op,
                                             std::span<const T> x) {
  std::vector<reference_sum> product(op.transposed ? a.cols : a.rows);
  for (std::int64_t row = 0; row < a.rows; ++row) {
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      const std::complex<double> entry = a.values[k];
      const std::complex<double> factor = x[op.transposed ? row : a.columns[k]];
      reference_sum& element = product[op.transposed ? a.columns[k] : row];
      element.sum += (op.conjugated ? std::conj(entry) : entry) * factor;
      element.magnitude += magnitude_of(entry) * magnitude_of(factor);
      ++element.terms;
    }
  }
  return product;
}

/// Throws unless y is op(A) * x to within what rounding allows in any order of summation. `a` is a
/// general matrix on the host, with base 0.
template <class T, class I>
check_result check_product(const csr_view<T, I>& a, operation op, std::span<const T> x,
                           std::span<const T> y) {
  using limits = std::numeric_limits<decltype(std::real(T{}))>;
  const auto reference = reference_product(a, op, x);
  check_result result;
  for (std::size_t i = 0; i < y.size(); ++i) {
    const auto& [expected, magnitude, terms] = reference[i];
    const std::complex<double> found = y[i];
    bool right = false;
    if (magnitude < limits::max() / 2) {
      const double difference = magnitude_of(found - expected);
      // Both products round, and a complex term rounds twice.
      right = difference <= 2 * terms * (limits::epsilon() * magnitude + 2 * limits::denorm_min());
      if (magnitude >= limits::min()) {
        result.largest_error = std::max(result.largest_error, difference / magnitude);
      }
    } else {
      // Only a NaN survives every order of summation.
      right = !std::isnan(magnitude) || !std::isfinite(magnitude_of(found));
      ++result.out_of_range;
    }
    if (!right) {
      throw std::runtime_error(std::format(
          "the check failed: element {} of the product is {}{:+}i, and should be {}{:+}i", i + 1,
          found.real(), found.imag(), expected.real(), expected.imag()));
    }
  }
  return result;
}

}  // namespace stipple::cli
