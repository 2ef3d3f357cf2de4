// Whether an answer solves the system, by its recomputed residual.
#pragma once

#include "solvers/system.hpp"

namespace stipple::detail {

/// How good an x is.
struct verdict {
  /// As in solve_report.
  double residual = 0;
  /// By what factor it has yet to fall: up to one, x is a solution.
  double excess = 0;
  /// The same for the normal equations, where they count.
  double normal_excess = std::numeric_limits<double>::infinity();
  /// The 2-norm of r, with the weights that the iteration has.
  double size = 0;

  [[nodiscard]] double least_excess() const { return std::min(excess, normal_excess); }
  [[nodiscard]] bool suffices() const { return least_excess() <= 1; }
};

/// Judges answers for one right-hand side. The first sets the initial residual.
template <class T>
class referee {
 public:
  referee(context& ctx, const linear_system<T>& system, const solve_options<T>& options,
          vector_view<const T> b);

  /// Leaves b - A x in r. Waits.
  verdict judge(context& ctx, vector_view<const T> x, vector_view<T> r);

 private:
  struct norms {
    double two = 0;
    double infinity = 0;
  };

  /// Of a vector as it is, and with the weights.
  std::array<norms, 2> norms_of(context& ctx, vector_view<const T> v);
  /// Of the normal equations' residual, for v scaled to a norm of one.
  double adjoint_norm_of(context& ctx, vector_view<const T> v, double norm);

  const linear_system<T>& system_;
  const solve_options<T>& options_;
  double tolerance_;
  vector_view<const T> b_;
  vector<T> spare_;
  vector<T> normal_;
  std::array<norms, 2> of_b_;
  std::optional<std::array<norms, 2>> of_first_;
  double adjoint_of_b_ = 0;
};

}  // namespace stipple::detail
