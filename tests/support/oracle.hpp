// A plain list of entries, and its product by one serial loop in extended precision.
#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <limits>
#include <random>
#include <stipple/types.hpp>
#include <vector>

using std::int64_t;

template <class T>
using real_of = decltype(std::real(T{}));

template <class T>
inline constexpr bool is_complex = !std::is_same_v<T, real_of<T>>;

template <class T>
inline const T not_a_number = std::numeric_limits<real_of<T>>::quiet_NaN();

struct position {
  int64_t row;
  int64_t column;
};

/// Entries are grouped by row, in any order within a row, and may repeat.
struct sparsity {
  std::string name;
  int64_t rows = 0;
  int64_t cols = 0;
  std::vector<position> entries;
  stipple::structure structure = stipple::structure::general;

  [[nodiscard]] int64_t nnz() const { return std::ssize(entries); }
};

struct operation {
  bool transposed = false;
  bool conjugated = false;
};

/// Numbers in (-1, 1) that use all their bits.
template <class T>
std::vector<T> random_values(int64_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto next = [&] {
    return static_cast<real_of<T>>(0x1p-63 * static_cast<double>(static_cast<int64_t>(random())));
  };
  std::vector<T> values(count);
  for (T& value : values) {
    if constexpr (is_complex<T>) {
      value = {next(), next()};
    } else {
      value = next();
    }
  }
  return values;
}

template <class T>
class oracle {
 public:
  oracle(const sparsity& a, const std::vector<T>& values, operation op, T alpha,
         const std::vector<T>& x, T beta, const std::vector<T>& addend)
      : rows_(op.transposed ? a.cols : a.rows) {
    using enum stipple::structure;
    const bool hermitian = a.structure == hermitian_lower || a.structure == hermitian_upper;
    const bool lower = a.structure == symmetric_lower || a.structure == hermitian_lower;
    const auto add = [&](int64_t row, int64_t column, exact value) {
      rows_[op.transposed ? column : row].add(exact(alpha) *
                                              (op.conjugated ? std::conj(value) : value) *
                                              exact(x[op.transposed ? row : column]));
    };
    for (int64_t i = 0; i < a.nnz() && alpha != T{}; ++i) {
      const auto [row, column] = a.entries[i];
      const exact value(values[i]);
      if (a.structure == general) {
        add(row, column, value);
      } else if (row == column) {
        add(row, column, hermitian ? value.real() : value);
      } else if (lower == (row > column)) {
        add(row, column, value);
        add(column, row, hermitian ? std::conj(value) : value);
      }
    }
    for (std::size_t i = 0; i < rows_.size() && beta != T{}; ++i) {
      rows_[i].add(exact(beta) * exact(addend[i]));
    }
  }

  /// Allows each row the rounding error of a sum in any order, and no more.
  [[nodiscard]] testing::AssertionResult accepts(const std::vector<T>& y) const {
    if (y.size() != rows_.size()) {
      return testing::AssertionFailure() << y.size() << " rows instead of " << rows_.size();
    }
    for (std::size_t i = 0; i < y.size(); ++i) {
      const sum& row = rows_[i];
      const long double allowed =
          (row.terms + 6) * row.magnitude * std::numeric_limits<real_of<T>>::epsilon();
      if (!(size_of(exact(y[i]) - row.value) <= allowed)) {
        return testing::AssertionFailure() << "row " << i << " of " << row.terms << " terms is "
                                           << y[i] << " instead of " << row.value;
      }
    }
    return testing::AssertionSuccess();
  }

 private:
  using exact = std::complex<long double>;

  static long double size_of(exact z) { return std::abs(z.real()) + std::abs(z.imag()); }

  struct sum {
    exact value;
    long double magnitude = 0;
    int64_t terms = 0;

    void add(exact term) {
      value += term;
      magnitude += size_of(term);
      ++terms;
    }
  };

  std::vector<sum> rows_;
};
