// The products of block formats, with a line for each row.
#include "core/types.hpp"
#include "kernels/cuda/line_sums.cuh"

namespace stipple::detail {
namespace {

/// With `WholeBlocks`, a line's lanes are a multiple of the blocks' breadth, so that each lane
/// stays in one column of them.
template <bool WholeBlocks, class A, class I>
struct block_lines {
  static constexpr bool is_ragged = true;

  block_pattern a;
  const A* values;
  int64_t count;
  divider by_height;
  divider by_breadth;

  struct cursor {
    int64_t row;
    int64_t left;
    const block_lines& lines;
    const I* columns;
    const A* values;
    int lanes;
    /// Within the present block.
    int across;

    struct step {
      int blocks;
      int across;
    };

    __device__ step after(int i) const {
      if constexpr (WholeBlocks) {
        return {i * lines.by_breadth.of_narrow(lanes), across};
      } else {
        const int blocks = lines.by_breadth.of_narrow(across + i * lanes);
        return {blocks, across + i * lanes - blocks * static_cast<int>(lines.a.breadth)};
      }
    }
    __device__ I key(int i) const { return columns[after(i).blocks * lines.a.column_slot_step]; }
    __device__ int64_t column(int i, I key) const {
      return int64_t{key - lines.a.base} * static_cast<int>(lines.a.breadth) + after(i).across;
    }
    __device__ static bool has_value(int /*i*/, I /*key*/) { return true; }
    __device__ A value(int i, I /*key*/) const {
      const int within = WholeBlocks ? 0 : after(i).across * static_cast<int>(lines.a.column_step);
      return load_streaming(values, after(i).blocks * lines.a.value_slot_step + within);
    }
    __device__ void advance(int i) {
      const step next = after(i);
      columns += next.blocks * lines.a.column_slot_step;
      values += next.blocks * lines.a.value_slot_step;
      across = next.across;
    }
  };

  __device__ cursor open(int64_t line, int64_t first, int lanes) const {
    const int64_t n = by_height(line);
    const int64_t down = line - n * a.height;
    const int64_t block_row = a.active_row(n);
    const int64_t row = block_row * a.height + down;
    const auto blocks = a.blocks_of(block_row);
    const int slot = by_breadth.of_narrow(static_cast<int>(first));
    const auto across = static_cast<int>(first - slot * a.breadth);
    return {row < a.rows ? row : -1,
            blocks.columns.count * a.breadth - first,
            *this,
            static_cast<const I*>(a.columns.data) + blocks.columns[slot],
            values + blocks.values[slot] + down * a.row_step +
                (WholeBlocks ? across * a.column_step : 0),
            lanes,
            across};
  }
};

/// As few lanes as take a row in a round or two, and as leave a warp's loads few gaps.
int lanes_for(const cuda_executor& ex, const block_pattern& a, int loads) {
  const auto breadth = static_cast<int>(a.breadth);
  const int64_t terms = ceil_div(a.blocks * a.breadth, a.block_rows());
  const int64_t wanted = larger<int64_t>(terms / (knob("ROUNDS", 1) * loads),
                                         lanes_to_fill(ex, a.active_count() * a.height, terms));
  const bool by_row = a.column_step == 1 && breadth > 1;
  const int fewest = by_row ? smaller(breadth, 8) : 1;
  const int most = by_row ? warp_size : warp_size / static_cast<int>(smaller<int64_t>(a.height, 8));
  const auto lanes = static_cast<int>(std::clamp<int64_t>(wanted, fewest, most));
  // As many as leave the same number of rows to a warp.
  const int widest = warp_size / (warp_size / lanes);
  const int whole = widest / breadth * breadth;
  return knob("LANES", 4 * whole >= 3 * widest ? whole : widest);
}

template <bool WholeBlocks, class A, class I, class X, class Y>
void multiply_rows(cuda_executor& ex, const block_pattern& a, const A* values, int lanes,
                   const product<X, Y>& p) {
  constexpr int loads = sizeof(A) > 8 ? 5 : 9;
  constexpr int most_rounds = 16;
  const auto breadth = static_cast<int>(a.breadth);
  const block_lines<WholeBlocks, A, I> lines{a, values, a.active_count() * a.height,
                                             divider(a.height), divider(a.breadth)};
  const line_sharing sharing{
      .lanes = lanes,
      .lanes_if_long = WholeBlocks ? warp_size / breadth * breadth : warp_size,
      .long_line =
          larger<int64_t>(most_rounds * loads * lanes, 8 * a.blocks * a.breadth / a.block_rows())};
  if constexpr (std::is_same_v<A, double> && sizeof(I) == 4) {
    switch (knob("LOADS", 9)) {
      case 4:
        return sum_lines<4>(ex, lines, sharing, p);
      case 6:
        return sum_lines<6>(ex, lines, sharing, p);
      case 14:
        return sum_lines<14>(ex, lines, sharing, p);
    }
  }
  sum_lines<loads>(ex, lines, sharing, p);
}

}  // namespace

template <class A, class X, class Y>
void multiply_blocks(cuda_executor& ex, const block_pattern& a, const A* values,
                     const product<X, Y>& p) {
  const int lanes = lanes_for(ex, a, sizeof(A) > 8 ? 5 : 9);
  with_typed(a.columns, [&]<class I>(const I* /*columns*/) {
    if (lanes % a.breadth == 0) {
      multiply_rows<true, A, I>(ex, a, values, lanes, p);
    } else {
      multiply_rows<false, A, I>(ex, a, values, lanes, p);
    }
  });
}

#define INSTANTIATE(T)                                                          \
  template void multiply_blocks(cuda_executor&, const block_pattern&, const T*, \
                                const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
