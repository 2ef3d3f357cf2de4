// The loops that portable code is written over. g++ builds such code for the CPU and nvcc builds
// it again for the GPU; `this_executor` names the back end of the current build.
//
//   for_each(ex, count, body(i))
//   for_each_stretch(ex, count, grain, body(first, last))              on the CPU, many grains
//   for_each_in_rows(ex, offsets, rows, entries, body(row, position))  balanced by entries
//   spread_rows(ex, offsets, rows, entries, row_indices, check(i))     checks each offset too
//   turn_cells<From>(ex, rows, slots, staged body(row, slot))          stores in the other order
//   for_each_team<Memory>(ex, count, body(team, memory, i))            see below
//   total(ex, count, number(i))                                        waits
//   largest(ex, count, number(i))                                      -1 if none; waits
//   write_starts(ex, count, size(i), starts)                           and their total; waits
//   sort_by_key(ex, keys, items, count, key_bits)                      stable
//   raise_flag(flag), raise_to(cell, value), record(log, kind, at)     from many bodies at once
//
// The bodies of for_each and for_each_in_rows may be `staged`, and the latter's `per_row`. Wide
// items need wide keys.
//
// A team is a GPU block or one CPU thread, with a Memory of its own that starts unwritten. All its
// members run the body; team.for_each(count, step(i)) shares steps among them and ends in a
// barrier.
#pragma once

#ifdef __CUDACC__
#include "exec/cuda/parallel.cuh"
#else
#include "exec/cpu/parallel.hpp"
#endif

namespace stipple::detail {

/// The first position where `holds` is true, or `count`. Waits.
template <class Predicate>
int64_t first_where(this_executor& ex, int64_t count, Predicate holds) {
  const int64_t from_end = largest(ex, count, [=] STIPPLE_WORKER(int64_t i) -> int64_t {
    return holds(i) ? count - 1 - i : -1;
  });
  return count - 1 - from_end;
}

/// Waits.
template <class Predicate>
bool none(this_executor& ex, int64_t count, Predicate holds) {
  return first_where(ex, count, holds) == count;
}

/// Turns `count` sizes into count + 1 offsets, and returns the last. Waits.
inline int64_t sizes_to_offsets(this_executor& ex, int64_t* sizes, int64_t count) {
  return write_starts(ex, count, [=] STIPPLE_WORKER(int64_t i) { return sizes[i]; }, sizes);
}

/// Where each of some runs begins when they are laid end to end, and then where the last ends.
struct run_starts {
  index_buffer offsets;
  int64_t total = 0;
};

/// Waits.
template <class Size>
run_starts lay_out(this_executor& ex, int64_t count, Size size_of) {
  index_buffer offsets = ex.allocate_indices(count + 1, true);
  const int64_t sum =
      write_starts(ex, count, size_of, static_cast<int64_t*>(offsets.writer().data));
  return {std::move(offsets), sum};
}

}  // namespace stipple::detail
