#include "portable/convert/unite.hpp"

#include "exec/parallel.hpp"
#include "portable/convert/merge.hpp"
#include "portable/selection.hpp"

namespace stipple::detail {
namespace {

/// The distinct quotients of block columns in the block rows that each `height` rows overlap.
grouped_keys unite_columns(this_executor& ex, const block_pattern& a, int64_t height,
                           divider quotient) {
  const index_reader offsets{a.offsets, a.base};
  const index_reader columns{a.columns, a.base};
  const int64_t end = quotient(a.block_cols()) + 1;
  if (height % a.height == 0) {
    index_buffer keys = allocate_keys(ex, a.block_cols(), a.blocks);
    const index_writer to = keys.writer();
    for_each(
        ex, a.blocks,
        staged{[=] STIPPLE_WORKER(int64_t i) -> int64_t { return columns[i]; },
               [=] STIPPLE_WORKER(int64_t i, int64_t column) { to.set(i, quotient(column)); }});
    return unite(ex, {offsets, a.block_rows(), height / a.height, a.blocks, 0, end},
                 std::move(keys));
  }
  // A block row that straddles two groups is listed in both.
  const int64_t fan_in = (height + 2 * a.height - 2) / a.height;
  const int64_t run_count = ceil_div(a.rows, height) * fan_in;
  const int64_t source_height = a.height;
  const int64_t rows = a.rows;
  const divider group_of(fan_in);
  const divider source_row_of(a.height);
  const auto block_row_of = [=] STIPPLE_WORKER(int64_t run) {
    const int64_t group = group_of(run);
    const int64_t first_row = group * height;
    const int64_t block_row = source_row_of(first_row) + run - group * fan_in;
    return block_row * source_height < smaller(first_row + height, rows) ? block_row : -1;
  };
  const run_starts listed = lay_out(ex, run_count, [=] STIPPLE_WORKER(int64_t run) {
    const int64_t block_row = block_row_of(run);
    return block_row < 0 ? 0 : offsets[block_row + 1] - offsets[block_row];
  });
  const index_reader starts = listed.offsets.reader();
  index_buffer keys = allocate_keys(ex, a.block_cols(), listed.total);
  const index_writer to = keys.writer();
  for_each_in_rows(ex, starts, run_count, listed.total,
                   per_row{[=] STIPPLE_WORKER(int64_t run) -> int64_t {
                             return offsets[larger<int64_t>(block_row_of(run), 0)] - starts[run];
                           },
                           [=] STIPPLE_WORKER(int64_t shift, int64_t i) {
                             to.set(i, quotient(columns[i + shift]));
                           }});
  return unite(ex, {starts, run_count, fan_in, listed.total, 0, end}, std::move(keys));
}

/// From distinct block columns of `a` to those of the blocks of `breadth` that they overlap.
grouped_keys cover_columns(this_executor& ex, const block_pattern& a, const grouped_keys& united,
                           int64_t breadth) {
  const index_reader offsets = united.offsets.reader();
  const index_reader keys = united.keys.reader();
  const divider quotient(breadth);
  const int64_t source_breadth = a.breadth;
  const int64_t cols = a.cols;
  const auto end_of = [=] STIPPLE_WORKER(int64_t i) {
    return quotient(smaller((keys[i] + 1) * source_breadth, cols) - 1) + 1;
  };
  const auto sizes = ex.allocate<int64_t>(united.count + 1);
  int64_t* const starts = sizes.data();
  for_each_in_rows(ex, offsets, united.groups, united.count,
                   [=] STIPPLE_WORKER(int64_t group, int64_t i) {
                     const int64_t covered = i > offsets[group] ? end_of(i - 1) : 0;
                     starts[i] = end_of(i) - larger(covered, quotient(keys[i] * source_breadth));
                   });
  const int64_t count = sizes_to_offsets(ex, starts, united.count);

  grouped_keys result{ex.indices_up_to(count, united.groups + 1), ex.indices_up_to(cols, count),
                      united.groups, count};
  const index_writer to_offsets = result.offsets.writer();
  const index_writer to_keys = result.keys.writer();
  for_each(ex, united.groups + 1,
           [=] STIPPLE_WORKER(int64_t group) { to_offsets.set(group, starts[offsets[group]]); });
  for_each(ex, united.count, [=] STIPPLE_WORKER(int64_t i) {
    const int64_t end = starts[i + 1];
    const int64_t shift = end_of(i) - end;
    for (int64_t at = starts[i]; at < end; ++at) {
      to_keys.set(at, at + shift);
    }
  });
  return result;
}

/// A flag for each key that each group could have.
struct key_flags {
  int64_t groups;
  int64_t lowest;
  /// Of a group.
  int64_t range;
  keep_flags flags;

  key_flags(executor& ex, int64_t group_count, int64_t first_key, int64_t end_key)
      : groups(group_count),
        lowest(first_key),
        range(end_key - first_key),
        flags(allocate_flags(ex, groups * range)) {
    ex.clear(flags.data(), flags.bytes());
  }
};

grouped_keys list_flagged(this_executor& ex, const key_flags& all) {
  const int64_t groups = all.groups;
  const int64_t lowest = all.lowest;
  const int64_t range = all.range;
  const selection flagged = select(ex, all.flags, groups * range);
  grouped_keys result{ex.indices_up_to(flagged.count, groups + 1),
                      ex.indices_up_to(larger(1 - lowest, lowest + range), flagged.count), groups,
                      flagged.count};
  const selection_view kept = flagged.view();
  const index_writer offsets = result.offsets.writer();
  const index_writer keys = result.keys.writer();
  const auto words = ceil_div<int64_t>(groups * range, 32);
  for_each(ex, words + groups + 1, [=] STIPPLE_WORKER(int64_t word) {
    if (const int64_t group = word - words; group >= 0) {
      offsets.set(group, kept.rank(group * range));
      return;
    }
    int64_t place = kept.before[word];
    for (uint32_t left = kept.masks[word]; left != 0; left &= left - 1) {
      keys.set(place++, lowest + (32 * word + bit_width(left & -left) - 1) % range);
    }
  });
  return result;
}

/// One group needs no merging, if a flag for every diagonal costs no more than the entries.
grouped_keys mark_diagonals(this_executor& ex, const csr_pattern& a) {
  const int64_t lowest = 1 - a.rows;
  const key_flags diagonals(ex, 1, lowest, a.cols);
  std::uint8_t* const is_stored = diagonals.flags.data();
  for_each_in_rows(ex, a.starts(), a.rows, a.stored, [=] STIPPLE_WORKER(int64_t row, int64_t i) {
    raise_flag(is_stored[a.column(i) - row - lowest]);
  });
  return list_flagged(ex, diagonals);
}

/// Takes one wait and a few kernels, whatever the two shapes are.
[[maybe_unused]] grouped_keys mark_blocks(this_executor& ex, const block_pattern& a, int64_t height,
                                          int64_t breadth) {
  const key_flags blocks(ex, ceil_div(a.rows, height), 0, ceil_div(a.cols, breadth));
  std::uint8_t* const is_stored = blocks.flags.data();
  const int64_t pitch = blocks.range;
  const csr_pattern from = pattern_of_blocks(a);
  const divider by_height(height);
  const divider by_breadth(breadth);
  for_each_in_rows(ex, from.starts(), from.rows, from.stored,
                   [=] STIPPLE_WORKER(int64_t block_row, int64_t i) {
                     const int64_t top = block_row * a.height;
                     const int64_t left = from.column(i) * a.breadth;
                     const int64_t last_row = by_height(smaller(top + a.height, a.rows) - 1);
                     const int64_t last_column = by_breadth(smaller(left + a.breadth, a.cols) - 1);
                     STIPPLE_NO_UNROLLING
                     for (int64_t row = by_height(top); row <= last_row; ++row) {
                       STIPPLE_NO_UNROLLING
                       for (int64_t column = by_breadth(left); column <= last_column; ++column) {
                         is_stored[row * pitch + column] = 1;
                       }
                     }
                   });
  return list_flagged(ex, blocks);
}

}  // namespace

template <class Executor>
grouped_keys unite_blocks(Executor& ex, const block_pattern& a, int64_t height, int64_t breadth) {
  if constexpr (!Executor::is_serial) {
    // So many flags take about the room of the source and the result, and the time of a launch.
    const int64_t most_flags = smaller<int64_t>(10 * a.stored, 1 << 23);
    // One thread sets all the flags of a source block.
    const bool covers_few = ceil_div(a.height, height) <= 256 / ceil_div(a.breadth, breadth);
    if (a.stored > 0 && covers_few &&
        ceil_div(a.rows, height) <= most_flags / ceil_div(a.cols, breadth)) {
      return mark_blocks(ex, a, height, breadth);
    }
  }
  if (breadth % a.breadth == 0) {
    return unite_columns(ex, a, height, divider(breadth / a.breadth));
  }
  return cover_columns(ex, a, unite_columns(ex, a, height, divider(1)), breadth);
}

template <class Executor>
grouped_keys unite_diagonals(Executor& ex, const csr_pattern& a, int64_t slice_rows) {
  if (a.rows > 0 && slice_rows >= a.rows && a.cols <= a.rows + 4 * a.stored) {
    return mark_diagonals(ex, a);
  }
  index_buffer keys = allocate_keys(ex, larger(a.rows, a.cols), a.stored);
  const index_writer to = keys.writer();
  for_each_in_rows(ex, a.starts(), a.rows, a.stored,
                   [=] STIPPLE_WORKER(int64_t row, int64_t i) { to.set(i, a.column(i) - row); });
  return unite(ex, {a.starts(), a.rows, slice_rows, a.stored, -a.rows, a.cols}, std::move(keys));
}

template grouped_keys unite_blocks(this_executor&, const block_pattern&, int64_t, int64_t);
template grouped_keys unite_diagonals(this_executor&, const csr_pattern&, int64_t);

}  // namespace stipple::detail
