// ILU(0) and IC(0) of BSR on a GPU. A warp keeps a block row in shared memory, and matches whole
// blocks. Each element takes the terms that it would in CSR, in the same order.
#include "kernels/cuda/factor/handover.cuh"
#include "kernels/cuda/factor/rounds.cuh"
#include "kernels/cuda/factor/tickets.cuh"
#include "portable/factor/pivots.hpp"

namespace stipple::detail {
namespace {

constexpr int rounds_at_once = 4;
constexpr int loads_at_once = 4;

/// For numbers up to 2^14 and divisors up to 2^6.
struct small_divider {
  explicit small_divider(int divisor) : factor((1U << 20U) / divisor + 1) {}
  __device__ int operator()(int number) const {
    return static_cast<int>(__umulhi(number << 12, factor));
  }

  uint32_t factor;
};

struct block_tasks {
  const int32_t* rows;
  int64_t count;
  block_room room;
  small_divider by_side;
  small_divider by_area;
};

/// One block row, as one of its lanes sees it. Side is zero if it is known only at run time.
template <class T, bool Cholesky, int Side>
class block_row_worker {
 public:
  __device__ block_row_worker(const factor_job<T>& job, const block_tasks& tasks, std::byte* room,
                              int row)
      : job_(job), tasks_(tasks), judge_{job.rule, job.tally}, index_(row) {
    values_ = reinterpret_cast<T*>(room);
    others_ = values_ + tasks.room.longest * area();
    sums_ = others_ + warp_size * area();
    squares_ = sums_ + area();
    slots_ = reinterpret_cast<int32_t*>(squares_ + area());
    columns_ = slots_ + 2 * warp_size;
    positions_ = reinterpret_cast<uint32_t*>(slots_ + warp_size);
    const word_reader<uint32_t> starts{job.lower.rows.starts()};
    row_.start = starts[row];
    row_.steps = static_cast<int>(__ldg(job.lower.splits + row) / 2);
    stored_ = static_cast<int>(starts[row + 1] - row_.start);
    row_.length = Cholesky ? row_.steps + 1 : stored_;
  }

  __device__ void work() {
    load();
    const lane_group warp(warp_size);
    for (int first = row_.steps - round_up(row_.steps, warp_size); first < row_.steps;
         first += warp_size) {
      const step_table<Cholesky> steps(job_.lower, warp, row_, first);
      const int rounds = steps.rounds();
      for (int ahead = round_up(rounds, rounds_at_once); ahead > 0; ahead -= rounds_at_once) {
        const auto found = steps.template match<rounds_at_once>(rounds - ahead, columns_);
        STIPPLE_NO_UNROLLING
        for (int r = larger(0, ahead - rounds); r < rounds_at_once; ++r) {
          take(picked(found.slot, r), picked(found.position, r), (found.pivots >> r) % 2 != 0);
        }
      }
    }
    Cholesky ? finish_cholesky() : finish_lu();
    publish();
  }

 private:
  __device__ int side() const { return Side > 0 ? Side : job_.block.side; }
  __device__ int area() const { return side() * side(); }
  __device__ int over_side(int n) const {
    return Side > 0 ? static_cast<uint32_t>(n) / larger(Side, 1) : tasks_.by_side(n);
  }
  __device__ int over_area(int n) const {
    return Side > 0 ? static_cast<uint32_t>(n) / larger(Side * Side, 1) : tasks_.by_area(n);
  }

  /// Shared memory holds blocks by row. This is its own inverse.
  __device__ int as_stored(int n) const {
    if (!job_.block.by_column) {
      return n;
    }
    const int cell = n - over_area(n) * area();
    const int r = over_side(cell);
    return n - cell + (cell - r * side()) * side() + r;
  }

  template <class N>
  __device__ static N picked(const N (&numbers)[rounds_at_once], int which) {
    N result = numbers[0];
#pragma unroll
    for (int r = 1; r < rounds_at_once; ++r) {
      result = r == which ? numbers[r] : result;
    }
    return result;
  }

  __device__ T* diagonal_block() const { return values_ + row_.steps * area(); }

  __device__ void load() {
    const raw_columns columns(job_.lower.rows.columns);
    const int lane = lane_in_warp();
    for (int slot = lane; slot < row_.length; slot += warp_size) {
      columns_[slot] = columns[row_.start + slot];
    }
    const int64_t first = int64_t{row_.start} * area();
#pragma unroll 4
    for (int n = lane; n < stored_ * area(); n += warp_size) {
      const T value = job_.values[first + n];
      // IC only copies the blocks right of the diagonal.
      (n < row_.length * area() ? values_[as_stored(n)] : job_.factors[first + n]) = value;
    }
    for (int n = lane; Cholesky && n < area(); n += warp_size) {
      sums_[n] = squares_[n] = T{};
    }
    __syncwarp();
    if (lane < side()) {
      T& diagonal = diagonal_block()[lane * (side() + 1)];
      diagonal = judge_.starting_pivot(diagonal);
    }
    __syncwarp();
  }

  /// Waits for the listed blocks of the other row, and brings them into shared memory.
  __device__ void fetch(int blocks) {
    const int count = blocks * area();
    for (int first = lane_in_warp(); first - lane_in_warp() < count;
         first += loads_at_once * warp_size) {
      const T* from[loads_at_once];
      T value[loads_at_once];
#pragma unroll
      for (int i = 0; i < loads_at_once; ++i) {
        const int n = smaller(first + i * warp_size, count - 1);
        const int block = over_area(n);
        from[i] = job_.factors + int64_t{positions_[block]} * area() + (n - block * area());
        value[i] = first + i * warp_size < count ? pending<T>() : T{};
      }
      for (bool missing = true; lanes_where(missing) != 0;) {
#pragma unroll
        for (int i = 0; i < loads_at_once; ++i) {
          value[i] = is_pending(value[i]) ? look_at(from[i]) : value[i];
        }
        missing = false;
#pragma unroll
        for (int i = 0; i < loads_at_once; ++i) {
          missing |= is_pending(value[i]);
        }
      }
#pragma unroll
      for (int i = 0; i < loads_at_once; ++i) {
        if (first + i * warp_size < count) {
          others_[as_stored(first + i * warp_size)] = value[i];
        }
      }
    }
    __syncwarp();
  }

  __device__ void take(int slot, uint32_t position, bool is_pivot) {
    const uint32_t hits = lanes_where(slot >= 0);
    const bool has_pivot = lanes_where(is_pivot) != 0;
    if (slot >= 0) {
      slots_[count_ones(hits & lanes_below())] = slot;
      positions_[count_ones(hits & lanes_below())] = position;
    }
    __syncwarp();
    fetch(count_ones(hits));
    Cholesky ? gather_round(count_ones(hits), has_pivot)
             : update_round(count_ones(hits), has_pivot);
    __syncwarp();
  }

  /// ILU: the pivot's block comes first.
  __device__ void update_round(int blocks, bool has_pivot) {
    if (has_pivot) {
      multiples_ = values_ + slots_[0] * area();
      if (lane_in_warp() < side()) {
        T* const own = multiples_ + lane_in_warp() * side();
        for (int s = 0; s < side(); ++s) {
          own[s] = quotient(less_products(own[s], own, others_ + s, s), others_[s * (side() + 1)]);
        }
      }
      __syncwarp();
    }
    for (int n = (has_pivot ? area() : 0) + lane_in_warp(); n < blocks * area(); n += warp_size) {
      const int block = over_area(n);
      const int cell = n - block * area();
      const int row_first = over_side(cell) * side();
      T& entry = values_[slots_[block] * area() + cell];
      entry = less_products(entry, multiples_ + row_first, others_ + (n - row_first), side());
    }
  }

  /// Takes from `entry` the first products of a block's row with a block's column.
  __device__ T less_products(T entry, const T* row, const T* column, int count) const {
    for (int k = 0; k < count; ++k) {
      entry = entry - row[k] * column[k * side()];
    }
    return entry;
  }

  /// Adds to `sum` the first products of a block's row with the conjugate of another.
  __device__ static T plus_products(T sum, const T* row, const T* other, int count) {
    for (int k = 0; k < count; ++k) {
      sum += row[k] * conjugate_if(true, other[k]);
    }
    return sum;
  }

  /// IC: the pivot's block comes last.
  __device__ void gather_round(int blocks, bool has_pivot) {
    const int terms = blocks - (has_pivot ? 1 : 0);
    for (int cell = lane_in_warp(); cell < area(); cell += warp_size) {
      const int row_first = over_side(cell) * side();
      const T* const other = others_ + (cell - row_first) * side();
      T sum = sums_[cell];
#pragma unroll 2
      for (int block = 0; block < terms; ++block) {
        sum = plus_products(sum, values_ + slots_[block] * area() + row_first,
                            other + block * area(), side());
      }
      sums_[cell] = sum;
    }
    __syncwarp();
    if (!has_pivot) {
      return;
    }
    T* const found = values_ + slots_[terms] * area();
    if (lane_in_warp() < side()) {
      T* const own = found + lane_in_warp() * side();
      T* const sums = sums_ + lane_in_warp() * side();
      for (int s = 0; s < side(); ++s) {
        const T* const pivots = others_ + terms * area() + s * side();
        own[s] =
            real_quotient(own[s] - plus_products(sums[s], own, pivots, s), real_part(pivots[s]));
        sums[s] = T{};
      }
    }
    __syncwarp();
    for (int cell = lane_in_warp(); cell < area(); cell += warp_size) {
      const int row_first = over_side(cell) * side();
      squares_[cell] = plus_products(squares_[cell], found + row_first,
                                     found + (cell - row_first) * side(), side());
    }
  }

  // In the diagonal block, each lane has a row, and they go column by column.

  __device__ void finish_lu() {
    const int r = lane_in_warp();
    T* const block = diagonal_block();
    T* const own = block + r * side();
    for (int s = 0; s < side(); ++s) {
      if (r == s) {
        pivot_ = own[s];
        own[s] = judge_.diagonal_for(pivot_);
      }
      __syncwarp();
      if (r > s && r < side()) {
        const T multiple = own[s] = quotient(own[s], block[s * (side() + 1)]);
        for (int later = s + 1; later < side(); ++later) {
          own[later] = own[later] - multiple * block[s * side() + later];
        }
      }
      __syncwarp();
    }
    for (int n = r; n < (row_.length - row_.steps - 1) * side(); n += warp_size) {
      T* const column = block + (over_side(n) + 1) * area() + (n - over_side(n) * side());
      for (int down = 1; down < side(); ++down) {
        column[down * side()] =
            less_products(column[down * side()], block + down * side(), column, down);
      }
    }
    __syncwarp();
  }

  __device__ void finish_cholesky() {
    const int r = lane_in_warp();
    T* const block = diagonal_block();
    T* const own = block + r * side();
    for (int s = 0; s < side(); ++s) {
      const bool takes_part = r >= s && r < side();
      const T sum =
          takes_part ? plus_products(squares_[r * side() + s], own, block + s * side(), s) : T{};
      if (r == s) {
        pivot_ = own[s] - T{real_part(sum)};
        own[s] = judge_.diagonal_for(pivot_);
      }
      __syncwarp();
      if (takes_part && r > s) {
        own[s] = real_quotient(own[s] - sum, real_part(block[s * (side() + 1)]));
      }
      __syncwarp();
    }
  }

  __device__ void publish() {
    const int64_t first_row = int64_t{index_} * side();
    T* const to = job_.factors + int64_t{row_.start} * area();
    // From the end, which is what other rows wait for.
    for (int n = row_.length * area() - 1 - lane_in_warp(); n >= 0; n -= warp_size) {
      const T value = values_[as_stored(n)];
      hand_over(to + n, value);
      // In IC, such an entry has reached its pivot.
      if (!Cholesky && !is_finite(value)) {
        judge_.refuse(first_row + over_side(as_stored(n)) % side(),
                      pivot_problem::beside_not_finite);
      }
    }
    if (const int r = lane_in_warp(); r < side()) {
      judge_.examine(first_row + r, pivot_, diagonal_block()[r * (side() + 1)]);
    }
  }

  const factor_job<T>& job_;
  const block_tasks& tasks_;
  row_judge<T> judge_;
  int index_;
  own_row row_;
  int stored_;
  T* values_;
  /// The blocks of one round, their slots in the own row, and their positions.
  T* others_;
  int32_t* slots_;
  uint32_t* positions_;
  int32_t* columns_;
  /// ILU's block of L for the present step.
  T* multiples_ = nullptr;
  /// IC's sums for the present step, and for the diagonal block.
  T* sums_;
  T* squares_;
  /// Of this lane's row in the block.
  T pivot_{};
};

template <class T, bool Cholesky, int Side>
__global__ void __launch_bounds__(warps_per_block* warp_size, sizeof(T) > 8 ? 5 : 7)
    eliminate_blocks_kernel(const __grid_constant__ factor_job<T> job,
                            const __grid_constant__ block_tasks tasks) {
  extern __shared__ uint4 rooms[];
  std::byte* const room =
      reinterpret_cast<std::byte*>(rooms) + warp_in_block() * tasks.room.bytes(sizeof(T));
  take_tasks(*job.tally, tasks.count, [&](int64_t task) {
    const int row = tasks.rows == nullptr ? static_cast<int>(task) : __ldg(tasks.rows + task);
    block_row_worker<T, Cholesky, Side>(job, tasks, room, row).work();
  });
}

template <class T, int Side>
auto* kernel_for(bool cholesky) {
  return cholesky ? eliminate_blocks_kernel<T, true, Side>
                  : eliminate_blocks_kernel<T, false, Side>;
}

}  // namespace

template <class T>
void eliminate_blocks(cuda_executor& ex, const row_schedule& schedule, const factor_job<T>& job) {
  const int side = job.block.side;
  check(cudaMemsetAsync(job.factors, pending_byte, job.value_count() * sizeof(T), stream_of(ex)));
  const block_tasks tasks{schedule.rows.data(),
                          schedule.tasks,
                          {side, static_cast<int>(schedule.longest)},
                          small_divider(side),
                          small_divider(side * side)};
  launch_shape shape = shape_for(ex, schedule);
  shape.shared_bytes = warps_per_block * tasks.room.bytes(sizeof(T));
  auto* kernel = kernel_for<T, 0>(job.rule.cholesky);
  // The blocks of solid mechanics are the commonest.
  if constexpr (!is_complex<T>) {
    kernel = side == 3 ? kernel_for<T, 3>(job.rule.cholesky) : kernel;
  }
  launch(ex, shape, kernel, job, tasks);
}

#define INSTANTIATE(T) \
  template void eliminate_blocks(cuda_executor&, const row_schedule&, const factor_job<T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
