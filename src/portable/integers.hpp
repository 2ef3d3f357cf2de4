// Small chores on arrays of indices, and on values of narrow types.
#pragma once

#include "portable/vectors/sparse.hpp"

namespace stipple::detail {

/// 0, 1, 2 and so on.
template <class Executor>
void write_ramp(Executor& ex, int64_t count, index_writer to);

/// The length of each group.
template <class Executor>
void write_lengths(Executor& ex, index_reader offsets, int64_t groups, index_writer to);

/// Waits.
template <class Executor>
int64_t sum_of_indices(Executor& ex, index_reader indices, int64_t count);

/// Waits.
template <class Executor>
bool are_equal(Executor& ex, index_reader a, index_reader b, int64_t count);

/// From int8 to float, or from float to double.
template <class Executor, class From, class To>
void widen(Executor& ex, const From* from, int64_t count, To* to);

/// From the dense vector to the sparse one, or back. The indices are valid.
template <class Executor>
void move_bytes(Executor& ex, const sparse_places& at, int8_t* sparse, int8_t* dense, bool gathers);

/// The indices are valid. Waits.
template <class Executor>
int64_t dot_of_bytes(Executor& ex, const sparse_places& at, const int8_t* x, const int8_t* y);

}  // namespace stipple::detail
