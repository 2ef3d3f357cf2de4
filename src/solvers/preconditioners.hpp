#pragma once

#include "solvers/maps.hpp"
#include "solvers/multigrid/coarsening.hpp"

namespace stipple::detail {

/// A method, and a preconditioner that is not `automatic`.
template <class T>
struct attempt {
  stipple::method method;
  stipple::preconditioner<T> preconditioner;
  pivot_options pivots;
};

template <class T>
struct ready_preconditioner {
  linear_map<T> apply{};
  /// For when the matrix has new values. Empty if it is as quick to make it anew.
  std::function<void(context&)> refresh{};
  /// Its factors, if it only multiplies each element by one.
  const T* diagonal = nullptr;
  std::optional<multigrid_report> multigrid{};
};

/// The matrix of a solver, which outlives its preconditioners.
template <class T>
struct preconditioned_matrix : surveyed_matrix<T> {
  /// The size of the blocks that it was given in, if they were square.
  std::optional<int> block_size;
  /// As node_size_of finds it.
  std::optional<int> node_size;
  /// With a block size of one.
  unknowns<T> modes;
  solver_use use = solver_use::repeated;
  /// The layers of additive Schwarz, if that was asked for.
  std::optional<int> overlap;
};

/// `a` is null for an operator.
template <class T>
ready_preconditioner<T> prepare(context& ctx, const preconditioned_matrix<T>* a,
                                const attempt<T>& chosen);

// spread/schwarz.cpp

template <class T>
ready_preconditioner<T> by_subdomains(context& ctx, const preconditioned_matrix<T>& a,
                                      const attempt<T>& chosen);

// near_inverses.cpp

template <class T>
ready_preconditioner<T> inverse_of_blocks(context& ctx, const surveyed_matrix<T>& a, int size,
                                          bool with_adjoint);

template <class T>
ready_preconditioner<T> sweeps_by_colour(context& ctx, const surveyed_matrix<T>& a,
                                         bool with_adjoint);

template <class T>
ready_preconditioner<T> factored_inverse(context& ctx, const surveyed_matrix<T>& a,
                                         bool with_adjoint);

}  // namespace stipple::detail
