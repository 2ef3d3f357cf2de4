// Moving values by a plan.
#pragma once

#include "portable/rows/rows.hpp"

namespace stipple::detail {

/// Each value of a target is the sum of a run of a source's, or without runs is one of them, or
/// zero where its source is negative.
struct value_gather {
  int device = executor::no_device;
  int64_t source_count = 0;
  int64_t target_count = 0;
  index_buffer sources;
  index_buffer runs;
  bool has_changes = false;
  /// If not empty, these of the source's values are gathered first, and `sources` refers to them.
  index_buffer first_pass;
  int64_t first_count = 0;
};

/// `placed` has, for each of `count` places, an entry of `rows` or -1. Waits.
template <class Executor>
value_gather plan_gather(Executor& ex, const row_order& rows, index_buffer placed, int64_t count);

/// On a GPU, gives a plan that reads all over a large source a first pass, which reads it a window
/// at a time. Also reserves its scratch. Waits.
template <class Executor>
void localize(Executor& ex, value_gather& plan, std::size_t value_bytes);

template <class Executor, class T>
void gather_values(Executor& ex, const value_gather& plan, const T* from, T* to);

template <class Executor, class T>
void gather_values(Executor& ex, summed_source<T> from, int64_t count, T* to);

}  // namespace stipple::detail
