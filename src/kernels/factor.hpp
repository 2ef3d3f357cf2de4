// ILU(0) and IC(0) on rows whose columns strictly ascend. Both back ends take each element's terms
// in the order of their columns, and round every product, so they find the same numbers.
#pragma once

#include <optional>

#include "exec/cpu/executor.hpp"
#include "exec/cuda/executor.hpp"
#include "portable/factor/job.hpp"

namespace stipple::detail {

/// Tasks in an order in which each needs only earlier ones. They are taken by tickets, so the first
/// that is unfinished is always in the hands of a running thread, and has nothing to wait for.
struct row_schedule {
  int64_t tasks = 0;
  /// On the CPU, the row where each task begins, and then the number of rows. On a GPU, the row of
  /// each group of lanes, or -1; with none, task n is row n.
  buffer<int32_t> rows;
  /// A power of two. On the CPU, columns that meet in one row are closer than this. On a GPU, it
  /// is the lanes of a row.
  int64_t width = 0;
  /// On a GPU, enough to keep ahead of the rows that can finish. More would only wait.
  int64_t warps = 0;
  /// On a GPU, the most entries that it works on in a row.
  int64_t longest = 0;
  /// On a GPU, if some rows are too long for a warp, the tasks in place of `rows`: each is a row or
  /// one entry. ILU then needs the transpose.
  index_buffer parts;
  row_order transpose;
  split_rows transpose_split;
};

struct scheduled_rows {
  split_rows split;
  row_schedule schedule;
};

/// Takes a square pattern with entries, which need not have been validated. Gives nothing unless it
/// is valid, its columns strictly ascend and every row stores its diagonal; nor if its entries
/// are blocks, of a side above one, that the kernel has no room for. Waits.
std::optional<scheduled_rows> schedule_rows(cpu_executor& ex, const csr_pattern& a, bool cholesky,
                                            int side);
std::optional<scheduled_rows> schedule_rows(cuda_executor& ex, const csr_pattern& a, bool cholesky,
                                            int side);

template <class T>
void eliminate(cpu_executor& ex, const row_schedule& schedule, const factor_job<T>& job);

template <class T>
void eliminate(cuda_executor& ex, const row_schedule& schedule, const factor_job<T>& job);

}  // namespace stipple::detail
