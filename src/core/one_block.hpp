// A dense matrix for the kernels of blocks.
#pragma once

#include "core/pattern.hpp"

namespace stipple::detail {

/// It has no array of columns, so every slot's step through them is zero.
inline block_pattern as_one_block(const dense_pattern& a, bool transposed) {
  const int64_t rows = transposed ? a.cols : a.rows;
  const int64_t cols = transposed ? a.rows : a.cols;
  block_pattern result{{rows, cols, a.stored},   rows, cols, transposed ? 1 : a.pitch,
                       transposed ? a.pitch : 1, 1};
  result.compressed = false;
  result.width = 1;
  result.column_slot_step = 0;
  return result;
}

}  // namespace stipple::detail
