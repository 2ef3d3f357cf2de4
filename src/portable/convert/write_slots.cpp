// Between rows and the formats that are stored slot by slot.
#include <algorithm>

#include "exec/parallel.hpp"
#include "portable/convert/targets.hpp"
#include "portable/rows/search.hpp"

namespace stipple::detail {
namespace {

/// Moves each column along with what `values` carries.
template <class Word, class Mover>
struct entry_mover {
  struct entry {
    decltype(Mover::padding()) value;
    Word column;
  };

  Mover values;
  word_reader<Word> from;
  index_writer to;
  /// Less the base.
  Word filler = 0;

  STIPPLE_SHARED entry load(Word position) const { return {values.load(position), from[position]}; }
  STIPPLE_SHARED entry padding() const { return {values.padding(), filler}; }
  STIPPLE_SHARED void store(Word position, entry item) const {
    values.store(position, item.value);
    to.set(position, item.column);
  }
};

/// Calls body(word, a mover of entries).
template <class Mover, class Body>
void move_entries(const layout& from, index_array columns, const layout& to, index_array to_columns,
                  int64_t padding, Mover mover, const Body& body) {
  with_word(std::max({from.stored, to.stored, from.rows, from.cols}), [&]<class Word>(Word word) {
    body(word, entry_mover<Word, Mover>{mover,
                                        {{columns, from.base}},
                                        writer_of(to_columns, to.base),
                                        static_cast<Word>(padding)});
  });
}

/// A row may be past the last, and longer than the target is wide. The source has entries.
template <class Word, class Mover>
struct slot_reader {
  word_reader<Word> offsets;
  Word rows;
  Mover mover;

  STIPPLE_WORKER auto operator()(int64_t row, int64_t slot) const -> decltype(mover.padding()) {
    const Word from = offsets[smaller(static_cast<Word>(row), rows)] + static_cast<Word>(slot);
    const Word end = offsets[smaller(static_cast<Word>(row) + 1, rows)];
    const auto item = mover.load(larger<Word>(smaller(from, end - 1), 0));
    return from < end ? item : mover.padding();
  }
};

template <class Word, class Mover>
void write_slots(this_executor& ex, const csr_pattern& a, const target_outline& outline,
                 const ell_pattern& to, Mover mover) {
  using item = decltype(mover.padding());
  const slot_reader<Word, Mover> read{{a.starts()}, static_cast<Word>(a.rows), mover};
  const auto pitch = static_cast<Word>(to.pitch);
  const index_reader starts = outline.offsets.reader();
  const divider by_pitch = to.by_pitch;
  if (a.stored == 0) {
    for_each(ex, to.stored,
             [=] STIPPLE_WORKER(int64_t i) { mover.store(static_cast<Word>(i), mover.padding()); });
  } else if (to.sliced) {
    for_each_in_rows(ex, starts, outline.groups, to.stored,
                     staged{[=] STIPPLE_WORKER(int64_t slice, int64_t position) -> item {
                              const auto within = static_cast<Word>(position - starts[slice]);
                              const Word slot = by_pitch(within);
                              return read((static_cast<Word>(slice) - slot) * pitch + within, slot);
                            },
                            [=] STIPPLE_WORKER(int64_t /*slice*/, int64_t position, item loaded) {
                              mover.store(static_cast<Word>(position), loaded);
                            }});
  } else {
    turn_cells<cell_order::row_by_row>(
        ex, pitch, to.width,
        staged{read, [=] STIPPLE_WORKER(int64_t row, int64_t slot, item loaded) {
                 mover.store(static_cast<Word>(slot) * pitch + static_cast<Word>(row), loaded);
               }});
  }
}

template <class Word, class Mover>
void read_slots(this_executor& ex, const ell_pattern& a, index_reader offsets, Mover mover) {
  using item = decltype(mover.padding());
  const word_reader<Word> starts{offsets};
  const auto pitch = static_cast<Word>(a.pitch);
  turn_cells<cell_order::slot_by_slot>(
      ex, a.rows, a.width,
      staged{[=] STIPPLE_WORKER(int64_t row, int64_t slot) -> item {
               // Padding all takes the first place, which stays in cache.
               const auto own = static_cast<Word>(row);
               const bool is_entry = slot < starts[own + 1] - starts[own];
               return mover.load(is_entry ? static_cast<Word>(slot) * pitch + own : 0);
             },
             [=] STIPPLE_WORKER(int64_t row, int64_t slot, item loaded) {
               const Word at = starts[static_cast<Word>(row)] + static_cast<Word>(slot);
               if (at < starts[static_cast<Word>(row) + 1]) {
                 mover.store(at, loaded);
               }
             }});
}

/// The columns of `a` ascend.
void write_lengths(this_executor& ex, const csr_pattern& a, const ell_pattern& to) {
  const index_writer lengths = writer_of(to.lengths);
  const index_writer diagonals = writer_of(to.diagonals);
  for_each(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) {
    const int64_t first = a.starts()[row];
    const int64_t last = a.starts()[row + 1];
    lengths.set(row, last - first);
    if (diagonals.data != nullptr) {
      const int64_t at = find_entry(a, row, row);
      diagonals.set(row, at < 0 ? 0 : at - first + 1);
    }
  });
}

}  // namespace

template <class Executor, class Mover>
void write_target(Executor& ex, const csr_pattern& a, const target_outline& outline,
                  const ell_pattern& to, Mover mover) {
  if (to.sliced) {
    copy_indices(ex, outline.offsets.reader(), outline.groups + 1,
                 writer_of(to.offsets.array, to.offsets.base));
  }
  // Where rows end by their lengths, PSBLAS expects padding within the matrix.
  move_entries(
      a, a.columns, to, to.columns, to.counted ? 0 : ell_padding - to.base, mover,
      [&]<class Word>(Word /*word*/, auto each) { write_slots<Word>(ex, a, outline, to, each); });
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
  copy_indices(ex, outline.offsets.reader(), a.rows + 1, writer_of(to.offsets, to.base));
  move_entries(a, a.columns, to, to.columns, 0, mover, [&]<class Word>(Word /*word*/, auto each) {
    read_slots<Word>(ex, a, {to.offsets, to.base}, each);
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
