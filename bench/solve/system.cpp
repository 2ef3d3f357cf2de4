#include "solve/system.hpp"

#include <cmath>

namespace stipple::bench {
namespace {

/// Small systems are not worth waking the threads for.
template <class Term>
double sum_over_rows(const host_matrix& a, const Term& term) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) if (a.nnz() > 1'000'000)
  for (std::int64_t i = 0; i < a.rows; ++i) {
    sum += static_cast<double>(term(i));
  }
  return sum;
}

template <class Sum = double>
Sum row_times(const host_matrix& a, std::int64_t i, std::span<const double> x) {
  Sum sum = 0;
  for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
    sum += Sum{a.real[k]} * x[a.columns[k]];
  }
  return sum;
}

double entry_at(const host_matrix& a, std::int64_t i, std::int64_t j) {
  const std::int64_t k = a.position(i, j);
  return k < a.offsets[i + 1] && a.columns[k] == j ? a.real[k] : 0;
}

void refuse_unless(bool holds, const char* reason) {
  if (!holds) {
    throw error(errc::over_limit, reason);
  }
}

host_matrix copy_of(const host_matrix& a) {
  return {a.rows, a.cols, tabulate<std::int32_t>(a.rows + 1, [&](auto i) { return a.offsets[i]; }),
          tabulate<std::int32_t>(a.nnz(), [&](auto k) { return a.columns[k]; }),
          a.entries<double>()};
}

}  // namespace

host_matrix definite_system(const host_matrix& a) {
  refuse_unless(a.rows == a.cols && a.rows > 0, "it is not square");
  refuse_unless(!a.is_complex(), "it is complex");
  for (std::int64_t i = 0; i < a.rows; ++i) {
    for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      refuse_unless(entry_at(a, a.columns[k], i) == a.real[k], "its values are not symmetric");
    }
    refuse_unless(entry_at(a, i, i) > 0, "its diagonal is not positive");
  }
  // CG cannot solve for a random b without meeting a negative eigenvalue, if there is one.
  plain_cg(a, random_array<double>(random_use::y, a.rows), 1e-4, 20'000);
  return copy_of(a);
}

host_matrix diffusion_system(const host_matrix& a) {
  host_matrix system = copy_of(a);
  const double positive_entries = sum_over_rows(a, [&](std::int64_t i) {
    return std::count_if(&a.real[a.offsets[i]], a.real.data() + a.offsets[i + 1],
                         [](double value) { return value > 0; });
  });
  if (positive_entries <= static_cast<double>(a.rows)) {
    return system;
  }
#pragma omp parallel for
  for (std::int64_t i = 0; i < a.rows; ++i) {
    double beside = 0;
    for (std::int64_t k = a.offsets[i]; k < a.offsets[i + 1]; ++k) {
      system.real[k] = -std::abs(a.real[k]);
      beside += a.columns[k] == i ? 0 : std::abs(a.real[k]);
    }
    system.real[a.position(i, i)] = beside > 0 ? 1.000001 * beside : 1;
  }
  return system;
}

host_array<double> product_on_host(const host_matrix& a, std::span<const double> x) {
  return tabulate<double>(a.rows, [&](auto i) { return row_times(a, i, x); });
}

double relative_residual(const host_matrix& a, std::span<const double> b,
                         std::span<const double> x) {
  const double squares = sum_over_rows(a, [&](std::int64_t i) {
    const long double left = b[i] - row_times<long double>(a, i, x);
    return left * left;
  });
  return std::sqrt(squares / sum_over_rows(a, [&](std::int64_t i) { return b[i] * b[i]; }));
}

double error_energy(const host_matrix& a, std::span<const double> exact,
                    std::span<const double> x) {
  const auto wrong = tabulate<double>(a.rows, [&](auto i) { return x[i] - exact[i]; });
  return sum_over_rows(a, [&](std::int64_t i) { return wrong[i] * row_times(a, i, wrong); });
}

plain_solve plain_cg(const host_matrix& a, std::span<const double> b, double tolerance,
                     std::int64_t max_iterations) {
  const auto inverses = tabulate<double>(a.rows, [&](auto i) { return 1 / entry_at(a, i, i); });
  auto r = tabulate<double>(a.rows, [&](auto i) { return b[i]; });
  auto p = tabulate<double>(a.rows, [&](auto i) { return inverses[i] * b[i]; });
  auto x = tabulate<double>(a.rows, [](auto) { return 0; });
  host_array<double> q(a.rows);
  const auto squares = [&] { return sum_over_rows(a, [&](auto i) { return r[i] * r[i]; }); };
  const double goal = tolerance * tolerance * squares();
  double rho = sum_over_rows(a, [&](auto i) { return r[i] * p[i]; });
  std::vector<double> gains;
  while (std::ssize(gains) < max_iterations && squares() > goal) {
    const double curvature = sum_over_rows(a, [&](auto i) {
      q[i] = row_times(a, i, p);
      return p[i] * q[i];
    });
    refuse_unless(curvature > 0, "it is not positive definite");
    const double alpha = rho / curvature;
    gains.push_back(alpha * rho);
    const double next_rho = sum_over_rows(a, [&](auto i) {
      x[i] += alpha * p[i];
      r[i] -= alpha * q[i];
      return inverses[i] * r[i] * r[i];
    });
    const double beta = next_rho / rho;
    sum_over_rows(a, [&](auto i) { return p[i] = inverses[i] * r[i] + beta * p[i]; });
    rho = next_rho;
  }
  return {std::move(x), gains};
}

}  // namespace stipple::bench
