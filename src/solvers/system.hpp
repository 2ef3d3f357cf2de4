// The matrix of a solve, and the judge of its answers.
#pragma once

#include <stipple/number.hpp>

#include "portable/gather.hpp"
#include "solvers/choice.hpp"
#include "solvers/iterate.hpp"

namespace stipple::detail {

template <value T>
struct distributed_system {
  /// It is packed, and has ascending columns without repeats.
  shared_rows<T> entries;
  std::optional<int> overlap;
};

template <class T>
class linear_system {
 public:
  linear_system(context& ctx, const any_view<T>& a, const solve_options<T>& options,
                solver_use use);
  linear_system(context& ctx, const optimized_matrix<T>& a, const solve_options<T>& options,
                solver_use use);
  linear_system(context& ctx, const linear_operator<T>& a, const solve_options<T>& options);
  linear_system(context& ctx, const distributed_system<T>& a, const solve_options<T>& options,
                solver_use use);

  void update_values(context& ctx, vector_view<const T> values);

  /// Makes the products that a method needs quick and repeatable.
  void prepare_for(context& ctx, method kind);

  void start_solve() { products_ = 0; }

  /// Null for an operator.
  [[nodiscard]] const preconditioned_matrix<T>* matrix() const {
    return matrix_ ? &*matrix_ : nullptr;
  }
  [[nodiscard]] linear_map<T> product() const;
  [[nodiscard]] decltype(round_system<T>::a_with_dot) product_with_dot() const;
  /// Null unless the matrix can stay on a GPU's chip. The first call may wait.
  [[nodiscard]] const resident_matrix* resident(context& ctx) const;

  /// Where rows are badly scaled, one over each row's sum of magnitudes. Otherwise empty.
  [[nodiscard]] const vector<T>& weights() const { return weights_; }
  [[nodiscard]] const vector<T>& column_weights() const { return column_weights_; }

  [[nodiscard]] bool has_null_space() const { return !null_basis_.empty(); }
  void remove_null_space(context& ctx, vector_view<T> x) const;
  /// Twice, for a vector that may be mostly in the null space. Returns the norm of the rest, or
  /// zero if that is rounding error. Waits.
  double remove_null_space_fully(context& ctx, vector_view<T> x) const;

  /// If there are ranks, these count this one's.
  int64_t rows;
  int64_t cols;
  team* ranks = nullptr;
  matrix_traits traits;
  /// The infinity norm, if it is known.
  std::optional<double> norm;

 private:
  void take_null_space(context& ctx, const solve_options<T>& options);
  preconditioned_matrix<T>& take_options(context& ctx, const solve_options<T>& options,
                                         solver_use use);
  void take_matrix(context& ctx, const any_view<T>& a, const solve_options<T>& options,
                   solver_use use, const shared_rows<T>* own = nullptr);
  /// Takes in all but the entries, unless it throws.
  void survey(context& ctx, const shared_rows<T>& a);
  /// A brief solver on a GPU turns to a packed copy once a solve has made enough products to repay
  /// that. Each solve counts afresh, so that it repeats to the bit.
  bool takes_packed(context& ctx) const;

  linear_operator<T> given_;
  mutable std::optional<preconditioned_matrix<T>> matrix_;
  mutable int64_t products_ = 0;
  mutable bool is_packed_late_ = false;
  mutable std::optional<resident_matrix> resident_;
  /// The steps from the caller's array of values to the matrix's. Each may be null.
  std::array<std::shared_ptr<const value_gather>, 2> gathers_;
  int64_t given_values_ = 0;
  bool may_be_singular_ = false;
  vector<T> weights_;
  /// The same for the columns, if the rows are also more than they.
  vector<T> column_weights_;
  /// Orthonormal.
  std::vector<vector<T>> null_basis_;
  mutable std::optional<stipple::number<T>> overlap_;
};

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
