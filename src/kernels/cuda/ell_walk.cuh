// Walking the rows of ELL and its relatives up to their ends, for products that gather or scatter.
#pragma once

#include "kernels/cuda/rows.cuh"

namespace stipple::detail {

inline constexpr int ell_threads = 128;

struct ell_deal {
  /// A power of two.
  int warp_rows;
  /// Of each row, one to a layer of the grid.
  uint32_t parts = 1;
};

/// With too few rows to fill the GPU, long ones are cut into parts. Otherwise a warp takes fewer
/// rows, with several lanes each.
inline ell_deal deal_rows(const cuda_executor& ex, const ell_pattern& a) {
  constexpr int fewest_slots = 4;
  constexpr int64_t fewest_part_slots = 32;
  constexpr int64_t least_cut_width = 256;
  const int64_t resident_threads = int64_t{ex.multiprocessors} * 1024;
  if (a.rows > 0 && 4 * a.rows <= resident_threads && a.width >= least_cut_width) {
    const auto warp_rows =
        static_cast<int>(std::bit_ceil<uint64_t>(smaller<int64_t>(a.rows, warp_size)));
    const int64_t lanes_a_row = warp_size / warp_rows;
    const int64_t parts =
        smaller(a.width / (fewest_part_slots * lanes_a_row),
                2 * resident_threads / warp_size / ceil_div<int64_t>(a.rows, warp_rows));
    if (parts > 1) {
      return {warp_rows, static_cast<uint32_t>(parts)};
    }
  }
  int lanes_a_row = 1;
  while (lanes_a_row < warp_size && lanes_a_row * fewest_slots < a.width &&
         2 * lanes_a_row * a.rows <= resident_threads) {
    lanes_a_row *= 2;
  }
  return {warp_size / lanes_a_row};
}

template <class A, class I>
struct ell_arrays : ell_deal {
  ell_pattern pattern;
  const A* values;

  __device__ int64_t first_row() const { return thread_in_grid() / warp_size * warp_rows; }

  /// This layer's.
  __device__ strided_run part_of(int64_t row) const {
    strided_run slots = pattern.candidates_of(row);
    if (parts > 1) {
      const int64_t first = slots.count * blockIdx.y / parts;
      slots = {slots[first], slots.step, slots.count * (blockIdx.y + 1) / parts - first};
    }
    return slots;
  }

  launch_shape shape() const {
    return {.blocks = ceil_div<int64_t>(pattern.rows, int64_t{warp_rows} * ell_threads / warp_size),
            .threads = ell_threads,
            .early = true,
            .layers = parts};
  }
};

template <class A, class I>
ell_arrays<A, I> arrays_of(const cuda_executor& ex, const ell_pattern& a, const A* values) {
  return {deal_rows(ex, a), a, values};
}

/// Returns the sum of visit(row, columns, values, count) over row first_row() + lane, where the
/// arrays hold Loads slots of which `count` are entries. As rows end, their lanes join the rows
/// that go on, so that one long row does not hold a warp for long.
template <int Loads, class Sum, class A, class I, class Visit>
__device__ Sum walk_ell(const ell_arrays<A, I>& arrays, const Visit& visit) {
  const ell_pattern& a = arrays.pattern;
  const auto* const columns = static_cast<const I*>(a.columns.data);
  const int lane = lane_in_warp();
  const int64_t first_row = arrays.first_row();
  const bool has_row = lane < arrays.warp_rows && first_row + lane < a.rows;
  const strided_run own = arrays.part_of(has_row ? first_row + lane : 0);
  // Most rows may have ended before a later part.
  const bool is_later = blockIdx.y > 0;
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
    const int64_t first = from_lane(own.first, owner);
    const int64_t width = from_lane(own.count, owner);
    const int64_t step = phases * a.pitch;
    bool live = member < count_ones(open);
    uint32_t going_on = 0;
    Sum sum{};
    do {
      const int64_t position = (slot + phase) * a.pitch + first;
      const int slots = live ? static_cast<int>(smaller<int64_t>(width - slot, Loads * phases)) : 0;
      I column[Loads];
      A value[Loads];
#pragma unroll
      for (int i = 0; i < Loads; ++i) {
        column[i] = i * phases + phase < slots ? load_streaming(columns + position, i * step)
                                               : I{ell_padding};
      }
      int end = Loads * phases;
#pragma unroll
      for (int i = Loads - 1; i >= 0; --i) {
        end = is_inside(column[i], a.base, a.cols) ? end : i * phases + phase;
      }
      for (int other = span; other < warp_size; other *= 2) {
        end = smaller(end, from_lane(end, lane ^ other));
      }
      const int count = (end - phase + phases - 1) >> (5 - span_bits);
#pragma unroll
      for (int i = 0; i < Loads; ++i) {
        value[i] = i < count ? load_streaming(arrays.values + position, i * step) : A{};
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
