// The product of CSR in place. A block stores the products of a tile, and then sums them by rows.
#include <algorithm>

#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/cuda/tile_sums.cuh"
#include "portable/rows/rows.hpp"

namespace stipple::detail {
namespace {

struct tile_shape {
  /// Entries for each thread.
  int loads;
  /// As many as leave each thread the registers that it needs.
  int resident_blocks;
};

enum class tile_size : std::uint8_t { small, large, deep, deepest };

STIPPLE_SHARED constexpr tile_shape shape_of(tile_size size, std::size_t sum_bytes, bool is_heavy) {
  if (size == tile_size::small) {
    return {4, is_heavy ? 10 : 12};
  }
  if (size == tile_size::deepest) {
    return {16, 9};
  }
  if (size == tile_size::deep) {
    return {12, sum_bytes > 8 ? 4 : sum_bytes > 4 ? 8 : 10};
  }
  return sum_bytes > 8 ? tile_shape{8, 6} : tile_shape{8, is_heavy ? 10 : 12};
}

/// Light values, like long rows, need more loads under way to keep the memory busy.
tile_size size_for(const csr_pattern& a, std::size_t sum_bytes) {
  constexpr int64_t long_row = 256;
  return !is_large(a)                                      ? tile_size::small
         : sum_bytes <= 4 || a.stored >= long_row * a.rows ? tile_size::deep
                                                           : tile_size::large;
}

row_tiling tiling_with(tile_size size, const csr_pattern& a, std::size_t sum_bytes,
                       int64_t longest_row) {
  const int64_t capacity = shape_of(size, sum_bytes, false).loads * tile_threads;
  // Slack keeps most rows whole, and leaves as many threads idle.
  const int64_t usual = std::clamp<int64_t>(4 * a.stored / a.rows, 2 * warp_size, capacity / 4);
  const int64_t slack = longest_row <= 2 * usual ? longest_row
                        : is_large(a)            ? larger<int64_t>(usual, 4 * warp_size)
                                                 : usual;
  return {capacity - slack, slack};
}

template <class A, class I, class O>
struct tiled_csr {
  const O* offsets;
  const I* columns;
  const A* values;
  int base;
  row_tiling tiling;
  /// Null if each block is to find its own.
  const tile_start* starts;
  /// Whether `starts` was complete before the previous kernel began.
  bool planned;
};

/// Two warps search for a bound each, which takes less time than launching a kernel for it.
template <class O>
__device__ tile_bounds search_bounds(const O* typed_offsets, int base, int64_t rows,
                                     row_tiling tiling) {
  __shared__ tile_start found[2];
  if (warp_in_block() < 2) {
    const index_reader offsets{{typed_offsets, sizeof(O) > 4}, base};
    const int64_t tile = int64_t{blockIdx.x} + warp_in_block();
    const int64_t row = warp_partition_point(
        0, rows, [&](int64_t r) { return tiling.ends_before(tile, offsets, r); });
    if (lane_in_warp() == 0) {
      found[warp_in_block()] = tiling.start_in(row, tile, offsets, rows);
    }
  }
  __syncthreads();
  return {found[0], found[1]};
}

template <tile_size Size, class O, class Y>
constexpr tile_shape shape = shape_of(Size, sizeof(Y), is_complex<Y> || sizeof(O) > 4);

template <tile_size Size, class A, class I, class O, class X, class Y>
__global__ void __launch_bounds__(tile_threads, blocks_that_fit(shape<Size, O, Y>.resident_blocks))
    csr_kernel(tiled_csr<A, I, O> a, product<X, Y> p, piece_sums<Y> meeting) {
  constexpr int loads = shape<Size, O, Y>.loads;
  __shared__ Y products[loads * tile_threads];
  if (!a.planned) {
    await_previous_kernel();
  }
  const auto [from, to] = Size != tile_size::small || a.starts != nullptr
                              ? tile_bounds{a.starts[blockIdx.x], a.starts[blockIdx.x + 1]}
                              : search_bounds(a.offsets, a.base, p.y_size, a.tiling);
  await_then_admit();
  const epilogue<Y> ending = p.ending();
  if (finish_without_matrix(ending, p.y_size)) {
    return;
  }

  const int64_t origin = from.position();
  const auto count = static_cast<int>(to.position() - origin);
  const int64_t first_whole = from.row + (from.cuts_row() ? 1 : 0);
  const int whole_rows = larger(static_cast<int>(to.row - first_whole), 0);
  const int group_bits = group_bits_for(whole_rows);
  const int rows_at_once = tile_threads >> group_bits;
  const O* const offsets = in_register(a.offsets + first_whole);
  int row = static_cast<int>(threadIdx.x >> group_bits);
  O begin = offsets[smaller(row, whole_rows)];
  O end = offsets[smaller(row + 1, whole_rows)];
  if (count > 0) {
    tile_terms<loads, I, A, X> terms;
    terms.load(in_register(a.columns + origin), in_register(a.values + origin), count);
    terms.gather(in_register(p.x - a.base));
    terms.store_products(p.conjugate, products);
  }
  __syncthreads();

  const auto first_offset = static_cast<O>(origin + a.base);
  for (int left = whole_rows; left > 0; left -= rows_at_once, row += rows_at_once) {
    const entry_range own{static_cast<int>(begin - first_offset),
                          static_cast<int>(end - first_offset)};
    if (left > rows_at_once) {
      begin = offsets[smaller(row + rows_at_once, whole_rows)];
      end = offsets[smaller(row + rows_at_once + 1, whole_rows)];
    }
    const Y sum = row_sum(products, own, 1 << group_bits);
    if (low_bits(threadIdx.x, group_bits) == 0 && row < whole_rows) {
      ending.finish(first_whole + row, sum);
    }
  }

  const bool takes_head = warp_in_block() == tile_warps - 1 && from.cuts_row();
  const bool takes_tail =
      warp_in_block() == tile_warps - 2 && to.cuts_row() && to.row >= first_whole;
  if (takes_head || takes_tail) {
    const int64_t cut = takes_head ? from.row : to.row;
    const int64_t first = a.offsets[cut] - a.base;
    const int64_t last = a.offsets[cut + 1] - a.base;
    const Y sum = warp_sum(products, {static_cast<int>(larger<int64_t>(first - origin, 0)),
                                      static_cast<int>(smaller<int64_t>(last - origin, count))});
    finish_tile_piece(meeting, a.tiling.first_tile_of(cut, first), a.tiling.last_tile_of(cut, last),
                      blockIdx.x, sum, ending, cut);
  }
}

}  // namespace

row_tiling tiling_for(const csr_pattern& a, std::size_t sum_bytes, int64_t longest_row) {
  return tiling_with(size_for(a, sum_bytes), a, sum_bytes, longest_row);
}

void find_tiles(cuda_executor& ex, const csr_pattern& a, row_tiling tiling, tile_start* starts,
                int64_t count, int64_t step) {
  const int64_t each = tiling.tile_count(a.rows, a.stored) + 1;
  const auto step_bytes = step * static_cast<int64_t>(index_bytes(a.offsets.wide));
  // A few lanes probe side by side, which halves the number of loads that wait for one another.
  constexpr int lanes = 4;
  const int64_t all = count * each;
  for_each(ex, round_up<int64_t>(lanes * all, warp_size), [=] __device__(int64_t thread) {
    const lane_group group(lanes);
    const int64_t i = smaller(thread / lanes, all - 1);
    const int64_t matrix = count > 1 ? i / each : 0;
    const int64_t tile = i - matrix * each;
    const index_reader offsets{
        {static_cast<const char*>(a.offsets.data) + matrix * step_bytes, a.offsets.wide}, a.base};
    int64_t first = 0;
    for (int64_t last = a.rows; any_lane(first < last);) {
      const int64_t stretch = (last - first) / (lanes + 1) + 1;
      const int64_t probe = first + (group.member + 1) * stretch - 1;
      const bool before = probe < last && tiling.ends_before(tile, offsets, probe);
      first += stretch * count_ones(group.members_where(before));
      last = smaller(last, first + stretch - 1);
    }
    if (thread == lanes * i) {
      starts[i] = tiling.start_in(first, tile, offsets, a.rows);
    }
  });
}

csr_tiles plan_tiles(cuda_executor& ex, const csr_pattern& a, std::size_t sum_bytes) {
  const int64_t longest = longest_row(ex, a);
  csr_tiles tiles{tiling_for(a, sum_bytes, longest)};
  tiles.cuts_rows = longest > tiles.tiling.slack;
  tiles.longest_row = longest;
  const int64_t count = tiles.tiling.tile_count(a.rows, a.stored);
  tiles.starts = ex.allocate<tile_start>(count + 1);
  find_tiles(ex, a, tiles.tiling, tiles.starts.data());
  piece_sums<std::byte>::reserve(ex, 2 * count, sum_bytes);
  ex.synchronize();
  return tiles;
}

template <class A, class X, class Y>
void multiply_csr(cuda_executor& ex, const csr_pattern& a, const csr_tiles* tiles, const A* values,
                  const product<X, Y>& p) {
  using enum tile_size;
  // A plan's tiles must also suit products with dense matrices.
  const tile_size size = tiles == nullptr && is_large(a) && sizeof(Y) <= 4 && !a.offsets.wide
                             ? deepest
                             : size_for(a, sizeof(Y));
  const row_tiling tiling =
      tiles != nullptr ? tiles->tiling : tiling_with(size, a, sizeof(Y), a.stored);
  const int64_t count = tiling.tile_count(a.rows, a.stored);
  const auto meeting = piece_sums<Y>::reserve(ex, 2 * count);
  tile_start* starts = tiles != nullptr ? tiles->starts.data() : nullptr;
  if (tiles == nullptr && is_large(a)) {
    starts = ex.scratch<tile_start>(scratch_area::operand, count + 1);
    find_tiles(ex, a, tiling, starts);
  }
  with_typed(a, [&]<class O, class I>(const O* offsets, const I* columns) {
    constexpr tile_size other = sizeof(Y) > 4 ? large : sizeof(O) > 4 ? deep : deepest;
    launch(ex, {.blocks = count, .threads = tile_threads, .early = true},
           size == small   ? csr_kernel<small, A, I, O, X, Y>
           : size == other ? csr_kernel<other, A, I, O, X, Y>
                           : csr_kernel<deep, A, I, O, X, Y>,
           tiled_csr<A, I, O>{offsets, columns, values, a.base, tiling, starts, tiles != nullptr},
           p, meeting);
  });
}

#define INSTANTIATE(T)                                                                       \
  template void multiply_csr(cuda_executor&, const csr_pattern&, const csr_tiles*, const T*, \
                             const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
