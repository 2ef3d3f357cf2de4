// Planning a triangular solve, and laying out its values.
#pragma once

#include "core/substitution.hpp"
#include "portable/gather.hpp"
#include "portable/triangular/blocks.hpp"

namespace stipple::detail {

struct solve_schedule {
  /// Points into the buffers.
  solve_order order;
  bool upper = false;
  bool unit = false;
  index_buffer rows;
  index_buffer offsets;
  buffer<int32_t> needs;
  buffer<slice_quartet> slices;
  buffer<thread_step> steps;
  /// If the source's values lie in rows as they are; else `blocks` or `gather` lays them out.
  index_buffer anchors;
  shared_blocks blocks;
  value_gather gather;

  [[nodiscard]] bool is_anchored() const { return anchors.array().data != nullptr; }
  [[nodiscard]] bool shares_blocks() const { return blocks.starts.array().data != nullptr; }
  [[nodiscard]] int64_t value_count() const { return order.entries + (unit ? 0 : order.count); }

  [[nodiscard]] std::size_t bytes() const {
    return rows.storage.bytes() + offsets.storage.bytes() + needs.bytes() + slices.bytes() +
           steps.bytes() + anchors.storage.bytes() + blocks.starts.storage.bytes() +
           blocks.positions.storage.bytes() + gather.sources.storage.bytes() +
           gather.runs.storage.bytes();
  }

  template <class T>
  [[nodiscard]] solve_values<T> values_from(const T* values, bool laid_out) const {
    return {values, laid_out ? index_array{} : anchors.array(), upper, unit};
  }
};

/// `a` is a triangle of `rows`, which are at least one and have a diagonal unless it is `unit`.
/// Waits.
template <class Executor>
solve_schedule schedule_solve(Executor& ex, const row_order& rows, const triangle_pattern& a,
                              bool unit, const block_steps& blocks);

/// Copies the source's values into the order of the solve.
template <class Executor, class T>
void lay_out_values(Executor& ex, const solve_schedule& schedule, const T* from, T* to);

/// Records each element of a stored diagonal that is zero or not finite.
template <class Executor, class T>
void examine_diagonal(Executor& ex, const solve_order& order, const solve_values<T>& values);

}  // namespace stipple::detail
