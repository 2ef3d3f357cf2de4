// The state of a Krylov iteration, in the memory of the back end that runs it.
#pragma once

#include "core/any_value.hpp"
#include "core/arithmetic.hpp"

namespace stipple::detail {

/// Scalars have this type whatever the vectors hold, so that each method is built once.
using coefficient = any_value;

STIPPLE_SHARED inline coefficient conjugate(coefficient z) { return conjugate_if(true, z); }

/// Most are real, and a GPU's whole grid waits for them.
STIPPLE_SHARED inline coefficient ratio_of(coefficient above, coefficient below) {
  return above.imag == 0 && below.imag == 0 ? coefficient{above.real / below.real}
                                            : divided(above, below);
}

enum class iteration_state : std::uint8_t { running, reached, breakdown, not_finite };

struct monitor {
  /// The most iterations between two looks by the host.
  static constexpr int remembered = 128;

  struct entry {
    double residual;
    /// CG's coefficients, from which its condition estimate follows. Beta led to this step.
    double alpha;
    double beta;
  };

  /// Residuals are relative to the first.
  double target = 0;
  /// For least squares: the same for the residual of the normal equations.
  double normal_target = 0;
  iteration_state state = iteration_state::running;
  int64_t iterations = 0;
  entry recent[remembered]{};
  /// Of the vector that was last measured.
  double squares = 0;

  // Work that was queued past the end must do nothing, and soon: sums look at a flag, and products
  // take a factor that has become zero.
  bool running = true;
  alignas(16) complex<double> double_factor{1, 0};
  complex<float> float_factor{1, 0};

  /// Whether the sum that follows a judgement is to move x, and whether it is first to save x as
  /// the best so far.
  bool advances = false;
  bool saves = false;
  bool best_is_current = true;
  double best = 1;

  STIPPLE_SHARED void stop(iteration_state reason) {
    state = running ? reason : state;
    running = false;
    double_factor = {};
    float_factor = {};
  }

  [[nodiscard]] STIPPLE_SHARED double measured() const { return std::sqrt(squares); }

  [[nodiscard]] STIPPLE_SHARED entry& latest() { return recent[(iterations - 1) % remembered]; }

  /// Takes the residual that x is about to have, and counts an iteration unless `within` one.
  STIPPLE_SHARED void judge(double residual, bool within = false) {
    if (!is_finite(residual)) {
      stop(iteration_state::not_finite);
    }
    if (!running) {
      return;
    }
    iterations += within ? 0 : 1;
    latest() = {residual, 0, 0};
    advances = true;
    saves = best_is_current && residual > best;
    best_is_current = residual <= best;
    best = smaller(best, residual);
    if (residual <= target) {
      stop(iteration_state::reached);
    }
  }

  /// Stops unless there is such a number.
  STIPPLE_SHARED coefficient quotient(coefficient above, coefficient below) {
    const coefficient result = ratio_of(above, below);
    if (!is_finite(above) || !is_finite(below)) {
      stop(iteration_state::not_finite);
    } else if (!is_finite(result)) {
      stop(iteration_state::breakdown);
    }
    return result;
  }

  STIPPLE_SHARED void require(bool holds) {
    if (!holds) {
      stop(iteration_state::breakdown);
    }
  }
};

}  // namespace stipple::detail
