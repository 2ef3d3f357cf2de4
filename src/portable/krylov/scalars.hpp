// A method's arithmetic on single numbers, which runs on its back end.
#pragma once

#include "exec/parallel.hpp"
#include "portable/krylov/methods.hpp"

namespace stipple::detail {

/// A struct of numbers, all zero.
template <class Scalars>
Scalars* new_scalars(iteration& run) {
  return reinterpret_cast<Scalars*>(run.new_coefficients(sizeof(Scalars) / sizeof(coefficient)));
}

/// Runs step(monitor), unless the method has stopped.
template <class Step>
void decide(this_executor& ex, iteration& run, Step step) {
  run.settle();
  monitor* const watch = run.watch;
  for_each(ex, 1, [=] STIPPLE_WORKER(int64_t /*only*/) {
    watch->advances = false;
    watch->saves = false;
    if (watch->running) {
      step(*watch);
    }
  });
}

STIPPLE_SHARED inline coefficient real_coefficient(double x) { return {x, 0}; }

/// One over a norm. A vector of zeros stays so.
STIPPLE_SHARED inline coefficient inverse_of(double norm) { return {norm == 0 ? 0 : 1 / norm, 0}; }

}  // namespace stipple::detail
