// Giving rows to the lanes of a GPU.
#include "exec/parallel.hpp"
#include "kernels/cuda/factor/shape.cuh"

namespace stipple::detail {
namespace {

constexpr int64_t longest_shared = entries_per_lane * warp_size;

int64_t longest_lower(cuda_executor& ex, const triangle_pattern& lower) {
  return 1 + largest(ex, lower.rows.rows,
                     [=] __device__(int64_t row) -> int64_t { return lower.splits[row] / 2; });
}

/// Enough for a typical row's pivot and one side of it to go in one round.
int lanes_for(const csr_pattern& a, int64_t longest) {
  const int64_t typical = (a.stored / a.rows + 2) / 2;
  int lanes = 4;
  while (lanes < warp_size && (lanes < typical || lanes * entries_per_lane < longest)) {
    lanes *= 2;
  }
  return lanes;
}

/// Leaves a gap after each level, so that the rows of a warp never need one another.
buffer<int32_t> spaced_rows(cuda_executor& ex, const level_order& order, int64_t rows, int gap,
                            int64_t places) {
  buffer<int32_t> result = ex.allocate<int32_t>(places);
  int32_t* const to = result.data();
  const index_reader ordered = order.rows.reader();
  const index_reader levels = order.levels.reader();
  for_each(ex, rows, [=] __device__(int64_t n) {
    int64_t place = n + levels[n] * gap;
    const int64_t next = n + 1 < rows ? n + 1 + levels[n + 1] * gap : places;
    to[place] = static_cast<int32_t>(ordered[n]);
    while (++place < next) {
      to[place] = -1;
    }
  });
  return result;
}

bool is_general(const csr_pattern& a, int64_t longest) {
  return longest > longest_shared || a.stored > narrow_max / 2;
}

bool has_room(const cuda_executor& ex, const csr_pattern& a, int64_t longest, int side) {
  constexpr int widest_value = 16;
  constexpr int kernels_own = 1024;
  return !is_general(a, longest) &&
         warps_per_block * block_room{side, static_cast<int>(longest)}.bytes(widest_value) <=
             ex.most_shared_bytes - kernels_own;
}

row_schedule schedule_of(cuda_executor& ex, const triangle_pattern& lower, int64_t longest,
                         int side) {
  const csr_pattern& a = lower.rows;
  const bool general = is_general(a, longest);
  row_schedule result{.tasks = a.rows,
                      .width = warp_size,
                      .warps = a.rows,
                      .spare = general ? a.stored : 0,
                      .longest = longest};
  // With a warp for every few rows at once, levels would only cost the time to find them.
  constexpr int64_t rows_per_multiprocessor = 320;
  constexpr int64_t levels_ahead = 24;
  if (a.rows <= ex.multiprocessors * rows_per_multiprocessor) {
    return result;
  }
  // Rows that share a warp wait for each other, which only many rows repay.
  const bool is_small = a.rows <= 3 * ex.multiprocessors * rows_per_multiprocessor;
  result.width = general || side > 1 || is_small ? warp_size : lanes_for(a, longest);
  const level_order order = order_by_levels(ex, lower);
  const int groups = warp_size / static_cast<int>(result.width);
  result.tasks = ceil_div<int64_t>(a.rows + (order.depth - 1) * (groups - 1), groups);
  result.rows = spaced_rows(ex, order, a.rows, groups - 1, result.tasks * groups);
  result.warps = general ? result.tasks : levels_ahead * ceil_div(result.tasks, order.depth);
  ex.synchronize();
  return result;
}

}  // namespace

std::optional<scheduled_rows> schedule_rows(cuda_executor& ex, const csr_pattern& a, bool cholesky,
                                            int side) {
  if (side > block_room::largest_side) {
    return {};
  }
  std::optional<surveyed_rows> surveyed = survey_rows(ex, a, true);
  if (!surveyed) {
    return {};
  }
  scheduled_rows result{std::move(surveyed->split)};
  const triangle_pattern lower = result.split.triangle(false);
  const int64_t longest = cholesky && side == 1 && surveyed->longest > longest_shared
                              ? longest_lower(ex, lower)
                              : surveyed->longest;
  if (side > 1 && !has_room(ex, a, longest, side)) {
    return {};
  }
  result.schedule = schedule_of(ex, lower, longest, side);
  return result;
}

}  // namespace stipple::detail
