// The levels of a multigrid. Each works on its own weighted system, as `relaxation` does, so the
// simplest cycle is four products a level and no other pass over its vectors.
#pragma once

#include <stipple/number.hpp>

#include "solvers/maps.hpp"
#include "solvers/multigrid/coarsening.hpp"
#include "solvers/relaxation.hpp"

namespace stipple::detail {

/// What the two steps of a K cycle need.
template <class T>
struct krylov_room {
  vector<T> a_c, a_d, spare;
  number<T> rho, alpha, gamma, second_rho, second_alpha;
};

template <class T>
struct grid_level {
  /// Only for updates, and not on the finest level, whose matrix is the solver's.
  shared_rows<T> entries;
  /// A level that is solved by its inverse has only the weights, which are ones.
  relaxation<T> smoother;
  vector<T> inverse;

  coarsening<T> to_next;

  vector<T> b;
  vector<T> rough;
  /// Not on the finest level.
  vector<T> x;
  /// The b and x of a second visit, if the cycle pays one.
  std::array<vector<T>, 2> second_visit;
  std::optional<krylov_room<T>> krylov;

  /// Of all ranks.
  int64_t rows = 0;
  bool is_direct = false;
  bool is_visited_twice = false;
};

template <class T>
class hierarchy {
 public:
  /// Waits.
  hierarchy(context& ctx, const surveyed_matrix<T>& a, const unknowns<T>& fine, const amg& options,
            solver_use use);

  /// For new values, in a solver for repeated use. The aggregates stay. Waits.
  void refresh(context& ctx, const surveyed_matrix<T>& a);

  std::vector<grid_level<T>> levels;
  bool is_definite;
  multigrid_report report;

 private:
  void invert(context& ctx, grid_level<T>& level, const shared_rows<T>& a) const;
  void weigh_restriction_to(context& ctx, std::size_t number);
  void add_vectors(context& ctx, std::size_t number, cycle kind);
};

}  // namespace stipple::detail
