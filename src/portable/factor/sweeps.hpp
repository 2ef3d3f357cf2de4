// ILU(0) as the fixed point of its own equations, after Chow and Patel.
#pragma once

#include "portable/factor/job.hpp"

namespace stipple::detail {

/// Writes the first guess to the job's factors, and the largest magnitude of each row to `scales`,
/// as the bits of a double.
template <class Executor, class T>
void guess_factors(Executor& ex, const factor_job<T>& job, uint64_t* scales);

/// Solves each entry's equation with the others taken from `old`, which may be the job's factors.
/// The tally is emptied first, and gets the residual of `old` and the verdict on the new values.
template <class Executor, class T>
void sweep_factors(Executor& ex, const factor_job<T>& job, const row_order& columns,
                   const uint64_t* scales, const T* old);

}  // namespace stipple::detail
