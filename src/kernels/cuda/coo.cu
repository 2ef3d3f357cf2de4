// The product of COO with sorted rows, in one kernel and without a plan.
//
// Each warp takes a stretch of entries, four to a lane at a time. A row belongs to the stretch where
// it begins if it ends within a reach past that, and is cut otherwise. Whoever finds the start of a
// row also ends the empty rows before it, except for whole bands of them, which have warps of their
// own.
#include "core/types.hpp"
#include "kernels/cuda/rows.cuh"
#include "kernels/tuning.hpp"

namespace stipple::detail {
namespace {

constexpr int64_t band_rows = 4096;
constexpr int step_entries = 4 * warp_size;

template <class A, class I>
struct tiled_coo {
  /// One more than a row, so that zero comes before all rows.
  using rank = std::make_unsigned_t<I>;

  const I* row_indices;
  const I* columns;
  const A* values;
  int64_t entries;
  int base;
  /// A multiple of the warp size.
  int stride;
  int reach;
  bool in_quads;
  int64_t band_blocks;
  int ahead;

  __device__ int64_t row_at(int64_t position) const { return row_indices[position] - base; }
  __device__ rank rank_of(I index) const { return static_cast<rank>(index) + 1 - base; }
  __device__ rank rank_at(int64_t position) const {
    return position < 0 ? 0 : position < entries ? rank_of(row_indices[position]) : ~rank{0};
  }
};

template <class A, class I>
struct lane_entries {
  quad<I> rows;
  quad<I> columns;
  quad<A> values;
};

template <class A, class I>
__device__ lane_entries<A, I> load_step(const tiled_coo<A, I>& a, int64_t first) {
  const int64_t own = first + 4 * lane_in_warp();
  if (a.in_quads && first + step_entries <= a.entries) {
    return {load_quad(a.row_indices + own), load_quad(a.columns + own), load_quad(a.values + own)};
  }
  const auto count = static_cast<int>(smaller<int64_t>(a.entries - own, 4));
  return {load_quad(a.row_indices + own, count), load_quad(a.columns + own, count),
          load_quad(a.values + own, count)};
}

template <class Y>
__device__ void start_with_warp(const epilogue<Y>& ending, int64_t first, int64_t last) {
#pragma unroll 1
  for (int64_t row = first + lane_in_warp(); row < last; row += warp_size) {
    ending.start(row);
  }
}

template <class A, class I, class Y>
__device__ void end_band_if_empty(const tiled_coo<A, I>& a, const epilogue<Y>& ending,
                                  int64_t rows) {
  const int64_t first = thread_in_grid() / warp_size * band_rows;
  if (first + band_rows > rows) {
    return;
  }
  const int64_t next =
      warp_partition_point(0, a.entries, [&](int64_t i) { return a.row_at(i) < first; });
  if (next == a.entries || a.row_at(next) >= first + band_rows) {
    start_with_warp(ending, first, first + band_rows);
  }
}

/// Ends the empty rows from `first` up to `last`, a range for each lane.
template <class Y>
__device__ void end_gaps(const epilogue<Y>& ending, int64_t first, int64_t last) {
  constexpr int most_for_a_lane = 8;
  const bool wide = last - first > most_for_a_lane;
#pragma unroll 1
  for (int64_t row = first; !wide && row < last; ++row) {
    ending.start(row);
  }
  for (uint32_t left = lanes_where(wide); left != 0; left &= left - 1) {
    const int64_t begin = from_lane(first, first_lane(left));
    const int64_t end = from_lane(last, first_lane(left));
    const int64_t bands_begin = smaller(round_up(begin, band_rows), end);
    start_with_warp(ending, begin, bands_begin);
    start_with_warp(ending, larger(end / band_rows * band_rows, bands_begin), end);
  }
}

template <class A, class I, class Y>
__device__ void finish_cut_row(const tiled_coo<A, I>& a, int64_t tile, int64_t row, Y sum,
                               const piece_sums<Y>& meeting, const epilogue<Y>& ending) {
  const auto begins_later = [&](int64_t t) { return a.row_at((t + 1) * a.stride - 1) < row; };
  const auto cuts = [&](int64_t t) { return a.row_at(t * a.stride + a.reach - 1) <= row; };
  const int64_t borders = (a.entries - a.reach) / a.stride + 1;
  // Most rows are settled by the nearest tiles, which one probe a lane covers.
  const int64_t near_first = larger<int64_t>(tile - warp_size, 0);
  const int64_t near_end = smaller(tile + 1 + warp_size, borders);
  int64_t first = warp_partition_point(near_first, tile, begins_later);
  int64_t end = warp_partition_point(tile + 1, near_end, cuts);
  if (first == near_first) {
    first = warp_partition_point(0, near_first, begins_later);
  }
  if (end == near_end) {
    end = warp_partition_point(near_end, borders, cuts);
  }
  finish_tile_piece(meeting, first, end - 1, tile, sum, ending, row);
}

template <int Blocks, class A, class I, class X, class Y>
__global__ void __launch_bounds__(tile_threads, Blocks)
    coo_kernel(tiled_coo<A, I> a, product<X, Y> p, piece_sums<Y> meeting) {
  using rank = typename tiled_coo<A, I>::rank;
  admit_next_kernel();
  await_previous_kernel();
  const epilogue<Y> ending = p.ending();
  if (finish_without_matrix(ending, p.y_size)) {
    return;
  }
  if (blockIdx.x < a.band_blocks) {
    end_band_if_empty(a, ending, p.y_size);
    return;
  }
  const int lane = lane_in_warp();
  const int64_t tile = (blockIdx.x - a.band_blocks) * tile_warps + warp_in_block();
  const int64_t origin = tile * a.stride;
  if (origin >= a.entries) {
    return;
  }

  lane_entries<A, I> own = load_step(a, origin);
  const int64_t border = origin + a.stride;
  const rank head_row = a.rank_at(origin - 1);
  const rank last_row = a.rank_at(smaller(border, a.entries) - 1);
  const rank past_head = a.rank_at(origin + a.reach - 1);
  const rank past_tail = a.rank_at(border + a.reach - 1);
  if (a.ahead > 0 && lane == 0 && border <= a.entries) {
    prefetch(a.row_indices + origin + step_entries, a.stride - step_entries);
    prefetch(a.columns + origin + step_entries, a.stride - step_entries);
    prefetch(a.values + origin + step_entries, a.stride - step_entries);
  }
  const bool cuts_head = past_head == head_row;
  const bool cuts_tail = past_tail == last_row;
  const rank first_row = cuts_head ? head_row : head_row + 1;
  int left = static_cast<int>(
      smaller<int64_t>(a.entries - origin, cuts_tail ? a.stride : a.stride + a.reach));

  // Lane 0 carries the open row from step to step.
  rank carried_row = head_row;
  Y carried{};
  Y head_sum{};
  for (int64_t next = origin + step_entries;; next += step_entries) {
    // Entries of later stretches pass for zeros in the last row.
    rank row[4];
    X factor[4];
    bool counts[4];
    bool goes_on = false;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      row[i] = a.rank_of(own.rows.at[i]);
      goes_on = 4 * lane + i < left && row[i] <= last_row;
      row[i] = goes_on ? row[i] : last_row;
      counts[i] = goes_on && row[i] >= first_row;
      factor[i] = counts[i] ? load_cached(p.x - a.base, own.columns.at[i]) : X{};
    }
    const rank row_below = from_lane(row[3], lane - 1);
    const rank row_before = lane == 0 ? carried_row : row_below;
    carried_row = row_below;
    const auto previous = [&](int i) { return i == 0 ? row_before : row[i - 1]; };

    Y term[4];
    Y sum = lane == 0 ? carried : Y{};
    bool has_gaps = false;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      term[i] = counts[i] ? multiply_add(Y{}, conjugate_if(p.conjugate, own.values.at[i]), factor[i])
                          : Y{};
      sum = row[i] == previous(i) ? sum + term[i] : term[i];
      has_gaps |= row[i] - previous(i) > 1;
    }
    const Y sum_below = from_lane(segmented_sum(sum, lanes_where(row[3] != row_before)), lane - 1);
    sum = lane == 0 ? carried : sum_below;
    carried = sum_below;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const bool ends = row[i] != previous(i);
      if (ends && previous(i) != head_row) {
        ending.finish(previous(i) - 1, sum);
      } else if (ends) {
        head_sum = sum;
      }
      sum = ends ? term[i] : sum + term[i];
    }
    if (lanes_where(has_gaps) != 0) {
      rank gap_after = row_before;
#pragma unroll 1
      for (int i = 0; i < 4; ++i) {
        const rank gap_before = i == 0 ? row[0] : i == 1 ? row[1] : i == 2 ? row[2] : row[3];
        end_gaps(ending, gap_after, static_cast<int64_t>(gap_before) - 1);
        gap_after = gap_before;
      }
    }
    left -= step_entries;
    if (left <= 0 || lanes_where(goes_on) != whole_warp) {
      break;
    }
    own = load_step(a, next);
  }

  if (border >= a.entries) {
    end_gaps(ending, last_row, lane == 0 ? p.y_size : 0);
  }
  if (last_row != head_row && !cuts_tail && lane == 0) {
    ending.finish(last_row - 1, carried);
  }
  if (cuts_head) {
    const Y sum = last_row == head_row ? carried : group_sum(head_sum);
    finish_cut_row(a, tile, head_row - 1, sum, meeting, ending);
  }
  if (cuts_tail && last_row != head_row) {
    finish_cut_row(a, tile, last_row - 1, carried, meeting, ending);
  }
}

}  // namespace

template <class A, class X, class Y>
void multiply_sorted_coo(cuda_executor& ex, const coo_pattern& a, const A* values,
                         const product<X, Y>& p) {
  // The last step of a stretch leaves room for the end of its last row.
  const int64_t one_step_each = int64_t{ex.multiprocessors} * KNOB(COO_WARPS, 32) * 96;
  const auto steps = static_cast<int>(smaller<int64_t>(1 + a.stored / one_step_each, KNOB(COO_STEPS, 4)));
  const int stride = steps * step_entries - warp_size;
  const int reach = KNOB(COO_REACH, 256);
  const auto tiles = ceil_div<int64_t>(a.stored, stride);
  const auto band_blocks = ceil_div<int64_t>(a.rows / band_rows, tile_warps);
  const auto meeting = piece_sums<Y>::reserve(ex, 2 * tiles);
  with_typed(a.columns, [&]<class I>(const I* columns) {
    const auto* const row_indices = static_cast<const I*>(a.row_indices.data);
    const bool in_quads = allows_quads(row_indices) && allows_quads(columns) && allows_quads(values);
    auto kernel = coo_kernel<1, A, I, X, Y>;
    if constexpr (std::is_same_v<Y, double> && sizeof(I) == 4) {
      if (KNOB(COO_BLOCKS, 10) == 10) kernel = coo_kernel<10, A, I, X, Y>;
      if (KNOB(COO_BLOCKS, 10) == 12) kernel = coo_kernel<12, A, I, X, Y>;
      if (KNOB(COO_BLOCKS, 10) == 8) kernel = coo_kernel<8, A, I, X, Y>;
    }
    launch(ex,
           {.blocks = band_blocks + ceil_div<int64_t>(tiles, tile_warps), .threads = tile_threads, .early = true},
           kernel,
           tiled_coo<A, I>{row_indices, columns, values, a.stored, a.base, stride, reach, in_quads,
                           band_blocks, KNOB(COO_AHEAD, 0)},
           p, meeting);
  });
}

#define INSTANTIATE(T)                                                            \
  template void multiply_sorted_coo(cuda_executor&, const coo_pattern&, const T*, \
                                    const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
