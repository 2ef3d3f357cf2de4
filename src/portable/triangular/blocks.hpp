// What the rows of a block row can share. They name the same columns, each up to its own diagonal,
// so the needs of the last to be solved serve them all, and one position finds a block's values.
#pragma once

#include "core/substitution.hpp"
#include "portable/triangular/levels.hpp"

namespace stipple::detail {

/// The blocks of op(A), and the steps between neighbouring values within one.
struct block_steps {
  int64_t height = 1;
  int64_t breadth = 1;
  int64_t row_step = 0;
  int64_t column_step = 0;

  /// Blocks of one entry, unless `a` is general and made of larger ones.
  static block_steps of(const pattern& a, bool transposed) {
    const auto* const blocks = std::get_if<block_pattern>(&a);
    if (blocks == nullptr || blocks->structure != structure::general) {
      return {};
    }
    return transposed
               ? block_steps{blocks->breadth, blocks->height, blocks->column_step, blocks->row_step}
               : block_steps{blocks->height, blocks->breadth, blocks->row_step,
                             blocks->column_step};
  }
};

/// Each block row has a list of whole blocks, with a slot among the needs for each column.
struct shared_blocks {
  block_steps steps;
  /// The slot of each place's first entry.
  index_buffer starts;
  /// Where the values of each block begin in the source.
  index_buffer positions;
};

struct solve_schedule;

/// Fills the schedule's blocks and needs, given its offsets and the place of each row. `rows` has
/// no runs. Waits.
template <class Executor>
void share_blocks(Executor& ex, const row_order& rows, const triangle_pattern& a,
                  const int32_t* places, solve_schedule& schedule);

template <class Executor, class T>
void lay_out_blocks(Executor& ex, const solve_schedule& schedule, const T* from, T* to);

}  // namespace stipple::detail
