// Each group's rows are merged in pairs, round after round, and repeats are then dropped. Every
// step takes an equal share of keys, however long the rows are.
#include "portable/convert/unite.hpp"

#include "core/divider.hpp"
#include "core/knob.hpp"
#include "exec/parallel.hpp"
#include "portable/selection.hpp"

namespace stipple::detail {
namespace {

/// Ascending runs of keys, end to end, `fan_in` of them to a group.
struct key_runs {
  index_reader starts;
  int64_t runs = 0;
  int64_t fan_in = 1;
  int64_t count = 0;

  STIPPLE_SHARED int64_t operator[](int64_t run) const { return starts[smaller(run, runs)]; }
  [[nodiscard]] int64_t groups() const { return ceil_div(runs, fan_in); }
};

/// Keys are stored four at a time, since a GPU's lanes are far apart.
template <class Key>
struct alignas(16) key_quad {
  Key at[4];
};

/// Merges neighbouring stretches of `span` runs, from any position on.
template <class Key, class Word>
struct pair_merger {
  const Key* keys;
  word_reader<Word> starts;
  Word runs;
  Word fan_in;
  Word span;
  /// For a first guess at the run of a position.
  double runs_a_key;
  Word next_run = 0;
  Word left = 0;
  Word middle = 0;
  Word right = 0;
  Word end = 0;

  STIPPLE_WORKER void start_at(Word position) {
    open(smaller(static_cast<Word>(runs_a_key * static_cast<double>(position)), runs - 1),
         position);
    const Word taken = position - left;
    const Word from_left = partition_point<Word>(
        larger<Word>(0, taken - (end - middle)), smaller(taken, middle - left),
        [&](Word n) { return keys[left + n] <= keys[middle + taken - 1 - n]; });
    left += from_left;
    right += taken - from_left;
  }

  STIPPLE_WORKER Key next() {
    if (left == middle && right == end) {
      open(next_run, end);
    }
    constexpr Key none = std::numeric_limits<Key>::max();
    const Key first = left < middle ? keys[left] : none;
    const Key second = right < end ? keys[right] : none;
    left += first <= second ? 1 : 0;
    right += first <= second ? 0 : 1;
    return smaller(first, second);
  }

  /// The pair that holds a position.
  STIPPLE_WORKER void open(Word guess, Word position) {
    const Word run = partition_point_near<Word>(0, runs, guess,
                                                [&](Word r) { return starts[r + 1] <= position; });
    const Word member = run % fan_in;
    const Word group_end = smaller(run - member + fan_in, runs);
    const Word first_run = run - (member & (2 * span - 1));
    next_run = first_run + smaller(2 * span, group_end - first_run);
    left = starts[first_run];
    middle = right = starts[smaller(first_run + span, group_end)];
    end = starts[next_run];
  }
};

template <class Word, class Key>
void merge_round(this_executor& ex, const key_runs& runs, int64_t span, const Key* from, Key* to) {
  const int64_t grain = knob("GRAIN", 16);
  const pair_merger<Key, Word> unopened{
      from,
      {runs.starts},
      static_cast<Word>(runs.runs),
      static_cast<Word>(smaller(runs.fan_in, runs.runs)),
      static_cast<Word>(span),
      static_cast<double>(runs.runs) / static_cast<double>(larger<int64_t>(runs.count, 1))};
  for_each_stretch(ex, runs.count, grain, [=] STIPPLE_WORKER(int64_t first, int64_t last) {
    pair_merger<Key, Word> merger = unopened;
    merger.start_at(static_cast<Word>(first));
    key_quad<Key> quad{};
    const auto count = static_cast<Word>(last - first);
    STIPPLE_NO_UNROLLING
    for (Word i = 0; i < ((count + 3) & -4); ++i) {
      const Key key = i < count ? merger.next() : 0;
      quad = {{quad.at[1], quad.at[2], quad.at[3], key}};
      if ((i & 3) == 3) {
        reinterpret_cast<key_quad<Key>*>(to + first)[i >> 2] = quad;
      }
    }
  });
}

template <class Key>
struct placed_key {
  Key key;
  int64_t place;
};

template <class Key>
grouped_keys drop_repeats(this_executor& ex, const key_runs& runs, const Key* keys) {
  const keep_flags flags = allocate_flags(ex, runs.count);
  std::uint8_t* const is_new = flags.data();
  for_each(
      ex, runs.count,
      staged{[=] STIPPLE_WORKER(int64_t i) -> Key { return keys[i] ^ keys[i == 0 ? 0 : i - 1]; },
             [=] STIPPLE_WORKER(int64_t i, Key change) { is_new[i] = change != 0 ? 1 : 0; }});
  const int64_t groups = runs.groups();
  for_each(ex, groups, [=] STIPPLE_WORKER(int64_t group) {
    if (runs[group * runs.fan_in] < runs[(group + 1) * runs.fan_in]) {
      is_new[runs[group * runs.fan_in]] = 1;
    }
  });
  const selection distinct = select(ex, flags, runs.count);

  grouped_keys result{ex.indices_up_to(distinct.count, groups + 1),
                      ex.allocate_indices(distinct.count, sizeof(Key) > sizeof(int32_t)), groups,
                      distinct.count};
  const selection_view kept = distinct.view();
  const index_writer offsets = result.offsets.writer();
  Key* const to = static_cast<Key*>(result.keys.writer().data);
  for_each(ex, groups + 1, [=] STIPPLE_WORKER(int64_t group) {
    offsets.set(group, kept.rank(runs[group * runs.fan_in]));
  });
  for_each(ex, runs.count,
           staged{[=] STIPPLE_WORKER(int64_t i) -> placed_key<Key> {
                    const int64_t rank = kept.rank(i);
                    return {keys[i], kept.has(i) ? rank : -1};
                  },
                  [=] STIPPLE_WORKER(int64_t /*i*/, placed_key<Key> found) {
                    if (found.place >= 0) {
                      to[found.place] = found.key;
                    }
                  }});
  return result;
}

index_buffer allocate_keys(this_executor& ex, int64_t largest_key, int64_t count) {
  return ex.indices_up_to(largest_key, round_up<int64_t>(count, 4));
}

grouped_keys unite(this_executor& ex, const key_runs& runs, index_buffer keys) {
  grouped_keys result;
  with_typed(keys.array(), [&]<class Key>(const Key* /*typed*/) {
    const auto typed = [](const index_buffer& all) { return static_cast<Key*>(all.writer().data); };
    index_buffer spare =
        ex.allocate_indices(runs.fan_in > 1 ? round_up<int64_t>(runs.count, 4) : 0, keys.wide);
    for (int64_t span = 1; span < smaller(runs.fan_in, runs.runs); span *= 2) {
      with_word(ex, larger(runs.count, runs.runs), [&]<class Word>(Word /*word*/) {
        merge_round<Word>(ex, runs, span, typed(keys), typed(spare));
      });
      std::swap(keys, spare);
    }
    spare = {};
    result = drop_repeats(ex, runs, typed(keys));
  });
  return result;
}

/// The distinct quotients of block columns in the block rows that each `height` rows overlap.
grouped_keys unite_columns(this_executor& ex, const block_pattern& a, int64_t height,
                           divider quotient) {
  const index_reader offsets{a.offsets, a.base};
  const index_reader columns{a.columns, a.base};
  if (height % a.height == 0) {
    index_buffer keys = allocate_keys(ex, a.block_cols(), a.blocks);
    const index_writer to = keys.writer();
    for_each(
        ex, a.blocks,
        staged{[=] STIPPLE_WORKER(int64_t i) -> int64_t { return columns[i]; },
               [=] STIPPLE_WORKER(int64_t i, int64_t column) { to.set(i, quotient(column)); }});
    return unite(ex, {offsets, a.block_rows(), height / a.height, a.blocks}, std::move(keys));
  }
  // A block row that straddles two groups is listed in both.
  const int64_t fan_in = (height + 2 * a.height - 2) / a.height;
  const int64_t run_count = ceil_div(a.rows, height) * fan_in;
  const int64_t source_height = a.height;
  const int64_t rows = a.rows;
  const auto block_row_of = [=] STIPPLE_WORKER(int64_t run) {
    const int64_t first_row = run / fan_in * height;
    const int64_t block_row = first_row / source_height + run % fan_in;
    return block_row * source_height < smaller(first_row + height, rows) ? block_row : -1;
  };
  const run_starts listed = lay_out(ex, run_count, [=] STIPPLE_WORKER(int64_t run) {
    const int64_t block_row = block_row_of(run);
    return block_row < 0 ? 0 : offsets[block_row + 1] - offsets[block_row];
  });
  const index_reader starts = listed.offsets.reader();
  index_buffer keys = allocate_keys(ex, a.block_cols(), listed.total);
  const index_writer to = keys.writer();
  for_each_in_rows(ex, starts, run_count, listed.total, [=] STIPPLE_WORKER(int64_t run, int64_t i) {
    to.set(i, quotient(columns[offsets[block_row_of(run)] + i - starts[run]]));
  });
  return unite(ex, {starts, run_count, fan_in, listed.total}, std::move(keys));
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

/// One group needs no merging, if a flag for every diagonal costs no more than the entries.
grouped_keys mark_diagonals(this_executor& ex, const csr_pattern& a) {
  const int64_t lowest = 1 - a.rows;
  const int64_t count = a.cols - lowest;
  const auto marks = ex.allocate<int>(count);
  int* const is_stored = marks.data();
  ex.clear(is_stored, marks.bytes());
  for_each_in_rows(ex, a.starts(), a.rows, a.stored, [=] STIPPLE_WORKER(int64_t row, int64_t i) {
    raise_flag(is_stored[a.column(i) - row - lowest]);
  });
  const run_starts before =
      lay_out(ex, count, [=] STIPPLE_WORKER(int64_t i) { return is_stored[i]; });
  grouped_keys result{ex.allocate_indices(2, true),
                      ex.indices_up_to(larger(a.rows, a.cols), before.total), 1, before.total};
  const index_reader places = before.offsets.reader();
  const index_writer offsets = result.offsets.writer();
  const index_writer keys = result.keys.writer();
  for_each(ex, 2, [=] STIPPLE_WORKER(int64_t end) { offsets.set(end, places[end * count]); });
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) {
    if (is_stored[i] != 0) {
      keys.set(places[i], lowest + i);
    }
  });
  return result;
}

}  // namespace

template <class Executor>
grouped_keys unite_blocks(Executor& ex, const block_pattern& a, int64_t height, int64_t breadth) {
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
  return unite(ex, {a.starts(), a.rows, slice_rows, a.stored}, std::move(keys));
}

template grouped_keys unite_blocks(this_executor&, const block_pattern&, int64_t, int64_t);
template grouped_keys unite_diagonals(this_executor&, const csr_pattern&, int64_t);

}  // namespace stipple::detail
