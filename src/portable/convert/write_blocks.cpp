// Cutting a matrix of blocks, or of entries, into blocks of another shape.
#include <algorithm>

#include "exec/parallel.hpp"
#include "portable/convert/block_steps.hpp"
#include "portable/convert/targets.hpp"
#include "portable/rows/rows.hpp"

namespace stipple::detail {
namespace {

/// Copies one row of each of a run of the target's blocks. The source's blocks in that row come in
/// the same order, so only the first needs a search.
template <class Word>
struct row_copier {
  Word rows;
  Word cols;
  block_steps<Word> from;
  word_reader<Word> offsets;
  word_reader<Word> columns;
  divider source_row_of;
  block_steps<Word> to;
  /// Zero unless the target is blocked ELL.
  Word block_row_step;
  word_reader<Word> starts;
  word_reader<Word> block_rows;
  word_reader<Word> block_columns;

  /// Blocks of one block row, and where the row being copied begins in the first.
  struct target_run {
    Word block;
    Word last;
    /// Blocks before it in the block row.
    Word earlier;
    Word position;
  };

  /// Calls move(the source's position, the target's).
  template <class Move>
  STIPPLE_WORKER void operator()(Word block, Word last, int down, const Move& move) const {
    while (block < last) {
      const Word block_row = block_rows[block];
      const Word row_end = smaller(last, starts[block_row + 1]);
      const Word row = block_row * to.height + down;
      if (row >= rows) {
        return;
      }
      const Word source_row = source_row_of(row);
      const Word source_shift = (row - source_row * from.height) * from.row_step;
      const Word shift = down * to.row_step + block_row * block_row_step;
      const Word earlier = block - starts[block_row];
      const target_run run{block, row_end, earlier,
                           shift + (block_row_step == 0 ? block : earlier) * to.slot_step};
      from.breadth == 1 ? copy_row<true>(run, source_row, source_shift, move)
                        : copy_row<false>(run, source_row, source_shift, move);
      block = row_end;
    }
  }

  /// One loop takes both sides' steps, so that a GPU's lanes stay together.
  template <bool OfEntries, class Move>
  STIPPLE_WORKER void copy_row(target_run run, Word source_row, Word source_shift,
                               const Move& move) const {
    auto [block, last, earlier, position] = run;
    const Word breadth = OfEntries ? 1 : from.breadth;
    const Word end = offsets[source_row + 1];
    Word left = block_columns[block] * to.breadth;
    Word source = offsets[source_row];
    const auto is_before = [&](Word k) { return (columns[k] + 1) * breadth <= left; };
    if (source < end && is_before(source)) {
      // Where blocks are full, each earlier one has taken its breadth of entries.
      source = OfEntries
                   ? partition_point_near<Word>(
                         source, end, smaller(source + earlier * to.breadth, end - 1), is_before)
                   : partition_point<Word>(source + 1, end, is_before);
    }
    for (Word across =
             !OfEntries && source < end ? larger<Word>(0, left - columns[source] * breadth) : 0;
         source < end;) {
      const Word column = columns[source] * breadth + across;
      while (column >= left + to.breadth) {
        if (++block == last) {
          return;
        }
        position += to.slot_step;
        left = block_columns[block] * to.breadth;
      }
      if (!OfEntries && column >= cols) {
        return;
      }
      move(source * from.slot_step + source_shift + across * from.column_step,
           position + (column - left) * to.column_step);
      const bool ends_block = ++across == breadth;
      source += ends_block ? 1 : 0;
      across = ends_block ? 0 : across;
    }
  }
};

void write_slot_columns(this_executor& ex, const target_outline& outline, const block_pattern& to) {
  const index_reader starts = outline.offsets.reader();
  const index_reader keys = outline.keys.reader();
  const index_writer columns = writer_of(to.columns, to.base);
  for_each(ex, to.blocks, [=] STIPPLE_WORKER(int64_t i) {
    const int64_t block_row = i / to.width;
    const int64_t block = starts[block_row] + i % to.width;
    columns.set(to.blocks_of(block_row).columns[i % to.width],
                block < starts[block_row + 1] ? keys[block] : ell_padding - to.base);
  });
}

template <class Word, class Mover>
void copy_blocks(this_executor& ex, const block_pattern& a, const target_outline& outline,
                 index_reader block_rows, const block_pattern& to, Mover mover) {
  // Small blocks are put together in the team's memory, and go out in order. Others are padded
  // where they are, just before the copy, so that they too go to memory only once.
  using item = decltype(mover.padding());
  constexpr int team_values = (24 << 10) / sizeof(item);
  using staging = std::array<item, this_executor::is_serial ? 1 : team_values>;
  const auto height = static_cast<int>(to.height);
  const auto size = static_cast<int>(to.height * to.breadth);
  const bool pads = to.compressed;
  const bool stages = pads && !this_executor::is_serial && size <= team_values;
  const int team_blocks = larger(1, team_values / size);
  const int run = smaller(team_blocks, ceil_div(team_blocks * height, this_team::threads));
  const auto count = static_cast<Word>(outline.count);
  const divider run_of(height);
  const row_copier<Word> copy{static_cast<Word>(a.rows),  static_cast<Word>(a.cols),
                              block_steps<Word>(a),       {{a.offsets, a.base}},
                              {{a.columns, a.base}},      divider(a.height),
                              block_steps<Word>(to),      static_cast<Word>(to.value_row_step),
                              {outline.offsets.reader()}, {block_rows},
                              {outline.keys.reader()}};
  for_each_team<staging>(
      ex, ceil_div<int64_t>(count, team_blocks),
      [=] STIPPLE_WORKER(this_team team, staging & memory, int64_t share) {
        const auto first = static_cast<Word>(share) * team_blocks;
        const auto blocks = static_cast<int>(smaller<Word>(team_blocks, count - first));
        const Word origin = first * size;
        const auto put = [&](Word position, item value) {
          if (!this_executor::is_serial && stages) {
            memory[position - origin] = value;
          } else {
            mover.store(position, value);
          }
        };
        team.for_each(pads ? blocks * size : 0, [&](int i) { put(origin + i, mover.padding()); });
        team.for_each(ceil_div(blocks, run) * height, [&, copy](int i) {
          const int n = run_of(i);
          copy(first + n * run, first + smaller((n + 1) * run, blocks), i - n * height,
               [&](Word read, Word written) { put(written, mover.load(read)); });
        });
        team.for_each(stages ? blocks * size : 0,
                      [&](int i) { mover.store(origin + i, memory[i]); });
      });
}

#ifndef __CUDACC__

/// Whether CSR goes to BSR, and each thread can have a table with every block column.
bool suits_tables(const cpu_executor& ex, const block_pattern& a, const block_pattern& to) {
  return a.compressed && a.height * a.breadth == 1 && to.compressed && a.cols <= narrow_max &&
         to.block_cols() <= 2 * a.stored / ex.parts_for(to.stored);
}

/// `origins` gets, for each block of the row at hand, where column zero would lie if the block
/// reached that far. An entry then needs neither a search nor a branch.
template <class I, class Mover>
void place_block_rows(const block_pattern a, const I* columns, const target_outline& outline,
                      const block_pattern to, int64_t first, int64_t last, int64_t* origins,
                      const Mover mover) {
  const index_reader starts = outline.offsets.reader();
  const index_reader keys = outline.keys.reader();
  const divider by_breadth(to.breadth);
  const int64_t size = to.height * to.breadth;
  for (int64_t block_row = first; block_row < last; ++block_row) {
    const int64_t first_block = starts[block_row];
    const int64_t last_block = starts[block_row + 1];
    for (int64_t block = first_block; block < last_block; ++block) {
      origins[keys[block]] = block * size - keys[block] * to.breadth * to.column_step;
    }
    for (int64_t i = first_block * size; i < last_block * size; ++i) {
      mover.store(i, mover.padding());
    }
    const int64_t top = block_row * to.height;
    for (int64_t row = top; row < smaller(top + to.height, a.rows); ++row) {
      const int64_t shift = (row - top) * to.row_step;
      for (int64_t i = a.start_of(row), end = a.start_of(row + 1); i < end; ++i) {
        const auto column = static_cast<int>(columns[i] - a.base);
        mover.store(origins[by_breadth(column)] + shift + column * to.column_step, mover.load(i));
      }
    }
  }
}

template <class Mover>
void place_by_tables(cpu_executor& ex, const block_pattern& a, const target_outline& outline,
                     const block_pattern& to, Mover mover) {
  const int parts = ex.parts_for(to.stored);
  const auto tables = ex.allocate<int64_t>(parts * to.block_cols());
  const auto first_block_row = [&, starts = outline.offsets.reader()](int part) {
    const int64_t block = part_start(outline.count, part, parts);
    return partition_point(0, outline.groups, [&](int64_t i) { return starts[i] < block; });
  };
  with_typed(a.columns, [&](const auto* columns) {
    for_each_part(parts, [&](int part) {
      place_block_rows(a, columns, outline, to, first_block_row(part), first_block_row(part + 1),
                       tables.data() + part * to.block_cols(), mover);
    });
  });
}

#endif

/// How many of the source's blocks one of the target's can overlap, in each direction.
struct overlap_shape {
  int64_t tall;
  int64_t wide;

  overlap_shape(const block_pattern& a, const block_pattern& to)
      : tall((to.height + 2 * a.height - 2) / a.height),
        wide((to.breadth + 2 * a.breadth - 2) / a.breadth) {}
};

/// For each of a team's target blocks, where it lies in the source's blocks that it overlaps.
template <class Word>
struct overlap_table {
  static constexpr int most_blocks = 256;
  static constexpr int most_overlaps = 2048;
  static constexpr Word missing = std::numeric_limits<Word>::min();

  struct alignas(16) corner {
    /// Within the first source block.
    int down;
    int across;
    /// Of the part within the matrix.
    int height;
    int breadth;
  };

  corner corners[most_blocks];
  /// The position that the target's corner would have, if the source's block reached that far.
  Word origins[most_overlaps];
};

/// Where few source blocks make up a target's, each of its values finds its own source.
template <class Word, class Mover>
void gather_blocks(this_executor& ex, const block_pattern& a, const target_outline& outline,
                   index_reader block_rows, const block_pattern& to, Mover mover) {
  using table = overlap_table<Word>;
  constexpr int team_values = 18 << 10;
  constexpr int loads = 4;
  const overlap_shape overlap(a, to);
  const auto wide = static_cast<int>(overlap.wide);
  const auto overlaps = static_cast<int>(overlap.tall * wide);
  const auto size = static_cast<int>(to.height * to.breadth);
  const int team_blocks = std::min(
      {larger(1, team_values / size), table::most_blocks, table::most_overlaps / overlaps});
  const bool by_row = to.column_step == 1;
  const auto line = static_cast<int>(by_row ? to.breadth : to.height);
  const block_steps<Word> from(a);
  const block_steps<Word> target(to);
  const divider by_overlaps(overlaps);
  const divider by_wide(wide);
  const divider by_size(size);
  const divider by_line(line);
  const divider by_height(a.height);
  const divider by_breadth(a.breadth);
  const word_reader<Word> offsets{{a.offsets, a.base}};
  const word_reader<Word> columns{{a.columns, a.base}};
  const index_reader block_columns = outline.keys.reader();
  const auto rows = static_cast<Word>(a.rows);
  const auto cols = static_cast<Word>(a.cols);
  const int64_t count = outline.count;
  for_each_team<table>(
      ex, ceil_div<int64_t>(count, team_blocks),
      [=] STIPPLE_WORKER(this_team team, table & found, int64_t share) {
        const int64_t first = share * team_blocks;
        const auto blocks = static_cast<int>(smaller<int64_t>(team_blocks, count - first));
        team.for_each(blocks * overlaps, [&](int i) {
          const int n = by_overlaps(i);
          const int lower = by_wide(i - n * overlaps);
          const auto top = static_cast<Word>(block_rows[first + n]) * target.height;
          const auto left = static_cast<Word>(block_columns[first + n]) * target.breadth;
          const Word row = by_height(top) + lower;
          const Word column = by_breadth(left) + (i - n * overlaps - lower * wide);
          const Word down = top - row * from.height;
          const Word across = left - column * from.breadth;
          if (i == n * overlaps) {
            found.corners[n] = {static_cast<int>(down), static_cast<int>(across),
                                static_cast<int>(smaller(rows - top, target.height)),
                                static_cast<int>(smaller(cols - left, target.breadth))};
          }
          found.origins[i] = table::missing;
          if (row * from.height < rows) {
            const Word end = offsets[row + 1];
            const Word at = partition_point<Word>(offsets[row], end,
                                                  [&](Word k) { return columns[k] < column; });
            if (at < end && columns[at] == column) {
              found.origins[i] =
                  at * from.slot_step + down * from.row_step + across * from.column_step;
            }
          }
        });
        // A step takes one place in each of a series of blocks.
        const int abreast = larger(1, by_size(this_team::threads));
        const auto origin = static_cast<Word>(first) * size;
        team.for_each(abreast * size, [&](int i) {
          const int first_block = by_size(i);
          const int place = i - first_block * size;
          const int outer = by_line(place);
          const int down = by_row ? outer : place - outer * line;
          const int across = by_row ? place - outer * line : outer;
          const Word shift = down * from.row_step + across * from.column_step;
          const auto source_in = [&](int n) -> Word {
            const auto corner = found.corners[n];
            const Word start = found.origins[n * overlaps + by_height(corner.down + down) * wide +
                                             by_breadth(corner.across + across)];
            return start != table::missing && down < corner.height && across < corner.breadth
                       ? start + shift
                       : -1;
          };
          for (int n = first_block; n < blocks; n += loads * abreast) {
            Word source[loads];
            decltype(mover.padding()) loaded[loads];
            for (int k = 0; k < loads; ++k) {
              source[k] = source_in(smaller(n + k * abreast, blocks - 1));
              loaded[k] = mover.load(larger<Word>(source[k], 0));
            }
            for (int k = 0; k < loads; ++k) {
              if (n + k * abreast < blocks) {
                mover.store(origin + (n + k * abreast) * size + place,
                            source[k] < 0 ? mover.padding() : loaded[k]);
              }
            }
          }
        });
      });
}

/// A thread for each row of a large block would leave most of a GPU's team idle.
[[maybe_unused]] bool gathers(const block_pattern& a, const block_pattern& to) {
  const overlap_shape overlap(a, to);
  const int64_t overlaps = overlap.tall * overlap.wide;
  return to.compressed && overlaps <= overlap_table<int>::most_overlaps &&
         to.height * to.breadth >= 2 * overlaps &&
         std::max({a.height, a.breadth, to.height, to.breadth}) <= 1024;
}

}  // namespace

template <class Executor, class Mover>
void write_target(Executor& ex, const block_pattern& a, const target_outline& outline,
                  const block_pattern& to, Mover mover) {
  const index_reader starts = outline.offsets.reader();
  if (to.compressed) {
    copy_indices(ex, starts, outline.groups + 1, writer_of(to.offsets, to.base));
    copy_indices(ex, outline.keys.reader(), outline.count, writer_of(to.columns, to.base));
  } else {
    write_slot_columns(ex, outline, to);
    for_each(ex, to.stored, [=] STIPPLE_WORKER(int64_t i) { mover.store(i, mover.padding()); });
  }
#ifndef __CUDACC__
  if (suits_tables(ex, a, to)) {
    place_by_tables(ex, a, outline, to, mover);
    return;
  }
#endif
  const index_buffer block_rows = ex.indices_up_to(outline.groups, outline.count);
  write_row_indices(ex, starts, outline.groups, outline.count, block_rows.writer());
  with_word(std::max({a.stored, to.stored, a.rows, a.cols}), [&]<class Word>(Word /*word*/) {
    if constexpr (!Executor::is_serial) {
      if (gathers(a, to)) {
        return gather_blocks<Word>(ex, a, outline, block_rows.reader(), to, mover);
      }
    }
    copy_blocks<Word>(ex, a, outline, block_rows.reader(), to, mover);
  });
}

#define INSTANTIATE(Mover)                                                                \
  template void write_target(this_executor&, const block_pattern&, const target_outline&, \
                             const block_pattern&, Mover);
STIPPLE_FOR_EACH_MOVER(INSTANTIATE)

}  // namespace stipple::detail
