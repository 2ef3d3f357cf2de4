// What a solver keeps.
#pragma once

#include "solvers/system.hpp"

namespace stipple::detail {

template <value T>
struct solver_state {
  template <class Matrix, class... Use>
  solver_state(context& ctx, const Matrix& a, const solve_options<T>& given, Use... use)
      : device(ctx.state().device), options(given), system(ctx, a, options, use...) {
    options.null_space.clear();
    options.near_null_space.clear();
    attempts = attempts_for(system.traits, options);
    get_ready(ctx);
  }

  /// Sets up the present attempt, or if the choice is open, the first after it whose pivots are
  /// sound and which fits in memory.
  void get_ready(context& ctx) {
    // A rank that has failed already is no failed attempt.
    if (system.ranks != nullptr) {
      system.ranks->agree();
    }
    while (!preconditioner) {
      try {
        together(system.ranks, [&] {
          system.prepare_for(ctx, attempts[present].method);
          preconditioner = prepare(ctx, system.matrix(), attempts[present]);
        });
      } catch (const error& failure) {
        preconditioner.reset();
        if ((failure.code() != errc::bad_pivot && failure.code() != errc::out_of_memory) ||
            present + 1 == attempts.size() ||
            !std::holds_alternative<automatic_preconditioner>(options.preconditioner)) {
          throw;
        }
        ++present;
      }
    }
    system.prepare_for(ctx, attempts[present].method);
  }

  void turn_to(std::size_t attempt_number) {
    if (std::exchange(present, attempt_number) != attempt_number) {
      preconditioner.reset();
    }
  }

  int device;
  solve_options<T> options;
  linear_system<T> system;
  std::vector<attempt<T>> attempts;
  std::size_t present = 0;
  std::optional<ready_preconditioner<T>> preconditioner;
  workspace memory;
};

/// Improves x, which holds the initial guess. The present attempt is ready. Waits.
template <value T>
solve_report solve_in_rounds(context& ctx, solver_state<T>& state, vector_view<const T> b,
                             vector_view<T> x);

}  // namespace stipple::detail
