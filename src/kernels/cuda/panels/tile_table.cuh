// Where the tiles of CSR start: every few rows, or as its plan says, or as found just before.
#pragma once

#include <optional>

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
  /// Without `starts`, each tile has so many whole rows.
  int rows_each = 0;
  int64_t rows = 0;
  index_reader offsets;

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

  /// Tiles of about `entries` that give all groups of lanes as many rows, and cut none. Only for a
  /// small matrix whose rows are known to be of like length, and not short.
  static std::optional<tile_table> of_whole_rows(const csr_pattern& a, const csr_tiles* plan,
                                                 int64_t entries) {
    if (plan == nullptr || is_large(a) || a.stored < 8 * a.rows ||
        plan->longest_row * a.rows > 3 * a.stored) {
      return {};
    }
    int each = tile_warps;
    while (each * a.stored < entries * a.rows) {
      each *= 2;
    }
    return of_rows(a, *plan, each);
  }

  /// Tiles of so many whole rows, if they would all fit in a block.
  static std::optional<tile_table> of_rows(const csr_pattern& a, const csr_tiles& plan, int each) {
    constexpr int64_t most_entries = 2048;
    if (each * plan.longest_row > most_entries) {
      return {};
    }
    tile_table table;
    table.tiling = {each * plan.longest_row};
    table.count = ceil_div<int64_t>(a.rows, each);
    table.rows_each = each;
    table.rows = a.rows;
    table.offsets = a.starts();
    return table;
  }

  /// Room for the entries of any tile.
  [[nodiscard]] int capacity() const {
    return static_cast<int>(round_up<int64_t>(tiling.stride + tiling.slack, 4));
  }

  __device__ tile_start of(int matrix, uint32_t tile) const {
    if (starts == nullptr) {
      const int64_t row = smaller(int64_t{tile} * rows_each, rows);
      return {row, 2 * offsets[row]};
    }
    return starts[matrix * step + tile];
  }

  /// Also waits for the previous kernel. The next is not admitted early: its blocks would crowd
  /// into the multiprocessors that happen to have room.
  __device__ tile_bounds await_bounds(int matrix, uint32_t tile) const {
    if (!planned) {
      await_previous_kernel();
    }
    const tile_bounds bounds{of(matrix, tile), of(matrix, tile + 1)};
    await_previous_kernel();
    return bounds;
  }
};

}  // namespace stipple::detail
