// The product of the packed format: a block copies a tile to shared memory, and its warps decode a
// slice each at a time.
#include "core/packed_lane.hpp"
#include "core/types.hpp"
#include "kernels/cuda/rows.cuh"
#include "kernels/tuning.hpp"

namespace stipple::detail {
namespace {

using namespace packed;
static_assert(lanes == warp_size);

using lane_columns = column_reader<code_layout::by_lane>;


/// Adds the products of the next Slots slots, the last of which may lie past the slice. All their
/// loads of x are under way together.
template <int Slots, class Values, class X, class Y>
__device__ void add_slots(Y& sum, bool diagonal, lane_columns& columns, const uint32_t* headers,
                          const Values& values, int slot, const X* x, bool conjugate) {
  const auto present = [&](int i) { return (columns.mask & (1U << i)) != 0; };
  X factor[Slots];
  const auto load_factors = [&](const auto& next_column) {
#pragma unroll
    for (int i = 0; i < Slots; ++i) {
      const int32_t distance = next_column(column_header{headers[slot + i]});
      factor[i] = present(i) ? load_cached(x, distance) : X{};
    }
  };
  if (diagonal) {
    load_factors([&](column_header header) { return columns.next_diagonal(header); });
  } else {
    load_factors([&](column_header header) { return columns.next(header); });
  }
#pragma unroll
  for (int i = 0; i < Slots; ++i) {
    const auto value = conjugate_if(conjugate, values[slot + i]);
    if (i < Slots - 1 || present(i)) {
      sum = multiply_add(sum, value, factor[i]);
    }
  }
  columns.mask >>= Slots;
}

template <class Values, class X, class Y>
__device__ Y lane_sum(const slice& in, lane_columns& columns, const uint32_t* headers,
                      const Values& values, const product<X, Y>& p) {
  const X* const x = in_register(p.x + in.first_row);
  Y sum{};
  int slot = in.first_slot;
  const int end = slot + in.slots;
#pragma unroll 1
  for (; end - slot > 6; slot += 8) {
    add_slots<8>(sum, in.diagonal, columns, headers, values, slot, x, p.conjugate);
  }
  if (end - slot > 4) {
    add_slots<6>(sum, in.diagonal, columns, headers, values, slot, x, p.conjugate);
  } else if (end - slot > 2) {
    add_slots<4>(sum, in.diagonal, columns, headers, values, slot, x, p.conjugate);
  } else if (end - slot > 0) {
    add_slots<2>(sum, in.diagonal, columns, headers, values, slot, x, p.conjugate);
  }
  return sum;
}

__device__ bulk_source tile_source(const tile_array& tiles, int64_t tile) {
  const int64_t start = tiles.starts[tile];
  return {reinterpret_cast<const uint4*>(tiles.units + start),
          static_cast<uint32_t>(tiles.starts[tile + 1] - start)};
}

struct lookahead {
  int tiles;
  int x_tiles;
  int x_share;
};

template <int Registers, class A, class X, class Y>
__global__ void __maxnreg__(Registers)
    packed_kernel(matrix<A> a, product<X, Y> p, piece_sums<Y> meeting, bool stay_cached, lookahead ahead) {
  extern __shared__ uint4 tile[];
  admit_next_kernel();
  if (a.in_flux) {
    await_previous_kernel();
  }
  if (threadIdx.x == warp_size) {
    const int64_t x_first = (int64_t{blockIdx.x} + ahead.x_tiles) * ahead.x_share;
    if (ahead.x_tiles > 0 && x_first + ahead.x_share <= p.x_size) {
      prefetch(p.x + x_first, ahead.x_share);
    }
    if (const int64_t later = int64_t{blockIdx.x} + ahead.tiles; ahead.tiles > 0 && later < a.tile_count) {
      const bulk_source first = tile_source(a.pattern, later);
      const bulk_source second = tile_source(a.values, later);
      prefetch(first.units, first.count);
      prefetch(second.units, second.count);
    }
  }
  const bulk_source pattern_source = tile_source(a.pattern, blockIdx.x);
  const bulk_source value_source = tile_source(a.values, blockIdx.x);
  const uint32_t values_at = pattern_source.count;
  copy_to_shared(tile, pattern_source, value_source, stay_cached);
  await_previous_kernel();
  const epilogue<Y> ending = p.ending();
  if (finish_without_matrix(ending, p.y_size)) {
    return;
  }

  const auto& pattern = *reinterpret_cast<const pattern_tile*>(tile);
  const auto& values = *reinterpret_cast<const value_tile*>(tile + values_at);
  const int lane = lane_in_warp();
  const int slice_count = pattern.slice_count;
  const uint32_t* const headers = pattern.headers();
  const uint32_t* const stream = pattern.stream();
  with_value_reader<A, code_layout::by_lane>(values, lane, [&](const auto& value_at) {
    for (int s = warp_in_block(); s < slice_count; s += static_cast<int>(blockDim.x) / warp_size) {
      const auto in = bits_as<slice>(reinterpret_cast<const uint4*>(pattern.slices())[s]);
      lane_columns columns(stream, in, lane);
      const int group = 1 << in.group_bits;
      const Y sum = group_sum(lane_sum(in, columns, headers, value_at, p), group);
      if (in.piece != 0) {
        const piece_range all = a.pieces[in.piece - 1];
        finish_piece(meeting, all.first, all.count, in.piece - 1, sum, ending, in.first_row);
      } else if (lane < in.used_lanes && (lane & (group - 1)) == 0) {
        ending.finish(columns.row, sum);
      }
    }
  });
}

}  // namespace

shape packing_shape(cuda_executor& ex, const csr_pattern& a, std::size_t value_bytes) {
  // A small matrix is bound by the latency of its longest slice, so it gets many short ones.
  const int64_t slots_a_warp =
      (a.stored + a.rows) / lanes / (int64_t{ex.multiprocessors} * KNOB(SMALL_WARPS, 16));
  const int most_slots = value_bytes > 8 ? 64 : 128;
  const int slice_slots = KNOB(SLICE, slots_a_warp <= 8 ? 8 : slots_a_warp <= 16 || value_bytes > 8 ? 16 : 32);
  const int warps = KNOB(WARPS, 4);
  return {.slice_slots = slice_slots,
          .piece_slots = larger(slice_slots, KNOB(PIECE, 16)),
          .tile_slots = KNOB(TILE, slots_a_warp <= 16 ? smaller(most_slots, warps * slice_slots) : most_slots),
          .tile_step = warps,
          .sorted_percent = KNOB(SORTED, 90),
          .compress_values = slots_a_warp > KNOB(PLAIN_BELOW, 16),
          .table_percent = KNOB(TABLE, 85)};
}

template <class A, class X, class Y>
void multiply_packed(cuda_executor& ex, const matrix<A>& a, const product<X, Y>& p) {
  const bool stay_cached = a.total_units * sizeof(unit) <= std::size_t(KNOB(STAY_MB, 20)) << 20;
  auto kernel = packed_kernel<sizeof(Y) == 16 ? 96 : 64, A, X, Y>;
  if constexpr (std::is_same_v<Y, double>) {
    if (KNOB(REGS, 64) == 48) kernel = packed_kernel<48, A, X, Y>;
    if (KNOB(REGS, 64) == 40) kernel = packed_kernel<40, A, X, Y>;
  }
  static int generation = 0;
  if (generation != stipple_knob_generation) {
    generation = stipple_knob_generation;
    cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, KNOB(CARVE, -1));
  }
  const lookahead ahead{KNOB(AHEAD, 0), KNOB(XAHEAD, 0), static_cast<int>(smaller<int64_t>(4096, ceil_div(p.x_size, a.tile_count)))};
  launch(ex,
         {.blocks = a.tile_count,
          .threads = KNOB(WARPS, 4) * warp_size,
          .shared_bytes = static_cast<std::size_t>(a.largest_tile + spare_units) * sizeof(unit),
          .early = true},
         kernel, a, p, piece_sums<Y>::reserve(ex, a.piece_count), stay_cached, ahead);
}

#define INSTANTIATE(T) \
  template void multiply_packed(cuda_executor&, const matrix<T>&, const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
