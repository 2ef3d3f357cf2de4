// ILU(0) and IC(0) on a GPU. A group of lanes keeps a row in shared memory, matches several rounds
// of it ahead, and only then waits for the values that those need. Long rows go by their entries.
#include "kernels/cuda/factor/entry.cuh"
#include "kernels/cuda/factor/handover.cuh"
#include "kernels/cuda/factor/ordered_sum.cuh"
#include "kernels/cuda/factor/rounds.cuh"
#include "kernels/cuda/factor/tickets.cuh"
#include "portable/factor/pivots.hpp"

namespace stipple::detail {
namespace {

constexpr int eager_looks = 8;
constexpr int patient_reach = 2;

template <class T>
struct warp_room {
  T values[entries_per_lane * warp_size];
  int32_t columns[entries_per_lane * warp_size];
  T products[warp_size];
};

struct row_tasks {
  const int32_t* rows;
  int64_t count;
  int lanes;
};

/// One row, as one of its lanes sees it.
template <class T, bool Cholesky, int Rounds>
class row_worker {
  using R = real_t<T>;

 public:
  /// `row` is negative for a group that only keeps its warp company.
  __device__ row_worker(const factor_job<T>& job, int lanes, warp_room<T>& room, int row)
      : job_(job),
        judge_{job.rule, job.tally},
        group_(lanes),
        index_(row),
        values_(room.values + group_.first * entries_per_lane),
        columns_(room.columns + group_.first * entries_per_lane),
        products_(room.products + group_.first) {
    if (row >= 0) {
      const word_reader<uint32_t> starts{job.lower.rows.starts()};
      row_.start = starts[row];
      row_.steps = static_cast<int>(__ldg(job.lower.splits + row) / 2);
      row_.length = Cholesky ? row_.steps + 1 : static_cast<int>(starts[row + 1] - row_.start);
    }
  }

  __device__ void work() {
    load();
    // Counted from the end, since the rows that finish last tend to be the nearest.
    for (int back = (warp_largest(row_.steps) + group_.size - 1) & -group_.size; back > 0;
         back -= group_.size) {
      const step_table<Cholesky> steps(job_.lower, group_, row_, row_.steps - back);
      const int rounds = steps.rounds();
      __syncwarp();
      const int most = warp_largest(rounds);
      for (int ahead = round_up(most, Rounds); ahead > 0; ahead -= Rounds) {
        take(steps.template match<Rounds>(rounds - ahead, columns_), ahead - most);
      }
    }
    __syncwarp();
    finish();
  }

 private:
  __device__ void load() {
    const raw_columns columns(job_.lower.rows.columns);
#pragma unroll 2
    for (int slot = group_.member; slot < row_.length; slot += group_.size) {
      const T value = job_.values[row_.start + slot];
      columns_[slot] = columns[row_.start + slot];
      values_[slot] = slot == row_.steps ? judge_.starting_pivot(value) : value;
    }
  }

  /// The first `idle` rounds match nothing in the whole warp.
  __device__ void take(const matches<Rounds>& found, int idle) {
    T other[Rounds];
#pragma unroll
    for (int r = 0; r < Rounds; ++r) {
      other[r] = found.slot[r] >= 0 ? look_at(job_.factors + found.position[r]) : T{};
    }
#pragma unroll
    for (int r = 0; r < Rounds; ++r) {
      if (r < idle) {
        continue;
      }
      for (int looks = 0; lanes_where(is_pending(other[r])) != 0; ++looks) {
        // A long wait is far from the rows that can finish, and must not take L2 from them.
        const int reach = looks < eager_looks ? Rounds : patient_reach;
#pragma unroll
        for (int later = r; later < Rounds; ++later) {
          if (later - r <= reach && is_pending(other[later])) {
            other[later] = look_at(job_.factors + found.position[later]);
          }
        }
      }
      const bool has_pivot = (found.pivots >> r) % 2 != 0;
      Cholesky ? gather_round(found.slot[r], other[r], has_pivot)
               : update_round(found.slot[r], other[r], has_pivot);
      __syncwarp();
    }
  }

  /// ILU: subtracts a multiple of the other row.
  __device__ void update_round(int slot, T other, bool has_pivot) {
    const T own = slot >= 0 ? values_[slot] : T{};
    if (has_pivot) {
      carried_ = quotient(own, other);
    }
    const T multiple = group_.from_member(carried_, 0);
    if (slot >= 0) {
      values_[slot] = has_pivot ? multiple : own - multiple * other;
    }
  }

  /// IC: the last lane adds up the products in their order.
  __device__ void gather_round(int slot, T other, bool has_pivot) {
    const T own = slot >= 0 ? values_[slot] : T{};
    const T sum = with_products<true>(carried_, group_, products_, own * conjugate_if(true, other),
                                      slot >= 0 && !has_pivot);
    if (group_.member == group_.size - 1) {
      carried_ = has_pivot ? T{} : sum;
      if (has_pivot) {
        const T entry = real_quotient(own - sum, real_part(other));
        values_[slot] = entry;
        squares_ += squared_magnitude(entry);
      }
    }
  }

  __device__ void finish() {
    T* const to = job_.factors + row_.start;
    bool finite = true;
    const auto publish = [&](int first, int last) {
      for (int slot = first + group_.member; slot < last; slot += group_.size) {
        const T value = values_[slot];
        hand_over(to + slot, value);
        finite &= is_finite(value);
      }
    };
    // What other rows wait for goes first.
    Cholesky ? publish(0, row_.steps) : publish(row_.steps + 1, row_.length);
    if (index_ >= 0 && group_.member == group_.size - 1) {
      const T pivot = Cholesky ? values_[row_.steps] - T{squares_} : values_[row_.steps];
      const T diagonal = judge_.diagonal_for(pivot);
      hand_over(to + row_.steps, diagonal);
      judge_.examine(index_, pivot, diagonal);
    }
    if constexpr (!Cholesky) {
      publish(0, row_.steps);
    }
    if (!finite) {
      judge_.refuse(index_, pivot_problem::beside_not_finite);
    }
  }

  const factor_job<T>& job_;
  row_judge<T> judge_;
  lane_group group_;
  int index_;
  own_row row_;
  T* values_;
  int32_t* columns_;
  T* products_;
  /// From round to round of a step: ILU's multiple in the first lane, or IC's sum in the last.
  T carried_{};
  R squares_ = 0;
};

template <class T, bool Cholesky>
__global__ void __launch_bounds__(warps_per_block* warp_size, 7)
    rows_kernel(const __grid_constant__ factor_job<T> job,
                const __grid_constant__ row_tasks tasks) {
  // As many at once as registers allow.
  constexpr int rounds = is_complex<T> ? 4 : 8;
  __shared__ warp_room<T> rooms[warps_per_block];
  take_tasks(*job.tally, tasks.count, [&](int64_t task) {
    const int64_t group = (task * warp_size + lane_in_warp()) >> first_lane(tasks.lanes);
    const int row = tasks.rows == nullptr ? static_cast<int>(task) : __ldg(tasks.rows + group);
    row_worker<T, Cholesky, rounds>(job, tasks.lanes, rooms[warp_in_block()], row).work();
  });
}

template <class T, bool Cholesky>
__global__ void __launch_bounds__(warps_per_block* warp_size, is_complex<T> ? 6 : 8)
    parts_kernel(const __grid_constant__ factor_job<T> job, const row_part* parts, int64_t count,
                 const __grid_constant__ upper_columns upper) {
  __shared__ warp_room<T> rooms[warps_per_block];
  take_tasks(*job.tally, count, [&](int64_t task) {
    warp_room<T>& room = rooms[warp_in_block()];
    if (const row_part part = parts[task]; part.slot == row_part::whole) {
      row_worker<T, Cholesky, 4>(job, warp_size, room, part.row).work();
    } else {
      entry_worker<T, Cholesky>(job, upper, room.products).work(part.row, part.slot);
    }
  });
}

template <class T>
void mark_pending(cuda_executor& ex, const factor_job<T>& job) {
  const csr_pattern a = job.lower.rows;
  if (!job.rule.cholesky) {
    check(cudaMemsetAsync(job.factors, pending_byte, a.stored * sizeof(T), stream_of(ex)));
    return;
  }
  for_each_in_rows(ex, a.starts(), a.rows, a.stored,
                   staged{[=] __device__(int64_t row, int64_t position) -> T {
                            const T value = job.values[position];
                            return a.column(position) > row ? value : pending<T>();
                          },
                          [=] __device__(int64_t /*row*/, int64_t position, T value) {
                            job.factors[position] = value;
                          }});
}

upper_columns upper_columns_of(const row_schedule& schedule, const triangle_pattern& lower,
                               bool cholesky) {
  return {cholesky ? lower : schedule.transpose_split.triangle(false), schedule.transpose.map};
}

}  // namespace

template <class T>
void eliminate(cuda_executor& ex, const row_schedule& schedule, const factor_job<T>& job) {
  if (job.block.side > 1) {
    eliminate_blocks(ex, schedule, job);
    return;
  }
  mark_pending(ex, job);
  const bool cholesky = job.rule.cholesky;
  if (const auto* const parts = static_cast<const row_part*>(schedule.parts.array().data)) {
    launch(ex, shape_for(ex, schedule), cholesky ? parts_kernel<T, true> : parts_kernel<T, false>,
           job, parts, schedule.tasks, upper_columns_of(schedule, job.lower, cholesky));
  } else {
    launch(ex, shape_for(ex, schedule), cholesky ? rows_kernel<T, true> : rows_kernel<T, false>,
           job, row_tasks{schedule.rows.data(), schedule.tasks, static_cast<int>(schedule.width)});
  }
}

#define INSTANTIATE(T) \
  template void eliminate(cuda_executor&, const row_schedule&, const factor_job<T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
