// The packed format times a panel. A block decodes a few slices at a time into shared memory, where
// they are rows like those of CSR.
#include "core/packed_lane.hpp"
#include "kernels/cuda/panels/staged.cuh"

namespace stipple::detail {
namespace {

using namespace packed;

/// Those of the longest slice.
constexpr int batch_slots = 32;
constexpr int capacity = batch_slots * warp_size;

struct batch_rows {
  /// One more ends the last.
  uint32_t starts[tile_threads + 1];
  uint32_t numbers[tile_threads];
  int entries_of_slice[tile_warps];
  rows_on_chip shared;
};

__device__ inline slice slice_at(const pattern_tile& pattern, int n) {
  return bits_as<slice>(reinterpret_cast<const uint4*>(pattern.slices())[n]);
}

__device__ inline int rows_of(const slice& in) {
  return ((in.used_lanes - 1) >> in.group_bits) + 1;
}

/// Up to a slice for each warp. A piece of a cut row is alone.
struct slice_batch {
  int count = 0;
  int rows = 0;
  uint32_t piece = 0;
  /// The rows before those of this warp's slice.
  int rows_before = 0;
  /// Warps share a slice, by its slots, when there are enough of them.
  int share_bits = 0;

  __device__ slice_batch(const pattern_tile& pattern, int first) {
    const int lane = lane_in_warp() % tile_warps;
    const slice own = slice_at(pattern, smaller(first + lane, pattern.slice_count - 1));
    const int slots = own.first_slot + own.slots - from_lane(int{own.first_slot}, 0);
    piece = from_lane(own.piece, 0);
    const bool joins = first + lane < pattern.slice_count && slots <= batch_slots && own.piece == 0;
    count = larger(1, first_lane(lanes_where(!joins) | 1U << tile_warps));
    share_bits = count == 1 ? 2 : count == 2 ? 1 : 0;
#pragma unroll
    for (int n = 0; n < tile_warps; ++n) {
      const int theirs = n < count ? from_lane(rows_of(own), n) : 0;
      rows += theirs;
      rows_before += n < own_slice() ? theirs : 0;
    }
  }

  /// May be past the last.
  [[nodiscard]] __device__ int own_slice() const { return warp_in_block() >> share_bits; }
};

/// Lays the lanes' entries end to end. Its barrier also waits for the last batch to be done with.
template <class A>
__device__ void stage_batch(const pattern_tile& pattern, const value_tile& values, int first,
                            const slice_batch& batch, bool is_wanted, bool conjugate,
                            staged_entries<A> to, batch_rows& rows) {
  const int lane = lane_in_warp();
  const bool has_slice = batch.own_slice() < batch.count;
  const slice in = slice_at(pattern, first + (has_slice ? batch.own_slice() : 0));
  column_reader<code_layout::by_lane> reader(pattern.stream(), in, lane);
  const bool is_used = has_slice && lane < in.used_lanes;
  const uint32_t mask = is_used && is_wanted ? reader.mask : 0;
  int end = warp_running_sum(count_ones(mask));
  if (lane == warp_size - 1) {
    rows.entries_of_slice[warp_in_block()] =
        low_bits(warp_in_block(), batch.share_bits) == 0 ? end : 0;
  }
  __syncthreads();
#pragma unroll
  for (int warp = 0; warp < tile_warps; ++warp) {
    end += warp < batch.own_slice() << batch.share_bits ? rows.entries_of_slice[warp] : 0;
  }
  const int begin = end - count_ones(mask);
  const auto share = static_cast<int>(low_bits(warp_in_block(), batch.share_bits));
  if (share == 0 && is_used && low_bits(lane, in.group_bits) == 0) {
    rows.starts[batch.rows_before + (lane >> in.group_bits)] = begin;
    rows.numbers[batch.rows_before + (lane >> in.group_bits)] = reader.row;
  }
  if (threadIdx.x == tile_threads - 1) {
    rows.starts[batch.rows] = end;
    rows.shared.count = 0;
  }
  const auto has = [&](int slot) { return (shift_right(mask, slot) & 1U) != 0; };
  const auto place_of = [&](int slot) { return begin + count_ones(low_bits(mask, slot)); };
  const int slots = has_slice ? in.slots : 0;
  const auto in_tile = [&](int slot) { return in.first_slot + smaller(slot, slots - 1); };
  constexpr int loads = sizeof(A) > 8 ? 4 : 8;
  // Each column may follow from the one before it, so one warp takes them all.
#pragma unroll 1
  for (int done = 0; done < slots && share == 0; done += 8) {
    uint32_t columns[8];
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const column_header header{done + i < slots ? pattern.headers()[in_tile(done + i)] : 0};
      columns[i] = in.first_row + reader.next(header);
    }
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      if (has(done + i)) {
        to.columns[place_of(done + i)] = columns[i];
      }
    }
  }
  with_value_reader<A, code_layout::by_lane>(values, values.words(), lane, [&](auto coded) {
#pragma unroll 1
    for (int done = ((1 << batch.share_bits) - 1 - share) * loads; done < slots;
         done += loads << batch.share_bits) {
      A entries[loads];
#pragma unroll
      for (int i = 0; i < loads; ++i) {
        entries[i] = coded.read(in_tile(done + i));
      }
#pragma unroll
      for (int i = 0; i < loads; ++i) {
        if (has(done + i)) {
          to.values[place_of(done + i)] = conjugate_if(conjugate, entries[i]);
        }
      }
    }
  });
}

template <int Count, class A, class X>
__global__ void __launch_bounds__(tile_threads, blocks_that_fit(8))
    staged_kernel(const __grid_constant__ matrix<A> a, const __grid_constant__ panel<X> p,
                  const __grid_constant__ stripes plan,
                  const __grid_constant__ panel_pieces<X> pieces, int part_bits) {
  __shared__ batch_rows rows;
  await_previous_kernel();
  const int column = plan.column(Count);
  const staged_entries<A> entries(capacity);
  const auto& pattern = a.pattern.template at<pattern_tile>(blockIdx.x >> part_bits);
#pragma unroll 1
  for (int first = 0, n = 0; first < pattern.slice_count; ++n) {
    const slice_batch batch(pattern, first);
    if (low_bits(n ^ blockIdx.x, part_bits) != 0) {
      first += batch.count;
      continue;
    }
    stage_batch(pattern, a.values.template at<value_tile>(blockIdx.x >> part_bits), first, batch,
                !p.factors().skips_matrix(), p.conjugate, entries, rows);
    first += batch.count;
    __syncthreads();
    const tile_lane<staged_loads<A, Count>, Count, A, X> lane{
        entries, {p.x, plan.matrix(), column < p.width ? column : 0}, plan.bits};
    const lane_output<X, Count> output(p, plan, p.factors(), column);
    const auto count = static_cast<int>(rows.starts[batch.rows]);
    if (batch.piece == 0) {
      const row_ranges ranges{rows.starts, 1, 0, batch.rows};
      const int team_bits = team_bits_for(batch.rows, plan.bits);
      lane.sum_rows(
          ranges, ranges[static_cast<int>(threadIdx.x >> team_bits)], team_bits, count,
          [&](int row, const auto& sums) { output.finish(rows.numbers[row], sums); }, rows.shared);
    } else if (threadIdx.x == 0) {
      const piece_range all = a.pieces[batch.piece - 1];
      rows.shared.add({{0, count}, 0, {all.first, all.count, batch.piece - 1 - all.first}});
    }
    __syncthreads();
    auto sums = lane.sum_shared(rows.shared);
    if (warp_in_block() < rows.shared.count) {
      const shared_row& own = rows.shared.at[warp_in_block()];
      if ((own.piece.count == 0 || pieces.hand_in(plan, own.piece, sums)) &&
          lane_in_warp() >> plan.bits == 0) {
        output.finish(rows.numbers[own.row], sums);
      }
    }
  }
}

}  // namespace

template <class A, class X>
void multiply_staged(cuda_executor& ex, const matrix<A>& a, const panel<X>& p) {
  constexpr int columns = lane_elements<X>;
  const stripes plan(p, columns, group_bits_for(p.width, columns, warp_size));
  // Blocks share a tile, batch by batch. Else the rows of x that all have in hand would not fit in
  // the L2 cache.
  const bool is_large = a.tile_count > 24 * int64_t{ex.multiprocessors};
  const int part_bits = !is_large || plan.bits < 3 ? 0 : plan.bits < 5 ? 1 : 2;
  launch_shape shape = plan.shape(a.tile_count << part_bits, p.count);
  shape.shared_bytes = capacity * (sizeof(A) + sizeof(uint32_t));
  launch(ex, shape, staged_kernel<columns, A, X>, a, p, plan,
         panel_pieces<X>(ex, plan, p.count, a.piece_count), part_bits);
}

#define INSTANTIATE(A, X) \
  template void multiply_staged(cuda_executor&, const matrix<A>&, const panel<X>&);
STIPPLE_FOR_EACH_PAIR_OF_VALUES(INSTANTIATE)

}  // namespace stipple::detail
