#pragma once

#include "exec/parallel.hpp"
#include "portable/convert/targets.hpp"

namespace stipple::detail {

/// A pattern with base 0, whose offsets are written and whose columns are not. Both are as narrow
/// as they can be. Waits.
template <class Length>
row_order rows_of_lengths(this_executor& ex, int64_t rows, int64_t cols, Length length_of) {
  const run_starts runs = lay_out(ex, rows, length_of);
  row_order result{.offsets = ex.indices_up_to(larger(cols, runs.total), rows + 1),
                   .columns = ex.indices_up_to(cols, runs.total)};
  result.pattern = {
      {rows, cols, runs.total, 0, ex.space()}, result.offsets.array(), result.columns.array()};
  copy_indices(ex, runs.offsets.reader(), rows + 1, result.offsets.writer());
  return result;
}

}  // namespace stipple::detail
