// The whole of a sampled product, for a pattern that wants a good part of it. A thread sums a
// square of cells, and so loads each number once for several of them.
#pragma once

#include "kernels/cuda/panels/lanes.cuh"

namespace stipple::detail {

template <class X>
using vector_of = lane_vector<X, lane_elements<X>>;

template <class X>
__device__ sum_of<X> add_dot(sum_of<X> sum, bool conjugate_left, vector_of<X> left,
                             vector_of<X> right) {
#pragma unroll
  for (int k = 0; k < lane_elements<X>; ++k) {
    sum = add_product(sum, conjugate_if(conjugate_left, left.at[k]), right.at[k]);
  }
  return sum;
}

/// The sums of all cells, row by row, padded to a whole square for each block.
template <class X>
struct every_cell {
  static constexpr int side = 64;
  static constexpr int threads = 256;

  uint32_t rows = 0;
  uint32_t cols = 0;
  uint32_t pitch = 0;
  sum_of<X>* sums = nullptr;

  __device__ sum_of<X>& operator()(uint32_t row, uint32_t column) const {
    return sums[row * pitch + column];
  }
};

template <class X>
__global__ void __launch_bounds__(every_cell<X>::threads, sizeof(X) > 8 ? 1 : 2)
    every_cell_kernel(const __grid_constant__ sampled_panel<X> p, const every_cell<X> cells) {
  constexpr int side = every_cell<X>::side;
  constexpr int threads = every_cell<X>::threads;
  constexpr int width = lane_elements<X>;
  constexpr int own_side = 4;
  constexpr int apart = side / own_side;
  // The vectors of each row that are staged together. One more spreads the rows over the banks.
  constexpr int slab = 8;
  constexpr int loads = side * slab / threads;
  __shared__ vector_of<X> staged[2][side][slab + 1];
  admit_next_kernel();
  await_previous_kernel();
  const int depth = p.factors().skips_matrix() ? 0 : static_cast<int>(p.depth);
  const uint32_t top = blockIdx.x / (cells.pitch / side) * side;
  const uint32_t left = blockIdx.x % (cells.pitch / side) * side;

  const int place = static_cast<int>(threadIdx.x % slab);
  const auto line = [](int i) { return threadIdx.x / slab + i * (threads / slab); };
  vector_of<X> next[2][loads];
  const auto load = [&](int done) {
    const int from = done + place * width;
#pragma unroll
    for (int i = 0; i < loads; ++i) {
      next[0][i] = next[1][i] = {};
      if (from < depth) {
        next[0][i] =
            lane_columns<X, width>(p.left, 0, from)[smaller(top + line(i), cells.rows - 1)];
        next[1][i] =
            lane_columns<X, width>(p.right, 0, from)[smaller(left + line(i), cells.cols - 1)];
      }
    }
  };

  // A warp is four threads tall and eight wide, so that its loads are mostly shared.
  const int down = warp_in_block() / 2 * 4 + lane_in_warp() / 8;
  const int across = warp_in_block() % 2 * 8 + lane_in_warp() % 8;
  sum_of<X> sums[own_side][own_side]{};
  load(0);
#pragma unroll 1
  for (int done = 0; done < depth; done += slab * width) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < loads; ++i) {
#pragma unroll
      for (X& number : next[0][i].at) {
        number = conjugate_if(p.conjugate_left, number);
      }
      staged[0][line(i)][place] = next[0][i];
      staged[1][line(i)][place] = next[1][i];
    }
    __syncthreads();
    load(done + slab * width);
#pragma unroll 1
    for (int first = 0; first < slab && done + first * width < depth; first += slab / 2) {
#pragma unroll
      for (int k = 0; k < slab / 2; ++k) {
#pragma unroll
        for (int i = 0; i < own_side; ++i) {
#pragma unroll
          for (int j = 0; j < own_side; ++j) {
            sums[i][j] = add_dot<X>(sums[i][j], false, staged[0][down + i * apart][first + k],
                                    staged[1][across + j * apart][first + k]);
          }
        }
      }
    }
  }
#pragma unroll
  for (int i = 0; i < own_side; ++i) {
#pragma unroll
    for (int j = 0; j < own_side; ++j) {
      cells(top + down + i * apart, left + across + j * apart) = sums[i][j];
    }
  }
}

/// In scratch. Has no sums if it would be slower than the entries alone, or would take much room.
template <class X>
every_cell<X> sum_every_cell(cuda_executor& ex, const layout& at, const sampled_panel<X>& p) {
  constexpr int64_t side = every_cell<X>::side;
  constexpr int64_t cells_an_entry = 3;
  constexpr int64_t fewest_entries = 1 << 17;
  constexpr auto least_depth = static_cast<int64_t>(larger<std::size_t>(16, 128 / sizeof(X)));
  constexpr int64_t most_bytes = 128 << 20;
  const int64_t rows = round_up(at.rows, side);
  const int64_t pitch = round_up(at.cols, side);
  const int64_t most_cells =
      smaller(cells_an_entry * at.stored, most_bytes / int64_t{sizeof(sum_of<X>)});
  if (p.depth < least_depth || at.stored < fewest_entries || rows > most_cells / pitch) {
    return {};
  }
  const every_cell<X> cells{static_cast<uint32_t>(at.rows), static_cast<uint32_t>(at.cols),
                            static_cast<uint32_t>(pitch),
                            ex.scratch<sum_of<X>>(scratch_area::panel_sums, rows * pitch)};
  launch(ex, {.blocks = rows * pitch / (side * side), .threads = cells.threads, .early = true},
         every_cell_kernel<X>, p, cells);
  return cells;
}

}  // namespace stipple::detail
