// Between rows and the formats that are stored slot by slot.
#include "exec/parallel.hpp"
#include "portable/convert/targets.hpp"

namespace stipple::detail {
namespace {

/// A row may be past the last, and longer than the target is wide.
template <class Mover>
struct slot_writer {
  index_reader offsets;
  index_reader columns;
  int64_t rows;
  index_writer to_columns;
  /// Less the base. Where rows end by their lengths, PSBLAS expects padding within the matrix.
  int64_t padding;
  Mover mover;

  STIPPLE_WORKER void operator()(int64_t row, int64_t slot, int64_t to) const {
    const int64_t from = offsets[smaller(row, rows)] + slot;
    const bool filled = from < offsets[smaller(row + 1, rows)];
    const int64_t column = filled ? columns[from] : padding;
    mover.store(to, filled ? mover.load(from) : mover.padding());
    to_columns.set(to, column);
  }
};

/// The columns of `a` ascend.
void write_lengths(this_executor& ex, const csr_pattern& a, const ell_pattern& to) {
  const index_writer lengths = writer_of(to.lengths);
  const index_writer diagonals = writer_of(to.diagonals);
  for_each(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) {
    const int64_t first = a.starts()[row];
    const int64_t last = a.starts()[row + 1];
    lengths.set(row, last - first);
    if (diagonals.data != nullptr) {
      const int64_t at = partition_point(first, last, [&](int64_t i) { return a.column(i) < row; });
      diagonals.set(row, at < last && a.column(at) == row ? at - first + 1 : 0);
    }
  });
}

}  // namespace

template <class Executor, class Mover>
void write_target(Executor& ex, const csr_pattern& a, const target_outline& outline,
                  const ell_pattern& to, Mover mover) {
  const slot_writer<Mover> write{a.starts(),
                                 {a.columns, a.base},
                                 a.rows,
                                 writer_of(to.columns, to.base),
                                 to.counted ? 0 : ell_padding - to.base,
                                 mover};
  const int64_t pitch = to.pitch;
  if (to.sliced) {
    const index_reader starts = outline.offsets.reader();
    copy_indices(ex, starts, outline.groups + 1, writer_of(to.offsets.array, to.offsets.base));
    for_each_in_rows(ex, starts, outline.groups, to.stored,
                     [=] STIPPLE_WORKER(int64_t slice, int64_t position) {
                       const int64_t within = position - starts[slice];
                       write(slice * pitch + within % pitch, within / pitch, position);
                     });
  } else {
    for_each_cell(ex, pitch, to.width, [=] STIPPLE_WORKER(int64_t row, int64_t slot) {
      write(row, slot, slot * pitch + row);
    });
  }
  if (to.counted) {
    write_lengths(ex, a, to);
  }
}

template <class Executor, class Mover>
void write_target(Executor& ex, const csr_pattern& a, const target_outline& outline,
                  const hybrid_pattern& to, Mover mover) {
  write_target(ex, a, outline, to.regular, mover);
  const index_reader starts = outline.offsets.reader();
  const index_writer rows = writer_of(to.overflow.row_indices, to.base);
  const index_writer columns = writer_of(to.overflow.columns, to.base);
  const int64_t slots = to.regular.stored;
  for_each_in_rows(ex, starts, a.rows, outline.count, [=] STIPPLE_WORKER(int64_t row, int64_t i) {
    const int64_t from = a.starts()[row + 1] - (starts[row + 1] - i);
    const int64_t column = a.column(from);
    mover.store(slots + i, mover.load(from));
    rows.set(i, row);
    columns.set(i, column);
  });
}

template <class Executor, class Mover>
void write_target(Executor& ex, const ell_pattern& a, const target_outline& outline,
                  const csr_pattern& to, Mover mover) {
  const index_reader starts = outline.offsets.reader();
  const index_reader columns{a.columns, a.base};
  const index_writer to_columns = writer_of(to.columns, to.base);
  const int64_t pitch = a.pitch;
  copy_indices(ex, starts, a.rows + 1, writer_of(to.offsets, to.base));
  for_each_cell(ex, a.rows, a.width, [=] STIPPLE_WORKER(int64_t row, int64_t slot) {
    if (const int64_t at = starts[row] + slot; at < starts[row + 1]) {
      const int64_t column = columns[slot * pitch + row];
      mover.store(at, mover.load(slot * pitch + row));
      to_columns.set(at, column);
    }
  });
}

#define INSTANTIATE_FOR(From, To, Mover) \
  template void write_target(this_executor&, const From&, const target_outline&, const To&, Mover);
#define INSTANTIATE(Mover)                            \
  INSTANTIATE_FOR(csr_pattern, ell_pattern, Mover)    \
  INSTANTIATE_FOR(csr_pattern, hybrid_pattern, Mover) \
  INSTANTIATE_FOR(ell_pattern, csr_pattern, Mover)
STIPPLE_FOR_EACH_MOVER(INSTANTIATE)

}  // namespace stipple::detail
