// Counting the slots of targets, where the lengths of rows settle that.
#include "exec/parallel.hpp"
#include "portable/convert/targets.hpp"

namespace stipple::detail {
namespace {

target_outline outline_of(run_starts starts, int64_t groups) {
  return {.offsets = std::move(starts.offsets), .groups = groups, .count = starts.total};
}

}  // namespace

template <class Executor>
target_outline outline_slices(Executor& ex, const csr_pattern& a, int64_t slice_rows) {
  const int64_t slices = ceil_div(a.rows, slice_rows);
  const auto widths = ex.template allocate<uint64_t>(slices);
  uint64_t* const width_of = widths.data();
  ex.clear(width_of, widths.bytes());
  const index_reader offsets = a.starts();
  const int64_t rows = a.rows;
  constexpr int64_t step_rows = 32;
  const int64_t steps_a_slice = ceil_div(slice_rows, step_rows);
  for_each(ex, slices * steps_a_slice, [=] STIPPLE_WORKER(int64_t step) {
    const int64_t slice = step / steps_a_slice;
    const int64_t first = slice * slice_rows + step % steps_a_slice * step_rows;
    const int64_t last = smaller(smaller(first + step_rows, (slice + 1) * slice_rows), rows);
    int64_t width = 0;
    for (int64_t row = first; row < last; ++row) {
      width = larger(width, offsets[row + 1] - offsets[row]);
    }
    raise_to(width_of[slice], static_cast<uint64_t>(width));
  });
  return outline_of(lay_out(ex, slices,
                            [=] STIPPLE_WORKER(int64_t slice) {
                              return static_cast<int64_t>(width_of[slice]) * slice_rows;
                            }),
                    slices);
}

template <class Executor>
target_outline outline_overflow(Executor& ex, const csr_pattern& a, int64_t width) {
  const index_reader offsets = a.starts();
  return outline_of(lay_out(ex, a.rows,
                            [=] STIPPLE_WORKER(int64_t row) {
                              return larger<int64_t>(0, offsets[row + 1] - offsets[row] - width);
                            }),
                    a.rows);
}

template <class Executor>
target_outline outline_rows(Executor& ex, const ell_pattern& a) {
  return outline_of(
      lay_out(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) { return a.entries_of(row).count; }),
      a.rows);
}

template <class Executor>
target_outline outline_rows(Executor& ex, const block_pattern& a) {
  const csr_pattern blocks = pattern_of_blocks(a);
  const divider by_height(a.height);
  const int64_t breadth = a.breadth;
  const int64_t overhang = blocks.cols * breadth - a.cols;
  return outline_of(lay_out(ex, a.rows,
                            [=] STIPPLE_WORKER(int64_t row) {
                              const int64_t first = blocks.starts()[by_height(row)];
                              const int64_t last = blocks.starts()[by_height(row) + 1];
                              const bool overhangs = overhang > 0 && first < last &&
                                                     blocks.column(last - 1) == blocks.cols - 1;
                              return (last - first) * breadth - (overhangs ? overhang : 0);
                            }),
                    a.rows);
}

template <class Executor>
void copy_indices(Executor& ex, index_reader from, int64_t count, index_writer to) {
  if (from.array.wide == to.wide && from.base == to.base) {
    ex.copy({from.array.data, count * index_bytes(to.wide), ex.space()}, to.data, ex.space());
  } else {
    for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) { to.set(i, from[i]); });
  }
}

template target_outline outline_slices(this_executor&, const csr_pattern&, int64_t);
template target_outline outline_overflow(this_executor&, const csr_pattern&, int64_t);
template target_outline outline_rows(this_executor&, const ell_pattern&);
template target_outline outline_rows(this_executor&, const block_pattern&);
template void copy_indices(this_executor&, index_reader, int64_t, index_writer);

}  // namespace stipple::detail
