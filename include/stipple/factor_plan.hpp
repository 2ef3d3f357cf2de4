// ILU(0) and IC(0) in the layout of their source: a plan of the pattern, and a numeric step.
#pragma once

#include <optional>
#include <stipple/matrix.hpp>

namespace stipple {

/// A pivot whose magnitude is at most `tolerance` becomes `value`. In IC, so does a negative one,
/// before its root is taken.
struct pivot_boost {
  double tolerance = 0;
  std::complex<double> value = 1;
};

struct pivot_options {
  /// Each diagonal element d of A counts as d + shift * d + absolute_shift.
  double shift = 0;
  double absolute_shift = 0;
  std::optional<pivot_boost> boost{};
  /// A diagonal element of a factor whose magnitude is at most this is reported, and no error.
  double near_zero = 0;
};

/// Rows count from the matrix's base, and are -1 where there is none.
struct pivot_report {
  /// The first row with a pivot that cannot be used, or with an entry that is not finite.
  std::int64_t bad_row = -1;
  std::int64_t near_zero_row = -1;
  std::int64_t boosted = 0;
};

struct fixed_point_options {
  /// For the residual of `fixed_point_report`.
  double tolerance = 1e-6;
  int max_sweeps = 50;
  /// Uses new values as soon as they appear. That takes fewer sweeps, and does not repeat.
  bool asynchronous = false;
};

struct fixed_point_report {
  bool converged = false;
  /// For each sweep, the residual of the factors that it began with: the largest magnitude of
  /// A - L U on the pattern, each over the largest magnitude in its row of A.
  std::vector<double> residuals;
  pivot_report pivots;
  /// The sweeps that made the factors. Without convergence, they are those of the least residual.
  int kept_sweep = 0;
};

namespace detail {

struct factor_analysis;

enum class factor_method : std::uint8_t { lu, cholesky, sweeps };

template <value T>
struct STIPPLE_API factoriser {
  static std::shared_ptr<const factor_analysis> analyse(context& ctx, const any_view<T>& a,
                                                        factor_method method);
  static pivot_report factor(context& ctx, const factor_analysis* plan, vector_view<const T> values,
                             vector_view<T> factors, const pivot_options& pivots);
  static void queue(context& ctx, const factor_analysis* plan, vector_view<const T> values,
                    vector_view<T> factors, const pivot_options& pivots, pivot_report* report);
  static fixed_point_report sweep(context& ctx, const factor_analysis* plan,
                                  vector_view<const T> values, vector_view<T> factors,
                                  const fixed_point_options& sweeps, const pivot_options& pivots);
};

STIPPLE_API std::size_t bytes_of(const factor_analysis* plan) noexcept;

}  // namespace detail

/// An immutable plan of ILU(0) or IC(0). The source's indices must outlive it and stay as they are.
/// Several contexts of one device may use it at once.
///
/// `values` and `factors` are laid out as the source's array of values, and may be the same array.
/// A failure never changes `values`.
template <value T>
class factor_plan {
 public:
  explicit factor_plan(std::shared_ptr<const detail::factor_analysis> analysis) noexcept
      : analysis_(std::move(analysis)) {}

  [[nodiscard]] std::size_t bytes() const noexcept { return detail::bytes_of(analysis_.get()); }

  /// Waits, and throws errc::bad_pivot for the first bad row.
  template <dense_vector V, dense_vector F>
  pivot_report factor(context& ctx, const V& values, F&& factors,
                      const pivot_options& pivots = {}) const {
    return detail::factoriser<T>::factor(ctx, analysis_.get(), view_of(values),
                                         view_of(std::forward<F>(factors)), pivots);
  }

  /// The same without waiting, so that a CUDA graph can capture it. The outcome goes to `report`,
  /// in the context's memory. Without one, the next call that waits throws a bad row.
  template <dense_vector V, dense_vector F>
  void queue_factor(context& ctx, const V& values, F&& factors, const pivot_options& pivots = {},
                    pivot_report* report = nullptr) const {
    detail::factoriser<T>::queue(ctx, analysis_.get(), view_of(values),
                                 view_of(std::forward<F>(factors)), pivots, report);
  }

 private:
  std::shared_ptr<const detail::factor_analysis> analysis_;
};

/// A plan of ILU(0) by fixed-point sweeps, under the rules of `factor_plan`.
template <value T>
class fixed_point_plan {
 public:
  explicit fixed_point_plan(std::shared_ptr<const detail::factor_analysis> analysis) noexcept
      : analysis_(std::move(analysis)) {}

  [[nodiscard]] std::size_t bytes() const noexcept { return detail::bytes_of(analysis_.get()); }

  /// Waits. Not converging is reported. A bad row that sweeps do not mend is thrown.
  template <dense_vector V, dense_vector F>
  fixed_point_report factor(context& ctx, const V& values, F&& factors,
                            const fixed_point_options& sweeps = {},
                            const pivot_options& pivots = {}) const {
    return detail::factoriser<T>::sweep(ctx, analysis_.get(), view_of(values),
                                        view_of(std::forward<F>(factors)), sweeps, pivots);
  }

 private:
  std::shared_ptr<const detail::factor_analysis> analysis_;
};

/// Validates a square matrix in any format, of up to 2^31 - 1 rows, and plans A ~ L U on its stored
/// entries. L's diagonal is ones, and is not written. Throws errc::bad_pivot if a row stores no
/// diagonal entry. Reads no values, and waits.
template <sparse_matrix M, value T = typename M::value_type>
factor_plan<T> plan_ilu0(context& ctx, const M& a) {
  return factor_plan<T>(detail::factoriser<T>::analyse(ctx, as_any(a), detail::factor_method::lu));
}

/// The same for A ~ L L^H, from the lower triangle or from the one that the matrix is given by. The
/// factor takes that triangle's place, and the other is copied.
template <sparse_matrix M, value T = typename M::value_type>
factor_plan<T> plan_ic0(context& ctx, const M& a) {
  return factor_plan<T>(
      detail::factoriser<T>::analyse(ctx, as_any(a), detail::factor_method::cholesky));
}

/// As plan_ilu0, for the method of Chow and Patel.
template <sparse_matrix M, value T = typename M::value_type>
fixed_point_plan<T> plan_iterative_ilu0(context& ctx, const M& a) {
  return fixed_point_plan<T>(
      detail::factoriser<T>::analyse(ctx, as_any(a), detail::factor_method::sweeps));
}

// A plan would outlive the indices of a temporary owner.
void plan_ilu0(context& ctx, detail::temporary_owner auto&& a) = delete;
void plan_ic0(context& ctx, detail::temporary_owner auto&& a) = delete;
void plan_iterative_ilu0(context& ctx, detail::temporary_owner auto&& a) = delete;

}  // namespace stipple
