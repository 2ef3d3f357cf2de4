// The loops of exec/parallel.hpp whose steps are independent, as CUDA kernels.
#pragma once

#include "exec/cuda/launch.cuh"
#include "exec/cuda/warp.cuh"

namespace stipple::detail {

inline constexpr int loop_threads = 256;

/// Enough blocks to fill the GPU many times over; longer loops go round the grid.
inline int64_t loop_blocks(const cuda_executor& ex, int64_t count) {
  return smaller(ceil_div<int64_t>(count, loop_threads), int64_t{ex.multiprocessors} * 64);
}

template <class Body>
__global__ void __launch_bounds__(loop_threads) for_each_kernel(int64_t count, Body body) {
  admit_next_kernel();
  await_previous_kernel();
  for (int64_t i = thread_in_grid(); i < count; i += threads_in_grid()) {
    body(i);
  }
}

template <class Body>
void for_each(cuda_executor& ex, int64_t count, Body body) {
  launch(ex, {.blocks = loop_blocks(ex, count), .threads = loop_threads, .early = true},
         for_each_kernel<Body>, count, body);
}

template <class Body>
void for_each_stretch(cuda_executor& ex, int64_t count, int64_t grain, Body body) {
  for_each(ex, ceil_div(count, grain),
           [=] __device__(int64_t i) { body(i * grain, smaller(count, (i + 1) * grain)); });
}

inline constexpr int cell_rows = 64;
inline constexpr int cell_slots = 32;

/// A warp takes eight rows and four slots at a time: whole sectors, whichever way an array runs.
template <class Body>
__global__ void __launch_bounds__(loop_threads)
    for_each_cell_kernel(int64_t rows, int64_t slots, uint32_t slot_blocks, Body body) {
  static_assert(cell_rows == loop_threads / warp_size * 8);
  admit_next_kernel();
  await_previous_kernel();
  const int64_t row =
      int64_t{blockIdx.x / slot_blocks} * cell_rows + warp_in_block() * 8 + lane_in_warp() % 8;
  const int64_t first = int64_t{blockIdx.x % slot_blocks} * cell_slots;
  const int64_t last = row < rows ? smaller(first + cell_slots, slots) : first;
  for (int64_t slot = first + lane_in_warp() / 8; slot < last; slot += 4) {
    body(row, slot);
  }
}

template <class Body>
void for_each_cell(cuda_executor& ex, int64_t rows, int64_t slots, Body body) {
  const auto slot_blocks = ceil_div<int64_t>(slots, cell_slots);
  launch(ex,
         {.blocks = ceil_div<int64_t>(rows, cell_rows) * slot_blocks,
          .threads = loop_threads,
          .early = true},
         for_each_cell_kernel<Body>, rows, slots, static_cast<uint32_t>(slot_blocks), body);
}

inline constexpr int most_row_steps = 16;

/// Each row marks where it begins in the block's entries, and where it crosses into another warp's.
/// An entry then belongs to the nearest mark at or below its lane.
template <class Offsets, class Body>
__global__ void __launch_bounds__(loop_threads)
    for_each_in_rows_kernel(Offsets offsets, int64_t rows, int64_t entries, int block_entries,
                            Body body) {
  using mark = std::uint16_t;
  __shared__ mark marks[most_row_steps * loop_threads];
  __shared__ int64_t end_rows[2];
  const auto thread = static_cast<int>(threadIdx.x);
  admit_next_kernel();
  const int64_t first = int64_t{blockIdx.x} * block_entries;
  const auto count = static_cast<int>(smaller<int64_t>(block_entries, entries - first));
  for (int i = thread; i < block_entries; i += loop_threads) {
    marks[i] = 0;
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
  const int64_t first_row = end_rows[0];
  const int64_t last_row = end_rows[1];
  // With so many rows, most are empty, and each entry had better search for its own.
  const bool marked = last_row - first_row <= std::numeric_limits<mark>::max();
  for (int i = 1 + thread; marked && i <= last_row - first_row; i += loop_threads) {
    const auto clamped = [&](int64_t row) {
      return static_cast<int>(larger<int64_t>(0, smaller<int64_t>(offsets[row] - first, count)));
    };
    const int end = clamped(first_row + i + 1);
    for (int at = clamped(first_row + i); at < end; at = (at | (warp_size - 1)) + 1) {
      marks[at] = static_cast<mark>(i);
    }
  }
  __syncthreads();
  for (int i = thread; i - lane_in_warp() < count; i += loop_threads) {
    const int own = marks[i];
    const uint32_t marking = lanes_where(own != 0) & (2 * lanes_below() + 1);
    int64_t row = first_row + from_lane(own, bit_width(marking | 1U) - 1);
    if (i < count) {
      if (!marked) {
        row = partition_point(first_row, last_row,
                              [&](int64_t r) { return offsets[r + 1] <= first + i; });
      }
      body(row, first + i);
    }
  }
}

template <class Offsets, class Body>
void for_each_in_rows(cuda_executor& ex, Offsets offsets, int64_t rows, int64_t entries,
                      Body body) {
  // A block's searches are costly, so it takes as many entries as still leave the GPU full.
  const int64_t resident_threads = int64_t{ex.multiprocessors} * 2048;
  const int block_entries =
      static_cast<int>(smaller<int64_t>(1 + entries / resident_threads, most_row_steps)) *
      loop_threads;
  launch(
      ex,
      {.blocks = ceil_div<int64_t>(entries, block_entries), .threads = loop_threads, .early = true},
      for_each_in_rows_kernel<Offsets, Body>, offsets, rows, entries, block_entries, body);
}

}  // namespace stipple::detail
