// Giving rows to the lanes of a GPU.
#include "exec/chains.hpp"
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

/// Groups of lanes count positions in 32 bits.
bool is_vast(const csr_pattern& a) { return a.stored > std::numeric_limits<uint32_t>::max(); }

bool needs_parts(const csr_pattern& a, int64_t longest) {
  return longest > longest_shared || is_vast(a);
}

bool has_room(const cuda_executor& ex, const csr_pattern& a, int64_t longest, int side) {
  constexpr int widest_value = 16;
  constexpr int kernels_own = 1024;
  return !needs_parts(a, longest) &&
         warps_per_block * block_room{side, static_cast<int>(longest)}.bytes(widest_value) <=
             ex.most_shared_bytes - kernels_own;
}

/// Cuts a row into its entries if it is longer than `longest_whole`, or needs a row that is.
struct row_cutter {
  triangle_pattern lower;
  bool cholesky;
  int64_t longest_whole;

  __device__ int64_t length_of(int64_t row) const {
    const index_reader starts = lower.rows.starts();
    return (cholesky ? lower.diagonal_of(row) + 1 : starts[row + 1]) - starts[row];
  }

  /// The number of its tasks.
  __device__ int64_t operator()(int64_t row) const {
    const strided_run steps = lower.entries_of(row);
    bool is_cut = length_of(row) > longest_whole;
    for (int64_t step = 0; step < steps.count && !is_cut; ++step) {
      const int64_t other = lower.rows.column(steps[step]);
      is_cut = length_of(other) - (cholesky ? 0 : lower.splits[other] / 2) > longest_whole;
    }
    return is_cut ? length_of(row) : 1;
  }
};

/// A warp lists the tasks of a row. An entry of L is due at the highest level among the columns up
/// to its own, so that the entries of one time seldom need each other.
__global__ void list_parts_kernel(row_cutter cutter, const uint32_t* levels, index_reader starts,
                                  row_part* parts, index_writer times) {
  const int64_t row = thread_in_grid() / warp_size;
  if (row >= cutter.lower.rows.rows) {
    return;
  }
  const int64_t first = starts[row];
  const int64_t count = starts[row + 1] - first;
  // A row of one entry is the same task either way.
  const bool is_cut = count == cutter.length_of(row);
  const strided_run steps = cutter.lower.entries_of(row);
  uint32_t time = 0;
#pragma unroll 4
  for (int64_t done = 0; done < count; done += warp_size) {
    const int64_t slot = done + lane_in_warp();
    const bool is_step = is_cut && slot < steps.count;
    uint32_t own = __ldg(levels + (is_step ? cutter.lower.rows.column(steps[slot]) : row));
    for (int distance = 1; distance < warp_size; distance *= 2) {
      own = larger(own, from_lane_below(own, distance));
    }
    time = larger(own, from_lane(time, warp_size - 1));
    if (slot < count) {
      parts[first + slot] = {static_cast<int32_t>(row),
                             is_cut ? static_cast<int32_t>(slot) : row_part::whole};
      times.set(first + slot, time);
    }
  }
}

/// Tasks of one time stay in the order of their rows and slots, so each needs only earlier ones.
row_schedule schedule_of_parts(cuda_executor& ex, const triangle_pattern& lower, bool cholesky) {
  constexpr int threads = 256;
  const csr_pattern& a = lower.rows;
  const auto levels = ex.allocate<uint32_t>(a.rows);
  const int64_t depth = measure_chains(ex, lower, levels.data());
  // Among many entries, a row starts only just before it is needed, so it must be quick. Entries
  // are also the faster way wherever the levels are too thin to fill the GPU.
  constexpr int64_t thin_level = 5000;
  constexpr int64_t quick = 32;
  row_cutter cutter{lower, cholesky,
                    is_vast(a)                      ? 0
                    : a.stored < thin_level * depth ? quick
                                                    : longest_shared};
  run_starts tasks = lay_out(ex, a.rows, cutter);
  // With wide levels, that depends on how many entries the long rows bring.
  if (cutter.longest_whole > quick && tasks.total - a.rows > a.stored / 8) {
    cutter.longest_whole = quick;
    tasks = lay_out(ex, a.rows, cutter);
  }
  row_schedule result{.tasks = tasks.total,
                      .width = warp_size,
                      .warps = tasks.total,
                      .parts = ex.allocate_indices(tasks.total, true)};
  index_buffer times = ex.allocate_indices(tasks.total, true);
  launch(ex, {.blocks = ceil_div<int64_t>(a.rows * warp_size, threads), .threads = threads},
         list_parts_kernel, cutter, levels.data(), tasks.offsets.reader(),
         static_cast<row_part*>(result.parts.writer().data), times.writer());
  sort_by_key(ex, times, result.parts, tasks.total, bit_width(depth));
  if (!cholesky) {
    result.transpose = order_rows(ex, row_order{a}, structure::general, true);
    result.transpose_split = split_at_diagonal(ex, result.transpose.pattern);
  }
  ex.synchronize();
  return result;
}

row_schedule schedule_of_rows(cuda_executor& ex, const triangle_pattern& lower, int64_t longest,
                              int side) {
  const csr_pattern& a = lower.rows;
  row_schedule result{.tasks = a.rows, .width = warp_size, .warps = a.rows, .longest = longest};
  // With a warp for every few rows at once, levels would only cost the time to find them.
  constexpr int64_t rows_per_multiprocessor = 320;
  constexpr int64_t levels_ahead = 24;
  if (a.rows <= ex.multiprocessors * rows_per_multiprocessor) {
    return result;
  }
  // Rows that share a warp wait for each other, which only many rows repay.
  const bool is_small = a.rows <= 3 * ex.multiprocessors * rows_per_multiprocessor;
  result.width = side > 1 || is_small ? warp_size : lanes_for(a, longest);
  const level_order order = order_by_levels(ex, lower);
  const int groups = warp_size / static_cast<int>(result.width);
  result.tasks = ceil_div<int64_t>(a.rows + (order.depth - 1) * (groups - 1), groups);
  result.rows = spaced_rows(ex, order, a.rows, groups - 1, result.tasks * groups);
  result.warps = levels_ahead * ceil_div(result.tasks, order.depth);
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
  result.schedule = needs_parts(a, longest) ? schedule_of_parts(ex, lower, cholesky)
                                            : schedule_of_rows(ex, lower, longest, side);
  return result;
}

}  // namespace stipple::detail
