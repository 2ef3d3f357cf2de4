// The positive definite systems of the solvers' cases, and what the host knows of their solutions.
#pragma once

#include <span>

#include "host_matrix.hpp"

namespace stipple::bench {

/// A given matrix as it is. Refuses one that is not real, symmetric and positive definite.
host_matrix definite_system(const host_matrix& a);

/// A generated matrix with negative entries beside a diagonal that barely outweighs them. One whose
/// entries there are all negative stays as it is.
host_matrix diffusion_system(const host_matrix& a);

host_array<double> product_on_host(const host_matrix& a, std::span<const double> x);

/// |b - A x| / |b|, in higher precision.
double relative_residual(const host_matrix& a, std::span<const double> b,
                         std::span<const double> x);

/// The square of x's error in the norm of A, which every step of CG lowers. b is A times `exact`.
double error_energy(const host_matrix& a, std::span<const double> exact, std::span<const double> x);

struct plain_solve {
  host_array<double> x;
  /// What each iteration took off the error's energy.
  std::vector<double> gains;
};

/// CG with Jacobi's preconditioner from x = 0, until |r| / |b| meets the tolerance. Refuses A at a
/// curvature that is not positive.
plain_solve plain_cg(const host_matrix& a, std::span<const double> b, double tolerance,
                     std::int64_t max_iterations);

}  // namespace stipple::bench
