// The product of COO with sorted rows, in one kernel and without a plan.
//
// Tiles start at equal strides and read a little past their end. A row belongs to the tile where it
// begins if it ends within that reach, and is cut otherwise. Whoever finds the start of a row also
// ends the empty rows before it, except for whole bands of them, which have warps of their own.
#include "core/types.hpp"
#include "kernels/cuda/rows.cuh"
#include "kernels/tuning.hpp"

namespace stipple::detail {
namespace {

constexpr int64_t band_rows = 4096;

template <class A, class I>
struct tiled_coo {
  const I* row_indices;
  const I* columns;
  const A* values;
  int64_t entries;
  int base;
  /// Both are multiples of the warp size.
  int stride;
  int reach;
  int64_t band_blocks;

  __device__ int64_t row_at(int64_t position) const { return row_indices[position] - base; }
};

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

template <int Loads, class A, class I, class X, class Y>
__global__ void __launch_bounds__(tile_threads)
    coo_kernel(tiled_coo<A, I> a, product<X, Y> p, piece_sums<Y> meeting) {
  constexpr int capacity = Loads * tile_threads;
  constexpr int stretches = capacity / warp_size;
  static_assert(stretches <= warp_size);
  __shared__ Y products[capacity];
  __shared__ I run_rows[capacity];
  __shared__ std::uint16_t run_starts[capacity + 1];
  __shared__ int runs_in[stretches];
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

  const int64_t tile = blockIdx.x - a.band_blocks;
  const int64_t origin = tile * a.stride;
  const auto count = static_cast<int>(smaller<int64_t>(a.entries - origin, capacity));
  const I* const row_indices = a.row_indices + origin;
  const auto own = [](int load) { return load * tile_threads + static_cast<int>(threadIdx.x); };
  I row[Loads];
  I previous[Loads];
#pragma unroll
  for (int i = 0; i < Loads; ++i) {
    row[i] = own(i) < count ? row_indices[own(i)] : 0;
    previous[i] = own(i) < count && origin + own(i) > 0 ? row_indices[own(i) - 1] : a.base - 1;
  }
  form_products<Loads>(a.columns + origin, a.values + origin, count, a.base, p, products);

  uint32_t starts[Loads];
  bool has_gaps = false;
#pragma unroll
  for (int i = 0; i < Loads; ++i) {
    starts[i] = lanes_where(own(i) < count && row[i] != previous[i]);
    has_gaps |= own(i) < count && row[i] - 1 > previous[i];
    if (lane_in_warp() == 0) {
      runs_in[i * tile_warps + warp_in_block()] = count_ones(starts[i]);
    }
  }
  __syncthreads();
  const int runs_through =
      inclusive_warp_sum(lane_in_warp() < stretches ? runs_in[lane_in_warp()] : 0);
  const int runs = from_lane(runs_through, stretches - 1);
  const int own_runs = from_lane(runs_through, a.stride / warp_size - 1);
#pragma unroll
  for (int i = 0; i < Loads; ++i) {
    const int run = from_lane(runs_through, i * tile_warps + warp_in_block()) -
                    count_ones(starts[i] & ~lanes_below());
    if (((starts[i] >> lane_in_warp()) & 1U) != 0) {
      run_rows[run] = row[i];
      run_starts[run] = static_cast<std::uint16_t>(own(i));
    }
  }
  // A full tile whose last own row goes on to the end of its reach cuts that row at the stride.
  const bool cut_at_end = runs == own_runs && count == capacity;
  if (threadIdx.x == 0) {
    run_starts[runs] = static_cast<std::uint16_t>(cut_at_end ? a.stride : count);
  }
  __syncthreads();

  const auto range_of = [&](int run) { return entry_range{run_starts[run], run_starts[run + 1]}; };
  tile_rows(own_runs - (cut_at_end ? 1 : 0), range_of).sum(products, [&](int run, Y sum) {
    ending.finish(run_rows[run] - a.base, sum);
  });

  if (lanes_where(has_gaps) != 0) {
#pragma unroll 1
    for (int at = static_cast<int>(threadIdx.x); at / warp_size * warp_size < a.stride;
         at += tile_threads) {
      const int64_t first = at < count && origin + at > 0 ? a.row_at(origin + at - 1) + 1 : 0;
      end_gaps(ending, first, at < count ? a.row_at(origin + at) : 0);
    }
  }
  if (warp_in_block() == 0 && count <= a.stride) {
    end_gaps(ending, a.row_at(a.entries - 1) + 1, lane_in_warp() == 0 ? p.y_size : 0);
  }

  const bool takes_head = warp_in_block() == tile_warps - 1 && run_starts[0] >= a.reach;
  const bool takes_tail = warp_in_block() == tile_warps - 2 && cut_at_end && own_runs > 0;
  if (takes_head || takes_tail) {
    const entry_range piece = takes_head ? entry_range{0, run_starts[0]} : range_of(own_runs - 1);
    finish_cut_row(a, tile, a.row_at(origin + piece.begin), warp_sum(products, piece), meeting,
                   ending);
  }
}

}  // namespace

template <class A, class X, class Y>
void multiply_sorted_coo(cuda_executor& ex, const coo_pattern& a, const A* values,
                         const product<X, Y>& p) {
  const int loads = sizeof(Y) == 8 ? KNOB(COO_LOADS, 4) : 4;
  const int64_t usual_row = a.stored / a.rows;
  const int reach = KNOB(COO_REACH, usual_row < 16   ? warp_size
                                    : usual_row < 40 ? 2 * warp_size
                                                     : 4 * warp_size);
  const int stride = loads * tile_threads - reach;
  const auto tiles = ceil_div<int64_t>(a.stored, stride);
  const auto band_blocks = ceil_div<int64_t>(a.rows / band_rows, tile_warps);
  const auto meeting = piece_sums<Y>::reserve(ex, 2 * tiles);
  with_typed(a.columns, [&]<class I>(const I* columns) {
    auto kernel = coo_kernel<4, A, I, X, Y>;
    if constexpr (sizeof(Y) == 8 && sizeof(I) == 4) {
      if (loads == 6) kernel = coo_kernel<6, A, I, X, Y>;
      if (loads == 8) kernel = coo_kernel<8, A, I, X, Y>;
    }
    launch(ex, {.blocks = band_blocks + tiles, .threads = tile_threads, .early = true}, kernel,
           tiled_coo<A, I>{static_cast<const I*>(a.row_indices.data), columns, values, a.stored,
                           a.base, stride, reach, band_blocks},
           p, meeting);
  });
}

#define INSTANTIATE(T)                                                            \
  template void multiply_sorted_coo(cuda_executor&, const coo_pattern&, const T*, \
                                    const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
