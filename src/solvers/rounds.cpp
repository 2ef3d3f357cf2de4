// A solve is a series of rounds. Each computes the residual afresh, scales it to one, and lets a
// Krylov method find a correction. So no norm overflows, and no method has the last word.
#include <algorithm>
#include <stipple/vector_ops.hpp>

#include "core/types.hpp"
#include "solvers/referee.hpp"
#include "solvers/spectrum.hpp"
#include "solvers/state.hpp"

namespace stipple::detail {
namespace {

/// One right-hand side on its way.
template <class T>
class solve_run {
 public:
  solve_run(context& ctx, solver_state<T>& state, vector_view<const T> b, vector_view<T> x)
      : ctx_(ctx),
        state_(state),
        system_(state.system),
        referee_(ctx, state.system, state.options, b),
        x_(x),
        r_(unchecked, ctx, b.size),
        spare_(unchecked, ctx, state.system.traits.uneven ? std::max(x.size, b.size) : x.size),
        candidate_{spare_.data(), x.size, ctx.space()},
        best_(referee_.judge(ctx, x, r_.view())) {
    report_.history.push_back(best_.residual);
  }

  solve_report finish() && {
    const std::size_t first = state_.present;
    for (;; state_.turn_to(state_.present + 1)) {
      state_.get_ready(ctx_);
      const attempt<T>& chosen = state_.attempts[state_.present];
      const double before = best_.size;
      report_.outcome = pursue(chosen.method);
      if (report_.preconditioner.empty() || best_.size < before || report_.converged()) {
        report_.method = chosen.method;
        report_.preconditioner = preconditioner_names[chosen.preconditioner.index()];
        report_.multigrid = state_.preconditioner->multigrid;
      }
      if (report_.converged() || report_.outcome == outcome::cancelled ||
          report_.outcome == outcome::iteration_cap || !std::isfinite(best_.size) ||
          misses_ == most_misses || state_.present + 1 == state_.attempts.size()) {
        break;
      }
    }
    if (!report_.converged()) {
      // The fault may lie with this right-hand side, and the next must not pay for it.
      state_.turn_to(report_.outcome == outcome::cancelled || misses_ == most_misses ? first : 0);
    }
    report_.residual = best_.residual;
    return std::move(report_);
  }

 private:
  /// Rounds that reach their targets without this gain have met the limit of the precision, which
  /// no other method would pass.
  static constexpr double gain_after_target = 2;
  static constexpr int most_misses = 3;

  outcome pursue(method kind) {
    constexpr double gain_of_a_cycle = 1.001;
    while (!best_.suffices()) {
      if (!std::isfinite(best_.size)) {
        return outcome::not_finite;
      }
      if (report_.iterations == state_.options.max_iterations) {
        return outcome::iteration_cap;
      }
      const verdict before = best_;
      const round_end end = correct(kind);
      has_reached_ = has_reached_ || end == round_end::reached;
      const double gain =
          std::max(before.size / best_.size, before.least_excess() / best_.least_excess());
      using enum round_end;
      misses_ += end == reached && gain < gain_after_target ? 1 : 0;
      if (best_.suffices() || end == iteration_cap || (end == reached && misses_ < most_misses) ||
          (end == restart && gain >= gain_of_a_cycle)) {
        continue;
      }
      return end == breakdown    ? outcome::breakdown
             : end == not_finite ? outcome::not_finite
             : end == cancelled  ? outcome::cancelled
                                 : outcome::stagnation;
    }
    return outcome::converged;
  }

  /// One round, whose result is kept if it is better.
  round_end correct(method kind) {
    // The recomputed residual differs a little from the method's own.
    constexpr double margin = 0.9;
    const solve_options<T>& options = state_.options;
    constexpr double finest = std::numeric_limits<real_t<T>>::epsilon();
    std::vector<monitor::entry> steps;
    const round_rules rules{.method = kind,
                            .restart = options.restart,
                            .degree = options.degree,
                            .target = std::clamp(margin / best_.excess, finest,
                                                 has_reached_ ? 1 / (2 * gain_after_target) : 1),
                            .normal_target = margin / best_.normal_excess,
                            .max_iterations = options.max_iterations - report_.iterations,
                            .shows_progress = options.progress != nullptr,
                            .observe = [&](std::span<const monitor::entry> fresh) {
                              for (const monitor::entry& each : fresh) {
                                steps.push_back(each);
                                report_.history.push_back(each.residual * best_.residual);
                              }
                              report_.iterations += std::ssize(fresh);
                              return !options.progress ||
                                     options.progress({report_.iterations, report_.history.back()});
                            }};
    scale_residual_to_one();
    const round_result<T> found = run_round(ctx_, state_.memory, posed_for(kind), rules, r_.view());
    if (kind == method::cg && !steps.empty() && found.end != round_end::breakdown) {
      const auto [least, largest] = spectrum_from(steps);
      report_.condition = std::max(report_.condition.value_or(1), largest / least);
    }

    // A method whose residual has soared has lost its digits, whatever it then claims. That is its
    // own failing, and not the limit of the precision.
    const bool has_soared = std::ranges::any_of(
        steps, [](const monitor::entry& step) { return step.residual * finest > 0.01; });
    const round_end end =
        found.end == round_end::reached && has_soared ? round_end::breakdown : found.end;

    add(ctx_, x_, scaled(best_.size, found.x), candidate_);
    system_.remove_null_space(ctx_, candidate_);
    const verdict reached = referee_.judge(ctx_, candidate_, r_.view());
    if (reached.size < best_.size || reached.least_excess() < best_.least_excess()) {
      copy(ctx_, candidate_, x_);
      best_ = reached;
      return end;
    }
    referee_.judge(ctx_, x_, r_.view());
    const bool overflowed = !std::isfinite(reached.size) && found.end != round_end::cancelled;
    return overflowed ? round_end::not_finite : end;
  }

  void scale_residual_to_one() {
    // The reciprocal of a subnormal number may overflow.
    const double first = best_.size < std::numeric_limits<real_t<T>>::min() ? 0x1p64 : 1;
    if (first != 1) {
      scale(ctx_, first, r_, r_);
    }
    scale(ctx_, 1 / (first * best_.size), r_, r_);
  }

  /// With weights W, a symmetric method measures W r. The others solve W A x = W r, with the
  /// preconditioner M^-1 W^-1; LSQR's acts on columns alone. Scales r to match.
  round_system<T> posed_for(method kind) {
    round_system<T> posed{system_.rows, system_.cols, system_.product(),
                          state_.preconditioner->apply};
    posed.ranks = system_.ranks;
    if (needs_symmetry(kind)) {
      posed.a_with_dot = system_.product_with_dot();
      posed.diagonal = system_.has_null_space() ? nullptr : state_.preconditioner->diagonal;
      posed.resident = posed.diagonal == nullptr ? nullptr : system_.resident(ctx_);
    }
    // Weights would change which solution has the least squares.
    if (system_.traits.is_tall()) {
      return posed;
    }
    const vector<T>& weights = system_.weights();
    if (weights.size() > 0 && needs_symmetry(kind)) {
      posed.weights = weights.data();
    } else if (weights.size() > 0) {
      multiply_entrywise(ctx_, weights, r_, r_);
      const auto weigh = [&weights](context& ctx, vector_view<const T> from, vector_view<T> to) {
        multiply_entrywise(ctx, weights, from, to);
      };
      const auto unweigh = [&weights](context& ctx, vector_view<const T> from, vector_view<T> to) {
        divide_entrywise(ctx, from, weights, to);
      };
      posed.a = beside(posed.a, weigh, false);
      if (posed.preconditioner && kind != method::lsqr) {
        posed.preconditioner = beside(posed.preconditioner, unweigh, true);
      }
    }
    if (system_.has_null_space() && posed.preconditioner && needs_symmetry(kind)) {
      posed.preconditioner = [&system = system_, inner = posed.preconditioner](
                                 context& ctx, const map_call<T>& call) {
        inner(ctx, call);
        system.remove_null_space(ctx, call.to);
      };
    }
    return posed;
  }

  /// A map with a real scaling before or after it. The adjoint has it on the other side.
  template <class Scaling>
  linear_map<T> beside(const linear_map<T>& map, Scaling scaling, bool before) {
    return [=, spare = vector_view{spare_.data(), system_.rows, ctx_.space()}](context& ctx,
                                                                               map_call<T> call) {
      if (before != call.adjoint) {
        scaling(ctx, std::exchange(call.from, spare), spare);
        map(ctx, call);
      } else {
        map(ctx, call);
        scaling(ctx, call.to, call.to);
      }
    };
  }

  context& ctx_;
  solver_state<T>& state_;
  const linear_system<T>& system_;
  referee<T> referee_;
  vector_view<T> x_;
  vector<T> r_;
  /// It holds the candidate, and is free while a method runs.
  vector<T> spare_;
  vector_view<T> candidate_;
  verdict best_;
  /// Whether a round has met its target, though the recomputed residual did not.
  bool has_reached_ = false;
  int misses_ = 0;
  solve_report report_;
};

}  // namespace

template <value T>
solve_report solve_in_rounds(context& ctx, solver_state<T>& state, vector_view<const T> b,
                             vector_view<T> x) {
  return solve_run<T>(ctx, state, b, x).finish();
}

#define INSTANTIATE(T)                                                                    \
  template solve_report solve_in_rounds(context&, solver_state<T>&, vector_view<const T>, \
                                        vector_view<T>);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
