// The product of BSR with short rows of small square blocks. There the general kernel would take
// longer to find a lane's terms than to add them.
#include "core/divider.hpp"
#include "core/types.hpp"
#include "kernels/cuda/rows.cuh"
#include "kernels/cuda/small_blocks.hpp"

namespace stipple::detail {
namespace {

constexpr int small_block_threads = 128;
/// Blocks that a lane has under way.
constexpr int loads = 2;

template <class A>
struct small_blocks {
  const int32_t* offsets;
  const int32_t* columns;
  const A* values;
  int base;
  uint32_t block_rows;
  bool by_row;
  /// A lane takes a row of a block, and so many blocks of a block row go side by side.
  int abreast;
  int rows_a_warp;
  divider by_lanes;
  /// A longer block row gets the warp to itself.
  uint32_t most_slots;
};

/// Returns whether the block row is too long, and so is left out.
template <int Side, class A, class X, class Y>
__device__ bool sum_block_row(const small_blocks<A>& a, uint32_t block_row, int member, int abreast,
                              bool works, uint32_t most_slots, const product<X, Y>& p) {
  const int down = member % Side;
  const uint32_t first = a.offsets[block_row] - a.base;
  const uint32_t end = a.offsets[block_row + 1] - a.base;
  const bool is_long = works && end - first > most_slots;
  const uint32_t row = block_row * Side + down;
  works = works && !is_long && row < p.y_size;
  const epilogue<Y> ending = p.ending();
  const A* const values = a.values + down * (a.by_row ? Side : 1);
  const int step = a.by_row ? 1 : Side;
  const auto last_column = static_cast<uint32_t>(p.x_size - 1);
  Y sum{};
#pragma unroll 1
  for (uint32_t slot = works && !ending.skips_matrix() ? first + member / Side : end; slot < end;
       slot += loads * abreast) {
    uint32_t left[loads];
    A value[loads][Side];
    X factor[loads][Side];
#pragma unroll
    for (int i = 0; i < loads; ++i) {
      const uint32_t own = smaller(slot + i * abreast, end - 1);
      left[i] = a.columns[own];
#pragma unroll
      for (int j = 0; j < Side; ++j) {
        value[i][j] = values[uint64_t{own} * (Side * Side) + j * step];
      }
    }
    __syncwarp(__activemask());
#pragma unroll
    for (int i = 0; i < loads; ++i) {
      left[i] = (left[i] - a.base) * Side;
#pragma unroll
      for (int j = 0; j < Side; ++j) {
        factor[i][j] = load_cached(p.x, smaller(left[i] + j, last_column));
      }
    }
    __syncwarp(__activemask());
#pragma unroll
    for (int i = 0; i < loads; ++i) {
#pragma unroll
      for (int j = 0; j < Side; ++j) {
        if (slot + i * abreast < end && left[i] + j <= last_column) {
          sum = multiply_add(sum, conjugate_if(p.conjugate, value[i][j]), factor[i][j]);
        }
      }
    }
  }
#pragma unroll 1
  for (int distance = Side; distance < Side * abreast; distance *= 2) {
    const Y later = from_lane(sum, lane_in_warp() + distance);
    if (member + distance < Side * abreast) {
      sum += later;
    }
  }
  if (works && member < Side) {
    ending.skips_matrix() ? ending.start(row) : ending.finish(row, sum);
  }
  return is_long;
}

template <int Side, class A, class X, class Y>
__global__ void __launch_bounds__(small_block_threads)
    small_blocks_kernel(const __grid_constant__ small_blocks<A> a, product<X, Y> p) {
  const uint32_t first =
      (blockIdx.x * (small_block_threads / warp_size) + warp_in_block()) * a.rows_a_warp;
  const int own = a.by_lanes.of_narrow(lane_in_warp());
  const int member = lane_in_warp() - own * Side * a.abreast;
  const bool works = own < a.rows_a_warp && first + own < a.block_rows;
  await_then_admit();
  const bool is_long =
      sum_block_row<Side>(a, works ? first + own : 0, member, a.abreast, works, a.most_slots, p);
  constexpr int all_abreast = warp_size / Side;
#pragma unroll 1
  for (uint32_t left = lanes_where(is_long && member == 0); left != 0; left &= left - 1) {
    sum_block_row<Side>(a, first + from_lane(own, first_lane(left)), lane_in_warp(), all_abreast,
                        lane_in_warp() < all_abreast * Side, ~0U, p);
  }
}

}  // namespace

template <class T>
bool multiply_small_blocks(cuda_executor& ex, const block_pattern& a, const T* values,
                           const product<T, T>& p) {
  constexpr int64_t longest_mean = 28;
  const int64_t mean = ceil_div(a.blocks, a.block_rows());
  if (!a.compressed || a.chooses || a.columns.wide || a.height != a.breadth || a.height < 2 ||
      a.height > 4 || mean > longest_mean || larger(a.rows, a.cols) > narrow_max) {
    return false;
  }
  const auto side = static_cast<int>(a.height);
  // More blocks go abreast to fill the GPU.
  const bool fills = 2 * a.rows >= int64_t{ex.multiprocessors} * 1024;
  const int abreast = fills || mean <= 2 * loads ? 2 : warp_size / 2 / side;
  const small_blocks<T> blocks{
      .offsets = static_cast<const int32_t*>(a.offsets.data),
      .columns = static_cast<const int32_t*>(a.columns.data),
      .values = values,
      .base = a.base,
      .block_rows = static_cast<uint32_t>(a.block_rows()),
      .by_row = a.column_step == 1,
      .abreast = abreast,
      .rows_a_warp = warp_size / (side * abreast),
      .by_lanes = divider(side * abreast),
      .most_slots = static_cast<uint32_t>(larger<int64_t>(32 * abreast, 4 * mean))};
  launch(ex,
         {.blocks = ceil_div<int64_t>(a.block_rows(),
                                      blocks.rows_a_warp * (small_block_threads / warp_size)),
          .threads = small_block_threads,
          .early = true},
         side == 2   ? small_blocks_kernel<2, T, T, T>
         : side == 3 ? small_blocks_kernel<3, T, T, T>
                     : small_blocks_kernel<4, T, T, T>,
         blocks, p);
  return true;
}

#define INSTANTIATE(T)                                                                \
  template bool multiply_small_blocks(cuda_executor&, const block_pattern&, const T*, \
                                      const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
