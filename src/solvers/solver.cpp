// The public solver, and its checks.
#include <stipple/vector_ops.hpp>

#include "core/types.hpp"
#include "portable/krylov/methods.hpp"
#include "solvers/state.hpp"

namespace stipple {
namespace detail {
namespace {

template <class T>
solve_options<T> checked(const solve_options<T>& options, int64_t cols) {
  constexpr int most_directions = 1000;
  check_enumerator("the method", options.method, method::lsqr);
  check_enumerator("the criterion", options.criterion, criterion::backward_error);
  check_size("max_iterations", options.max_iterations);
  if (!(options.tolerance.value_or(0) >= 0) || !(options.absolute_tolerance >= 0)) {
    fail(errc::invalid_argument, "solve: a tolerance is negative or NaN");
  }
  if (options.restart < 1 || options.restart > most_directions) {
    fail(errc::invalid_argument, "solve: restart is {}, and not from 1 to {}", options.restart,
         most_directions);
  }
  if (options.degree < 1 || options.degree > highest_degree) {
    fail(errc::invalid_argument, "solve: degree is {}, and not from 1 to {}", options.degree,
         highest_degree);
  }
  const auto* const given = std::get_if<linear_operator<T>>(&options.preconditioner);
  if (given != nullptr && !given->apply) {
    fail(errc::invalid_argument, "solve: the preconditioner has no apply");
  }
  if (given != nullptr && (given->rows != cols || given->cols != cols)) {
    fail(errc::shape_mismatch, "solve: the preconditioner is {} x {}, and there are {} unknowns",
         given->rows, given->cols, cols);
  }
  return options;
}

template <class T>
solver_state<T>& checked_state(const context& ctx, solver_state<T>* state) {
  check_not_null("the solver, which was moved from,", state);
  check_device(ctx, state->device);
  return *state;
}

}  // namespace
}  // namespace detail

template <value T>
solver<T>::solver(context& ctx, const any_view<T>& a, const solve_options<T>& options)
    : state_(std::make_unique<detail::solver_state<T>>(ctx, a, detail::checked(options, a.cols))) {}

template <value T>
solver<T>::solver(context& ctx, const linear_operator<T>& a, const solve_options<T>& options)
    : state_(std::make_unique<detail::solver_state<T>>(ctx, a, detail::checked(options, a.cols))) {}

template <value T>
solver<T>::solver(solver&&) noexcept = default;
template <value T>
solver<T>& solver<T>::operator=(solver&&) noexcept = default;
template <value T>
solver<T>::~solver() = default;

template <value T>
solve_report solver<T>::run(context& ctx, vector_view<const T> b, vector_view<T> x) {
  auto& state = detail::checked_state(ctx, state_.get());
  const auto& system = state.system;
  detail::check_vector(ctx, "b", b, system.rows);
  detail::check_vector(ctx, "x", x, system.cols);
  detail::check_apart("x", detail::bytes_of(x), "b", detail::bytes_of(b));
  state.get_ready(ctx);
  // A Hermitian matrix cannot reach its null space, so that part of b is left out.
  vector<T> reachable;
  if (system.has_null_space() && system.traits.hermitian) {
    reachable = vector<T>(ctx, b);
    system.remove_null_space(ctx, reachable.view());
    b = reachable.view();
  }
  if (!state.options.has_guess || infinity_norm(ctx, b) == 0) {
    scale(ctx, 0, x, x);
  }
  system.remove_null_space(ctx, x);
  solve_report report = detail::solve_in_rounds(ctx, state, b, x);
  ctx.synchronize();
  return report;
}

template <value T>
void solver<T>::update(context& ctx, vector_view<const T> values) {
  auto& state = detail::checked_state(ctx, state_.get());
  // Whatever fails below, the next solve sets up what is missing.
  auto kept = std::exchange(state.preconditioner, std::nullopt);
  const detail::matrix_traits before = state.system.traits;
  state.system.update_values(ctx, values);
  if (state.system.traits != before) {
    state.attempts = detail::attempts_for(state.system.traits, state.options);
    state.present = 0;
  } else if (kept && kept->update_values) {
    try {
      kept->update_values(ctx, values);
      state.preconditioner = std::move(kept);
    } catch (const error& failure) {
      if (failure.code() != errc::bad_pivot) {
        throw;
      }
    }
  }
  state.get_ready(ctx);
}

#define INSTANTIATE(T) template class solver<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

const char* name_of(method kind) noexcept {
  constexpr std::array names{"automatic",  "cg",    "flexible-cg",    "cgs", "bicg",   "bicgstab",
                             "bicgstab-l", "gmres", "flexible-gmres", "gcr", "minres", "cocg",
                             "lsqr"};
  return std::to_underlying(kind) < names.size() ? names[std::to_underlying(kind)] : "unknown";
}

const char* name_of(outcome kind) noexcept {
  constexpr std::array names{"converged",  "iteration-cap", "breakdown",
                             "stagnation", "not-finite",    "cancelled"};
  return std::to_underlying(kind) < names.size() ? names[std::to_underlying(kind)] : "unknown";
}

}  // namespace stipple
