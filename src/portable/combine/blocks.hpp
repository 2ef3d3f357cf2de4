// The values of results in blocks. Their patterns are those of CSR, over blocks.
#pragma once

#include "core/combination.hpp"

namespace stipple::detail {

/// The blocks of a matrix, whose own sizes say what overhangs.
struct block_grid {
  int64_t rows = 0;
  int64_t cols = 0;
  int height = 1;
  int breadth = 1;
  /// Between neighbouring values within a block.
  int row_step = 1;
  int column_step = 1;

  [[nodiscard]] STIPPLE_SHARED int size() const { return height * breadth; }
  [[nodiscard]] STIPPLE_SHARED int64_t position(int64_t block, int row, int column) const {
    return block * size() + (row * row_step + column * column_step);
  }
};

struct grid_triple {
  block_grid a;
  block_grid b;
  block_grid c;
};

/// What overhangs is never read, and is written as zero.
template <class Executor, class T>
void multiply_block_values(Executor& ex, const pattern_triple& p, const grid_triple& grids,
                           const combined_values<T>& values);

/// The sum, or else the entrywise product, in the same manner.
template <class Executor, class T>
void merge_block_values(Executor& ex, const pattern_triple& p, const grid_triple& grids,
                        const combined_values<T>& values, bool intersects);

}  // namespace stipple::detail
