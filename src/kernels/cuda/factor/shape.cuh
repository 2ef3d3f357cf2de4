// What the GPU's schedule and its kernel agree on.
#pragma once

#include "exec/cuda/warp.cuh"
#include "kernels/factor.hpp"

namespace stipple::detail {

/// A row of up to this many entries for each of its lanes is worked on in shared memory.
inline constexpr int entries_per_lane = 8;

inline constexpr int warps_per_block = 4;

/// A task of a schedule that cuts some rows into their entries.
struct row_part {
  static constexpr int32_t whole = -1;

  int32_t row;
  int32_t slot;
};

/// The shared memory of a warp that works on a block row.
struct block_room {
  static constexpr int largest_side = 8;

  int side;
  /// The most blocks in a row.
  int longest;

  /// For the row, a round of other blocks, two of sums, and their indices.
  [[nodiscard]] STIPPLE_SHARED int bytes(int value_bytes) const {
    return round_up(
        (longest + warp_size + 2) * side * side * value_bytes + (longest + 2 * warp_size) * 4, 16);
  }
};

template <class T>
void eliminate_blocks(cuda_executor& ex, const row_schedule& schedule, const factor_job<T>& job);

}  // namespace stipple::detail
