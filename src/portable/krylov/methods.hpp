// The Krylov methods. Those for unsymmetric matrices are preconditioned from the right, so that the
// residual which they measure is that of A x = r.
#pragma once

#include "portable/krylov/iteration.hpp"

namespace stipple::detail {

// symmetric.cpp

template <class Executor>
void run_cg(Executor& ex, iteration& run, cg_kind kind);

template <class Executor>
void run_minres(Executor& ex, iteration& run);

template <class Executor>
void run_lsqr(Executor& ex, iteration& run);

// biconjugate.cpp

inline constexpr int highest_degree = 8;

template <class Executor>
void run_bicg(Executor& ex, iteration& run);

template <class Executor>
void run_cgs(Executor& ex, iteration& run);

template <class Executor>
void run_bicgstab(Executor& ex, iteration& run);

template <class Executor>
void run_bicgstab_l(Executor& ex, iteration& run, int degree);

// arnoldi.cpp. These two end after one cycle.

template <class Executor>
void run_gmres(Executor& ex, iteration& run, int directions, bool flexible);

template <class Executor>
void run_gcr(Executor& ex, iteration& run, int directions);

}  // namespace stipple::detail
