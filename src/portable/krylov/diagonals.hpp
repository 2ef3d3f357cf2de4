// Questions about the diagonal matrices that scale a system.
#pragma once

#include "core/scalar.hpp"

namespace stipple::detail {

/// The first element that is zero, or `size`. Waits.
template <class Executor, class T>
int64_t first_zero(Executor& ex, int64_t size, const T* x);

/// Whether the real parts are all positive or all negative. Waits.
template <class Executor, class T>
bool has_one_sign(Executor& ex, int64_t size, const T* x);

/// Copies real numbers, with one for each that is zero.
template <class Executor, class T>
void widen_without_zeros(Executor& ex, int64_t size, const real_t<T>* from, T* to);

/// Numbers between 1 and 2 that depend on their position alone.
template <class Executor, class T>
void fill_with_noise(Executor& ex, int64_t size, T* to);

}  // namespace stipple::detail
