// From one level of a multigrid to the next.
#pragma once

#include <stipple/combine.hpp>
#include <stipple/solve.hpp>

#include "portable/precondition/aggregates.hpp"
#include "solvers/surveyed.hpp"

namespace stipple::detail {

/// What the unknowns of a level are like.
template <class T>
struct unknowns {
  /// How many make a node.
  int block_size = 1;
  /// Vectors that the matrix nearly maps to zero, one after another. With none, there is a constant
  /// for each unknown of a node.
  int mode_count = 0;
  std::shared_ptr<const vector<T>> modes{};
};

/// The map P from the next level to this one, and the next level's matrix.
template <class T>
class coarsening {
 public:
  /// With `for_updates` it keeps what the calls for new values need.
  explicit coarsening(bool for_updates = false) : for_updates_(for_updates) {}

  /// Aggregates the nodes, and smooths the map from the aggregates by Jacobi's `step`. Returns the
  /// next level's unknowns, unless too few nodes are linked. Waits.
  std::optional<unknowns<T>> find_prolongator(context& ctx, const surveyed_matrix<T>& a,
                                              const shared_rows<T>& step, const unknowns<T>& fine,
                                              const amg& options);
  void refresh_prolongator(context& ctx, const shared_rows<T>& step) const;

  /// R A P, where R is the transpose of P, conjugated or not. Waits.
  shared_rows<T> find_matrix(context& ctx, const shared_rows<T>& p_transposed, bool conjugated,
                             const shared_rows<T>& a);
  void refresh_matrix(context& ctx, const shared_rows<T>& p_transposed, const shared_rows<T>& a,
                      const shared_rows<T>& coarse) const;

  shared_rows<T> prolongator;

 private:
  using plan = std::shared_ptr<const combination_steps>;

  shared_rows<T> product_of(context& ctx, const typed_operand<any_view<T>>& left,
                            const shared_rows<T>& right, int64_t entries, plan& kept) const;
  /// The step without its weak links, if they are lumped.
  shared_rows<T> smoother_from(context& ctx, const shared_rows<T>& step) const;

  bool for_updates_;
  shared_rows<T> tentative_;
  /// Both are empty unless weak links are lumped.
  vector<link_strength> links_;
  shared_rows<T> strong_;
  plan smoothing_;
  std::array<plan, 2> galerkin_;
  int64_t half_entries_ = 0;
};

}  // namespace stipple::detail
