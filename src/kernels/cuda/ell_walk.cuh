// Walking the rows of ELL and its relatives up to their ends, for products that gather or scatter.
#pragma once

#include "kernels/cuda/rows.cuh"

namespace stipple::detail {

inline constexpr int ell_threads = 128;
inline constexpr int ell_warps = ell_threads / warp_size;
/// Slots for each thread at a time.
inline constexpr int ell_loads = 8;

/// Rows may be cut into parts. The first layer of the grid then takes the first part, where most
/// rows end. In a later layer, a block's warps each take another part of all its rows.
struct ell_deal {
  /// In the first layer; a power of two.
  int warp_rows;
  uint32_t layers = 1;

  STIPPLE_SHARED uint32_t parts() const { return 1 + (layers - 1) * ell_warps; }
};

/// With too few rows to fill the GPU, long ones are cut into parts. Otherwise a warp takes fewer
/// rows, with several lanes each.
inline ell_deal deal_rows(const cuda_executor& ex, const ell_pattern& a, int fewest_lanes = 1) {
  constexpr int64_t least_cut_width = 256;
  const int64_t resident_threads = int64_t{ex.multiprocessors} * 1024;
  if (a.rows > 0 && 4 * a.rows <= resident_threads && a.width >= least_cut_width) {
    const int64_t lanes_a_row =
        warp_size / std::bit_ceil<uint64_t>(smaller<int64_t>(a.rows, warp_size));
    const int64_t parts = smaller(a.width / (2 * ell_loads * lanes_a_row),
                                  resident_threads / round_up<int64_t>(a.rows, warp_size));
    if (parts > 1) {
      return {warp_size / ell_warps, 1 + ceil_div<uint32_t>(parts - 1, ell_warps)};
    }
  }
  int lanes_a_row = fewest_lanes;
  while (lanes_a_row < warp_size && lanes_a_row * ell_loads < a.width &&
         2 * lanes_a_row * a.rows <= resident_threads) {
    lanes_a_row *= 2;
  }
  return {warp_size / lanes_a_row};
}

template <class A, class I>
struct ell_arrays : ell_deal {
  ell_pattern pattern;
  const A* values;
  divider by_parts;
  /// The number of columns, or of those that an index can name.
  std::make_unsigned_t<I> column_limit;

  ell_arrays(ell_deal deal, const ell_pattern& a, const A* stored)
      : ell_deal(deal),
        pattern(a),
        values(stored),
        by_parts(parts()),
        column_limit(
            smaller<uint64_t>(a.cols, uint64_t{std::numeric_limits<I>::max()} + 1 - a.base)) {}

  __device__ static bool is_later() { return blockIdx.y > 0; }

  __device__ int64_t first_row() const {
    return (int64_t{blockIdx.x} * ell_warps + (is_later() ? 0 : warp_in_block())) * warp_rows;
  }

  __device__ bool lane_has_row() const {
    return (is_later() || lane_in_warp() < warp_rows) &&
           first_row() + lane_in_warp() < pattern.rows;
  }

  /// This warp's.
  __device__ strided_run part_of(int64_t row) const {
    strided_run slots = pattern.candidates_of(row);
    if (layers > 1) {
      const uint32_t part = is_later() ? 1 + (blockIdx.y - 1) * ell_warps + warp_in_block() : 0;
      const int64_t each = by_parts(slots.count + parts() - 1);
      const int64_t first = smaller(each * part, slots.count);
      slots = {slots[first], slots.step, smaller(each, slots.count - first)};
    }
    return slots;
  }

  launch_shape shape() const {
    return {.blocks = ceil_div<int64_t>(pattern.rows, warp_rows * ell_warps),
            .threads = ell_threads,
            .early = true,
            .layers = layers};
  }
};

/// Hides the sum from nvcc, which would otherwise form each address anew, with a long product.
template <class T>
__device__ void advance(const T*& pointer, int64_t step) {
  pointer += step;
  asm("" : "+l"(pointer));
}

/// Returns the sum of visit(row, columns, values, count) over row first_row() + lane, where the
/// arrays hold Loads slots of which `count` are entries, and columns count from zero. As rows end,
/// their lanes join the rows that go on, so that one long row does not hold a warp for long.
template <class Sum, int Loads = ell_loads, class A, class I, class Visit>
__device__ Sum walk_ell(const ell_arrays<A, I>& arrays, const Visit& visit) {
  using word = std::make_unsigned_t<I>;
  const ell_pattern& a = arrays.pattern;
  const auto* const columns = static_cast<const I*>(a.columns.data);
  const int lane = lane_in_warp();
  const int64_t first_row = arrays.first_row();
  const bool has_row = arrays.lane_has_row();
  const strided_run own = arrays.part_of(has_row ? first_row + lane : 0);
  // Most rows may have ended before a later part.
  const bool is_later = arrays.is_later();
  uint32_t open = lanes_where(
      has_row && (!is_later || (own.count > 0 && is_inside(columns[own.first], a.base, a.cols))));
  Sum total{};
  for (int64_t slot = 0; open != 0;) {
    const int span_bits = bit_width(count_ones(open) - 1);
    const int span = 1 << span_bits;
    const int phases = warp_size >> span_bits;
    const int member = lane & (span - 1);
    const int phase = lane >> span_bits;
    const int owner = slot == 0 && !is_later ? member : nth_lane(open, member);
    const int64_t row = first_row + owner;
    const int64_t position = (slot + phase) * a.pitch + from_lane(own.first, owner);
    const int64_t width = from_lane(own.count, owner);
    const int64_t step = phases * a.pitch;
    const I* next_column = columns + position;
    const A* next_value = arrays.values + position;
    bool live = member < count_ones(open);
    uint32_t going_on = 0;
    Sum sum{};
    do {
      // How many of a round's first slots are this lane's.
      const auto own_of = [&](int slots) {
        return (slots - phase + phases - 1) >> (5 - span_bits);
      };
      const int slots =
          own_of(live ? static_cast<int>(smaller<int64_t>(width - slot, Loads * phases)) : 0);
      word column[Loads];
      A value[Loads];
#pragma unroll
      for (int i = 0; i < Loads; ++i) {
        column[i] = i < slots ? load_streaming(next_column, 0) : I{ell_padding};
        advance(next_column, step);
      }
      int count = Loads;
#pragma unroll
      for (int i = Loads - 1; i >= 0; --i) {
        column[i] -= a.base;
        count = column[i] < arrays.column_limit ? count : i;
      }
      int end = count * phases + phase;
      for (int other = span; other < warp_size; other *= 2) {
        end = smaller(end, from_lane(end, lane ^ other));
      }
      count = own_of(end);
#pragma unroll
      for (int i = 0; i < Loads; ++i) {
        value[i] = i < count ? load_streaming(next_value, 0) : A{};
        advance(next_value, step);
      }
      sum += visit(row, column, value, count);
      slot += Loads * phases;
      live = end == Loads * phases && slot < width;
      going_on = low_bits(lanes_where(live), span);
    } while (2 * count_ones(going_on) > span);

    const bool owns_row = ((open >> lane) & 1U) != 0;
    const int own_member = count_ones(open & lanes_below());
    sum = from_lane(sum_over_lanes(sum, span, warp_size), own_member);
    total += owns_row ? sum : Sum{};
    open = lanes_where(owns_row && ((going_on >> own_member) & 1U) != 0);
  }
  return total;
}

}  // namespace stipple::detail
