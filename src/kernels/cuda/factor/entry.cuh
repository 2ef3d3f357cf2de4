// One entry of the factors, by a whole warp: the given value, less the products of its row of L
// with its column of U. The entries of a long row then go side by side, each as soon as its terms
// exist.
#pragma once

#include "kernels/cuda/factor/columns.cuh"
#include "kernels/cuda/factor/handover.cuh"
#include "kernels/cuda/factor/ordered_sum.cuh"
#include "kernels/cuda/factor/shape.cuh"
#include "portable/factor/pivots.hpp"

namespace stipple::detail {

/// The columns of U as the rows of a lower triangle. In IC they are the rows of L.
struct upper_columns {
  triangle_pattern pattern;
  /// For ILU, where their entries lie among the factors.
  value_map map;
};

template <class T, bool Cholesky>
class entry_worker {
 public:
  /// `products` is shared memory for a value of each lane.
  __device__ entry_worker(const factor_job<T>& job, const upper_columns& upper, T* products)
      : job_(job), upper_(upper), products_(products) {}

  __device__ void work(int row, int slot) const {
    const row_judge<T> judge{job_.rule, job_.tally};
    const int64_t start = job_.lower.rows.starts()[row];
    const int64_t column = job_.lower.rows.column(start + slot);
    T given = job_.values[start + slot];
    if (column == row) {
      given = judge.starting_pivot(given);
    }
    const T* const pivot = job_.factors + job_.lower.diagonal_of(column);
    strided_run in_row = job_.lower.entries_of(row);
    in_row.count = smaller<int64_t>(in_row.count, slot);
    const T total = with_terms(Cholesky ? T{} : given, in_row, upper_.pattern.entries_of(column));
    if (lane_in_warp() != 0) {
      return;
    }
    T entry = Cholesky ? given - (column == row ? T{real_part(total)} : total) : total;
    if (column == row) {
      const T diagonal = judge.diagonal_for(entry);
      hand_over(job_.factors + start + slot, diagonal);
      judge.examine(row, entry, diagonal);
      return;
    }
    if (column < row) {
      const T divisor = awaited(pivot, pending<T>());
      entry = Cholesky ? real_quotient(entry, real_part(divisor)) : quotient(entry, divisor);
    }
    hand_over(job_.factors + start + slot, entry);
    if (!is_finite(entry)) {
      judge.refuse(row, pivot_problem::beside_not_finite);
    }
  }

 private:
  static constexpr int rounds = 4;

  __device__ static T awaited(const T* entry, T seen) {
    while (is_pending(seen)) {
      seen = look_at(entry);
    }
    return seen;
  }

  /// Walks the shorter side and searches the other.
  __device__ T with_terms(T total, strided_run in_row, strided_run in_column) const {
    const raw_columns of_row = raw_columns(job_.lower.rows.columns) + in_row.first;
    const raw_columns of_column = raw_columns(upper_.pattern.rows.columns) + in_column.first;
    const bool walks_row = in_row.count <= in_column.count;
    const raw_columns walked = walks_row ? of_row : of_column;
    const int rebase = (upper_.pattern.rows.base - job_.lower.rows.base) * (walks_row ? 1 : -1);
    const auto count = static_cast<uint32_t>(smaller(in_row.count, in_column.count));
    for (uint32_t first = 0; first < count; first += rounds * warp_size) {
      int32_t wanted[rounds];
      int found[rounds];
#pragma unroll
      for (int r = 0; r < rounds; ++r) {
        const uint32_t nth = first + r * warp_size + lane_in_warp();
        wanted[r] = nth < count ? walked[nth] + rebase : -1;
      }
      find_columns(wanted, walks_row ? of_column : of_row,
                   static_cast<int>(larger(in_row.count, in_column.count)), found);
      const T* lower[rounds];
      const T* upper[rounds];
      T left[rounds];
      T right[rounds];
#pragma unroll
      for (int r = 0; r < rounds; ++r) {
        const int64_t nth = first + r * warp_size + lane_in_warp();
        const int64_t crossing = in_column.first + (walks_row ? found[r] : nth);
        lower[r] = job_.factors + in_row.first + (walks_row ? nth : found[r]);
        upper[r] =
            job_.factors + (Cholesky || found[r] < 0 ? crossing : upper_.map.position_of(crossing));
      }
#pragma unroll
      for (int r = 0; r < rounds; ++r) {
        left[r] = found[r] >= 0 ? look_at(lower[r]) : T{};
        right[r] = found[r] >= 0 ? look_at(upper[r]) : T{};
      }
#pragma unroll
      for (int r = 0; r < rounds; ++r) {
        const T product =
            awaited(lower[r], left[r]) * conjugate_if(Cholesky, awaited(upper[r], right[r]));
        total = with_products<Cholesky>(total, lane_group(warp_size), products_, product,
                                        found[r] >= 0);
        __syncwarp();
      }
    }
    return total;
  }

  const factor_job<T>& job_;
  const upper_columns& upper_;
  T* products_;
};

}  // namespace stipple::detail
