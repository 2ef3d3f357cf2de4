// The passes around a factorisation, which hand its values and verdict to the caller.
#pragma once

#include <stipple/factor_plan.hpp>

#include "portable/factor/job.hpp"

namespace stipple::detail {

/// Unless the tally has a fault, moves the job's factors to where `listed` found its values. The
/// first of some repeats takes the whole element, and the others become zero.
template <class Executor, class T>
void put_back(Executor& ex, const row_order& listed, const factor_job<T>& job, T* to);

/// Writes the report, and empties the tally. A fault also goes to `log`, if that has a word.
template <class Executor>
void close_tally(Executor& ex, pivot_tally* tally, pivot_call call, int base, pivot_report* report,
                 fault_log log);

/// Whether a matrix with ascending columns has entries right of its diagonal blocks, and none left
/// of them. Waits.
template <class Executor>
bool is_upper_only(Executor& ex, const csr_pattern& a, int64_t side);

/// Gives a lower triangle that stores its diagonal a unit one.
template <class Executor, class T>
void end_rows_with_one(Executor& ex, index_reader starts, int64_t rows, T* values);

}  // namespace stipple::detail
