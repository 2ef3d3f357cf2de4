// Solving A x = b across ranks, by the methods and options of <stipple/solve.hpp>.
#pragma once

#include <stipple/distributed/matrix.hpp>
#include <stipple/solve.hpp>

namespace stipple::mpi {

/// Additive Schwarz: each rank applies the preconditioner to its own rows and columns, and to so
/// many layers of its neighbours'. With none it is block Jacobi.
struct schwarz {
  int overlap = 0;
};

template <value T>
class STIPPLE_API solver {
 public:
  /// The options must agree on all ranks. Their vectors and operators are of the local elements.
  explicit solver(const matrix<T>& a, const solve_options<T>& options = {},
                  std::optional<schwarz> subdomains = {}, solver_use use = solver_use::repeated);

  /// Every rank gets the same report.
  [[nodiscard]] solve_report solve(part<const T> b, part<T> x);

 private:
  matrix<T> a_;
  std::optional<stipple::solver<T>> local_;
};

/// Sets up and solves.
template <value T>
[[nodiscard]] solve_report solve(const matrix<T>& a, std::type_identity_t<part<const T>> b,
                                 std::type_identity_t<part<T>> x,
                                 const std::type_identity_t<solve_options<T>>& options = {},
                                 std::optional<schwarz> subdomains = {}) {
  return solver<T>(a, options, subdomains, solver_use::brief).solve(b, x);
}

}  // namespace stipple::mpi
