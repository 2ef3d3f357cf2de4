// The two passes over vectors in an iteration of conjugate gradients. They do its arithmetic on
// single numbers too, so that an iteration is these and a product.
#pragma once

#include "portable/krylov/passes.hpp"

namespace stipple::detail {

enum class cg_kind : std::uint8_t { plain, flexible, orthogonal };

struct cg_scalars {
  /// r z, and for a flexible method q z.
  coefficient dots[2];
  /// p q.
  coefficient sigma;
  /// Of the last descent.
  coefficient rho, alpha, first_sigma;
};

struct cg_state {
  work_vector x, best, r, p, q;
  cg_scalars* scalars;
  monitor* watch;
  bool hermitian;
  bool flexible;
  /// If not null, z is r times these factors, and is never stored.
  const void* diagonal = nullptr;
  /// If not null, a descent leaves its two sums here, and judge_cg is to follow.
  coefficient* unjudged = nullptr;
};

/// Moves r along q = A p, and judges it by its norm with the weights, which may be null. With a
/// diagonal, it also finds r z.
template <class Executor, class T>
void descend_cg(Executor& ex, int64_t size, const cg_state& cg, const T* weights);

template <class Executor>
void judge_cg(Executor& ex, const cg_state& cg);

/// Moves x as that judgement says, and turns p towards z; with a diagonal, give r for z.
template <class Executor, class T>
void turn_cg(Executor& ex, int64_t size, const cg_state& cg, const T* z);

}  // namespace stipple::detail
