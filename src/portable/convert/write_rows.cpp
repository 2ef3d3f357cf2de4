// Targets that are written entry by entry.
#include "exec/parallel.hpp"
#include "portable/convert/targets.hpp"
#include "portable/rows/rows.hpp"

namespace stipple::detail {
namespace {

template <class Mover>
void pad(this_executor& ex, int64_t count, Mover mover) {
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) { mover.store(i, mover.padding()); });
}

void write_coordinates(this_executor& ex, const csr_pattern& a, const coo_pattern& to) {
  const index_writer rows = writer_of(to.row_indices, to.base);
  const index_writer columns = writer_of(to.columns, to.base);
  if (to.step == 1) {
    write_row_indices(ex, a.starts(), a.rows, a.stored, rows);
    copy_indices(ex, {a.columns, a.base}, a.stored, columns);
    return;
  }
  for_each_in_rows(ex, a.starts(), a.rows, a.stored, [=] STIPPLE_WORKER(int64_t row, int64_t i) {
    columns.set(2 * i, a.column(i));
    rows.set(2 * i, row);
  });
}

template <class Mover>
void move_in_order(this_executor& ex, int64_t count, Mover mover) {
  using item = decltype(mover.padding());
  for_each(ex, mover.is_in_place() ? 0 : count,
           staged{[=] STIPPLE_WORKER(int64_t i) -> item { return mover.load(i); },
                  [=] STIPPLE_WORKER(int64_t i, item loaded) { mover.store(i, loaded); }});
}

}  // namespace

template <class Executor, class Mover>
void write_target(Executor& ex, const csr_pattern& a, const csr_pattern& to, Mover mover) {
  copy_indices(ex, a.starts(), a.rows + 1, writer_of(to.offsets, to.base));
  copy_indices(ex, {a.columns, a.base}, a.stored, writer_of(to.columns, to.base));
  move_in_order(ex, a.stored, mover);
}

template <class Executor, class Mover>
void write_target(Executor& ex, const csr_pattern& a, const coo_pattern& to, Mover mover) {
  write_coordinates(ex, a, to);
  move_in_order(ex, a.stored, mover);
}

template <class Executor, class Mover>
void write_target(Executor& ex, const csr_pattern& a, const dense_pattern& to, Mover mover) {
  const int64_t pitch = to.pitch;
  if (const int64_t cols = to.cols; pitch == cols) {
    pad(ex, to.stored, mover);
  } else {
    for_each(ex, to.rows * cols, [=] STIPPLE_WORKER(int64_t i) {
      mover.store(i / cols * pitch + i % cols, mover.padding());
    });
  }
  for_each_in_rows(ex, a.starts(), a.rows, a.stored, [=] STIPPLE_WORKER(int64_t row, int64_t i) {
    mover.store(row * pitch + a.column(i), mover.load(i));
  });
}

template <class Executor, class Mover>
void write_target(Executor& ex, const csr_pattern& a, const target_outline& outline,
                  const diagonal_pattern& to, Mover mover) {
  const index_reader offsets = outline.offsets.reader();
  const index_reader diagonals = outline.keys.reader();
  if (to.sliced) {
    copy_indices(ex, offsets, outline.groups + 1, writer_of(to.offsets));
  }
  copy_indices(ex, diagonals, outline.count, writer_of(to.diagonals));
  pad(ex, to.stored, mover);
  const int64_t slice_rows = to.slice_rows;
  for_each_in_rows(ex, a.starts(), a.rows, a.stored, [=] STIPPLE_WORKER(int64_t row, int64_t i) {
    const int64_t slice = row / slice_rows;
    const int64_t diagonal = a.column(i) - row;
    const int64_t first = offsets[slice];
    const int64_t k = partition_point_near(first, offsets[slice + 1], first + i - a.starts()[row],
                                           [&](int64_t n) { return diagonals[n] < diagonal; });
    mover.store((k - slice) * slice_rows + row, mover.load(i));
  });
}

#define INSTANTIATE(Mover)                                                                     \
  template void write_target(this_executor&, const csr_pattern&, const csr_pattern&, Mover);   \
  template void write_target(this_executor&, const csr_pattern&, const coo_pattern&, Mover);   \
  template void write_target(this_executor&, const csr_pattern&, const dense_pattern&, Mover); \
  template void write_target(this_executor&, const csr_pattern&, const target_outline&,        \
                             const diagonal_pattern&, Mover);
STIPPLE_FOR_EACH_MOVER(INSTANTIATE)

}  // namespace stipple::detail
