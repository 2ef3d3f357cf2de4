// The product of COO with sorted rows, in one kernel and without a plan.
//
// Each warp takes a stretch of entries, four to a lane at a time. A row belongs to the stretch
// where it begins if it ends within a reach past that, and is cut otherwise. Whoever finds the
// start of a row also ends the empty rows before it, except for whole bands of them, which have
// warps of their own.
#include <algorithm>

#include "core/types.hpp"
#include "kernels/cuda/rows.cuh"

namespace stipple::detail {
namespace {

constexpr int64_t band_rows = 4096;
constexpr int step_entries = 4 * warp_size;
constexpr int reach = 2 * step_entries;
/// A mean length of rows.
constexpr int64_t longest_staged = 5;

template <class A, class I>
struct tiled_coo {
  /// One more than a row, so that zero comes before all rows.
  using rank = std::make_unsigned_t<I>;

  const I* row_indices;
  const I* columns;
  const A* values;
  int64_t entries;
  int base;
  /// Two if rows and columns are interleaved.
  int step;
  /// A multiple of four.
  int stride;
  bool in_quads;
  int64_t band_blocks;
  /// Whether a warp has shared memory for the sums of a step. Short rows pass through it, so that
  /// lanes write side by side.
  bool stages;

  __device__ int64_t row_at(int64_t position) const { return row_indices[position * step] - base; }
  __device__ rank rank_of(I index) const { return static_cast<rank>(index) + 1 - base; }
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
    const bool apart = a.step == 1;
    const quad<I> u = load_quad(a.row_indices + own * a.step);
    const quad<I> v = load_quad(apart ? a.columns + own : a.row_indices + 2 * own + 4);
    return {apart ? u : quad<I>{u.at[0], u.at[2], v.at[0], v.at[2]},
            apart ? v : quad<I>{u.at[1], u.at[3], v.at[1], v.at[3]}, load_quad(a.values + own)};
  }
  const auto count = static_cast<int>(smaller<int64_t>(a.entries - own, 4));
  return {load_quad(a.row_indices + own * a.step, count, a.step),
          load_quad(a.columns + own * a.step, count, a.step), load_quad(a.values + own, count, 1)};
}

template <class Rank>
struct tile_ends {
  /// The rows of the entry before the stretch, and of its last entry.
  Rank head_row;
  Rank last_row;
  bool cuts_head;
  bool cuts_tail;
};

/// Four lanes read a row index each. `remaining` counts entries up to the end of the reach.
template <class A, class I>
__device__ auto probe_ends(const tiled_coo<A, I>& a, int64_t origin, int remaining) {
  using rank = typename tiled_coo<A, I>::rank;
  const int lane = lane_in_warp();
  const int border = lane % 2 == 0 ? 0 : smaller(a.stride, remaining);
  const int probe = border + (lane % 4 < 2 ? 0 : reach) - 1;
  rank found = probe < remaining ? 0 : ~rank{0};
  if (probe < remaining && origin + probe >= 0) {
    found = a.rank_of(a.row_indices[(origin + probe) * a.step]);
  }
  const rank head_row = from_lane(found, 0);
  const rank last_row = from_lane(found, 1);
  return tile_ends<rank>{head_row, last_row, from_lane(found, 2) == head_row,
                         from_lane(found, 3) == last_row};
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
  if (first + band_rows > rows || ending.keeps_empty_rows()) {
    return;
  }
  // The search gives up as soon as a probe lands in the band, as one of the first tends to.
  bool occupied = false;
  warp_partition_point(
      0, a.entries,
      [&](int64_t i) {
        const int64_t row = a.row_at(i);
        occupied = first <= row && row < first + band_rows;
        return row < first;
      },
      [&] { return occupied = lanes_where(occupied) != 0; });
  if (!occupied) {
    start_with_warp(ending, first, first + band_rows);
  }
}

/// Ends the empty rows from `first` up to `last`, a range for each lane.
template <class Y>
__device__ void end_gaps(const epilogue<Y>& ending, int64_t first, int64_t last) {
  constexpr int most_for_a_lane = 8;
  if (ending.keeps_empty_rows()) {
    return;
  }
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
  // Half of the lanes find how many earlier stretches share the row, and half how many later ones.
  constexpr int half = warp_size / 2;
  const bool later = lane_in_warp() >= half;
  const auto shares_row = [&](int64_t distance) {
    const int64_t position =
        (later ? (tile + distance) * a.stride + reach : (tile - distance + 1) * a.stride) - 1;
    return position >= 0 && position < a.entries && a.row_at(position) == row;
  };
  int64_t found = 0;
  // Steps grow while every probe hits, and then shrink.
  for (int64_t step = 1; lanes_where(step > 0) != 0;) {
    const uint32_t hits =
        lanes_where(step > 0 && shares_row(found + (lane_in_warp() % half + 1) * step));
    const int count = count_ones(later ? hits >> half : low_bits(hits, half));
    found += count * step;
    step = count == half ? step * half : step / half;
  }
  finish_tile_piece(meeting, tile - from_lane(found, 0), tile + from_lane(found, half), tile, sum,
                    ending, row);
}

/// Sums the rows of a stretch, step by step, and ends all but its head row and its last row.
template <class Rank, class X, class Y>
struct row_walk {
  tile_ends<Rank> ends;
  const epilogue<Y>& ending;
  const X* x;
  bool conjugate;
  /// Receives the sums of the head row and of the last row.
  Y* held;
  /// Lane 0 carries the open row from step to step.
  Rank carried_row = ends.head_row;
  Y carried{};

  /// Returns whether the last row may go on. Entries from `count` on are left out.
  template <class A, class I>
  __device__ bool step(const tiled_coo<A, I>& a, const lane_entries<A, I>& own, int count) {
    const int lane = lane_in_warp();
    // The entries of later stretches pass for one more row, which is never ended.
    Rank row[4];
    X factor[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const Rank found = 4 * lane + i < count ? a.rank_of(own.rows.at[i]) : ~Rank{0};
      row[i] = smaller(found, ends.last_row + 1);
      factor[i] = row[i] <= ends.last_row ? load_cached(x, own.columns.at[i]) : X{};
    }
    const Rank row_below = from_lane(row[3], lane - 1);
    const Rank row_before = lane == 0 ? carried_row : row_below;
    carried_row = row_below;
    const auto previous = [&](int i) { return i == 0 ? row_before : row[i - 1]; };
    const auto add_entry = [&](int i, Y sum) {
      return multiply_add(row[i] == previous(i) ? sum : Y{},
                          conjugate_if(conjugate, own.values.at[i]), factor[i]);
    };

    // A first pass finds what each lane takes over from those below it.
    Y sum = lane == 0 ? carried : Y{};
    Rank widest_step = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      sum = add_entry(i, sum);
      widest_step = larger(widest_step, row[i] - previous(i));
    }
    const Y sum_below = from_lane(segmented_sum(sum, lanes_where(widest_step > 0)), lane - 1);
    sum = lane == 0 ? carried : sum_below;
    carried = sum_below;
    extern __shared__ uint4 stage[];
    Y* const staged = reinterpret_cast<Y*>(stage) + warp_in_block() * step_entries;
    const bool has_gaps = any_lane(widest_step > 1);
    const bool stages = a.stages && !has_gaps;
    const Rank lowest = from_lane(row_before, 0);
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (row[i] != previous(i) && stages) {
        staged[previous(i) - lowest] = sum;
      } else if (row[i] != previous(i)) {
        end_row(previous(i), sum);
      }
      sum = add_entry(i, sum);
    }
    if (stages) {
      const auto ended = static_cast<int>(from_lane(row[3], warp_size - 1) - lowest);
      __syncwarp();
#pragma unroll 1
      for (int n = lane; n < ended; n += warp_size) {
        end_row(lowest + n, staged[n]);
      }
      __syncwarp();
    } else if (has_gaps) {
      end_rows_between(row_before, row);
    }
    return lanes_where(row[3] > ends.last_row) == 0;
  }

  __device__ void end_row(Rank row, Y sum) const {
    if (ends.head_row < row && row < ends.last_row) {
      ending.finish(row - 1, sum);
    } else {
      held[row == ends.last_row ? 1 : 0] = sum;
    }
  }

  __device__ void end_rows_between(Rank before, const Rank (&row)[4]) const {
#pragma unroll 1
    for (int i = 0; i < 4; ++i) {
      const Rank after = i == 0 ? row[0] : i == 1 ? row[1] : i == 2 ? row[2] : row[3];
      end_gaps(ending, before, static_cast<int64_t>(after) - 1);
      before = after;
    }
  }
};

/// As many as leave each thread the registers that it needs.
STIPPLE_SHARED constexpr int resident_blocks(std::size_t sum_bytes, bool is_heavy) {
  return sum_bytes > 8 ? 6 : is_heavy ? 9 : 10;
}

int stride_for(const cuda_executor& ex, const coo_pattern& a, std::size_t sum_bytes) {
  // The last step of a stretch leaves room for the end of its last row.
  const int64_t room = std::clamp<int64_t>(round_up<int64_t>(a.stored / a.rows + 8, 8), 32, 96);
  // Stretches are as short as lets their warps run in two waves.
  constexpr int64_t most_steps = 12;
  const int64_t share =
      a.stored / (2 * ex.multiprocessors * resident_blocks(sum_bytes, a.columns.wide) * tile_warps);
  return static_cast<int>(smaller(1 + (share + room) / step_entries, most_steps) * step_entries -
                          room);
}

template <class A, class I, class X, class Y>
__global__ void __launch_bounds__(tile_threads,
                                  blocks_that_fit(resident_blocks(sizeof(Y),
                                                                  is_complex<Y> || sizeof(I) > 4)))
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
  const auto remaining = static_cast<int>(smaller<int64_t>(a.entries - origin, a.stride + reach));
  const tile_ends<rank> ends = probe_ends(a, origin, remaining);
  __shared__ Y held_sums[tile_warps][2];
  Y* const held = held_sums[warp_in_block()];
  row_walk<rank, X, Y> walk{ends, ending, in_register(p.x - a.base), p.conjugate, held};
  const int wanted = ends.cuts_tail ? a.stride : remaining;
  for (int done = 0; walk.step(a, own, wanted - done);) {
    done += step_entries;
    own = load_step(a, origin + done);
  }
  __syncwarp();

  if (remaining <= a.stride) {
    end_gaps(ending, ends.last_row, lane == 0 ? p.y_size : 0);
  }
  const bool owns_last = ends.last_row != ends.head_row;
  if (owns_last && !ends.cuts_tail && lane == 0) {
    ending.finish(ends.last_row - 1, held[1]);
  }
  if (ends.cuts_head) {
    finish_cut_row(a, tile, ends.head_row - 1, held[owns_last ? 0 : 1], meeting, ending);
  }
  if (owns_last && ends.cuts_tail) {
    finish_cut_row(a, tile, ends.last_row - 1, held[1], meeting, ending);
  }
}

}  // namespace

void reserve_stretches(cuda_executor& ex, const coo_pattern& a, std::size_t sum_bytes) {
  piece_sums<std::byte>::reserve(ex, 2 * ceil_div<int64_t>(a.stored, stride_for(ex, a, sum_bytes)),
                                 sum_bytes);
}

template <class A, class X, class Y>
void multiply_sorted_coo(cuda_executor& ex, const coo_pattern& a, const A* values,
                         const product<X, Y>& p) {
  with_typed(a.columns, [&]<class I>(const I* columns) {
    const int stride = stride_for(ex, a, sizeof(Y));
    const auto tiles = ceil_div<int64_t>(a.stored, stride);
    const auto band_blocks = ceil_div<int64_t>(a.rows / band_rows, tile_warps);
    const auto meeting = piece_sums<Y>::reserve(ex, 2 * tiles);
    const auto* const row_indices = static_cast<const I*>(a.row_indices.data);
    const bool in_quads =
        allows_quads(row_indices) && (a.step > 1 || allows_quads(columns)) && allows_quads(values);
    const bool stages = a.rows <= a.stored && a.stored <= longest_staged * a.rows;
    launch(ex,
           {.blocks = band_blocks + ceil_div<int64_t>(tiles, tile_warps),
            .threads = tile_threads,
            .shared_bytes = stages ? tile_warps * step_entries * sizeof(Y) : 0,
            .early = true},
           coo_kernel<A, I, X, Y>,
           tiled_coo<A, I>{row_indices, columns, values, a.stored, a.base, a.step, stride, in_quads,
                           band_blocks, stages},
           p, meeting);
  });
}

#define INSTANTIATE(T)                                                            \
  template void multiply_sorted_coo(cuda_executor&, const coo_pattern&, const T*, \
                                    const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
