// From one level of a multigrid to the next.
#pragma once

#include <stipple/solve.hpp>

#include "portable/precondition/aggregates.hpp"
#include "solvers/multigrid/products.hpp"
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

template <class T>
struct coarse_level {
  shared_rows<T> entries;
  detail::unknowns<T> unknowns;
};

/// The map P from the next level to this one, and the next level's matrix R A P.
template <class T>
class coarsening {
 public:
  coarsening() = default;
  /// With `for_updates` it keeps what `refresh` needs.
  coarsening(bool conjugates, bool for_updates)
      : conjugates_(conjugates), rules_{.for_updates = for_updates} {}

  /// Aggregates the nodes, and smooths the map from the aggregates by Jacobi's `step`. Finds
  /// nothing if too few nodes are linked. Waits.
  std::optional<coarse_level<T>> find(context& ctx, const surveyed_matrix<T>& a,
                                      const shared_rows<T>& step, const unknowns<T>& fine,
                                      const amg& options);

  /// For new values. Waits.
  void refresh(context& ctx, const shared_rows<T>& a, const shared_rows<T>& step,
               const shared_rows<T>& coarse);

  /// Turns the transpose of P into a map from residuals with some weights to those with others.
  void weigh_restriction(context& ctx, const vector<T>& fine_weights,
                         const vector<T>& coarse_weights);

  shared_rows<T> prolongator;
  shared_rows<T> restriction;

 private:
  /// Fills `tentative_`, and returns the next level's unknowns.
  unknowns<T> fit(context& ctx, const aggregation& groups, const unknowns<T>& fine);
  /// The step without its weak links, if they are lumped.
  shared_rows<T> smoother_from(context& ctx, const shared_rows<T>& step) const;
  /// Gives nothing if it would have more than `most` entries.
  std::optional<shared_rows<T>> coarse_matrix(context& ctx, const shared_rows<T>& a, int64_t most);

  /// Whether R is the conjugate of the transpose.
  bool conjugates_ = true;
  product_rules rules_;
  /// Empty unless P is smoothed and new values may come.
  shared_rows<T> tentative_;
  /// Both are empty unless weak links are lumped.
  vector<link_strength> links_;
  shared_rows<T> strong_;
  repeated_product<T> smoothing_;
  repeated_product<T> galerkin_;
};

}  // namespace stipple::detail
