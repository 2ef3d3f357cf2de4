// The loops of exec/parallel.hpp over the entries of rows, as CUDA kernels.
#pragma once

#include "exec/cuda/loops.cuh"

namespace stipple::detail {

/// Finds the rows of a block's entries, Width neighbouring ones to a lane. Each row marks where it
/// begins, and where it crosses into another warp's entries. An entry then belongs to the nearest
/// mark at or below it.
template <int Width, class Offsets>
struct row_marks {
  using mark = std::uint16_t;
  static constexpr int most_entries = Width > 1 ? 8192 : 4096;
  static constexpr int step = Width * loop_threads;

  struct alignas(Width * sizeof(mark)) lane_marks {
    mark at[Width];
  };

  Offsets offsets;
  lane_marks* marks;
  int64_t first;
  int count;
  int64_t first_row;
  int64_t last_row;

  __device__ row_marks(Offsets all, int64_t rows, int64_t entries, int block_entries)
      : offsets(all),
        first(int64_t{blockIdx.x} * block_entries),
        count(static_cast<int>(smaller<int64_t>(block_entries, entries - first))) {
    __shared__ lane_marks shared_marks[most_entries / Width];
    __shared__ int64_t end_rows[2];
    marks = shared_marks;
    admit_next_kernel();
    for (int i = static_cast<int>(threadIdx.x); i < block_entries / Width; i += loop_threads) {
      marks[i] = {};
    }
    await_previous_kernel();
    if (warp_in_block() < 2) {
      const int64_t position = first + (warp_in_block() == 0 ? 0 : count - 1);
      const int64_t row =
          warp_partition_point(0, rows - 1, [&](int64_t r) { return offsets[r + 1] <= position; });
      if (lane_in_warp() == 0) {
        end_rows[warp_in_block()] = row;
      }
    }
    __syncthreads();
    first_row = end_rows[0];
    last_row = end_rows[1];
    const auto clamped = [&](int64_t row) {
      return static_cast<int>(larger<int64_t>(0, smaller<int64_t>(offsets[row] - first, count)));
    };
    const int marked_rows = is_marked() ? static_cast<int>(last_row - first_row) : 0;
    for (int i = 1 + static_cast<int>(threadIdx.x); i <= marked_rows; i += loop_threads) {
      const int end = clamped(first_row + i + 1);
      for (int at = clamped(first_row + i); at < end; at = (at | (Width * warp_size - 1)) + 1) {
        marks[at / Width].at[at % Width] = static_cast<mark>(i);
      }
    }
    __syncthreads();
  }

  /// With more rows than marks can count, most are empty, and each entry searches for its own.
  __device__ bool is_marked() const {
    return last_row - first_row <= std::numeric_limits<mark>::max();
  }

  /// The rows of the entries from the block's `own` on. A whole warp calls it, side by side.
  __device__ void find(int own, int64_t (&rows)[Width]) const {
    const lane_marks here = marks[own / Width];
    int last = 0;
#pragma unroll
    for (int i = 0; i < Width; ++i) {
      last = larger<int>(last, here.at[i]);
    }
    const uint32_t marking = lanes_where(last != 0) & lanes_below();
    const int below = from_lane(last, bit_width(marking | 1U) - 1);
    int row = marking != 0 ? below : 0;
#pragma unroll
    for (int i = 0; i < Width; ++i) {
      row = larger<int>(row, here.at[i]);
      rows[i] = first_row + row;
    }
    if (!is_marked()) {
#pragma unroll
      for (int i = 0; i < Width; ++i) {
        rows[i] = partition_point(first_row, last_row,
                                  [&](int64_t r) { return offsets[r + 1] <= first + own + i; });
      }
    }
  }

  /// A block's searches are costly, so it takes as many entries as still leave the GPU full.
  static launch_shape shape(const cuda_executor& ex, int64_t entries, int& block_entries) {
    const int64_t steps = 1 + entries / (int64_t{ex.multiprocessors} * 8 * step);
    block_entries = static_cast<int>(smaller<int64_t>(steps * step, most_entries));
    return {.blocks = ceil_div<int64_t>(entries, block_entries),
            .threads = loop_threads,
            .early = true};
  }
};

template <class Offsets, class Body>
__global__ void __launch_bounds__(loop_threads)
    for_each_in_rows_kernel(Offsets offsets, int64_t rows, int64_t entries, int block_entries,
                            Body body) {
  const row_marks<1, Offsets> block(offsets, rows, entries, block_entries);
  int own = static_cast<int>(threadIdx.x);
  if constexpr (is_staged<Body>) {
    for (; own - lane_in_warp() + warp_size + (staged_steps - 1) * loop_threads <= block.count;
         own += staged_steps * loop_threads) {
      int64_t row[staged_steps][1];
      decltype(body.load(0, 0)) loaded[staged_steps];
#pragma unroll
      for (int i = 0; i < staged_steps; ++i) {
        block.find(own + i * loop_threads, row[i]);
      }
#pragma unroll
      for (int i = 0; i < staged_steps; ++i) {
        loaded[i] = body.load(row[i][0], block.first + own + i * loop_threads);
      }
#pragma unroll
      for (int i = 0; i < staged_steps; ++i) {
        body.store(row[i][0], block.first + own + i * loop_threads, loaded[i]);
      }
    }
  }
#pragma unroll 1
  for (; own - lane_in_warp() < block.count; own += loop_threads) {
    int64_t row[1];
    block.find(own, row);
    if (own < block.count) {
      body(row[0], block.first + own);
    }
  }
}

template <class Offsets, class Body>
void for_each_in_rows(cuda_executor& ex, Offsets offsets, int64_t rows, int64_t entries,
                      Body body) {
  int block_entries = 0;
  const launch_shape shape = row_marks<1, Offsets>::shape(ex, entries, block_entries);
  launch(ex, shape, for_each_in_rows_kernel<Offsets, Body>, offsets, rows, entries, block_entries,
         body);
}

template <class Check>
__global__ void __launch_bounds__(loop_threads)
    spread_rows_kernel(index_reader offsets, int64_t rows, int64_t entries, int block_entries,
                       index_writer to, Check check, int64_t checks) {
  const row_marks<4, index_reader> block(offsets, rows, entries, block_entries);
  for (int64_t i = thread_in_grid(); i < checks; i += threads_in_grid()) {
    check(i);
  }
  const bool in_quads = !to.wide && reinterpret_cast<std::uintptr_t>(to.data) % sizeof(int4) == 0;
  for (int own = 4 * static_cast<int>(threadIdx.x); own - 4 * lane_in_warp() < block.count;
       own += block.step) {
    int64_t row[4];
    block.find(own, row);
    if (in_quads && own + 4 <= block.count) {
      const auto index = [&](int i) { return static_cast<int>(row[i] + to.base); };
      static_cast<int4*>(to.data)[(block.first + own) / 4] = {index(0), index(1), index(2),
                                                              index(3)};
      continue;
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      if (own + i < block.count) {
        to.set(block.first + own + i, row[i]);
      }
    }
  }
}

template <class Check>
void spread_rows(cuda_executor& ex, index_reader offsets, int64_t rows, int64_t entries,
                 index_writer to, Check check) {
  // The entries' threads also check the rows, unless those are far more.
  const bool apart = rows == 0 || rows > entries;
  for_each(ex, apart ? rows + 1 : 0, check);
  int block_entries = 0;
  const launch_shape shape =
      row_marks<4, index_reader>::shape(ex, rows == 0 ? 0 : entries, block_entries);
  launch(ex, shape, spread_rows_kernel<Check>, offsets, rows, entries, block_entries, to, check,
         apart ? 0 : rows + 1);
}

}  // namespace stipple::detail
