// Rows whose entries a block has staged in shared memory. Neighbouring groups of lanes take
// neighbouring rows, which tend to want the same rows of x at nearly the same time.
#pragma once

#include "kernels/cuda/panels/pieces.cuh"
#include "kernels/cuda/panels/tile_table.cuh"

namespace stipple::detail {

/// The rows of x whose loads a lane has under way together.
template <class A, int Count>
inline constexpr int staged_loads = Count > 4 || sizeof(A) > 8 ? 4 : 7;

template <class A>
struct staged_entries {
  A* values;
  uint32_t* columns;

  /// In the block's dynamic shared memory.
  __device__ explicit staged_entries(int capacity) {
    extern __shared__ uint4 stage[];
    values = reinterpret_cast<A*>(stage);
    columns = reinterpret_cast<uint32_t*>(values + capacity);
  }

  /// Adds up to Loads entries, whose loads are all under way together.
  template <int Loads, class X, int Count>
  __device__ void add(lane_sums<X, Count>& sums, int first, int count,
                      const lane_columns<X, Count>& x) const {
    lane_vector<X, Count> factor[Loads];
#pragma unroll
    for (int i = 0; i < Loads; ++i) {
      if (i == 0 || i < count) {
        factor[i] = x[columns[first + i]];
      }
    }
#pragma unroll
    for (int i = 0; i < Loads; ++i) {
      if (i == 0 || i < count) {
        add_products(sums, values[first + i], factor[i]);
      }
    }
  }

  template <int Loads, class X, int Count>
  __device__ lane_sums<X, Count> sum(entry_range range, const lane_columns<X, Count>& x) const {
    lane_sums<X, Count> sums{};
#pragma unroll 1
    for (; range.length() > 0; range.begin += Loads) {
      add<Loads>(sums, range.begin, range.length(), x);
    }
    return sums;
  }
};

/// What a whole block sums: a long row, or else a piece of a cut one.
struct shared_row {
  entry_range range;
  int64_t row;
  piece_place piece;
};

/// The ranges of a block's whole rows, from the low halves of their offsets.
struct row_ranges {
  const uint32_t* offsets;
  uint32_t step;
  uint32_t origin;
  int rows;

  __device__ entry_range operator[](int row) const {
    const auto at = [&](int n) {
      return static_cast<int>(offsets[smaller(n, rows) * step] - origin);
    };
    return {at(row), at(row + 1)};
  }
};

inline constexpr int tile_bits = 7;
static_assert(1 << tile_bits == tile_threads);

/// With few rows, several groups make a team for each.
__device__ inline int team_bits_for(int rows, int group_bits) {
  return smaller(5, larger(group_bits, tile_bits - bit_width(larger(rows, 1) - 1)));
}

/// Each warp can end one.
struct rows_on_chip {
  shared_row at[tile_warps];
  int count;

  __device__ void add(const shared_row& row) { at[atomicAdd(&count, 1)] = row; }
};

/// What a lane needs to sum and to end its columns of a tile's rows.
template <int Loads, int Count, class A, class X>
struct tile_lane {
  using sums_type = lane_sums<X, Count>;

  staged_entries<A> entries;
  lane_columns<X, Count> x;
  int group_bits;

  /// The lanes whose numbers agree above `bits` share the range. Each gets the sum of its warp's.
  __device__ sums_type sum_together(entry_range range, int bits) const {
    const int part = static_cast<int>(low_bits(threadIdx.x, bits)) >> group_bits;
    return sum_over_lanes(entries.template sum<Loads>(range.part(part, bits - group_bits), x),
                          1 << group_bits, 1 << smaller(bits, 5));
  }

  /// A team of 2^team_bits lanes takes each row, a warp an outsize one, and the longest are left.
  template <class End>
  __device__ void sum_rows(const row_ranges& ranges, entry_range next, int team_bits, int count,
                           const End& end, rows_on_chip& longest) const {
    // At most two rows are longer.
    const int most_for_warp = count / 3 + (16 << (5 - group_bits));
    const int most_for_team = smaller(
        most_for_warp, (2 * count >> (tile_bits - team_bits)) + (8 << (team_bits - group_bits)));
    const auto place = static_cast<int>(low_bits(threadIdx.x, team_bits));
#pragma unroll 1
    for (int row = static_cast<int>(threadIdx.x >> team_bits);
         row - (lane_in_warp() >> team_bits) < ranges.rows; row += tile_threads >> team_bits) {
      const entry_range own = next;
      next = ranges[row + (tile_threads >> team_bits)];
      const bool outsize = own.length() > most_for_team;
      bool ends_row = row < ranges.rows && place >> group_bits == 0;
      sums_type sums = sum_together(outsize ? entry_range{} : own, team_bits);
      if (lanes_where(outsize) != 0) {
        if (own.length() > most_for_warp) {
          ends_row = false;
          if (place == 0) {
            longest.add({own, row, {}});
          }
        }
#pragma unroll 1
        for (uint32_t left = lanes_where(outsize && ends_row && place == 0); left != 0;
             left &= left - 1) {
          const int lane = first_lane(left);
          const sums_type of_warp =
              sum_together({from_lane(own.begin, lane), from_lane(own.end, lane)}, 5);
          if (lane == lane_in_warp() - place) {
            sums = of_warp;
          }
        }
      }
      if (ends_row) {
        end(row, sums);
      }
    }
  }

  /// Warp n gets the sums of shared row n.
  __device__ sums_type sum_shared(const rows_on_chip& rows) const {
    __shared__ sums_type of_warps[tile_threads];
    sums_type own{};
#pragma unroll 1
    for (int n = 0; n < rows.count; ++n) {
      const sums_type sums = sum_together(rows.at[n].range, tile_bits);
      __syncthreads();
      of_warps[threadIdx.x] = sums;
      __syncthreads();
      for (int i = lane_in_warp(); n == warp_in_block() && i < tile_threads; i += warp_size) {
        own += of_warps[i];
      }
    }
    return own;
  }
};

/// In packed.cu. For panels that are wide enough to repay the staging.
template <class A, class X>
void multiply_staged(cuda_executor& ex, const packed::matrix<A>& a, const panel<X>& p);

}  // namespace stipple::detail
