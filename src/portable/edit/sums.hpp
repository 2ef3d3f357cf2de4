#pragma once

#include "core/value_source.hpp"
#include "exec/executor.hpp"

namespace stipple::detail {

/// Adds each row's terms in a tree whose shape depends only on the row's length, so long rows are
/// shared out, rounding errors grow slowly, and threads do not change the bits. Waits.
template <class Executor, class T>
void sum_rows(Executor& ex, index_reader starts, int64_t rows, value_source<T> terms, T* sums);

}  // namespace stipple::detail
