// CSR times a panel. A block stages the entries of a tile.
#include "kernels/cuda/panels/staged.cuh"

namespace stipple::detail {
namespace {

template <class A>
struct tiled_rows {
  row_batch<A> batch;
  tile_table tiles;
  int capacity;
  int least_team_bits;
};

/// Threads past the last entry repeat it, so that all loads are under way together.
template <class A>
__device__ void stage_tile(staged_entries<A> to, const row_batch<A>& a, int matrix,
                           int64_t value_step, bool conjugate, int64_t origin, int count) {
  constexpr int loads = sizeof(A) > 8 ? 4 : 8;
  constexpr int threads = tile_threads;
  const int halves = a.pattern.columns.wide ? 2 : 1;
  const uint32_t* const low_halves = static_cast<const uint32_t*>(a.pattern.columns.data) +
                                     (matrix * a.index_step + origin * a.column_step) * halves;
  const value_source<A> source{a.values.values + matrix * value_step, a.values.map};
  const auto load_with = [&](const auto& value_at) {
#pragma unroll 1
    for (int first = static_cast<int>(threadIdx.x); first < count; first += loads * threads) {
      uint32_t column[loads];
      A value[loads];
#pragma unroll
      for (int i = 0; i < loads; ++i) {
        const int at = smaller(first + i * threads, count - 1);
        column[i] = load_streaming(low_halves, at * halves * a.column_step);
        value[i] = value_at(at);
      }
#pragma unroll
      for (int i = 0; i < loads; ++i) {
        if (const int at = first + i * threads; at < count) {
          to.columns[at] = column[i] - a.pattern.base;
          to.values[at] = conjugate_if(conjugate, value[i]);
        }
      }
    }
  };
  if (source.map.sources.data == nullptr) {
    const A* const own = source.values + origin * a.value_spacing;
    load_with([&](int at) { return load_streaming(own, at * a.value_spacing); });
  } else {
    load_with([&](int at) { return source[origin + at]; });
  }
}

template <class A>
__device__ shared_row piece_of(const tiled_rows<A>& a, int matrix, int64_t row, int64_t origin,
                               int count) {
  const int64_t at = matrix * a.batch.offset_step + row;
  const int64_t first = a.batch.pattern.starts()[at];
  const int64_t last = a.batch.pattern.starts()[at + 1];
  const int64_t first_tile = a.tiles.tiling.first_tile_of(row, first);
  // Two rows share at most one tile, so the pieces of different rows never meet.
  return {{static_cast<int>(larger<int64_t>(first - origin, 0)),
           static_cast<int>(smaller<int64_t>(last - origin, count))},
          row,
          {2 * first_tile,
           static_cast<uint32_t>(a.tiles.tiling.last_tile_of(row, last) - first_tile + 1),
           static_cast<uint32_t>(blockIdx.x - first_tile)}};
}

template <int Loads, int Count, class A, class X>
__global__ void __launch_bounds__(tile_threads, blocks_that_fit(8))
    tile_kernel(const __grid_constant__ tiled_rows<A> a, const __grid_constant__ panel<X> p,
                const __grid_constant__ stripes plan,
                const __grid_constant__ panel_pieces<X> pieces) {
  __shared__ rows_on_chip shared;
  const int matrix = plan.matrix();
  const auto [from, to] = a.tiles.await_bounds(matrix, blockIdx.x);
  const panel_factors by = p.factors();
  const int64_t origin = from.position();
  const int count = by.skips_matrix() ? 0 : static_cast<int>(to.position() - origin);
  const int64_t first_whole = from.row + (from.cuts_row() ? 1 : 0);

  const csr_pattern& pattern = a.batch.pattern;
  const uint32_t halves = pattern.offsets.wide ? 2 : 1;
  // Without the matrix, every row is empty.
  const row_ranges ranges{static_cast<const uint32_t*>(pattern.offsets.data) +
                              (matrix * a.batch.offset_step + first_whole) * halves,
                          count == 0 ? 0 : halves, static_cast<uint32_t>(origin + pattern.base),
                          larger(static_cast<int>(to.row - first_whole), 0)};
  const int team_bits = team_bits_for(ranges.rows, a.least_team_bits);
  const entry_range first_range = ranges[static_cast<int>(threadIdx.x >> team_bits)];

  const staged_entries<A> entries(a.capacity);
  stage_tile(entries, a.batch, matrix, p.value_step, p.conjugate, origin, count);
  if (threadIdx.x == 0) {
    shared.count = 0;
  }
  __syncthreads();

  const int column = plan.column(Count);
  const tile_lane<Loads, Count, A, X> lane{
      entries, {p.x, matrix, column < p.width ? column : 0}, plan.bits};
  const lane_output<X, Count> output(p, plan, by, column, first_whole);
  lane.sum_rows(
      ranges, first_range, team_bits, count,
      [&](int row, const auto& sums) { output.finish(row, sums); }, shared);
  // The last threads are the likeliest to have had no rows.
  if (const bool at_end = threadIdx.x == tile_threads - 1; threadIdx.x >= tile_threads - 2) {
    const tile_start border = a.tiles.of(matrix, blockIdx.x + (at_end ? 1 : 0));
    if (border.cuts_row() && (!at_end || border.row >= first_whole)) {
      shared.add(piece_of(a, matrix, border.row, origin, count));
    }
  }
  __syncthreads();
  auto sums = lane.sum_shared(shared);
  if (warp_in_block() < shared.count) {
    const shared_row& own = shared.at[warp_in_block()];
    const bool is_whole = own.piece.count == 0;
    if ((is_whole || pieces.hand_in(plan, own.piece, sums)) && lane_in_warp() >> plan.bits == 0) {
      lane_output<X, Count>(p, plan, p.factors(), column, own.row + (is_whole ? first_whole : 0))
          .finish(0, sums);
    }
  }
}

/// The rows of x that all the blocks have in hand should stay in the L2 cache until they are used
/// again. For many short rows in wide stripes, smaller tiles see to that.
std::optional<tile_table> tiles_of_short_rows(const csr_pattern& a, const csr_tiles* plan,
                                              int group_bits) {
  if (plan == nullptr || group_bits < 4 || a.rows < 1 << 17 || a.stored >= 8 * a.rows) {
    return {};
  }
  return tile_table::of_rows(a, *plan, group_bits > 4 ? 32 : 48);
}

/// Narrower stripes do too, for more passes over the matrix. They pay where a row of x has few
/// uses.
bool takes_narrow_stripes(const csr_pattern& a) {
  return is_large(a) ? a.stored < 32 * larger(a.rows, a.cols)
                     : a.stored < 8 * a.cols && a.cols > 4 * a.rows;
}

}  // namespace

template <class A, class X>
void multiply_rows(cuda_executor& ex, const row_batch<A>& a, const panel<X>& p) {
  const int64_t mean_length = a.pattern.stored / larger<int64_t>(a.pattern.rows, 1);
  // Several groups share each long row of a small matrix.
  const int sharing_bits =
      is_large(a.pattern) ? 0 : bit_width(static_cast<int>(mean_length / 24) | 1) - 1;
  with_lane_width<A>(p, [&](auto columns) {
    const int bits = group_bits_for(p.width, columns,
                                    takes_narrow_stripes(a.pattern) ? warp_size / 2 : warp_size);
    auto even = tiles_of_short_rows(a.pattern, a.tiles, bits);
    if (!even) {
      // A block with wide groups has few of them.
      even = tile_table::of_whole_rows(a.pattern, a.tiles, 400 - bits / 2 * 100);
    }
    const tile_table tiles =
        even ? *even : tile_table(ex, a.pattern, a.tiles, p.count, a.offset_step);
    const bool cuts_rows = !even && (a.tiles == nullptr || a.tiles->cuts_rows);
    const int capacity = tiles.capacity();
    // With few and short rows, a warp needs two of them to have enough loads under way.
    const bool is_light = !even && !is_large(a.pattern) && mean_length < 24;
    stripes plan(p, columns, is_light ? smaller(bits, 4) : bits);
    // Narrower stripes make more blocks, down to a line of x.
    while (plan.bits > 3 && has_room_for_twice(ex, tiles.count * plan.layers * p.count)) {
      plan = stripes(p, columns, plan.bits - 1);
    }
    const tiled_rows<A> tiled{a, tiles, capacity, smaller(5, plan.bits + sharing_bits)};
    launch_shape shape = plan.shape(tiles.count, p.count);
    shape.shared_bytes = capacity * (sizeof(A) + sizeof(uint32_t));
    launch(ex, shape, tile_kernel<staged_loads<A, columns>, columns, A, X>, tiled, p, plan,
           panel_pieces<X>(ex, plan, p.count, cuts_rows ? 2 * tiles.count : 0));
  });
}

#define INSTANTIATE(A, X) \
  template void multiply_rows(cuda_executor&, const row_batch<A>&, const panel<X>&);
STIPPLE_FOR_EACH_PAIR(INSTANTIATE)

}  // namespace stipple::detail
