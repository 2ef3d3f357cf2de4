// Conversions of a valid CSR matrix.
#pragma once

#include "exec/executor.hpp"

namespace stipple::detail {

/// Waits.
template <class Executor>
int64_t longest_row(Executor& ex, const csr_pattern& a);

template <class Executor>
void write_row_indices(Executor& ex, const csr_pattern& a, index_writer row_indices);

template <class Executor, class T>
void write_ell(Executor& ex, const csr_pattern& a, const T* values, int64_t width,
               index_writer ell_columns, T* ell_values);

}  // namespace stipple::detail
