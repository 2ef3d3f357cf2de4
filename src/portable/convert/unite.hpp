// The distinct block columns or diagonals in each group of rows.
#pragma once

#include "exec/executor.hpp"

namespace stipple::detail {

/// Keys that ascend within each group. Offsets start at zero.
struct grouped_keys {
  index_buffer offsets;
  index_buffer keys;
  int64_t groups = 0;
  int64_t count = 0;
};

/// The blocks of the given shape that overlap those of `a`, which is compressed and has ascending
/// block columns. Waits.
template <class Executor>
grouped_keys unite_blocks(Executor& ex, const block_pattern& a, int64_t height, int64_t breadth);

/// The diagonals in each slice of `a`, whose columns ascend. Waits.
template <class Executor>
grouped_keys unite_diagonals(Executor& ex, const csr_pattern& a, int64_t slice_rows);

}  // namespace stipple::detail
