// The matrix of a solve.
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

}  // namespace stipple::detail
