// Moving the rows of a leaf between memory and its thread's registers.
#pragma once

#include "exec/cuda/memory_access.cuh"
#include "kernels/cuda/banded/tiling.cuh"
#include "portable/banded/partition.hpp"

namespace stipple::detail::banded {

enum class access : std::uint8_t {
  /// Each thread moves its own elements, which suits interleaved systems.
  singly,
  /// The same, 16 bytes at a time, where a system's rows are neighbours and aligned.
  in_units,
  /// Where they are not aligned, a warp moves whole lines and trades them through shared memory.
  traded
};

template <class T>
__device__ T load_value(const T* from) {
  return is_complex<T> && !is_aligned(from) ? *from : load_cached(from, 0);
}

template <class T>
__device__ void store_value(T* to, T value) {
  if constexpr (is_complex<T>) {
    if (is_aligned(to)) {
      *reinterpret_cast<pair_of<real_t<T>>*>(to) = {value.real, value.imag};
      return;
    }
  }
  *to = value;
}

template <class T>
struct leaf_mover {
  static constexpr int traded_by_warp = spread<T>(warp_size * leaf_rows);
  static constexpr int arrays = 4;
  using column = T[leaf_rows];

  struct units {
    uint4 at[sizeof(column) / sizeof(uint4)];
  };

  struct values {
    column at;
  };

  const job<T>& work;
  const tiling& shape;
  tile part;
  access way;
  /// For this warp, if it trades.
  T* exchange;

  /// An element, and how many rows its system has from there on: none if it is outside the tile.
  struct cell {
    int64_t system;
    int64_t row;
    int64_t rows_left;
  };

  [[nodiscard]] __device__ cell cell_at(place at, int row_in_leaf) const {
    const int64_t row = (part.first_leaf + at.leaf) * leaf_rows + row_in_leaf;
    const bool inside = at.system < part.systems && at.leaf < part.leaves;
    return {part.first_system + at.system, row, inside ? work.rows - row : 0};
  }

  /// What this lane moves in one step of its warp's trade.
  [[nodiscard]] __device__ cell traded_cell(int step) const {
    const int item = step * warp_size + lane_in_warp();
    return cell_at(shape.place_along(warp_in_block() * warp_size + item / leaf_rows),
                   item % leaf_rows);
  }

  [[nodiscard]] __device__ T& traded_item(int step) const {
    return exchange[spread<T>(step * warp_size) + spread<T>(lane_in_warp())];
  }

  [[nodiscard]] __device__ T& own_item(int row) const {
    return exchange[spread<T>(lane_in_warp() * leaf_rows) + row];
  }

  [[nodiscard]] __device__ const T* address(int array, const cell& at) const {
    return array < arrays - 1 ? work.diagonals[array] + work.in_matrix(at.system, at.row)
                              : work.b + work.in_b(at.system, at.row);
  }

  /// Rows past the last are those of the identity.
  __device__ void load_row(band_row<T, 1>& row, const cell& at) const {
    row = {{T{}, one<T>(), T{}, T{}}};
    if (at.rows_left > 0) {
#pragma unroll
      for (int array = 0; array < arrays; ++array) {
        row.at[array] = load_value(address(array, at));
      }
    }
  }

  /// The whole warp calls it.
  __device__ void load(place at, leaf_equations<T>& rows) const {
    const cell top = cell_at(at, 0);
    if (way == access::traded) {
#pragma unroll
      for (int step = 0; step < leaf_rows; ++step) {
        load_row(rows[step], traded_cell(step));
      }
#pragma unroll
      for (int array = 0; array < arrays; ++array) {
#pragma unroll
        for (int step = 0; step < leaf_rows; ++step) {
          traded_item(step) = rows[step].at[array];
        }
        __syncwarp();
#pragma unroll
        for (int i = 0; i < leaf_rows; ++i) {
          rows[i].at[array] = own_item(i);
        }
        __syncwarp();
      }
    } else if (way == access::in_units && top.rows_left >= leaf_rows) {
#pragma unroll
      for (int array = 0; array < arrays; ++array) {
        const auto loaded = bits_as<values>(*reinterpret_cast<const units*>(address(array, top)));
#pragma unroll
        for (int i = 0; i < leaf_rows; ++i) {
          rows[i].at[array] = loaded.at[i];
        }
      }
    } else {
      const auto count = static_cast<int>(smaller<int64_t>(top.rows_left, leaf_rows));
#pragma unroll
      for (int array = 0; array < arrays; ++array) {
        const T* from = address(array, top);
        const int64_t step = array < arrays - 1 ? work.in_matrix.row : work.in_b.row;
#pragma unroll
        for (int i = 0; i < leaf_rows; ++i, from += step) {
          rows[i].at[array] = i < count ? load_value(from) : array == 1 ? one<T>() : T{};
        }
      }
    }
    if (top.row == 0) {
      rows[0].at[0] = T{};
    }
    const auto last = static_cast<int>(smaller<int64_t>(top.rows_left - 1, leaf_rows));
#pragma unroll
    for (int i = 0; i < leaf_rows; ++i) {
      rows[i].at[2] = pick(i == last, T{}, rows[i].at[2]);
    }
  }

  __device__ void store_row(const cell& at, T value) const {
    if (at.rows_left > 0) {
      store_value(work.x + work.in_x(at.system, at.row), value);
    }
  }

  /// The whole warp calls it.
  __device__ void store(place at, const values& x) const {
    const cell top = cell_at(at, 0);
    if (way == access::traded) {
#pragma unroll
      for (int i = 0; i < leaf_rows; ++i) {
        own_item(i) = x.at[i];
      }
      __syncwarp();
#pragma unroll
      for (int step = 0; step < leaf_rows; ++step) {
        store_row(traded_cell(step), traded_item(step));
      }
    } else if (way == access::in_units && top.rows_left >= leaf_rows) {
      *reinterpret_cast<units*>(work.x + work.in_x(top.system, top.row)) = bits_as<units>(x);
    } else {
#pragma unroll
      for (int i = 0; i < leaf_rows; ++i) {
        store_row({top.system, top.row + i, top.rows_left - i}, x.at[i]);
      }
    }
  }
};

}  // namespace stipple::detail::banded
