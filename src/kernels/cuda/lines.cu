// The products of blocks, diagonals and dense matrices: describing each as lines, and dealing out
// the lanes.
#include <algorithm>

#include "core/one_block.hpp"
#include "core/types.hpp"
#include "kernels/cuda/ell_walk.cuh"
#include "kernels/cuda/lines.cuh"
#include "kernels/cuda/parts.cuh"
#include "kernels/cuda/small_blocks.hpp"

namespace stipple::detail {
namespace {

/// The most terms that a lane takes in one round.
constexpr int loads_for(std::size_t value_bytes) { return value_bytes > 8 ? 5 : 9; }

/// A lane has about so many rounds for a line, over which the cost of finding it is spread.
constexpr int rounds = 4;

enum class key_meaning : std::uint8_t { block_column, diagonal, transposed_diagonal, none };

/// A block's rows are lines, and its block column is a key. `rows` is the length of y.
struct line_pattern : block_pattern {
  key_meaning key = key_meaning::block_column;

  [[nodiscard]] int64_t lines() const { return active_count() * height; }
  [[nodiscard]] int64_t mean_slots() const { return ceil_div(blocks, block_rows()); }
};

line_pattern lines_of(const diagonal_pattern& a, bool transposed) {
  line_pattern result{{{transposed ? a.cols : a.rows}},
                      transposed ? key_meaning::transposed_diagonal : key_meaning::diagonal};
  result.height = a.sliced ? a.slice_rows : result.rows;
  result.row_step = transposed ? 0 : 1;
  result.blocks = a.count;
  result.columns = a.diagonals;
  result.compressed = a.sliced;
  result.offsets = a.offsets;
  result.width = a.count;
  result.value_slot_step = a.slice_rows;
  return result;
}

line_pattern lines_of(const dense_pattern& a, bool transposed) {
  return {as_one_block(a, transposed), key_meaning::none};
}

struct line_shape {
  int across = 1;
  int abreast = 1;
  bool across_first = false;
  /// A lane's mean number of terms in the inner loop.
  int64_t steps = 0;
  int64_t part_steps = 0;
  int64_t parts = 1;
};

/// Of the numbers of lanes that leave no sector half read, that which keeps the most at work.
int lanes_across(const line_pattern& a, int loads) {
  const bool by_row = a.column_step == 1;
  const auto up_to = [](int64_t number, int most) {
    return static_cast<int>(smaller<int64_t>(number, most));
  };
  if (a.key == key_meaning::none) {
    const int64_t along_row =
        larger(a.breadth / (rounds * loads), smaller<int64_t>(ceil_div<int64_t>(a.breadth, 7), 4));
    return by_row ? std::bit_ceil<unsigned>(up_to(along_row, warp_size))
                  : warp_size / up_to(a.height, warp_size);
  }
  const int most = up_to(a.breadth, by_row ? warp_size : warp_size / up_to(a.height, 4));
  const int fewest =
      smaller(most, by_row || a.height < 8 ? 8 : warp_size / up_to(a.height, warp_size));
  const auto use = [&](int lanes) {
    return static_cast<float>(warp_size / lanes) /
           static_cast<float>(ceil_div<int>(a.breadth, lanes));
  };
  int best = fewest;
  for (int lanes = fewest + 1; lanes <= most; ++lanes) {
    best = (by_row ? use(lanes) >= use(best) : use(lanes) > use(best)) ? lanes : best;
  }
  return best;
}

line_shape shape_for(const cuda_executor& ex, const line_pattern& a, std::size_t value_bytes) {
  const int loads = loads_for(value_bytes);
  line_shape shape{lanes_across(a, loads)};
  const int64_t slots = a.mean_slots();
  const int64_t lanes_at_one = larger<int64_t>(a.lines(), 1) * shape.across;
  const int64_t resident_threads = int64_t{ex.multiprocessors} * 1024;
  // Slots go abreast to fill the GPU, or so that a warp reads long runs of small blocks.
  const int64_t to_fill = smaller(resident_threads / lanes_at_one, ceil_div<int64_t>(slots, 4));
  const bool small_blocks = a.height * a.breadth < warp_size && a.value_slot_step < warp_size;
  const int64_t to_join = small_blocks ? slots / (rounds * loads) : 1;
  const int fewest_lines =
      a.column_step == 1 && a.breadth > 1 ? 1 : static_cast<int>(smaller<int64_t>(a.height, 4));
  const auto abreast = static_cast<int>(std::clamp<int64_t>(
      larger(to_fill, to_join), 1, larger(1, warp_size / (shape.across * fewest_lines))));
  // As many as leave a warp the same number of lines.
  shape.abreast = warp_size / (warp_size / (abreast * shape.across)) / shape.across;

  const int64_t along = ceil_div<int64_t>(slots, shape.abreast);
  const int64_t across = ceil_div<int64_t>(a.breadth, shape.across);
  shape.across_first = across > along;
  shape.steps = larger<int64_t>(larger(along, across), 1);
  if (const int64_t threads = lanes_at_one * shape.abreast;
      !a.compressed && threads < resident_threads) {
    const int64_t parts = std::clamp<int64_t>(shape.steps / (rounds * loads), 1,
                                              ceil_div(4 * resident_threads, threads));
    shape.part_steps = round_up<int64_t>(ceil_div(shape.steps, parts), loads);
    shape.parts = ceil_div(shape.steps, shape.part_steps);
  }
  return shape;
}

template <class Word>
line_grid<Word> grid_of(const line_pattern& a, const line_shape& shape, const void* values,
                        std::size_t value_bytes) {
  const auto word = [](int64_t number) { return static_cast<Word>(number); };
  const auto of_values = [&](int64_t step) { return word(step * value_bytes); };
  const auto of_keys = [&](int64_t step) { return word(step * index_bytes(a.columns.wide)); };
  const auto plan = [&](int abreast) -> lane_plan<Word> {
    const int lanes = abreast * shape.across;
    const term_step<Word> along{of_keys(abreast * a.column_slot_step),
                                of_values(abreast * a.value_slot_step), 0};
    const term_step<Word> across{0, of_values(shape.across * a.column_step), word(shape.across)};
    return {lanes,
            abreast,
            warp_size / lanes,
            divider(lanes),
            divider(abreast),
            shape.across_first ? across : along,
            shape.across_first ? along : across};
  };
  using enum key_meaning;
  const int64_t key_scale = a.key == block_column ? a.breadth
                            : a.key == diagonal   ? 1
                            : a.key == none       ? 0
                                                  : -1;
  constexpr int most_rounds = 16;
  const bool ragged = a.compressed && 2 * shape.abreast * shape.across <= warp_size;
  return {.lines = word(a.lines()),
          .height = word(a.height),
          .breadth = word(a.breadth),
          .by_height = divider(smaller(a.height, narrow_max)),
          .base = a.base,
          .wide_indices = a.columns.wide,
          .chosen = a.chooses ? a.chosen.data : nullptr,
          .offsets = a.compressed ? a.offsets.data : nullptr,
          .ends = a.ends.data != nullptr ? a.ends.data : advanced(a.offsets, 1).data,
          .width = word(a.width),
          .keys = static_cast<const char*>(a.key == none ? values : a.columns.data),
          .key_group_step = of_keys(a.column_row_step),
          .key_slot_step = of_keys(a.column_slot_step),
          .values = static_cast<const char*>(values),
          .value_group_step = a.value_row_step * static_cast<int64_t>(value_bytes),
          .value_slot_step = of_values(a.value_slot_step),
          .value_line_step = of_values(a.row_step),
          .value_term_step = of_values(a.column_step),
          .key_scale = word(key_scale),
          .row_scale = a.key == diagonal || a.key == transposed_diagonal ? Word{1} : Word{0},
          .column_shift = word(-a.base * key_scale),
          .across = shape.across,
          .by_across = divider(shape.across),
          .across_first = shape.across_first,
          .plans = {plan(shape.abreast), plan(warp_size / shape.across)},
          .most_slots =
              ragged ? word(larger<int64_t>(most_rounds * loads_for(value_bytes) * shape.abreast,
                                            8 * a.mean_slots()))
                     : ~Word{0},
          .part_steps = shape.parts > 1 ? word(shape.part_steps) : ~Word{0},
          .parts = static_cast<uint32_t>(shape.parts)};
}

bool fits_narrow_words(const line_pattern& a, int64_t cols, std::size_t value_bytes) {
  constexpr int64_t most = int64_t{1} << 30;
  const int64_t step = std::max(
      {a.value_slot_step, a.row_step, a.column_step, a.column_row_step, a.column_slot_step});
  return std::max({a.rows + a.height, cols, a.blocks}) < most &&
         step * warp_size * static_cast<int64_t>(larger(value_bytes, sizeof(int64_t))) < 4 * most;
}

template <class Word, class A, class X, class Y>
void launch_lines(cuda_executor& ex, const line_pattern& a, const line_shape& shape,
                  const A* values, const product<X, Y>& p, Y* part_sums) {
  constexpr int loads = loads_for(sizeof(A));
  constexpr int resident = sizeof(Word) > 4 ? 4 : 7;
  const line_grid<Word> grid = grid_of<Word>(a, shape, values, sizeof(A));
  auto kernel = a.key == key_meaning::transposed_diagonal
                    ? line_kernel<loads, resident, true, A, Word, X, Y>
                    : line_kernel<loads, resident, false, A, Word, X, Y>;
  if constexpr (sizeof(Word) == 4 && loads > 7) {
    // Shorter rounds waste less on short lines, and take fewer registers.
    if (a.key != key_meaning::transposed_diagonal && shape.steps <= 7) {
      kernel = shape.steps <= 5 ? line_kernel<5, 10, false, A, Word, X, Y>
                                : line_kernel<7, 9, false, A, Word, X, Y>;
    }
  }
  launch(ex,
         {.blocks =
              ceil_div<int64_t>(a.lines(), grid.plans[0].lines_a_warp * (line_threads / warp_size)),
          .threads = line_threads,
          .early = true,
          .layers = grid.parts},
         kernel, grid, p, part_sums);
}

template <class A, class X, class Y>
void sum_lines(cuda_executor& ex, const line_pattern& a, const A* values, const product<X, Y>& p) {
  const line_shape shape = shape_for(ex, a, sizeof(A));
  Y* const part_sums = reinterpret_cast<Y*>(reserve_parts(ex, a.rows, shape.parts, sizeof(Y)));
  if (fits_narrow_words(a, p.x_size, sizeof(A))) {
    launch_lines<uint32_t>(ex, a, shape, values, p, part_sums);
  } else {
    launch_lines<uint64_t>(ex, a, shape, values, p, part_sums);
  }
  add_parts(ex, part_sums, shape.parts, p);
}

}  // namespace

void reserve_lines(cuda_executor& ex, const pattern& a, std::size_t sum_bytes) {
  const auto reserve = [&](const line_pattern& lines) {
    reserve_parts(ex, lines.rows, shape_for(ex, lines, sum_bytes).parts, sum_bytes);
  };
  const auto* const hyb = std::get_if<hybrid_pattern>(&a);
  if (const auto* const ell = hyb != nullptr ? &hyb->regular : std::get_if<ell_pattern>(&a)) {
    reserve_parts(ex, ell->rows, deal_rows(ex, *ell).layers, sum_bytes);
  }
  for (const bool transposed : {false, true}) {
    if (const auto* const blocks = std::get_if<block_pattern>(&a)) {
      reserve({*blocks});
    } else if (const auto* const dense = std::get_if<dense_pattern>(&a)) {
      reserve(lines_of(*dense, transposed));
    } else if (const auto* const dia = std::get_if<diagonal_pattern>(&a)) {
      reserve(lines_of(*dia, transposed));
    }
  }
}

template <class A, class X, class Y>
void multiply_blocks(cuda_executor& ex, const block_pattern& a, const A* values,
                     const product<X, Y>& p) {
  if (!multiply_small_blocks(ex, a, values, p)) {
    sum_lines(ex, {a}, values, p);
  }
}

template <class A, class X, class Y>
void multiply_diagonals(cuda_executor& ex, const diagonal_pattern& a, bool transposed,
                        const A* values, const product<X, Y>& p) {
  sum_lines(ex, lines_of(a, transposed), values, p);
}

template <class A, class X, class Y>
void multiply_dense(cuda_executor& ex, const dense_pattern& a, bool transposed, const A* values,
                    const product<X, Y>& p) {
  sum_lines(ex, lines_of(a, transposed), values, p);
}

#define INSTANTIATE(T)                                                                      \
  template void multiply_blocks(cuda_executor&, const block_pattern&, const T*,             \
                                const product<T, T>&);                                      \
  template void multiply_diagonals(cuda_executor&, const diagonal_pattern&, bool, const T*, \
                                   const product<T, T>&);                                   \
  template void multiply_dense(cuda_executor&, const dense_pattern&, bool, const T*,        \
                               const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
