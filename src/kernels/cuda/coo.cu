// The product of COO with sorted rows, in one kernel and without a plan.
//
// Each block takes a tile of entries, lists where rows begin in it, and sums them as CSR's. A row
// belongs to the tile where it begins if it ends within a reach past that, and is cut otherwise.
// Whoever finds the start of a row also ends the empty rows before it, except for whole bands of
// them, which have warps of their own.
#include "core/types.hpp"
#include "kernels/cuda/tile_sums.cuh"

namespace stipple::detail {
namespace {

constexpr int64_t band_rows = 4096;
/// The pieces of a cut row meet in a tree. A warp has a lane for each border of a node's children.
constexpr uint32_t fan = warp_size - 1;

struct coo_tiling {
  bool is_small;
  int stride;
  int reach;
  /// The end of the entries passes for the start of one more row, and so lies in a tile too.
  uint32_t tiles;

  /// Two for each node of the tree.
  int64_t boxes() const { return 2 * (int64_t{tiles} + tiles / (fan - 1) + 8); }
};

template <class A, class I>
struct tiled_coo : coo_tiling {
  const I* row_indices;
  const I* columns;
  const A* values;
  int64_t entries;
  int base;
  /// Two if rows and columns are interleaved.
  int step;
  uint32_t band_blocks;

  __device__ int64_t row_at(int64_t position) const { return row_indices[position * step] - base; }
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

/// Hands in a tile's piece of a row, with a whole warp. The last to arrive at a node takes its sum
/// further up, so nobody has to search for the ends of the row.
template <class A, class I, class Y>
__device__ void finish_cut_row(const tiled_coo<A, I>& a, uint32_t tile, int64_t row, Y sum,
                               piece_sums<Y> meeting, const epilogue<Y>& ending) {
  const uint32_t lane = lane_in_warp();
  int64_t span = a.stride;
#pragma unroll 1
  for (uint32_t node = tile, nodes = a.tiles;; node /= fan, nodes = nodes / fan + 1, span *= fan) {
    const uint32_t own = node % fan;
    const int64_t position = (node - own + lane) * span + (lane > own ? a.reach : 0) - 1;
    const uint32_t crossed =
        lanes_where(position >= 0 && position < a.entries && a.row_at(position) == row);
    const uint32_t inner = low_bits(crossed >> 1U, fan - 1);
    const int64_t first = node - count_ones(low_bits(inner, own));
    if (inner != 0 && !meet(meeting.sums + 2 * first, meeting.arrivals + 2 * first,
                            count_ones(inner) + 1, meeting.sums + first + node, sum, a.is_small)) {
      return;
    }
    if (crossed == inner << 1U) {
      break;
    }
    meeting = {meeting.sums + 2 * int64_t{nodes}, meeting.arrivals + 2 * int64_t{nodes}};
  }
  if (lane == 0) {
    ending.finish(row, sum);
  }
}

/// How many rows begin in a tile, and how many in it and its reach.
struct start_counts {
  int owned;
  int all;
};

/// Finds where rows begin. A warp loads a run of row indices side by side, and each lane then
/// answers for Loads neighbouring entries.
template <int Loads, class I>
class start_finder {
  static_assert(warp_size % Loads == 0);

 public:
  /// `before` is the position before the tile, or its first if there is none.
  __device__ start_finder(const I* indices, int step, int count, int before) {
    const int run = warp_in_block() * Loads * warp_size;
#pragma unroll
    for (int i = 0; i < Loads; ++i) {
      index_[i] =
          load_streaming(indices, smaller(run + i * warp_size + lane_in_warp(), count - 1) * step);
    }
    before_ = indices[larger(smaller(run, count) - 1, before) * step];
  }

  /// The first of all entries is a start, and so is their end.
  __device__ void compare(int count, bool is_first) {
    constexpr int sharing = warp_size / Loads;
    const int lane = lane_in_warp();
    uint32_t of_load = 0;
#pragma unroll
    for (int i = 0; i < Loads; ++i) {
      const I handed = lane < warp_size - 1 ? index_[i] : i == 0 ? before_ : index_[i - 1];
      const uint32_t lanes = lanes_where(index_[i] != from_lane(handed, lane - 1));
      of_load = lane / sharing == i ? lanes : of_load;
    }
    const uint32_t end = count - own() < 0 || count - own() >= Loads ? 0 : 1U << (count - own());
    begins_ = low_bits(of_load >> (lane % sharing * Loads), Loads) | end |
              (is_first && threadIdx.x == 0 ? 1 : 0);
  }

  /// For the whole block, which needs a barrier before it reads `starts`. Loads divides `stride`.
  __device__ start_counts list(int stride, std::uint16_t* starts) const {
    __shared__ uint32_t tallies[tile_warps];
    // The upper half counts only what the tile owns.
    const uint32_t tally = count_ones(begins_) * (own() < stride ? 0x10001 : 1);
    const uint32_t up_to = warp_running_sum(tally);
    if (lane_in_warp() == warp_size - 1) {
      tallies[warp_in_block()] = up_to;
    }
    __syncthreads();
    uint32_t total = 0;
    uint32_t next = 0;
#pragma unroll
    for (int warp = 0; warp < tile_warps; ++warp) {
      next = warp == warp_in_block() ? total : next;
      total += tallies[warp];
    }
    next = low_bits(next + up_to - tally, 16);
#pragma unroll
    for (int i = 0; i < Loads; ++i) {
      if ((begins_ >> i & 1U) != 0) {
        starts[next++] = static_cast<std::uint16_t>(own() + i);
      }
    }
    return {static_cast<int>(total >> 16U), static_cast<int>(low_bits(total, 16))};
  }

 private:
  __device__ static int own() { return static_cast<int>(threadIdx.x) * Loads; }

  I index_[Loads];
  I before_;
  uint32_t begins_ = 0;
};

/// Entries for each thread. Light ones need more loads under way to keep the memory busy.
constexpr int loads_of(bool is_small, std::size_t sum_bytes, std::size_t index_bytes) {
  return !is_small && sum_bytes + index_bytes == 8 ? 16 : 8;
}

/// As many as leave each thread the registers that it needs.
constexpr int resident_blocks(int loads, std::size_t sum_bytes, std::size_t index_bytes) {
  return sum_bytes > 8 ? 5 : loads > 8 || index_bytes > 4 ? 7 : sum_bytes > 4 ? 9 : 10;
}

coo_tiling tiling_of(const coo_pattern& a, std::size_t sum_bytes) {
  const bool is_small = !is_large(a);
  const auto reach = static_cast<int>(
      smaller<int64_t>(round_up<int64_t>(2 * a.stored / a.rows + 1, warp_size), 4 * warp_size));
  const int stride =
      loads_of(is_small, sum_bytes, index_bytes(a.columns.wide)) * tile_threads - reach;
  return {is_small, stride, reach, static_cast<uint32_t>(a.stored / stride + 1)};
}

template <int Loads, class A, class I, class X, class Y>
__global__ void __launch_bounds__(tile_threads,
                                  blocks_that_fit(resident_blocks(Loads, sizeof(Y), sizeof(I))))
    coo_kernel(tiled_coo<A, I> a, product<X, Y> p, piece_sums<Y> meeting) {
  constexpr int capacity = Loads * tile_threads;
  __shared__ Y products[capacity];
  __shared__ std::uint16_t starts[capacity];
  await_then_admit();
  if (finish_without_matrix(p.ending(), p.y_size)) {
    return;
  }
  if (blockIdx.x < a.band_blocks) {
    end_band_if_empty(a, p.ending(), p.y_size);
    return;
  }
  const uint32_t tile = blockIdx.x - a.band_blocks;
  const int64_t origin = int64_t{tile} * a.stride;
  const auto count = static_cast<int>(smaller<int64_t>(a.entries - origin, capacity));
  const I* const indices = in_register(a.row_indices + origin * a.step);
  start_finder<Loads, I> finder(indices, a.step, count, tile == 0 ? 0 : -1);
  tile_terms<Loads, I, A, X> terms;
  terms.load(in_register(a.columns + origin * a.step), in_register(a.values + origin), count,
             a.step);
  // The rows of the entry before the tile and of the last in its reach.
  __shared__ I outer_rows[2];
  I outer_row = threadIdx.x == 0 ? -1 : static_cast<I>(p.y_size);
  if (threadIdx.x == 0 ? tile > 0 : count == capacity) {
    outer_row = indices[(threadIdx.x == 0 ? -1 : capacity - 1) * a.step] - a.base;
  }
  finder.compare(count, tile == 0);
  if (threadIdx.x < 2) {
    outer_rows[threadIdx.x] = outer_row;
  }
  terms.gather(in_register(p.x - a.base));
  const start_counts found = finder.list(a.stride, starts);
  terms.store_products(p.conjugate, products);
  __syncthreads();

  const epilogue<Y> ending = p.ending();
  const int64_t head_row = outer_rows[0];
  const bool has_gaps = outer_rows[1] - head_row != found.all;
  const auto row_of = [&](int n) -> int64_t {
    return !has_gaps || n < 0  ? head_row + 1 + n
           : starts[n] < count ? indices[starts[n] * a.step] - a.base
                               : p.y_size;
  };
  // The last start has no end if it is that of a cut row, or the end of the entries.
  const int whole_rows = smaller(found.owned, found.all - 1);
  const int group_bits = group_bits_for(found.owned);
#pragma unroll 1
  for (int done = 0; done < found.owned; done += tile_threads >> group_bits) {
    const int n = done + static_cast<int>(threadIdx.x >> group_bits);
    const int listed = smaller(n, whole_rows);
    const int64_t row = row_of(listed);
    const int64_t row_before = row_of(listed - 1);
    const Y sum =
        row_sum(products, {starts[listed], starts[smaller(n + 1, whole_rows)]}, 1 << group_bits);
    const bool leads = low_bits(threadIdx.x, group_bits) == 0;
    if (leads && n < whole_rows) {
      ending.finish(row, sum);
    }
    if (has_gaps) {
      end_gaps(ending, row_before + 1, leads && n < found.owned ? row : 0);
    }
  }

  const int head_end = found.all > 0 ? starts[0] : a.stride;
  const bool takes_head = warp_in_block() == tile_warps - 1 && head_end >= a.reach;
  const bool takes_tail = warp_in_block() == tile_warps - 2 && found.owned > 0 &&
                          found.owned == found.all && count == capacity;
  if (takes_head || takes_tail) {
    const entry_range piece =
        takes_head ? entry_range{0, head_end} : entry_range{starts[whole_rows], a.stride};
    finish_cut_row(a, tile, row_of(takes_head ? -1 : whole_rows), warp_sum(products, piece),
                   meeting, ending);
  }
}

}  // namespace

void reserve_cut_rows(cuda_executor& ex, const coo_pattern& a, std::size_t sum_bytes) {
  piece_sums<std::byte>::reserve(ex, tiling_of(a, sum_bytes).boxes(), sum_bytes);
}

template <class A, class X, class Y>
void multiply_sorted_coo(cuda_executor& ex, const coo_pattern& a, const A* values,
                         const product<X, Y>& p) {
  with_typed(a.columns, [&]<class I>(const I* columns) {
    const coo_tiling tiling = tiling_of(a, sizeof(Y));
    const auto band_blocks = ceil_div<int64_t>(a.rows / band_rows, tile_warps);
    const auto kernel = tiling.is_small
                            ? coo_kernel<loads_of(true, sizeof(Y), sizeof(I)), A, I, X, Y>
                            : coo_kernel<loads_of(false, sizeof(Y), sizeof(I)), A, I, X, Y>;
    launch(ex, {.blocks = band_blocks + tiling.tiles, .threads = tile_threads, .early = true},
           kernel,
           tiled_coo<A, I>{tiling, static_cast<const I*>(a.row_indices.data), columns, values,
                           a.stored, a.base, a.step, static_cast<uint32_t>(band_blocks)},
           p, piece_sums<Y>::reserve(ex, tiling.boxes()));
  });
}

#define INSTANTIATE(T)                                                            \
  template void multiply_sorted_coo(cuda_executor&, const coo_pattern&, const T*, \
                                    const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
