// A group's runs are merged in pairs, round after round, and repeats are then dropped. Every step
// takes an equal share of keys, however long the runs are. A few threads instead take whole groups,
// if each can have a mark for every key.
#include "portable/convert/merge.hpp"

#include <algorithm>
#include <numeric>

#include "exec/parallel.hpp"
#include "portable/selection.hpp"

namespace stipple::detail {
namespace {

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
  constexpr int64_t grain = 16;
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

#ifndef __CUDACC__

/// Merges two neighbouring runs of distinct keys, from their ends and with no branch on a key.
/// Returns false, with nothing done, if the second is long.
template <class Key>
bool merge_short(Key* first, Key* middle, Key* last) {
  constexpr int64_t longest = 512;
  if (last - middle > longest) {
    return false;
  }
  Key second[longest];
  const Key* right = std::copy(middle, last, second);
  for (const Key* left = middle; left != first && right != second;) {
    const int takes_left = left[-1] > right[-1] ? 1 : 0;
    *--last = larger(left[-1], right[-1]);
    left -= takes_left;
    right -= 1 - takes_left;
  }
  std::copy<const Key*>(second, right, first);
  return true;
}

/// Moves a group's distinct keys to `to`, which is not past them, and returns where they end.
template <class Key>
Key* unite_group(const key_runs runs, int64_t group, const Key* keys, std::uint8_t* seen, Key* to) {
  Key* const first = to;
  bool ascends = true;
  const int64_t last_run = smaller((group + 1) * runs.fan_in, runs.runs);
  for (int64_t run = group * runs.fan_in; run < last_run; ++run) {
    Key* const added = to;
    for (int64_t i = runs[run], end = runs[run + 1]; i < end; ++i) {
      const Key key = keys[i];
      *to = key;
      to += 1 - std::exchange(seen[key - runs.lowest], 1);
    }
    // Merging run by run would be quadratic in a large group.
    constexpr int64_t few_runs = 8;
    ascends = ascends && (added == first || added == to || added[-1] < *added ||
                          (runs.fan_in <= few_runs && merge_short(first, added, to)));
  }
  std::for_each(first, to, [&](Key key) { seen[key - runs.lowest] = 0; });
  if (!ascends) {
    std::sort(first, to);
  }
  return to;
}

template <class Key>
grouped_keys unite_by_marking(cpu_executor& ex, const key_runs& runs, Key* keys, int parts) {
  const int64_t groups = runs.groups();
  const int64_t range = round_up<int64_t>(runs.end - runs.lowest, cache_line);
  const auto marks = ex.allocate<std::uint8_t>(parts * range);
  ex.clear(marks.data(), marks.bytes());
  index_buffer offsets = ex.allocate_indices(groups + 1, true);
  auto* const sizes = static_cast<int64_t*>(offsets.writer().data);
  const auto first_group = [&](int part) {
    return part == parts ? groups : partition_point(0, groups, [&](int64_t group) {
      return runs[group * runs.fan_in] < part_start(runs.count, part, parts);
    });
  };
  const auto keys_of = [&](int part) { return keys + runs[first_group(part) * runs.fan_in]; };
  for_each_part(parts, [&](int part) {
    Key* next = keys_of(part);
    for (int64_t group = first_group(part), last = first_group(part + 1); group < last; ++group) {
      Key* const first =
          std::exchange(next, unite_group(runs, group, keys, marks.data() + part * range, next));
      sizes[group] = next - first;
    }
  });
  const int64_t count = sizes_to_offsets(ex, sizes, groups);
  index_buffer distinct = ex.allocate_indices(count, sizeof(Key) > sizeof(int32_t));
  for_each_part(parts, [&](int part) {
    const int64_t first = sizes[first_group(part)];
    std::copy_n(keys_of(part), sizes[first_group(part + 1)] - first,
                static_cast<Key*>(distinct.writer().data) + first);
  });
  return {std::move(offsets), std::move(distinct), groups, count};
}

#endif

template <class Key>
grouped_keys unite_keys(this_executor& ex, const key_runs& runs, index_buffer keys) {
  const auto typed = [](const index_buffer& all) { return static_cast<Key*>(all.writer().data); };
#ifndef __CUDACC__
  if (const int parts = ex.parts_for(runs.count);
      runs.end - runs.lowest <= 8 * runs.count / parts) {
    return unite_by_marking(ex, runs, typed(keys), parts);
  }
#endif
  index_buffer spare =
      ex.allocate_indices(runs.fan_in > 1 ? round_up<int64_t>(runs.count, 4) : 0, keys.wide);
  for (int64_t span = 1; span < smaller(runs.fan_in, runs.runs); span *= 2) {
    with_word(larger(runs.count, runs.runs), [&]<class Word>(Word /*word*/) {
      merge_round<Word>(ex, runs, span, typed(keys), typed(spare));
    });
    std::swap(keys, spare);
  }
  spare = {};
  return drop_repeats(ex, runs, typed(keys));
}

}  // namespace

template <class Executor>
grouped_keys unite(Executor& ex, const key_runs& runs, index_buffer keys) {
  const auto unite_typed = keys.wide ? unite_keys<int64_t> : unite_keys<int32_t>;
  return unite_typed(ex, runs, std::move(keys));
}

template grouped_keys unite(this_executor&, const key_runs&, index_buffer);

}  // namespace stipple::detail
