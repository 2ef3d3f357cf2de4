// Searches for the first breach of a format's rules. Each returns the length of the array that it
// searched if there is none, and waits.
#pragma once

#include "exec/executor.hpp"

namespace stipple::detail {

template <class Executor>
int64_t first_outside(Executor& ex, index_reader indices, int64_t count, int64_t limit);

/// The first index that is smaller than the one before it.
template <class Executor>
int64_t first_descent(Executor& ex, index_reader indices, int64_t count);

/// The first slot that holds neither a column nor padding, or a column after padding.
template <class Executor>
int64_t first_bad_slot(Executor& ex, const ell_pattern& a);

}  // namespace stipple::detail
