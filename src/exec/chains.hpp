// The longest chains of rows in a triangle, of which each names the one before.
#pragma once

#include "core/triangle_pattern.hpp"
#include "exec/cpu/executor.hpp"
#include "exec/cuda/executor.hpp"

namespace stipple::detail {

/// Writes, turn by turn, how many rows the longest chain that ends there has. Returns the most.
/// Waits.
int64_t measure_chains(cpu_executor& ex, const triangle_pattern& a, uint32_t* lengths);
int64_t measure_chains(cuda_executor& ex, const triangle_pattern& a, uint32_t* lengths);

}  // namespace stipple::detail
