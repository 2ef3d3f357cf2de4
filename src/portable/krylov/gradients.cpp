#include "portable/krylov/gradients.hpp"

#include "core/types.hpp"
#include "exec/passes.hpp"
#include "portable/krylov/gradient_steps.hpp"

namespace stipple::detail {
namespace {

template <class T, bool Weighted, bool Diagonal>
void fold_descent(this_executor& ex, int64_t size, const cg_state& cg, const T* weights) {
  using descent = cg_descent<T, Weighted, Diagonal>;
  fold<add_up>(
      ex, size, [=] STIPPLE_WORKER() { return descent::open(cg, weights); },
      [=] STIPPLE_WORKER(const typename descent::sums& totals) { descent::finish(cg, totals); });
}

template <class T, bool Diagonal>
void sweep_turn(this_executor& ex, int64_t size, const cg_state& cg, const T* z) {
  sweep(ex, size, 1, [=] STIPPLE_WORKER(int /*only*/) { return open_turn<T, Diagonal>(cg, z); });
}

}  // namespace

template <class Executor, class T>
void descend_cg(Executor& ex, int64_t size, const cg_state& cg, const T* weights) {
  if (cg.diagonal == nullptr) {
    (weights == nullptr ? fold_descent<T, false, false>
                        : fold_descent<T, true, false>)(ex, size, cg, weights);
  } else {
    (weights == nullptr ? fold_descent<T, false, true> : fold_descent<T, true, true>)(ex, size, cg,
                                                                                      weights);
  }
}

template <class Executor>
void judge_cg(Executor& ex, const cg_state& cg) {
  for_each(ex, 1, [=] STIPPLE_WORKER(int64_t /*only*/) {
    judge_descent(cg, cg.unjudged[0].real, cg.unjudged[1]);
  });
}

template <class Executor, class T>
void turn_cg(Executor& ex, int64_t size, const cg_state& cg, const T* z) {
  if (!Executor::is_serial || cg.watch->advances) {
    (cg.diagonal == nullptr ? sweep_turn<T, false> : sweep_turn<T, true>)(ex, size, cg, z);
  }
}

template void judge_cg(this_executor&, const cg_state&);

#define INSTANTIATE(T)                                                          \
  template void descend_cg(this_executor&, int64_t, const cg_state&, const T*); \
  template void turn_cg(this_executor&, int64_t, const cg_state&, const T*);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
