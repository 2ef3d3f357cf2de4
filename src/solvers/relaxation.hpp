// Chebyshev's iteration of the fourth kind, which needs only a bound on the largest eigenvalue.
#pragma once

#include "solvers/surveyed.hpp"

namespace stipple::detail {

inline constexpr int highest_polynomial = 64;

/// Works on W A x = W b, where W is the inverse of the diagonal, damped so that the iteration's
/// first step is x -> (I - W A) x + W b. With that matrix stored, such a step is one product.
template <class T>
class relaxation {
 public:
  relaxation() = default;
  /// Waits.
  relaxation(context& ctx, const surveyed_matrix<T>& a, int degree);

  /// For new values on the same pattern. Waits.
  void refresh(context& ctx, const surveyed_matrix<T>& a);

  /// All the steps, from `start` or else from zero; `b` has been weighted. Returns `to`, or `b` if
  /// that is the result. `to` overlaps neither.
  vector_view<const T> relax(context& ctx, scalar<T> wanted, vector_view<const T> b,
                             std::optional<vector_view<const T>> start, vector_view<T> to);

  /// W b - W A x.
  void residual(context& ctx, scalar<T> wanted, vector_view<const T> b, vector_view<const T> x,
                vector_view<T> to) const;

  vector<T> weights;
  /// I - W A.
  shared_rows<T> step;

 private:
  int degree_ = 1;
  std::array<vector<T>, 2> iterates_;
};

}  // namespace stipple::detail
