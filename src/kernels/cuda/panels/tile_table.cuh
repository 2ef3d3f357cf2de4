// Where the tiles of CSR start: from its plan, or else found in scratch just before.
#pragma once

#include "kernels/cuda/panels/lanes.cuh"
#include "kernels/cuda/tile_ranges.cuh"

namespace stipple::detail {

/// Whether twice as many blocks would still all run at once.
inline bool has_room_for_twice(const cuda_executor& ex, int64_t blocks) {
  return 2 * blocks <= 6 * int64_t{ex.multiprocessors};
}

struct tile_table {
  row_tiling tiling;
  int64_t count = 0;
  const tile_start* starts = nullptr;
  /// From one matrix's starts to the next's.
  int64_t step = 0;
  /// Whether `starts` was complete before the previous kernel began.
  bool planned = false;

  tile_table() = default;

  /// `plan` may be null. The offsets of several matrices lie `offset_step` apart.
  tile_table(cuda_executor& ex, const csr_pattern& a, const csr_tiles* plan, int64_t matrices = 1,
             int64_t offset_step = 0)
      : tiling(plan != nullptr ? plan->tiling : tiling_for(a, sizeof(double), a.stored)),
        count(tiling.tile_count(a.rows, a.stored)),
        step(offset_step == 0 ? 0 : count + 1),
        planned(plan != nullptr) {
    if (planned) {
      starts = plan->starts.data();
      return;
    }
    const int64_t patterns = offset_step == 0 ? 1 : matrices;
    auto* const found = ex.scratch<tile_start>(scratch_area::operand, patterns * (count + 1));
    find_tiles(ex, a, tiling, found, patterns, offset_step);
    starts = found;
  }

  /// Room for the entries of any tile.
  [[nodiscard]] int capacity() const {
    return static_cast<int>(round_up<int64_t>(tiling.stride + tiling.slack, 4));
  }

  __device__ const tile_start* of(int matrix, uint32_t tile) const {
    return starts + matrix * step + tile;
  }

  /// Also waits for the previous kernel. The next is not admitted early: its blocks would crowd
  /// into the multiprocessors that happen to have room.
  __device__ tile_bounds await_bounds(int matrix, uint32_t tile) const {
    if (!planned) {
      await_previous_kernel();
    }
    const tile_bounds bounds{of(matrix, tile)[0], of(matrix, tile)[1]};
    await_previous_kernel();
    return bounds;
  }
};

}  // namespace stipple::detail
