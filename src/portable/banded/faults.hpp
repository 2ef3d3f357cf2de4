// Recording bad pivots, and the rows that they are named by.
#pragma once

#include "exec/parallel.hpp"
#include "portable/banded/job.hpp"
#include "portable/banded/partition.hpp"

namespace stipple::detail::banded {

/// The rows of a run of pivots. Those of the padding count as the last.
struct pivot_rows {
  int64_t first;
  int64_t last;
  int stage = 0;
  int64_t step = 1;
};

template <bool Pivots>
STIPPLE_SHARED pivot_rows rows_of_leaf(int64_t top, int64_t rows) {
  return {top + partition<float, Pivots>::first_pivot, rows - 1};
}

/// `top` is the first row of the later piece, and its lowest bit the length of the earlier one.
STIPPLE_SHARED inline pivot_rows rows_of_joint(int64_t top, int64_t rows) {
  const auto below = static_cast<uint64_t>((top & -top) - 1);
  return {
      top - 1, rows - 1,
      count_ones(static_cast<uint32_t>(below)) + count_ones(static_cast<uint32_t>(below >> 32))};
}

template <bool Pivots>
STIPPLE_SHARED pivot_rows rows_of_root(int64_t rows) {
  return {Pivots ? 0 : rows - 1, rows - 1, band_position::last_stage, rows - 1};
}

/// For a watch that has seen a bad pivot.
template <class R>
STIPPLE_WORKER void report(const fault_sink& sink, const pivot_watch<R>& watch, int64_t system,
                           const pivot_rows& where) {
  const auto problem = watch.size < 1 ? pivot_problem::zero : pivot_problem::not_finite;
  const int64_t row = smaller(where.first + watch.passed * where.step, where.last);
  record(sink.log, pivot_fault(sink.call, problem), sink.position(system, where.stage, row));
}

}  // namespace stipple::detail::banded
