// Any matrix or its transpose as general CSR, from the indices alone.
#pragma once

#include "core/value_source.hpp"
#include "exec/executor.hpp"

namespace stipple::detail {

/// Has base 0 and sorted columns. Repeats stay apart, in the original's order.
struct row_order {
  csr_pattern pattern;
  value_map map;
  index_buffer offsets;
  index_buffer columns;
  index_buffer sources;
};

/// Expands a triangle, and so ignores `transposed` for it. Waits.
template <class Executor>
row_order order_rows(Executor& ex, const pattern& a, bool transposed);

/// Whether no row of a valid matrix has a column smaller than the one before it. Waits.
template <class Executor>
bool columns_ascend(Executor& ex, const csr_pattern& a);

/// Whether two matrices store the same positions in the same order. Waits.
template <class Executor>
bool same_pattern(Executor& ex, const csr_pattern& a, const csr_pattern& b);

template <class Executor, class T>
void gather_values(Executor& ex, value_source<T> from, int64_t count, T* to);

/// Whether the values agree to the bit, those of `b` conjugated if asked. The sign of a zero
/// imaginary part does not count, as a real number is its own conjugate. Waits.
template <class Executor, class T>
bool same_values(Executor& ex, value_source<T> a, value_source<T> b, int64_t count, bool conjugate);

}  // namespace stipple::detail
