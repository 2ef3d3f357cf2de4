#pragma once

#include "exec/parallel.hpp"

namespace stipple::detail {

/// Runs body(row, first, last) with the positions of each row's entries. One thread takes all of a
/// row, so this suits rows of like lengths.
template <class Body>
void for_each_row(this_executor& ex, const csr_pattern& a, Body body) {
  const index_reader starts = a.starts();
  const auto visit = [=] STIPPLE_WORKER(int64_t row) { body(row, starts[row], starts[row + 1]); };
#ifdef __CUDACC__
  for_each(ex, a.rows, visit);
#else
  for_each_chunk(ex, a.rows, a.rows + a.stored, [&](int64_t first, int64_t last) {
    const auto own = visit;
    for (int64_t row = first; row < last; ++row) {
      own(row);
    }
  });
#endif
}

}  // namespace stipple::detail
