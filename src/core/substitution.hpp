// A triangular solve as kernels take it. Rows are solved place by place, in an order where each
// comes after all that it needs.
#pragma once

#include "core/arithmetic.hpp"
#include "core/panel.hpp"
#include "core/pattern.hpp"
#include "core/pivot_fault.hpp"

namespace stipple::detail {

/// On a GPU, a slice is the places of one level that a warp takes.
struct slice_quartet {
  int32_t first_place;
  /// A byte for each slice. Those past the last slice hold anything.
  uint32_t sizes;
  /// How many slices earlier each of these has its gate, if it has one: until that is solved, there
  /// is no point in looking for what it needs.
  uint32_t gate_distance;

  [[nodiscard]] STIPPLE_SHARED int32_t start_of(uint32_t slice) const {
    // Byte k of the product is the sum of the bytes before k.
    return first_place + byte_of(sizes * 0x01010100U, slice);
  }
  [[nodiscard]] STIPPLE_SHARED int size_of(uint32_t slice) const { return byte_of(sizes, slice); }

 private:
  STIPPLE_SHARED static int byte_of(uint32_t word, uint32_t slice) {
    return static_cast<int>(word >> slice % 4 * 8 & 0xffU);
  }
};

/// A GPU lane holds this many entries of a row at a time.
inline constexpr int entries_per_lane = 4;

/// A CPU thread takes a range of turns, by level, and looks at the others' progress once a step.
struct thread_step {
  int32_t first_level;
  int32_t last_level;
};

struct solve_order {
  int64_t count = 0;
  /// The number of levels.
  int64_t depth = 0;
  /// The row at each place, from zero.
  const int32_t* rows = nullptr;
  /// Where each place's entries begin, from the farthest to the nearest.
  index_reader offsets;
  /// Where its `needs` do: at the offsets, unless the rows of a block row share theirs.
  index_reader need_starts;
  /// What each entry multiplies: on a GPU a place, and on the CPU a row.
  const int32_t* needs = nullptr;
  int64_t entries = 0;
  /// For the rows that errors name.
  int base = 0;

  const slice_quartet* slices = nullptr;
  int64_t slice_count = 0;

  /// On the CPU. A range is whole steps.
  const thread_step* steps = nullptr;
  int64_t step_places = 0;
  int64_t range_places = 0;
  /// The mean distance between neighbouring rows of an anchored matrix.
  int64_t row_pitch = 1;
};

/// The values of a triangle: by the offsets and then the diagonal place by place, or else in the
/// rows of a matrix.
template <class T>
struct solve_values {
  const T* values = nullptr;
  /// For the latter, where each place has its diagonal, which its entries run up to or down to.
  index_array anchors;
  bool upper = false;
  bool unit = false;
  bool conjugated = false;

  /// Given the place's offset, and the number of its entries.
  [[nodiscard]] STIPPLE_SHARED strided_run run_of(int64_t place, int64_t offset,
                                                  int64_t count) const {
    if (anchors.data == nullptr) {
      return {offset, 1, count};
    }
    const int64_t step = upper ? -1 : 1;
    return {index_reader{anchors}[place] - step * count, step, count};
  }

  [[nodiscard]] STIPPLE_SHARED T operator[](int64_t position) const {
    return conjugate_if(conjugated, values[position]);
  }

  [[nodiscard]] STIPPLE_SHARED int64_t diagonal_of(const solve_order& order, int64_t place) const {
    return anchors.data == nullptr ? order.entries + place : index_reader{anchors}[place];
  }
};

/// The columns of alpha * B and of X, which may be the same cells.
template <class T>
struct solve_sides {
  factor<T> alpha;
  dense_cells b;
  T* x = nullptr;
  cell_steps steps;
  int64_t width = 1;

  [[nodiscard]] STIPPLE_SHARED T right_side(T factor, int64_t row, int64_t column) const {
    if (is_zero(factor)) {
      return T{};
    }
    const T given = static_cast<const T*>(b.data)[b.steps(0, row, column)];
    return factor == T{1} ? conjugate_if(b.conjugated, given)
                          : factor * conjugate_if(b.conjugated, given);
  }
};

template <class T>
STIPPLE_SHARED bool is_sound(T diagonal) {
  return divisor_problem(diagonal) == pivot_problem::count;
}

template <class T>
STIPPLE_SHARED fault_kind diagonal_fault(T diagonal) {
  return pivot_fault(pivot_call::triangular_solve, divisor_problem(diagonal));
}

}  // namespace stipple::detail
