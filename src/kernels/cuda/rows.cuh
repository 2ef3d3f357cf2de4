// Ending rows: those that a product skips, those cut into pieces, and those of a tile.
#pragma once

#include "exec/cuda/launch.cuh"
#include "exec/cuda/memory_access.cuh"
#include "exec/cuda/warp.cuh"
#include "kernels/spmv.hpp"

namespace stipple::detail {

/// If alpha is zero, writes all of y with the whole grid and returns true.
template <class Y>
__device__ bool finish_without_matrix(const epilogue<Y>& ending, int64_t rows) {
  if (!ending.skips_matrix()) {
    return false;
  }
#pragma unroll 1
  for (int64_t row = thread_in_grid(); row < rows; row += threads_in_grid()) {
    ending.start(row);
  }
  return true;
}

/// Hands in one piece of a row, with a whole warp. The last to arrive adds all the pieces in their
/// order, so the result does not depend on who that is.
template <class Y>
__device__ void finish_piece(const piece_sums<Y>& meeting, int64_t first, uint32_t count,
                             int64_t own, Y sum, const epilogue<Y>& ending, int64_t row) {
  uint32_t earlier = 0;
  if (lane_in_warp() == 0) {
    meeting.sums[own] = sum;
    __threadfence();
    // The counter wraps to zero on the last arrival, ready for the next product.
    earlier = atomicInc(meeting.arrivals + first, count - 1);
  }
  if (from_lane(earlier, 0) != count - 1) {
    return;
  }
  __threadfence();
  Y total{};
#pragma unroll 4
  for (uint32_t piece = lane_in_warp(); piece < count; piece += warp_size) {
    total += load_fresh(meeting.sums + first + piece);
  }
  total = group_sum(total);
  if (lane_in_warp() == 0) {
    ending.finish(row, total);
  }
}

/// A block of this many threads takes a tile of CSR or COO, and first stores all its products.
inline constexpr int tile_threads = 128;
inline constexpr int tile_warps = tile_threads / warp_size;

struct entry_range {
  int begin = 0;
  int end = 0;
};

template <class Y>
__device__ Y strided_sum(const Y* products, int begin, int end, int stride) {
  Y sum{};
#pragma unroll 4
  for (int i = begin; i < end; i += stride) {
    sum += products[i];
  }
  return sum;
}

template <class Y>
__device__ Y warp_sum(const Y* products, entry_range range) {
  return group_sum(strided_sum(products, range.begin + lane_in_warp(), range.end, warp_size));
}

/// Hands in this block's piece of a row that the tiles from `first_tile` to `last_tile` share.
/// Two rows share at most one tile, so the sums of different rows never meet.
template <class Y>
__device__ void finish_tile_piece(const piece_sums<Y>& meeting, int64_t first_tile,
                                  int64_t last_tile, int64_t tile, Y sum, const epilogue<Y>& ending,
                                  int64_t row) {
  finish_piece(meeting, 2 * first_tile, static_cast<uint32_t>(last_tile - first_tile + 1),
               first_tile + tile, sum, ending, row);
}

/// Gives each whole row of a tile a group of threads. range_of(i) finds row i among the products.
template <class RangeOf>
class tile_rows {
 public:
  /// Asks for the first ranges at once, so that they arrive while the products are formed.
  __device__ tile_rows(int count, RangeOf range_of)
      : range_of_(range_of),
        count_(count),
        group_bits_(smaller(5, larger(0, bit_width(tile_threads - 1) - bit_width(count - 1)))),
        next_(range_at(0)) {}

  /// Calls finish(i, sum) for each row.
  template <class Y, class Finish>
  __device__ void sum(const Y* products, const Finish& finish) {
    constexpr int most_steps = 24;
    const int group = 1 << group_bits_;
    const int member = static_cast<int>(threadIdx.x) & (group - 1);
    const int rows_at_once = tile_threads >> group_bits_;
    for (int first = 0; first < count_; first += rows_at_once) {
      const entry_range own = next_;
      next_ = range_at(first + rows_at_once);
      const bool outsize = own.end - own.begin > most_steps * group;
      Y sum =
          group_sum(strided_sum(products, own.begin + member, outsize ? 0 : own.end, group), group);
      for (uint32_t left = lanes_where(outsize && member == 0); left != 0; left &= left - 1) {
        const int lane = first_lane(left);
        const Y whole = warp_sum(products, {from_lane(own.begin, lane), from_lane(own.end, lane)});
        sum = lane == lane_in_warp() ? whole : sum;
      }
      if (member == 0 && row_at(first) < count_) {
        finish(row_at(first), sum);
      }
    }
  }

 private:
  __device__ int row_at(int first) const {
    return first + static_cast<int>(threadIdx.x >> group_bits_);
  }
  __device__ entry_range range_at(int first) const {
    return row_at(first) < count_ ? range_of_(row_at(first)) : entry_range{};
  }

  RangeOf range_of_;
  int count_;
  int group_bits_;
  entry_range next_;
};

/// Stores the products of up to Loads * tile_threads entries. Every load is under way before the
/// first is needed.
template <int Loads, class I, class A, class X, class Y>
__device__ void form_products(const I* columns, const A* values, int count, int base,
                              const product<X, Y>& p, Y* products) {
  const auto own = [](int load) { return load * tile_threads + static_cast<int>(threadIdx.x); };
  I column[Loads];
  A value[Loads];
  X factor[Loads];
#pragma unroll
  for (int i = 0; i < Loads; ++i) {
    column[i] = own(i) < count ? load_streaming(columns, own(i)) : 0;
  }
#pragma unroll
  for (int i = 0; i < Loads; ++i) {
    value[i] = own(i) < count ? load_streaming(values, own(i)) : A{};
  }
#pragma unroll
  for (int i = 0; i < Loads; ++i) {
    factor[i] = own(i) < count ? load_cached(p.x - base, column[i]) : X{};
  }
#pragma unroll
  for (int i = 0; i < Loads; ++i) {
    products[own(i)] = multiply_add(Y{}, conjugate_if(p.conjugate, value[i]), factor[i]);
  }
}

}  // namespace stipple::detail
