// The product of any format that can compute where the nth term of an element of y lies: blocks,
// diagonals and dense matrices. Some lanes share each such line, and take its terms in turn.
//
// A format's Lines opens line number t for the lane that starts at term `first` and steps by
// `lanes`. The cursor has the line's element of y in `row`, negative if there is none, and in
// `left` the terms from the lane's next one on. For each of the next few, it gives `key(i)`, the
// index that is stored for it, `column(i, key)`, and `value(i, key)` if `has_value(i, key)`.
#pragma once

#include <algorithm>

#include "core/divider.hpp"
#include "core/knob.hpp"
#include "kernels/cuda/rows.cuh"

namespace stipple::detail {

inline constexpr int line_threads = 128;

struct line_sharing {
  /// For each line, and for one of more than `long_line` terms, which gets a warp to itself.
  int lanes = 1;
  int lanes_if_long = warp_size;
  int64_t long_line = std::numeric_limits<int64_t>::max();
  /// With too few lines to fill the GPU, each is cut into parts of this many terms.
  int64_t part_terms = 0;
  int parts = 1;

  [[nodiscard]] STIPPLE_SHARED int lines_a_warp() const { return warp_size / lanes; }
};

template <int Loads, class Y, class Cursor, class X>
__device__ Y sum_own_terms(Cursor line, int lanes, const product<X, Y>& p) {
  Y sum{};
  for (; line.left > 0; line.left -= Loads * lanes, line.advance(Loads)) {
    const auto reach = static_cast<int>(smaller<int64_t>(line.left, Loads * lanes));
    decltype(line.key(0)) key[Loads];
    decltype(line.value(0, key[0])) value[Loads];
    X factor[Loads];
#pragma unroll
    for (int i = 0; i < Loads; ++i) {
      key[i] = i * lanes < reach ? line.key(i) : 0;
    }
#pragma unroll
    for (int i = 0; i < Loads; ++i) {
      value[i] = i * lanes < reach && line.has_value(i, key[i]) ? line.value(i, key[i]) : Y{};
    }
    const auto counts = [&](int i) {
      return i * lanes < reach && is_inside(line.column(i, key[i]), 0, p.x_size);
    };
#pragma unroll
    for (int i = 0; i < Loads; ++i) {
      factor[i] = counts(i) ? load_cached(p.x, line.column(i, key[i])) : X{};
    }
#pragma unroll
    for (int i = 0; i < Loads; ++i) {
      sum = counts(i) ? multiply_add(sum, conjugate_if(p.conjugate, value[i]), factor[i]) : sum;
    }
  }
  return sum;
}

template <int Loads, class Lines, class X, class Y>
__global__ void __launch_bounds__(line_threads)
    line_kernel(Lines lines, line_sharing sharing, divider line_of, uint32_t part_blocks,
                product<X, Y> p, Y* part_sums) {
  admit_next_kernel();
  const uint32_t part = Lines::is_ragged ? 0 : blockIdx.x / part_blocks;
  const int64_t warp =
      int64_t{blockIdx.x - part * part_blocks} * (line_threads / warp_size) + warp_in_block();
  const int lines_a_warp = line_of.of_narrow(warp_size);
  const int64_t first_line = warp * lines_a_warp;
  int lanes = sharing.lanes;
  int line_in_warp = line_of.of_narrow(lane_in_warp());
  int member = lane_in_warp() - line_in_warp * lanes;
  bool works = line_in_warp < lines_a_warp && first_line + line_in_warp < lines.count;
  await_previous_kernel();
  const epilogue<Y> ending = p.ending();

  // The first round takes the ordinary lines, and each later one a long line.
  for (uint32_t postponed = 0;;) {
    auto line = lines.open(works ? first_line + line_in_warp : 0,
                           member + part * sharing.part_terms, lanes);
    works = works && line.row >= 0;
    if constexpr (Lines::is_ragged) {
      const bool is_long =
          works && lanes != sharing.lanes_if_long && line.left + member > sharing.long_line;
      postponed |= lanes_where(is_long && member == 0);
      works = works && !is_long;
    } else if (sharing.parts > 1) {
      line.left = smaller(line.left, sharing.part_terms - member);
    }
    line.left = works && !ending.skips_matrix() ? line.left : 0;
    Y sum = sum_own_terms<Loads>(line, lanes, p);
    for (int step = 1; step < lanes; step *= 2) {
      const Y later = from_lane(sum, lane_in_warp() + step);
      sum += member + step < lanes ? later : Y{};
    }
    if (works && member == 0) {
      if (sharing.parts > 1) {
        part_sums[line.row * sharing.parts + part] = sum;
      } else if (ending.skips_matrix()) {
        ending.start(line.row);
      } else {
        ending.finish(line.row, sum);
      }
    }
    if (!Lines::is_ragged || postponed == 0) {
      return;
    }
    line_in_warp = line_of.of_narrow(first_lane(postponed));
    postponed &= postponed - 1;
    lanes = sharing.lanes_if_long;
    member = lane_in_warp();
    works = member < lanes;
  }
}

template <class X, class Y>
__global__ void __launch_bounds__(line_threads)
    add_parts_kernel(const Y* part_sums, int parts, product<X, Y> p) {
  const int64_t row = thread_in_grid() / warp_size;
  if (row >= p.y_size) {
    return;
  }
  Y sum{};
  for (int part = lane_in_warp(); part < parts; part += warp_size) {
    sum += part_sums[row * parts + part];
  }
  sum = group_sum(sum);
  if (const epilogue<Y> ending = p.ending(); lane_in_warp() == 0) {
    ending.skips_matrix() ? ending.start(row) : ending.finish(row, sum);
  }
}

/// The lanes for each line that it takes to fill the GPU, while each keeps a few terms.
inline int lanes_to_fill(const cuda_executor& ex, int64_t lines, int64_t terms) {
  const int64_t wanted = int64_t{ex.multiprocessors} * 1024 / larger<int64_t>(lines, 1);
  return static_cast<int>(
      std::clamp<int64_t>(smaller(wanted, ceil_div<int64_t>(terms, 4)), 1, warp_size));
}

/// For lines that all have about `terms` terms.
inline line_sharing share_in_parts(const cuda_executor& ex, int64_t lines, int64_t terms,
                                   int lanes) {
  constexpr int64_t fewest_steps = 32;
  const int64_t wanted = ceil_div(int64_t{ex.multiprocessors} * knob("PARTS", 4096), lines * lanes);
  const int64_t steps = larger(fewest_steps, round_up<int64_t>(ceil_div(terms, wanted * lanes), 8));
  const auto parts = static_cast<int>(larger<int64_t>(1, terms / (steps * lanes)));
  return {.lanes = lanes,
          .part_terms = round_up<int64_t>(ceil_div<int64_t>(terms, parts), 8 * lanes),
          .parts = parts};
}

template <int Loads, class Lines, class X, class Y>
void sum_lines(cuda_executor& ex, const Lines& lines, const line_sharing& sharing,
               const product<X, Y>& p) {
  constexpr int warps = line_threads / warp_size;
  const auto part_blocks = ceil_div<int64_t>(lines.count, sharing.lines_a_warp() * warps);
  Y* const part_sums =
      ex.scratch<Y>(scratch_area::operand, sharing.parts > 1 ? sharing.parts * p.y_size : 0);
  launch(ex, {.blocks = part_blocks * sharing.parts, .threads = line_threads, .early = true},
         line_kernel<Loads, Lines, X, Y>, lines, sharing, divider(sharing.lanes),
         static_cast<uint32_t>(part_blocks), p, part_sums);
  if (sharing.parts > 1) {
    launch(ex, {.blocks = ceil_div<int64_t>(p.y_size, warps), .threads = line_threads},
           add_parts_kernel<X, Y>, part_sums, sharing.parts, p);
  }
}

}  // namespace stipple::detail
