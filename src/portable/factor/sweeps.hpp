// ILU(0) as the fixed point of its own equations, after Chow and Patel.
#pragma once

#include <stipple/factor_plan.hpp>

#include "portable/factor/job.hpp"

namespace stipple::detail {

/// Sweeps, and leaves the factors that it keeps and their tally in the job's. `columns` is the
/// transpose of the job's pattern. Fills all of the report but its pivots. Waits.
template <class Executor, class T>
fixed_point_report seek_fixed_point(Executor& ex, const factor_job<T>& job,
                                    const row_order& columns, const fixed_point_options& options);

}  // namespace stipple::detail
