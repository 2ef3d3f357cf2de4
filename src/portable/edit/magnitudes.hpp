// The magnitudes of entries, and what follows from them. They are doubles for every value type,
// which spares floats from overflow and builds the rest only once.
#pragma once

#include "portable/rows/rows.hpp"

namespace stipple::detail {

struct magnitudes {
  /// One entry for each run of repeats. It may use the arrays of the rows that it was made from.
  row_order merged;
  buffer<double> values;
};

/// `sorted` has ascending columns and no runs. Waits.
template <class Executor, class T>
magnitudes magnitudes_of(Executor& ex, const row_order& sorted, const T* values);

/// NaN if any is, and zero if there are none. Waits.
template <class Executor>
double largest_of(Executor& ex, const double* sizes, int64_t count);

/// The one at `rank` in ascending order, where NaN counts as infinite. Waits.
template <class Executor>
double nth_smallest(Executor& ex, const double* sizes, int64_t count, int64_t rank);

/// Waits.
template <class Executor>
double root_of_squares(Executor& ex, const double* sizes, int64_t count);

/// The entries of `sorted` whose run has a magnitude above the threshold, or NaN. Waits.
template <class Executor>
row_order keep_above(Executor& ex, const row_order& sorted, const magnitudes& sizes,
                     double threshold);

template <class Executor>
void round_to_floats(Executor& ex, const double* from, int64_t count, float* to);

}  // namespace stipple::detail
