// Systems on a grid, and their residuals in extended precision.
#pragma once

#include <stipple/solve.hpp>

#include "support/backends.hpp"
#include "support/forms.hpp"
#include "support/shapes.hpp"

using complex = std::complex<double>;

template <class T>
struct problem {
  using exact = std::complex<long double>;

  sparsity pattern;
  std::vector<T> values;
  std::vector<T> b;

  /// `value(row, column)` gives the entries of a five-point stencil.
  template <class Value>
  problem(int64_t width, int64_t height, const Value& value)
      : pattern(grid(width, height)), b(random_values<T>(width * height, 1)) {
    for (const auto [row, column] : pattern.entries) {
      values.push_back(static_cast<T>(value(row, column)));
    }
  }

  [[nodiscard]] st::csr_matrix<T> matrix(st::context& ctx) const {
    return as_csr(ctx, pattern, values);
  }

  [[nodiscard]] std::vector<exact> residual_vector(const std::vector<T>& x) const {
    std::vector<exact> r(b.begin(), b.end());
    for (int64_t i = 0; i < pattern.nnz(); ++i) {
      r[pattern.entries[i].row] -= exact(values[i]) * exact(x[pattern.entries[i].column]);
    }
    return r;
  }

  /// Relative to b.
  [[nodiscard]] double residual(const std::vector<T>& x) const {
    long double above = 0;
    long double below = 0;
    for (const exact each : residual_vector(x)) {
      above += std::norm(each);
    }
    for (const T each : b) {
      below += std::norm(exact(each));
    }
    return static_cast<double>(std::sqrt(above / below));
  }
};

inline double laplacian(int64_t row, int64_t column) { return row == column ? 4 : -1; }

/// With convection, which makes it unsymmetric.
inline double drifting(int64_t row, int64_t column) {
  return row == column ? 4.25 + static_cast<double>(row % 3) : column < row ? -1.5 : -0.5;
}

inline complex twisted(int64_t row, int64_t column) {
  return drifting(row, column) * std::polar(1.0, 0.1 * static_cast<double>((row + 2 * column) % 5));
}

template <class T>
struct answer {
  st::solve_report report;
  std::vector<T> x;
};

/// Starts from `x`, or from NaNs.
template <class T, class Matrix>
answer<T> solved(st::context& ctx, const Matrix& a, const std::vector<T>& b,
                 const std::type_identity_t<st::solve_options<T>>& options = {},
                 const std::vector<T>& start = {}) {
  const st::vector<T> right(ctx, b);
  st::vector<T> x(ctx, start.empty() ? poisoned<T>(std::ssize(b)) : start);
  auto report = st::solve(ctx, a, right, x, options);
  return {std::move(report), st::to_host(ctx, x)};
}

inline constexpr std::array general_methods{
    st::method::cgs,   st::method::bicg,           st::method::bicgstab, st::method::bicgstab_l,
    st::method::gmres, st::method::flexible_gmres, st::method::gcr,      st::method::lsqr};

inline constexpr std::array hermitian_methods{st::method::cg, st::method::flexible_cg,
                                              st::method::minres};

inline std::vector<st::method> every_method() {
  std::vector<st::method> all{st::method::cocg};
  all.append_range(hermitian_methods);
  all.append_range(general_methods);
  return all;
}
