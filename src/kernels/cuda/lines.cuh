// One kernel for the products of blocks, diagonals and dense matrices.
//
// Each element of y sums a line. Lines come in groups of `height`, and a group has slots of
// `breadth` terms, each slot with a key that says where in x its terms are. The lanes of a line lie
// side by side along the slots and across them, so that each walks its terms in fixed steps.
#pragma once

#include "core/divider.hpp"
#include "kernels/cuda/rows.cuh"

namespace stipple::detail {

inline constexpr int line_threads = 128;

/// Steps from one term of a lane to its next, in bytes and in columns.
template <class Word>
struct term_step {
  Word key = 0;
  Word value = 0;
  Word column = 0;
};

/// How the lanes of a warp are dealt out.
template <class Word>
struct lane_plan {
  int lanes;
  int abreast;
  int lines_a_warp;
  divider by_lanes;
  divider by_abreast;
  term_step<Word> inner;
  term_step<Word> outer;
};

/// A Word is unsigned, and holds any line, column, slot or step. Steps of arrays are in bytes.
template <class Word>
struct line_grid {
  Word lines;
  Word height;
  Word breadth;
  /// Unless there is only one group.
  divider by_height;
  int base;
  bool wide_indices;
  /// Each may be null: for all groups, and for `width` slots in each.
  const void* chosen;
  const void* offsets;
  const void* ends;
  Word width;

  const char* keys;
  Word key_group_step;
  Word key_slot_step;
  const char* values;
  int64_t value_group_step;
  Word value_slot_step;
  Word value_line_step;
  Word value_term_step;
  /// A slot's first column is key * key_scale + row * row_scale + column_shift.
  Word key_scale;
  Word row_scale;
  Word column_shift;

  int across;
  divider by_across;
  /// Whether the inner loop goes across a slot, rather than from slot to slot.
  bool across_first;
  /// For ordinary lines, and for one of over `most_slots`, which gets a warp to itself.
  lane_plan<Word> plans[2];
  Word most_slots;
  /// With too few lines to fill the GPU, the inner loop is cut into parts of so many steps.
  Word part_steps;
  uint32_t parts;

  /// A narrow word is the low half of a wide index.
  __device__ Word index_at(const void* address) const {
    return sizeof(Word) > 4 && wide_indices
               ? static_cast<Word>(*static_cast<const int64_t*>(address))
               : static_cast<Word>(*static_cast<const int32_t*>(address));
  }
  __device__ Word index_at(const void* array, Word position) const {
    return index_at(static_cast<const char*>(array) +
                    uint64_t{position} * (wide_indices ? 8U : 4U)) -
           base;
  }
  __device__ static Word quotient(const divider& by, Word number) {
    return sizeof(Word) > 4 ? by(static_cast<int64_t>(number))
                            : by.of_narrow(static_cast<int>(number));
  }
};

/// Where a lane's terms begin.
template <class Word>
struct term_origin {
  const char* key;
  const char* value;
  Word column;
};

/// Adds the terms from `first` up to `last`. Loads past the last repeat it, and those of a column
/// outside the matrix take its last: nvcc would put conditional loads one behind the other.
/// `ByColumn` values lie further by their column, as in the transpose of DIA.
template <int Loads, bool ByColumn, class A, class Word, class X, class Y>
__device__ Y add_terms(Y sum, const line_grid<Word>& a, term_origin<Word> from,
                       term_step<Word> step, Word first, Word last, const product<X, Y>& p) {
  const auto last_column = static_cast<Word>(p.x_size - 1);
#pragma unroll 1
  for (; first < last; first += Loads) {
    const auto term = [&](int i) { return smaller<Word>(first + i, last - 1); };
    const auto value_at = [&](int i, Word further) {
      return load_streaming(reinterpret_cast<const A*>(from.value + uint64_t{term(i)} * step.value),
                            further);
    };
    Word column[Loads];
    A value[Loads];
    X factor[Loads];
#pragma unroll
    for (int i = 0; i < Loads; ++i) {
      column[i] = a.index_at(from.key + uint64_t{term(i)} * step.key);
      if constexpr (!ByColumn) {
        value[i] = value_at(i, 0);
      }
    }
    // A barrier keeps the loads on either side from mixing.
    __syncwarp(__activemask());
#pragma unroll
    for (int i = 0; i < Loads; ++i) {
      column[i] = column[i] * a.key_scale + (term(i) * step.column + from.column);
      factor[i] = load_cached(p.x, smaller(column[i], last_column));
      if constexpr (ByColumn) {
        value[i] = value_at(i, smaller(column[i], last_column));
      }
    }
    __syncwarp(__activemask());
#pragma unroll
    for (int i = 0; i < Loads; ++i) {
      if (first + i < last && column[i] <= last_column) {
        sum = multiply_add(sum, conjugate_if(p.conjugate, value[i]), factor[i]);
      }
    }
  }
  return sum;
}

/// Sums one line with the lanes that `plan` gives it, unless it has over `most_slots`. Returns
/// whether it has.
template <int Loads, bool ByColumn, class A, class Word, class X, class Y>
__device__ bool sum_line(const line_grid<Word>& a, const lane_plan<Word>& plan, Word line,
                         int member, bool works, Word most_slots, const product<X, Y>& p,
                         Y* part_sums) {
  const Word number = a.height >= a.lines ? 0 : a.quotient(a.by_height, line);
  const Word down = line - number * a.height;
  const Word group = a.chosen == nullptr ? number : a.index_at(a.chosen, number);
  const Word row = group * a.height + down;
  Word start = 0;
  Word slots = a.width;
  if (a.offsets != nullptr) {
    start = a.index_at(a.offsets, group);
    slots = a.index_at(a.ends, group) - start;
  }
  const bool is_long = works && slots > most_slots;
  works = works && !is_long && row < static_cast<Word>(p.y_size);

  const Word own_slot = a.by_across.of_narrow(member);
  const Word own_term = member - own_slot * a.across;
  const Word along = a.quotient(plan.by_abreast, slots + (plan.abreast - 1 - own_slot));
  const Word across = a.quotient(a.by_across, a.breadth + (a.across - 1 - own_term));
  start += own_slot;
  term_origin<Word> from{
      a.keys + uint64_t{group} * a.key_group_step + uint64_t{start} * a.key_slot_step,
      a.values + group * a.value_group_step + uint64_t{start} * a.value_slot_step +
          uint64_t{down} * a.value_line_step + uint64_t{own_term} * a.value_term_step,
      row * a.row_scale + a.column_shift + own_term};
  const Word first = blockIdx.y * a.part_steps;
  const Word last = smaller<Word>(a.across_first ? across : along, first + a.part_steps);

  const epilogue<Y> ending = p.ending();
  Y sum{};
#pragma unroll 1
  for (Word left = works && !ending.skips_matrix() ? (a.across_first ? along : across) : 0;
       left > 0; --left) {
    sum = add_terms<Loads, ByColumn, A>(sum, a, from, plan.inner, first, last, p);
    from = {from.key + plan.outer.key, from.value + plan.outer.value,
            from.column + plan.outer.column};
  }
#pragma unroll 1
  for (int step = 1; step < plan.lanes; step *= 2) {
    const Y later = from_lane(sum, lane_in_warp() + step);
    if (member + step < plan.lanes) {
      sum += later;
    }
  }
  if (works && member == 0) {
    if (a.parts > 1) {
      part_sums[uint64_t{row} * a.parts + blockIdx.y] = sum;
    } else {
      ending.skips_matrix() ? ending.start(row) : ending.finish(row, sum);
    }
  }
  return is_long;
}

template <int Loads, int Blocks, bool ByColumn, class A, class Word, class X, class Y>
__global__ void __launch_bounds__(line_threads, blocks_that_fit(Blocks))
    line_kernel(const __grid_constant__ line_grid<Word> a, product<X, Y> p, Y* part_sums) {
  const lane_plan<Word>& plan = a.plans[0];
  constexpr int warps = line_threads / warp_size;
  const Word first = (Word{blockIdx.x} * warps + warp_in_block()) * plan.lines_a_warp;
  const int own = plan.by_lanes.of_narrow(lane_in_warp());
  const int member = lane_in_warp() - own * plan.lanes;
  const bool works = own < plan.lines_a_warp && first + own < a.lines;
  await_then_admit();
  const bool is_long = sum_line<Loads, ByColumn, A>(a, plan, works ? first + own : 0, member, works,
                                                    a.most_slots, p, part_sums);
  if (ByColumn || a.most_slots == ~Word{0}) {
    return;
  }
  // The lines of a long block row are neighbours, so the warps take the block's lines in turn.
  __shared__ bool are_long[line_threads];
  if (member == 0 && own < plan.lines_a_warp) {
    are_long[warp_in_block() * plan.lines_a_warp + own] = is_long;
  }
  __syncthreads();
  const auto line_of = [](int lane) { return lane * warps + warp_in_block(); };
#pragma unroll 1
  for (uint32_t left =
           lanes_where(lane_in_warp() < plan.lines_a_warp && are_long[line_of(lane_in_warp())]);
       left != 0; left &= left - 1) {
    sum_line<Loads, false, A>(
        a, a.plans[1], Word{blockIdx.x} * warps * plan.lines_a_warp + line_of(first_lane(left)),
        lane_in_warp(), lane_in_warp() < a.plans[1].lanes, ~Word{0}, p, part_sums);
  }
}

}  // namespace stipple::detail
