// The public solver, and its checks.
#include <stipple/vector_ops.hpp>

#include "core/types.hpp"
#include "portable/krylov/methods.hpp"
#include "portable/precondition/inverses.hpp"
#include "solvers/relaxation.hpp"
#include "solvers/spread/reductions.hpp"
#include "solvers/state.hpp"

namespace stipple {
namespace detail {
namespace {

void check_range(const char* name, int64_t given, int64_t least, int64_t most) {
  if (given < least || given > most) {
    fail(errc::invalid_argument, "solve: {} is {}, and not from {} to {}", name, given, least,
         most);
  }
}

void check_kind(const auto& /*without_options_of_ours*/) {}

void check_kind(const block_jacobi& kind) {
  check_range("the size of Jacobi's blocks", kind.size.value_or(1), 1, largest_inverted_block);
}

void check_kind(const chebyshev& kind) {
  check_range("Chebyshev's degree", kind.degree, 1, highest_polynomial);
}

void check_kind(const amg& kind) {
  check_enumerator("the cycle", kind.cycle, cycle::k);
  check_range("multigrid's block_size", kind.block_size.value_or(1), 1, largest_inverted_block);
  check_range("multigrid's degree", kind.degree, 1, highest_polynomial);
  if (!(kind.threshold >= 0) || kind.threshold > 1) {
    fail(errc::invalid_argument, "solve: multigrid's threshold is {}, and not from 0 to 1",
         kind.threshold);
  }
}

template <class T>
solve_options<T> checked(const solve_options<T>& options, int64_t cols) {
  constexpr int most_directions = 1000;
  check_enumerator("the method", options.method, method::lsqr);
  check_enumerator("the criterion", options.criterion, criterion::backward_error);
  check_size("max_iterations", options.max_iterations);
  if (!(options.tolerance.value_or(0) >= 0) || !(options.absolute_tolerance >= 0)) {
    fail(errc::invalid_argument, "solve: a tolerance is negative or NaN");
  }
  check_range("restart", options.restart, 1, most_directions);
  check_range("degree", options.degree, 1, highest_degree);
  check_range("the size of the near null space", std::ssize(options.near_null_space), 0,
              largest_inverted_block);
  std::visit([](const auto& kind) { check_kind(kind); }, options.preconditioner);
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

template <class Matrix, class T>
auto state_for(context& ctx, const Matrix& a, const solve_options<T>& options, solver_use use) {
  check_enumerator("the solver's use", use, solver_use::brief);
  const memory_pool::call_scope call(*ctx.state().pool);
  return std::make_unique<solver_state<T>>(ctx, a, options, use);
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
solver<T>::solver(context& ctx, const any_view<T>& a, const solve_options<T>& options,
                  solver_use use)
    : state_(detail::state_for(ctx, a, detail::checked(options, a.cols), use)) {}

template <value T>
solver<T>::solver(context& ctx, const optimized_matrix<T>& a, const solve_options<T>& options,
                  solver_use use)
    : state_(detail::state_for(ctx, a, detail::checked(options, a.cols()), use)) {}

template <value T>
solver<T>::solver(context& ctx, const linear_operator<T>& a, const solve_options<T>& options)
    : state_(std::make_unique<detail::solver_state<T>>(ctx, a, detail::checked(options, a.cols))) {}

template <value T>
solver<T>::solver(context& ctx, const detail::distributed_system<T>& a,
                  const solve_options<T>& options, solver_use use)
    : state_(detail::state_for(ctx, a, detail::checked(options, a.entries.view().cols), use)) {}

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
  // The caller's own operators may take memory for other streams.
  std::optional<detail::memory_pool::call_scope> call;
  if (system.matrix() != nullptr &&
      !std::holds_alternative<linear_operator<T>>(state.options.preconditioner)) {
    call.emplace(*ctx.state().pool);
  }
  state.get_ready(ctx);
  state.system.start_solve();
  // A Hermitian matrix cannot reach its null space, so that part of b is left out.
  vector<T> reachable;
  if (system.has_null_space() && system.traits.is.hermitian) {
    reachable = vector<T>(ctx, b);
    if (system.remove_null_space_fully(ctx, reachable.view()) == 0) {
      scale(ctx, 0, reachable, reachable);
    }
    b = reachable.view();
  }
  if (!state.options.has_guess || detail::infinity_norm_across(ctx, system.ranks, b) == 0) {
    scale(ctx, 0, x, x);
  }
  system.remove_null_space(ctx, x);
  solve_report report = detail::solve_in_rounds(ctx, state, b, x);
  ctx.synchronize();
  return report;
}

template <value T>
void solver<T>::apply_preconditioner(context& ctx, vector_view<const T> r, vector_view<T> z) {
  auto& state = detail::checked_state(ctx, state_.get());
  detail::check_vector(ctx, "r", r, state.system.cols);
  detail::check_vector(ctx, "z", z, state.system.cols);
  detail::check_apart("z", detail::bytes_of(z), "r", detail::bytes_of(r));
  state.get_ready(ctx);
  const detail::linear_map<T>& apply = state.preconditioner->apply;
  apply ? apply(ctx, {r, z}) : copy(ctx, r, z);
}

template <value T>
void solver<T>::update(context& ctx, vector_view<const T> values) {
  auto& state = detail::checked_state(ctx, state_.get());
  const detail::memory_pool::call_scope call(*ctx.state().pool);
  // Whatever fails below, the next solve sets up what is missing.
  auto kept = std::exchange(state.preconditioner, std::nullopt);
  const detail::matrix_traits before = state.system.traits;
  state.system.update_values(ctx, values);
  if (state.system.traits != before) {
    state.attempts = detail::attempts_for(state.system.traits, state.options);
    state.present = 0;
  } else if (kept && kept->refresh) {
    try {
      kept->refresh(ctx);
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
