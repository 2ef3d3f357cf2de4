#pragma once

#include "core/arithmetic.hpp"

namespace stipple::detail {

/// Whether what a cancellation has left of `original` is mostly rounding error.
template <class R>
STIPPLE_SHARED bool is_negligible(R left, R original) {
  return left <= original * static_cast<R>(sizeof(R) == sizeof(double) ? 1e-11 : 2e-5);
}

}  // namespace stipple::detail
