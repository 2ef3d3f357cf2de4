// A warp loads a slice, waits for the unknowns that it needs, and posts its own: to its block
// through shared memory, and to later blocks through L2.
//
// Blocks take their slices by ticket, so all that one waits for has started. No number is posted as
// the bits of an empty box, so no NaN can be mistaken for one.
#include "core/types.hpp"
#include "exec/cuda/mailbox.cuh"
#include "exec/cuda/memory_access.cuh"
#include "exec/cuda/parallel.cuh"
#include "kernels/triangular.hpp"

namespace stipple::detail {
namespace {

constexpr int solve_threads = 512;
constexpr int warp_bits = 5;

/// Boxes follow the counter of tickets, and all are cleared in units of this.
using unit = uint4;

/// Keeps nvcc from putting off these computations until their results are used.
template <class T>
__device__ void compute_now(T number, const T* first, const T* second) {
  const auto [words] = bits_as<box_contents<T>>(number);
  asm volatile("" ::"l"(uint64_t{words[0] ^ words[box_contents<T>::parts - 1] << 1U}), "l"(first),
               "l"(second));
}

/// Division, with its long part done while the dividend is awaited.
template <class T>
struct early_divisor {
  T divisor;
  T inverse;

  __device__ explicit early_divisor(T given) : divisor(given), inverse(divided(T{1}, given)) {}

  [[nodiscard]] __device__ T into(T dividend) const {
    const T estimate = dividend * inverse;
    const T quotient =
        multiply_add(estimate, multiply_add(dividend, negated(divisor), estimate), inverse);
    return is_finite(quotient) ? quotient : divided(dividend, divisor);
  }
};

/// The boxes of a band of columns, place by place.
template <class T>
struct unknown_boxes {
  T* far;
  T* near;
  int32_t block_first;
  int band_bits;

  [[nodiscard]] __device__ T* in_memory(int32_t place) const {
    return far + (int64_t{place} << band_bits);
  }
  [[nodiscard]] __device__ T* in_block(int32_t place) const {
    return near + ((place - block_first) << band_bits);
  }
  [[nodiscard]] __device__ T* nearest(int32_t place) const {
    return place >= block_first ? in_block(place) : in_memory(place);
  }
};

/// The entries that a lane holds at one time.
template <class T>
struct held_entries {
  using contents = box_contents<T>;

  const T* boxes[entries_per_lane];
  contents unknowns[entries_per_lane];
  T factors[entries_per_lane];

  /// From the row's entry `first` on, `lanes` apart. Those before its start count as zeros.
  __device__ void load(const int32_t* needs, const solve_values<T>& values, strided_run run,
                       const unknown_boxes<T>& all, int32_t first, int lanes) {
#pragma unroll
    for (int i = 0; i < entries_per_lane; ++i) {
      const int32_t k = first + i * lanes;
      boxes[i] = all.nearest(k >= 0 ? needs[k] : 0);
      factors[i] = k >= 0 ? negated(values[run[k]]) : T{};
      unknowns[i] = contents::filled_with(k >= 0 ? 0 : ~typename contents::word{});
    }
  }

  /// Waits, with the whole warp.
  [[nodiscard]] __device__ T subtracted_from(T sum) {
    for (bool missing = true; missing;) {
#pragma unroll
      for (int i = 0; i < entries_per_lane; ++i) {
        if (unknowns[i].is_empty()) {
          unknowns[i] = contents::of(boxes[i]);
        }
      }
      missing = false;
#pragma unroll
      for (int i = 0; i < entries_per_lane; ++i) {
        missing |= unknowns[i].is_empty();
      }
      missing = lanes_where(missing) != 0;
    }
#pragma unroll
    for (int i = 0; i < entries_per_lane; ++i) {
      sum = multiply_add(sum, factors[i], unknowns[i].number());
    }
    return sum;
  }
};

/// A slice takes a warp for each column of a band, and its lanes go by row, column and entry.
template <class T>
__global__ void __launch_bounds__(solve_threads, 2)
    substitute_kernel(solve_order order, solve_values<T> values, solve_sides<T> sides,
                      int band_bits, unit* scratch, fault_log faults) {
  __shared__ T near_boxes[solve_threads];
  __shared__ uint32_t ticket;
  near_boxes[threadIdx.x] = T{};
  await_previous_kernel();
  if (threadIdx.x == 0) {
    ticket = atomicAdd(&scratch->x, 1U);
  }
  __syncthreads();
  const auto bands = static_cast<uint32_t>(((sides.width - 1) >> band_bits) + 1);
  const uint32_t band = ticket % bands;
  const uint32_t first_slice = ticket / bands * (solve_threads / warp_size >> band_bits);
  const uint32_t slice = first_slice + (warp_in_block() >> band_bits);
  if (slice >= order.slice_count) {
    return;
  }
  const auto start_of = [&](uint32_t any) { return order.slices[any / 4].start_of(any); };
  const slice_quartet quartet = order.slices[slice / 4];
  const int32_t first = quartet.start_of(slice);
  const int rows = quartet.size_of(slice);
  const int lane_bits = warp_bits - bit_width(rows - 1);
  const int lanes = 1 << lane_bits;
  const int part = lane_in_warp() & (lanes - 1);
  const uint32_t cell = low_bits(threadIdx.x, warp_bits + band_bits) >> lane_bits;
  const auto own_row = static_cast<int>(cell >> band_bits);
  const uint32_t own_column = low_bits(cell, band_bits);
  const uint32_t column = (band << band_bits) + own_column;
  const bool present = own_row < rows && column < sides.width;
  const bool leads = present && part == 0;
  const int32_t place = first + (present ? own_row : 0);
  const unknown_boxes<T> boxes{
      reinterpret_cast<T*>(scratch + 1) + (band * order.count << band_bits) + own_column,
      near_boxes + own_column, start_of(first_slice), band_bits};
  const T* const gate = quartet.gate_distance > slice || !present
                            ? nullptr
                            : boxes.in_memory(start_of(slice - quartet.gate_distance));

  const int32_t row = order.rows[place];
  T* const x = sides.x + sides.steps(0, row, column);
  const T alpha = sides.alpha.get();
  if (is_zero(alpha)) {
    if (leads) {
      *x = T{};
    }
    return;
  }
  const int64_t offset = order.offsets[place];
  const auto count = static_cast<int32_t>(present ? order.offsets[place + 1] - offset : 0);
  const int32_t* const needs = order.needs + order.need_starts[place];
  const strided_run run = values.run_of(place, offset, count);
  T diagonal = values.unit ? T{1} : values[values.diagonal_of(order, place)];
  T sum = leads ? sides.right_side(alpha, row, column) : T{};

  // Only a row that has a warp to itself takes several rounds. The last is the full one, since the
  // nearest unknowns tend to arrive last.
  const int round = entries_per_lane * lanes;
  held_entries<T> held;
  for (int32_t left = lanes == warp_size ? larger(count - 1, 0) / round * round : 0;;
       left -= round) {
    held.load(needs, values, run, boxes, count - left - round + part, lanes);
    if (left == 0) {
      break;
    }
    sum = held.subtracted_from(sum);
  }
  if (!is_sound(diagonal)) {
    record(faults, diagonal_fault(diagonal), int64_t{row} + order.base);
    diagonal = T{1};
  }
  const early_divisor<T> pivot(diagonal);
  T* const near_box = in_register(boxes.in_block(place));
  T* const far_box = in_register(boxes.in_memory(place));
  compute_now(pivot.inverse, near_box, far_box);
  while (gate != nullptr && box_contents<T>::of(gate).is_empty()) {
  }
  __syncwarp();
  sum = held.subtracted_from(sum);
#pragma unroll
  for (int step = 1; step < warp_size; step *= 2) {
    if (step < lanes) {
      sum += from_lane(sum, lane_in_warp() ^ step);
    }
  }
  if (leads) {
    const T unknown = values.unit ? sum : pivot.into(sum);
    post(near_box, unknown);
    post(far_box, unknown);
    *x = unknown;
  }
}

/// A band makes whole sectors of the columns' loads, but leaves a block fewer levels. So it serves
/// where the levels are wide enough to keep the GPU's memory busy.
template <class T>
int band_bits_for(const cuda_executor& ex, const solve_order& order, const solve_sides<T>& sides) {
  const bool busy = order.slice_count * sides.width >= order.depth * ex.multiprocessors * 4;
  return busy ? bit_width(static_cast<uint32_t>(smaller<int64_t>(sides.width, 4))) - 1 : 0;
}

int64_t units_for(int64_t boxes, std::size_t value_bytes) {
  return 1 + ceil_div<int64_t>(boxes * static_cast<int64_t>(value_bytes), sizeof(unit));
}

}  // namespace

void reserve_substitution(cuda_executor& ex, const solve_order& order, std::size_t value_bytes) {
  ex.scratch<unit>(scratch_area::second_factor, units_for(order.count, value_bytes));
}

template <class T>
void substitute(cuda_executor& ex, const solve_order& order, const solve_values<T>& values,
                const solve_sides<T>& sides) {
  // Columns go side by side, and so share the time of the chain of levels.
  constexpr int64_t most_boxes = int64_t{1} << 25;
  const int band_bits = band_bits_for(ex, order, sides);
  const int64_t most_columns = larger<int64_t>(most_boxes / order.count >> band_bits, 1)
                               << band_bits;
  for (int64_t first = 0; first < sides.width; first += most_columns) {
    solve_sides<T> panel = sides;
    panel.width = smaller(most_columns, sides.width - first);
    panel.b.data = static_cast<const T*>(sides.b.data) + sides.b.steps(0, 0, first);
    panel.x += sides.steps(0, 0, first);
    const int64_t bands = ceil_div(panel.width, int64_t{1} << band_bits);
    const int64_t units = units_for(order.count * bands << band_bits, sizeof(T));
    unit* const scratch = ex.scratch<unit>(scratch_area::second_factor, units);
    for_each(ex, units, [=] __device__(int64_t i) { scratch[i] = {}; });
    launch(ex,
           {.blocks = ceil_div<int64_t>(order.slice_count, solve_threads / warp_size >> band_bits) *
                      bands,
            .threads = solve_threads,
            .early = true},
           substitute_kernel<T>, order, values, panel, band_bits, scratch, ex.faults());
  }
}

#define INSTANTIATE(T)                                                                 \
  template void substitute(cuda_executor&, const solve_order&, const solve_values<T>&, \
                           const solve_sides<T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
