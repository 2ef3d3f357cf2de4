// The product of the packed format. A team of warps stages a tile in shared memory, and each warp
// decodes a slice at a time. The teams of a block take neighbouring tiles, which tend to want the
// same parts of x from the L1 cache.
#include "core/packed_lane.hpp"
#include "core/types.hpp"
#include "exec/cuda/stage.cuh"
#include "kernels/cuda/rows.cuh"
#include "kernels/tuning.hpp"

namespace stipple::detail {
namespace {

using namespace packed;
static_assert(lanes == warp_size);

using lane_columns = column_reader<code_layout::by_lane>;

constexpr int team_warps = 4;
constexpr int team_threads = team_warps * warp_size;

/// Adds the products of the next Slots slots, the last of which may lie past the slice. All their
/// loads are under way together.
template <int Mode, int Slots, class Values, class X, class Y>
__device__ void add_slots(Y& sum, const slice& in, lane_columns& columns, const uint32_t* headers,
                          Values& values, int slot, const X* x, bool conjugate) {
  const auto present = [&](int i) { return (columns.mask & (1U << i)) != 0; };
  constexpr bool direct = Values::is_plain && Mode != 0;
  using A = decltype(values.read(0));
  [[maybe_unused]] A plain[Slots];
  if constexpr (direct) {
#pragma unroll
    for (int i = 0; i < Slots; ++i) {
      plain[i] = present(i) ? bits_as<A>(load_past_l1(values.plain_value(std::ptrdiff_t{slot} + i))) : A{};
    }
  }
  X factor[Slots];
  const auto load_factors = [&](const auto& next_column) {
#pragma unroll
    for (int i = 0; i < Slots; ++i) {
      const int32_t distance = next_column(column_header{headers[slot + i]}, i % 2 == 1);
      factor[i] = present(i) ? load_cached(x, distance) : X{};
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
    const A value = conjugate_if(conjugate, direct ? plain[i] : values.read(slot + i, i % 2 == 1));
    if (direct || i < Slots - 1 || present(i)) {
      sum = multiply_add(sum, value, factor[i]);
    }
  }
  columns.mask >>= Slots;
}

template <int Mode, class Values, class X, class Y>
__device__ Y lane_sum(const slice& in, lane_columns& columns, const uint32_t* headers,
                      Values& values, const product<X, Y>& p) {
  // As many slots at once as the registers hold.
  constexpr int batch = sizeof(Y) > 8 ? 4 : 8;
  const X* const x = in_register(p.x + in.first_row);
  Y sum{};
  int slot = in.first_slot;
  const int end = slot + in.slots;
#pragma unroll 1
  for (; end - slot > batch - 2; slot += batch) {
    add_slots<Mode, batch>(sum, in, columns, headers, values, slot, x, p.conjugate);
  }
  if (batch > 6 && end - slot > 4) {
    add_slots<Mode, 6>(sum, in, columns, headers, values, slot, x, p.conjugate);
  } else if (batch > 4 && end - slot > 2) {
    add_slots<Mode, 4>(sum, in, columns, headers, values, slot, x, p.conjugate);
  } else if (end - slot > 0) {
    add_slots<Mode, 2>(sum, in, columns, headers, values, slot, x, p.conjugate);
  }
  return sum;
}

template <int Mode, class A, class X, class Y>
__device__ void multiply_tile(const matrix<A>& a, tile_place place, const uint4* staged,
                              const product<X, Y>& p, const epilogue<Y>& ending,
                              const piece_sums<Y>& meeting) {
  const auto& pattern = *reinterpret_cast<const pattern_tile*>(staged);
  const auto& values = *reinterpret_cast<const value_tile*>(staged + place.pattern.count());
  const uint32_t* const original = Mode == 0 ? values.words() : a.values.units[place.values.start()].words;
  const int lane = lane_in_warp();
  const int slice_count = pattern.slice_count;
  const uint32_t* const headers = pattern.headers();
  const uint32_t* const stream = pattern.stream();
  with_value_reader<A, code_layout::by_lane>(values, original, lane, [&](auto reader) {
    for (int s = warp_in_block() % team_warps; s < slice_count; s += team_warps) {
      const auto in = bits_as<slice>(reinterpret_cast<const uint4*>(pattern.slices())[s]);
      lane_columns columns(stream, in, lane);
      const int group = 1 << in.group_bits;
      const Y sum = group_sum(lane_sum<Mode>(in, columns, headers, reader, p), group);
      if (in.piece != 0) {
        const piece_range all = a.pieces[in.piece - 1];
        finish_piece(meeting, all.first, all.count, in.piece - 1, sum, ending, in.first_row);
      } else if (lane < in.used_lanes && (lane & (group - 1)) == 0) {
        ending.finish(columns.row, sum);
      }
    }
  });
}

/// Each block takes `tiles` in a row, and the first `longer` blocks one more.
struct block_shares {
  uint32_t tiles;
  uint32_t longer;
  uint32_t stage_units;
  bool stay_cached;

  __device__ uint32_t first_tile(uint32_t block) const {
    return block * tiles + smaller(block, longer);
  }
};

template <int Mode, class A, class X, class Y>
__global__ void __maxnreg__(Mode == 0 ? 48 : 64)
    packed_kernel(matrix<A> a, product<X, Y> p, piece_sums<Y> meeting, block_shares shares) {
  extern __shared__ uint4 stages[];
  admit_next_kernel();
  if (a.in_flux) {
    await_previous_kernel();
  }
  const uint32_t team = Mode != 2 ? 0 : from_lane(threadIdx.x / team_threads, 0);
  uint32_t tile = Mode != 2 ? blockIdx.x : shares.first_tile(blockIdx.x) + team;
  const uint32_t end = Mode != 2 ? tile + 1 : shares.first_tile(blockIdx.x + 1);
  const auto place_of = [&](uint32_t wanted) {
    return bits_as<tile_place>(reinterpret_cast<const uint4*>(a.places)[smaller(wanted, end - 1)]);
  };
  tile_place place = place_of(tile);
  stage own(stages + team * shares.stage_units, team_warps, threadIdx.x % team_threads == 0);
  const auto fill = [&] {
    own.fill({reinterpret_cast<const uint4*>(a.pattern.units + place.pattern.start()),
              place.pattern.count()},
             {reinterpret_cast<const uint4*>(a.values.units + place.values.start()),
              place.values.count()},
             shares.stay_cached);
  };
  if (tile < end) {
    fill();
  }
  await_previous_kernel();
  const epilogue<Y> ending = p.ending();
  if (finish_without_matrix(ending, p.y_size) || tile >= end) {
    return;
  }
  for (;;) {
    multiply_tile<Mode>(a, place, own.data(), p, ending, meeting);
    if (Mode != 2) return;
    tile += blockDim.x / team_threads;
    if (tile >= end) {
      return;
    }
    place = place_of(tile);
    own.release();
    fill();
  }
}

}  // namespace

shape packing_shape(cuda_executor& ex, const csr_pattern& a, std::size_t value_bytes) {
  // A small matrix is bound by the latency of its longest slice, so it gets many short ones.
  const int64_t slots_a_warp = (a.stored + a.rows) / lanes / (int64_t{ex.multiprocessors} * 16);
  const bool small = slots_a_warp <= 16;
  const int tile_slots = KNOB(TILE, small ? 8 * team_warps : tile_slot_limit(value_bytes));
  const int slice_slots = KNOB(SLICE, tile_slots / team_warps);
  return {.slice_slots = slice_slots,
          .piece_slots = larger(slice_slots, KNOB(PIECE, 16)),
          .tile_slots = tile_slots,
          .tile_step = team_warps,
          .sorted_percent = KNOB(SORTED, 90),
          .compress_values = !small,
          .table_percent = KNOB(TABLE, 80),
          .raw_pattern_bytes = KNOB(RAW, 24),
          .value_alignment = lanes,
          .direct = KNOB(MODE, 1) != 0};
}

template <class A, class X, class Y>
void multiply_packed(cuda_executor& ex, const matrix<A>& a, const product<X, Y>& p) {
  const bool stay_cached = a.total_units * sizeof(unit) <= std::size_t{20} << 20;
  auto kernel = packed_kernel<1, A, X, Y>;
  if constexpr (std::is_same_v<Y, double>) {
    if (KNOB(MODE, 1) == 0) kernel = packed_kernel<0, A, X, Y>;
    if (KNOB(MODE, 1) == 2) kernel = packed_kernel<2, A, X, Y>;
  }
  static int generation = 0;
  if (generation != stipple_knob_generation) {
    generation = stipple_knob_generation;
    cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, KNOB(CARVE, -1));
  }
  const int64_t stage_units = round_up<int64_t>(stage::own_units + a.largest_stage + spare_units, 8);
  const int64_t stage_bytes = stage_units * sizeof(unit);
  const int64_t teams = smaller<int64_t>(KNOB(MODE, 1) == 2 ? 8 : 1, (KNOB(SMEM, 226) << 10) / stage_bytes);
  const int waves = KNOB(MODE, 1) == 2;
  const int64_t blocks = waves == 0 ? ceil_div(a.tile_count, teams) : smaller<int64_t>(ceil_div(a.tile_count, teams), waves * ex.multiprocessors);
  launch(ex,
         {.blocks = blocks,
          .threads = static_cast<int>(teams) * team_threads,
          .shared_bytes = static_cast<std::size_t>(teams * stage_bytes),
          .early = true},
         kernel, a, p, piece_sums<Y>::reserve(ex, a.piece_count),
         block_shares{static_cast<uint32_t>(a.tile_count / blocks), static_cast<uint32_t>(a.tile_count % blocks),
                      static_cast<uint32_t>(stage_units), stay_cached});
}

#define INSTANTIATE(T) \
  template void multiply_packed(cuda_executor&, const matrix<T>&, const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
