// Cutting a matrix of blocks into entries.
#include <algorithm>

#include "exec/parallel.hpp"
#include "portable/convert/block_steps.hpp"
#include "portable/convert/targets.hpp"

namespace stipple::detail {
namespace {

/// Where no block overhangs the matrix, every value is an entry, and rows need no counting.
void write_offsets_of_whole(this_executor& ex, const block_pattern& a, index_writer offsets) {
  const index_reader starts{a.offsets, a.base};
  const divider by_height(a.height);
  for_each(ex, a.rows + 1, [=] STIPPLE_WORKER(int64_t row) {
    const int64_t block_row = by_height(row);
    const int64_t down = row - block_row * a.height;
    const int64_t first = starts[block_row];
    const int64_t last = starts[block_row + (down > 0 ? 1 : 0)];
    offsets.set(row, (first * a.height + (last - first) * down) * a.breadth);
  });
}

#ifndef __CUDACC__

/// Takes the rows that begin from entry `first` up to `last`. A Breadth of zero stands for any.
template <int Breadth, class I, class Mover>
void copy_rows_of_blocks(const block_pattern a, const index_reader starts, int64_t first,
                         int64_t last, I* columns, int base, const Mover mover) {
  const int64_t breadth = Breadth > 0 ? Breadth : a.breadth;
  const index_reader block_columns{a.columns, a.base};
  const divider by_height(a.height);
  for (int64_t row = partition_point(0, a.rows, [&](int64_t r) { return starts[r] < first; });
       starts[row] < last; ++row) {
    const int64_t block_row = by_height(row);
    const int64_t shift = (row - block_row * a.height) * a.row_step;
    const int64_t end = starts[row + 1];
    int64_t block = a.start_of(block_row);
    int64_t position = starts[row];
    const auto copy = [&](int64_t count) {
      const int64_t left = block_columns[block] * breadth + base;
      for (int64_t i = 0; i < count; ++i) {
        mover.store(position + i,
                    mover.load(block * a.value_slot_step + shift + i * a.column_step));
        columns[position + i] = static_cast<I>(left + i);
      }
    };
    for (; position + breadth <= end; position += breadth, ++block) {
      copy(breadth);
    }
    if (position < end) {
      copy(end - position);
    }
  }
}

template <class Mover>
void copy_entries(cpu_executor& ex, const block_pattern& a, const csr_pattern& to, Mover mover) {
  with_typed(to.columns, [&]<class I>(const I* /*columns*/) {
    const auto copy = a.breadth == 2   ? copy_rows_of_blocks<2, I, Mover>
                      : a.breadth == 3 ? copy_rows_of_blocks<3, I, Mover>
                                       : copy_rows_of_blocks<0, I, Mover>;
    for_each_range(ex, to.stored, to.stored, [&](int64_t first, int64_t last) {
      copy(a, to.starts(), first, last, static_cast<I*>(writer_of(to.columns).data), to.base,
           mover);
    });
  });
}

#else

/// Where a row's entries lie in the source.
template <class Word>
struct row_in_blocks {
  Word start;
  Word first_block;
  Word shift;
};

template <class Word, class Mover>
void copy_entries_by(this_executor& ex, const block_pattern& a, const csr_pattern& to,
                     Mover mover) {
  const block_steps<Word> from(a);
  const word_reader<Word> starts{to.starts()};
  const word_reader<Word> offsets{{a.offsets, a.base}};
  const word_reader<Word> columns{{a.columns, a.base}};
  const index_writer to_columns = writer_of(to.columns, to.base);
  const divider by_height(a.height);
  const divider by_breadth(a.breadth);
  for_each_in_rows(ex, to.starts(), to.rows, to.stored,
                   per_row{[=] STIPPLE_WORKER(int64_t any_row) -> row_in_blocks<Word> {
                             const auto row = static_cast<Word>(any_row);
                             const Word block_row = by_height(row);
                             return {starts[row], offsets[block_row],
                                     (row - block_row * from.height) * from.row_step};
                           },
                           [=] STIPPLE_WORKER(row_in_blocks<Word> row, int64_t position) {
                             const Word n = static_cast<Word>(position) - row.start;
                             const Word block = row.first_block + by_breadth(n);
                             const Word across = n - (block - row.first_block) * from.breadth;
                             const Word column = columns[block] * from.breadth + across;
                             mover.store(position, mover.load(block * from.slot_step + row.shift +
                                                              across * from.column_step));
                             to_columns.set(position, column);
                           }});
}

template <class Mover>
void copy_entries(this_executor& ex, const block_pattern& a, const csr_pattern& to, Mover mover) {
  with_word(std::max({a.stored, a.rows, a.cols}),
            [&]<class Word>(Word /*word*/) { copy_entries_by<Word>(ex, a, to, mover); });
}

#endif

}  // namespace

template <class Executor, class Mover>
void write_target(Executor& ex, const block_pattern& a, const target_outline& outline,
                  const csr_pattern& to, Mover mover) {
  const index_writer offsets = writer_of(to.offsets, to.base);
  if (outline.groups == 0) {
    write_offsets_of_whole(ex, a, offsets);
  } else {
    copy_indices(ex, outline.offsets.reader(), a.rows + 1, offsets);
  }
  copy_entries(ex, a, to, mover);
}

#define INSTANTIATE(Mover)                                                                \
  template void write_target(this_executor&, const block_pattern&, const target_outline&, \
                             const csr_pattern&, Mover);
STIPPLE_FOR_EACH_MOVER(INSTANTIATE)

}  // namespace stipple::detail
