// The product of the packed format. A block stages a tile in shared memory, and its warps decode a
// slice each at a time.
#include "core/packed_lane.hpp"
#include "core/types.hpp"
#include "exec/cuda/stage.cuh"
#include "kernels/cuda/tile_dots.cuh"

namespace stipple::detail {
namespace {

using namespace packed;
static_assert(lanes == warp_size);

using lane_columns = column_reader<code_layout::by_lane>;

/// How registers are spent. A matrix in cache is bound by the latency of a warp, and wants many
/// loads under way in each. One in memory wants more warps, which are lean unless sums are complex.
template <bool Lean, class Y>
struct budget {
  static constexpr int resident_blocks = Lean ? 10 : 8;
  static constexpr int coded_slots = sizeof(Y) > 8 ? 4 : 8;
  static constexpr int plain_slots = Lean ? 6 : coded_slots;
};

template <class X>
struct slice_inputs {
  const uint32_t* headers;
  /// From the slice's first row on.
  const X* x;
  bool conjugate;
  l2_policy policy;
};

/// Adds the products of the next Slots slots, the last of which may lie past the slice. All their
/// loads are under way together.
template <int Slots, class Values, class X, class Y>
__device__ void add_slots(Y& sum, const slice& in, lane_columns& columns, Values& values, int slot,
                          const slice_inputs<X>& from) {
  const auto present = [&](int i) { return (columns.mask & (1U << i)) != 0; };
  using A = decltype(values.read(slot));
  [[maybe_unused]] A plain[Slots];
  if constexpr (Values::is_plain) {
#pragma unroll
    for (int i = 0; i < Slots; ++i) {
      const auto* const address = values.plain_value(std::ptrdiff_t{slot} + i);
      plain[i] = present(i) ? bits_as<A>(load_past_l1(address, from.policy)) : A{};
    }
  }
  X factor[Slots];
  const auto load_factors = [&](const auto& next_column) {
#pragma unroll
    for (int i = 0; i < Slots; ++i) {
      const int32_t distance = next_column(column_header{from.headers[slot + i]}, i % 2 == 1);
      factor[i] = present(i) ? load_cached(from.x, distance) : X{};
    }
  };
  if (in.diagonal) {
    load_factors([&](column_header header, bool) { return columns.next_diagonal(header); });
  } else if (in.narrow) {
    load_factors([&](column_header header, bool odd) { return columns.next(header, odd); });
  } else {
    load_factors([&](column_header header, bool) { return columns.next(header); });
  }
#pragma unroll
  for (int i = 0; i < Slots; ++i) {
    const A value = Values::is_plain ? plain[i] : values.read(slot + i, i % 2 == 1);
    if (Values::is_plain || i < Slots - 1 || present(i)) {
      sum = multiply_add(sum, conjugate_if(from.conjugate, value), factor[i]);
    }
  }
  columns.mask >>= Slots;
}

template <class Budget, class Y, class Values, class X>
__device__ Y lane_sum(const slice& in, lane_columns& columns, Values& values,
                      const slice_inputs<X>& from) {
  constexpr int batch = Values::is_plain ? Budget::plain_slots : Budget::coded_slots;
  Y sum{};
  int slot = in.first_slot;
  const int end = slot + in.slots;
#pragma unroll 1
  for (; end - slot > batch - 2; slot += batch) {
    add_slots<batch>(sum, in, columns, values, slot, from);
  }
  if (batch > 6 && end - slot > 4) {
    add_slots<6>(sum, in, columns, values, slot, from);
  } else if (batch > 4 && end - slot > 2) {
    add_slots<4>(sum, in, columns, values, slot, from);
  } else if (end - slot > 0) {
    add_slots<2>(sum, in, columns, values, slot, from);
  }
  return sum;
}

__device__ bulk_source source_of(const tile_array& tiles, unit_run run) {
  return {reinterpret_cast<const uint4*>(tiles.units + run.start()), run.count()};
}

template <class Budget, class A, class X, class Y, class Dot>
__global__ void __launch_bounds__(tile_threads, blocks_that_fit(Budget::resident_blocks))
    packed_kernel(matrix<A> a, product<X, Y> p, piece_sums<Y> meeting, bool stays_cached, Dot dot) {
  extern __shared__ uint4 stage[];
  if (a.in_flux) {
    await_previous_kernel();
  }
  const auto place = bits_as<tile_place>(reinterpret_cast<const uint4*>(a.places)[blockIdx.x]);
  const l2_policy policy(stays_cached);
  const bulk_source original = source_of(a.values, place.values);
  copy_to_shared(stage, source_of(a.pattern, place.pattern), original, policy);
  await_then_admit();
  const epilogue<Y> ending = p.ending();
  if (finish_without_matrix(ending, p.y_size)) {
    dot.finish(Y{});
    return;
  }

  const auto& pattern = *reinterpret_cast<const pattern_tile*>(stage);
  const auto& values = *reinterpret_cast<const value_tile*>(stage + place.pattern.count());
  const int lane = lane_in_warp();
  const int slice_count = pattern.slice_count;
  const uint32_t* const headers = pattern.headers();
  const uint32_t* const stream = pattern.stream();
  Y of_dot{};
  const auto multiply_slices = [&](auto reader) {
    for (int s = warp_in_block(); s < slice_count; s += tile_warps) {
      const auto in = bits_as<slice>(reinterpret_cast<const uint4*>(pattern.slices())[s]);
      lane_columns columns(stream, in, lane);
      const slice_inputs<X> from{headers, in_register(p.x + in.first_row), p.conjugate, policy};
      const int group = 1 << in.group_bits;
      const Y sum = group_sum(lane_sum<Budget, Y>(in, columns, reader, from), group);
      if (in.piece != 0) {
        const piece_range all = a.pieces[in.piece - 1];
        finish_piece(meeting, all.first, all.count, in.piece - 1, sum, ending, in.first_row,
                     stays_cached);
        dot.add(of_dot, p.x, in.first_row, lane == 0 ? sum : Y{});
      } else if (lane < in.used_lanes && (lane & (group - 1)) == 0) {
        dot.add(of_dot, p.x, columns.row, sum);
        ending.finish(columns.row, sum);
      }
    }
  };
  with_value_reader<A, code_layout::by_lane>(
      values, reinterpret_cast<const uint32_t*>(original.units), lane, multiply_slices);
  dot.finish(of_dot);
}

template <class A, class X, class Y, class Dot>
void launch_packed(cuda_executor& ex, const matrix<A>& a, const product<X, Y>& p,
                   piece_sums<Y> meeting, Dot dot) {
  constexpr std::size_t cached_bytes = std::size_t{20} << 20U;
  const bool cached = a.total_units * sizeof(unit) <= cached_bytes;
  launch(ex,
         {.blocks = a.tile_count,
          .threads = tile_threads,
          .shared_bytes = static_cast<std::size_t>(a.largest_stage + spare_units) * sizeof(unit),
          .early = true},
         cached ? packed_kernel<budget<false, Y>, A, X, Y, Dot>
                : packed_kernel<budget<!is_complex<Y>, Y>, A, X, Y, Dot>,
         a, p, meeting, cached, dot);
}

}  // namespace

shape packing_shape(cuda_executor& ex, const csr_pattern& a, std::size_t value_bytes) {
  // A small matrix is bound by the latency of a warp, so it gets short slices, and a warp for each.
  const int blocks = ex.multiprocessors * budget<false, double>::resident_blocks;
  const int64_t slots_a_warp = (a.stored + a.rows) / lanes / (blocks * tile_warps);
  const int tile_slots = tile_slot_limit(value_bytes);
  int slice_slots = slots_a_warp < 3 ? 4 : 8;
  while (slice_slots <= slots_a_warp && slice_slots * tile_warps < tile_slots) {
    slice_slots *= 2;
  }
  // Shorter pieces end sooner, but cutting most rows would cost more than that saves.
  const int piece_slots = a.stored < 2 * lanes * a.rows ? 8 : 16;
  return {.slice_slots = slice_slots,
          .piece_slots = larger(slice_slots, piece_slots),
          .tile_slots = tile_slots,
          .tile_step = tile_warps,
          .spread_over = 2 * blocks,
          .sorted_percent = 94,
          .compress_values = slots_a_warp >= 8,
          .heavy_pattern_bytes = 32,
          .value_alignment = lanes};
}

template <class A, class X, class Y>
void multiply_packed(cuda_executor& ex, const matrix<A>& a, const product<X, Y>& p) {
  launch_packed(ex, a, p, piece_sums<Y>::reserve(ex, a.piece_count), without_dot{});
}

template <class T>
void multiply_packed(cuda_executor& ex, const matrix<T>& a, const product<T, T>& p,
                     const product_dot& wanted) {
  const int64_t warps = int64_t{a.tile_count} * tile_warps;
  const tile_dots<T> dot{ex.scratch<T>(scratch_area::panel_sums, warps), wanted.conjugated};
  launch_packed(ex, a, p, piece_sums<T>::reserve(ex, a.piece_count), dot);
  add_tile_dots<T>(ex, dot.of_warps, warps, wanted.to);
}

#define INSTANTIATE(T)                                                                   \
  template void multiply_packed(cuda_executor&, const matrix<T>&, const product<T, T>&); \
  template void multiply_packed(cuda_executor&, const matrix<T>&, const product<T, T>&,  \
                                const product_dot&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
