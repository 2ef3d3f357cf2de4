// The product of CSR in place.
#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/cuda/rows.cuh"
#include "kernels/tuning.hpp"
#include "portable/convert.hpp"

namespace stipple::detail {
namespace {

int loads_for(std::size_t sum_bytes) { return sum_bytes == 8 ? KNOB(CSR_LOADS, 4) : 4; }

row_tiling tiling_for(int loads, int64_t longest_row) {
  const int64_t capacity = loads * tile_threads;
  const int64_t slack = longest_row <= capacity / 2 ? longest_row : capacity / KNOB(CSR_SLACK, 4);
  return {capacity - slack, slack};
}

void find_tiles(cuda_executor& ex, const csr_pattern& a, row_tiling tiling, tile_start* starts) {
  const index_reader offsets{a.offsets, a.base};
  const int64_t rows = a.rows;
  for_each(ex, tiling.tile_count(rows, a.stored) + 1,
           [=] __device__(int64_t tile) { starts[tile] = tiling.start_of(tile, offsets, rows); });
}

template <class A, class I, class O>
struct tiled_csr {
  const O* offsets;
  const I* columns;
  const A* values;
  int base;
  row_tiling tiling;
  const tile_start* starts;
  /// Whether `starts` was complete before the previous kernel began.
  bool planned;
  int ahead;
};

template <int Loads, int Blocks, class A, class I, class O, class X, class Y>
__global__ void __launch_bounds__(tile_threads, Blocks)
    csr_kernel(tiled_csr<A, I, O> a, product<X, Y> p, piece_sums<Y> meeting) {
  __shared__ Y products[Loads * tile_threads];
  admit_next_kernel();
  if (!a.planned) {
    await_previous_kernel();
  }
  const tile_start from = a.starts[blockIdx.x];
  const tile_start to = a.starts[blockIdx.x + 1];
  if (a.ahead > 0 && threadIdx.x == 0 && blockIdx.x + a.ahead < gridDim.x) {
    const tile_start first = a.starts[blockIdx.x + a.ahead];
    const tile_start last = a.starts[blockIdx.x + a.ahead + 1];
    const auto count = static_cast<int>(last.position - first.position);
    prefetch(a.columns + first.position, count);
    prefetch(a.values + first.position, count);
    prefetch(a.offsets + first.row, static_cast<int>(last.row - first.row));
  }
  await_previous_kernel();
  const epilogue<Y> ending = p.ending();
  if (finish_without_matrix(ending, p.y_size)) {
    return;
  }

  const int64_t first_whole = from.row + (from.cuts_row ? 1 : 0);
  const auto count = static_cast<int>(to.position - from.position);
  const O* const offsets = a.offsets + first_whole;
  const auto origin = static_cast<O>(from.position + a.base);
  tile_rows rows(static_cast<int>(to.row - first_whole), [=](int i) {
    return entry_range{static_cast<int>(offsets[i] - origin),
                       static_cast<int>(offsets[i + 1] - origin)};
  });
  form_products<Loads>(a.columns + from.position, a.values + from.position, count, a.base, p,
                       products);
  __syncthreads();
  rows.sum(products, [&](int i, Y sum) { ending.finish(first_whole + i, sum); });

  const bool takes_head = warp_in_block() == tile_warps - 1 && from.cuts_row;
  const bool takes_tail = warp_in_block() == tile_warps - 2 && to.cuts_row && to.row >= first_whole;
  if (takes_head || takes_tail) {
    const int64_t row = takes_head ? from.row : to.row;
    const int64_t begin = a.offsets[row] - a.base;
    const int64_t end = a.offsets[row + 1] - a.base;
    const Y sum =
        warp_sum(products, {static_cast<int>(larger<int64_t>(begin - from.position, 0)),
                            static_cast<int>(smaller<int64_t>(end - from.position, count))});
    finish_tile_piece(meeting, a.tiling.first_tile_of(row, begin), a.tiling.last_tile_of(row, end),
                      blockIdx.x, sum, ending, row);
  }
}

}  // namespace

csr_tiles plan_tiles(cuda_executor& ex, const csr_pattern& a, std::size_t sum_bytes) {
  csr_tiles tiles{tiling_for(loads_for(sum_bytes), longest_row(ex, a))};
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
  const int loads = loads_for(sizeof(Y));
  const row_tiling tiling = tiles != nullptr ? tiles->tiling : tiling_for(loads, a.stored);
  const int64_t count = tiling.tile_count(a.rows, a.stored);
  const auto meeting = piece_sums<Y>::reserve(ex, 2 * count);
  tile_start* const starts = tiles != nullptr
                                 ? tiles->starts.data()
                                 : ex.scratch<tile_start>(scratch_area::operand, count + 1);
  if (tiles == nullptr) {
    find_tiles(ex, a, tiling, starts);
  }
  with_typed(a, [&]<class O, class I>(const O* offsets, const I* columns) {
    auto kernel = csr_kernel<4, 1, A, I, O, X, Y>;
    if constexpr (sizeof(Y) == 8 && sizeof(O) == 4) {
      if (loads == 4) kernel = csr_kernel<4, 16, A, I, O, X, Y>;
      if (loads == 6) kernel = csr_kernel<6, 12, A, I, O, X, Y>;
      if (loads == 8) kernel = KNOB(CSR_BLOCKS, 10) == 10 ? csr_kernel<8, 10, A, I, O, X, Y> : csr_kernel<8, 12, A, I, O, X, Y>;
    }
    launch(ex, {.blocks = count, .threads = tile_threads, .early = true}, kernel,
           tiled_csr<A, I, O>{offsets, columns, values, a.base, tiling, starts, tiles != nullptr, KNOB(CSR_AHEAD, 0)},
           p, meeting);
  });
}

#define INSTANTIATE(T)                                                                       \
  template void multiply_csr(cuda_executor&, const csr_pattern&, const csr_tiles*, const T*, \
                             const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
