// Substitution, on both back ends. A diagonal that is zero or not finite is recorded, and then
// counts as one.
#pragma once

#include "core/substitution.hpp"
#include "exec/cpu/executor.hpp"
#include "exec/cuda/executor.hpp"

namespace stipple::detail {

template <class T>
void substitute(cpu_executor& ex, const solve_order& order, const solve_values<T>& values,
                const solve_sides<T>& sides);

template <class T>
void substitute(cuda_executor& ex, const solve_order& order, const solve_values<T>& values,
                const solve_sides<T>& sides);

/// The scratch for one right-hand side.
void reserve_substitution(cpu_executor& ex, const solve_order& order, std::size_t value_bytes);
void reserve_substitution(cuda_executor& ex, const solve_order& order, std::size_t value_bytes);

}  // namespace stipple::detail
