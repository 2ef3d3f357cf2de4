#pragma once

#include "core/pattern.hpp"
#include "exec/cpu/executor.hpp"

namespace stipple::detail {

/// The `count` elements of a diagonal of valid CSR, whose repeats add up in their order.
template <class T>
void copy_diagonal(cpu_executor& ex, const csr_pattern& a, int64_t offset, int64_t count,
                   const T* values, T* to);

}  // namespace stipple::detail
