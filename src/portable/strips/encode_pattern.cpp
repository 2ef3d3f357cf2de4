// Ordering each strip's entries by column, in rounds within which no sum has two of them.
#include <algorithm>

#include "exec/parallel.hpp"
#include "portable/strips/cutting.hpp"

namespace stipple::detail::strips {
namespace {

constexpr int narrow_key_bits = 31;

int bits_for(int64_t count) { return bit_width(static_cast<uint32_t>(count - 1)); }

int32_t* words_of(const index_buffer& narrow) {
  return static_cast<int32_t*>(narrow.writer().data);
}

/// Where each value of key >> shift begins among sorted keys, and then where the last ends.
buffer<int32_t> starts_among(this_executor& ex, const int32_t* keys, int64_t count, int shift,
                             int64_t values) {
  auto starts = ex.allocate<int32_t>(values + 1);
  int32_t* const to = starts.data();
  for_each(ex, values + 1, [=] STIPPLE_WORKER(int64_t value) {
    to[value] = static_cast<int32_t>(
        partition_point(0, count, [&](int64_t k) { return keys[k] >> shift < value; }));
  });
  return starts;
}

struct strip_finder {
  const strip* strips;
  int64_t count;

  STIPPLE_WORKER int64_t operator()(int64_t sum) const {
    return partition_point(1, count, [&](int64_t s) { return strips[s].first_sum <= sum; }) - 1;
  }
};

struct entry_order {
  index_buffer keys;
  index_buffer entries;
  /// Keys leave out this many low bits of a column, and have this many of the others.
  int dropped_bits = 0;
  int column_bits = 0;
  /// For each entry of the source, its sum within its strip.
  buffer<std::uint16_t> sums;
};

entry_order order_by_column(this_executor& ex, const csr_pattern& a, const cutting& cut,
                            strip_finder strip_of) {
  const int column_bits = smaller(bits_for(a.cols), narrow_key_bits - bits_for(strip_of.count));
  const int dropped_bits = bits_for(a.cols) - column_bits;
  entry_order order{ex.allocate_indices(a.stored, false), ex.allocate_indices(a.stored, false),
                    dropped_bits, column_bits, ex.allocate<std::uint16_t>(a.stored)};
  int32_t* const keys = words_of(order.keys);
  int32_t* const entries = words_of(order.entries);
  std::uint16_t* const sums = order.sums.data();
  const index_reader first_sums = cut.first_sums.reader();
  for_each_in_rows(ex, a.starts(), a.rows, a.stored, [=] STIPPLE_WORKER(int64_t row, int64_t k) {
    const int64_t sum =
        first_sums[row] + static_cast<uint32_t>(k - a.starts()[row]) %
                              static_cast<uint32_t>(first_sums[row + 1] - first_sums[row]);
    const int64_t strip = strip_of(sum);
    keys[k] = static_cast<int32_t>(strip << column_bits | a.column(k) >> dropped_bits);
    entries[k] = static_cast<int32_t>(k);
    sums[k] = static_cast<std::uint16_t>(sum - strip_of.strips[strip].first_sum);
  });
  sort_by_key(ex, order.keys, order.entries, a.stored,
              larger(column_bits + bits_for(strip_of.count), 1));
  return order;
}

/// Moves each entry to a later round than the one before it in its sum, and leaves room for the
/// rest.
void keep_terms_apart(this_executor& ex, const csr_pattern& a, const cutting& cut,
                      strip_finder strip_of, index_reader first_rounds, std::uint16_t* round_of) {
  const index_reader first_sums = cut.first_sums.reader();
  for_each_in_rows(
      ex, first_sums, a.rows, cut.sum_count, [=] STIPPLE_WORKER(int64_t row, int64_t sum) {
        const int64_t strip = strip_of(sum);
        const auto rounds = static_cast<int>(first_rounds[strip + 1] - first_rounds[strip]);
        const int64_t step = first_sums[row + 1] - first_sums[row];
        int64_t k = a.starts()[row] + sum - first_sums[row];
        int round = -1;
        for (auto left = static_cast<int>(ceil_div(a.starts()[row + 1] - k, step)); left > 0;
             --left, k += step) {
          round = smaller(larger<int>(round_of[k], round + 1), rounds - left);
          round_of[k] = static_cast<std::uint16_t>(round);
        }
      });
}

/// Sorts by round, which becomes the key. Returns the first round of each strip.
run_starts order_by_round(this_executor& ex, const csr_pattern& a, const cutting& cut,
                          strip_finder strip_of, int round_entries, entry_order& order) {
  int32_t* const keys = words_of(order.keys);
  const int32_t* const entries = words_of(order.entries);
  const int shift = order.column_bits;
  const auto strip_starts = starts_among(ex, keys, a.stored, shift, strip_of.count);
  const int32_t* const starts = strip_starts.data();
  const int most_terms = cut.most_terms;
  run_starts rounds = lay_out(ex, strip_of.count, [=] STIPPLE_WORKER(int64_t strip) {
    return larger(ceil_div(starts[strip + 1] - starts[strip], round_entries), most_terms);
  });
  const index_reader first_rounds = rounds.offsets.reader();
  {
    const auto chosen = ex.allocate<std::uint16_t>(a.stored);
    std::uint16_t* const round_of = chosen.data();
    for_each(ex, a.stored, [=] STIPPLE_WORKER(int64_t i) {
      const auto rank = static_cast<int32_t>(i - starts[keys[i] >> shift]);
      round_of[entries[i]] = static_cast<std::uint16_t>(rank / round_entries);
    });
    keep_terms_apart(ex, a, cut, strip_of, first_rounds, round_of);
    for_each(ex, a.stored, [=] STIPPLE_WORKER(int64_t i) {
      keys[i] = static_cast<int32_t>(first_rounds[keys[i] >> shift] + round_of[entries[i]]);
    });
  }
  sort_by_key(ex, order.keys, order.entries, a.stored, bits_for(rounds.total));
  return rounds;
}

/// Of a group's entries in the order.
struct place_range {
  int32_t first;
  int32_t last;
};

/// Pads each round to whole groups and each strip to whole steps. Leaves the bases unwritten.
buffer<place_range> lay_out_groups(this_executor& ex, int64_t count, const entry_order& order,
                                   const run_starts& rounds, encoded_pattern& result) {
  const auto round_starts = starts_among(ex, words_of(order.keys), count, 0, rounds.total);
  const int32_t* const starts = round_starts.data();
  const run_starts unpadded = lay_out(ex, rounds.total, [=] STIPPLE_WORKER(int64_t round) {
    return ceil_div(starts[round + 1] - starts[round], group_size);
  });
  const index_reader first_groups = unpadded.offsets.reader();
  const index_reader first_rounds = rounds.offsets.reader();
  const run_starts steps = lay_out(ex, result.strip_count, [=] STIPPLE_WORKER(int64_t strip) {
    return ceil_div<int64_t>(
        first_groups[first_rounds[strip + 1]] - first_groups[first_rounds[strip]], step_groups);
  });
  const index_reader strip_steps = steps.offsets.reader();

  result.step_count = steps.total;
  result.first_steps = ex.allocate<int32_t>(result.strip_count + 1);
  result.groups = ex.allocate<group_header>(steps.total * step_groups);
  auto ranges = ex.allocate<place_range>(steps.total * step_groups);
  int32_t* const first_steps = result.first_steps.data();
  group_header* const headers = result.groups.data();
  place_range* const places = ranges.data();
  for_each(ex, result.strip_count + 1, [=] STIPPLE_WORKER(int64_t strip) {
    first_steps[strip] = static_cast<int32_t>(strip_steps[strip]);
  });
  for_each_in_rows(
      ex, strip_steps, result.strip_count, steps.total,
      [=] STIPPLE_WORKER(int64_t strip, int64_t step) {
        const int64_t end = first_rounds[strip + 1];
        int64_t round = first_rounds[strip];
        int64_t group = first_groups[round] + (step - strip_steps[strip]) * step_groups;
        uint32_t begun = 0;
        for (int64_t i = step * step_groups; i < (step + 1) * step_groups; ++i, ++group) {
          places[i] = {};
          if (group < first_groups[end]) {
            round = partition_point_near(round, end, round,
                                         [&](int64_t r) { return first_groups[r + 1] <= group; });
            const auto before = static_cast<int32_t>(group - first_groups[round]) * group_size;
            const int32_t first = starts[round] + before;
            places[i] = {first, first + smaller(group_size, starts[round + 1] - first)};
            begun += before == 0 ? 1 : 0;
          }
          headers[i].rounds = begun;
        }
        for (int64_t i = step * step_groups; i < (step + 1) * step_groups; ++i) {
          headers[i].rounds |= begun << 16U;
        }
      });
  return ranges;
}

void write_codes(this_executor& ex, const csr_pattern& a, const entry_order& order,
                 const place_range* places, encoded_pattern& result) {
  const int32_t* const entries = words_of(order.entries);
  const std::uint16_t* const sums = order.sums.data();
  const int64_t unsorted = (int64_t{1} << order.dropped_bits) - 1;
  const int64_t groups = result.step_count * step_groups;
  group_header* const headers = result.groups.data();
  const run_starts far = lay_out(ex, groups, [=] STIPPLE_WORKER(int64_t group) {
    const auto [first, last] = places[group];
    const int64_t low = first == last ? 0 : a.column(entries[first]) & ~unsorted;
    const int64_t high = first == last ? 0 : a.column(entries[last - 1]) | unsorted;
    headers[group].base = static_cast<int32_t>(low);
    return high - low < entry_code::reach ? 0 : 1;
  });
  const index_reader far_before = far.offsets.reader();
  for_each(ex, groups, [=] STIPPLE_WORKER(int64_t group) {
    if (far_before[group + 1] > far_before[group]) {
      headers[group].base = ~static_cast<int32_t>(far_before[group] * group_size);
    }
  });

  result.codes = ex.allocate<entry_code>(groups * group_size);
  result.sources = ex.allocate<int32_t>(groups * group_size);
  result.far_columns = ex.allocate<int32_t>(far.total * group_size);
  entry_code* const codes = result.codes.data();
  int32_t* const sources = result.sources.data();
  int32_t* const far_columns = result.far_columns.data();
  for_each(ex, groups * group_size, [=] STIPPLE_WORKER(int64_t i) {
    const int64_t place = places[i / group_size].first + i % group_size;
    const int32_t entry = place < places[i / group_size].last ? entries[place] : -1;
    const int32_t base = headers[i / group_size].base;
    const int32_t column = entry < 0 ? larger(base, 0) : static_cast<int32_t>(a.column(entry));
    codes[i] =
        entry_code::of(base < 0 ? 0 : column - base, entry < 0 ? entry_code::padding : sums[entry]);
    sources[i] = entry;
    if (base < 0) {
      far_columns[~base + i % group_size] = column;
    }
  });
}

void describe_rows(this_executor& ex, const csr_pattern& a, const cutting& cut,
                   encoded_pattern& result) {
  result.strip_count = std::ssize(cut.strips);
  result.most_sums = std::ranges::max(cut.strips, {}, &strip::sums).sums;
  result.strips = ex.allocate<strip>(result.strip_count);
  ex.copy({cut.strips.data(), result.strips.bytes(), memory::host}, result.strips.data(),
          ex.space());
  result.first_sums = ex.allocate<std::uint16_t>(a.rows + 1);
  result.offsets = ex.allocate_indices(a.rows + 1, false);
  std::uint16_t* const low_bits = result.first_sums.data();
  const index_writer offsets = result.offsets.writer();
  const index_reader first_sums = cut.first_sums.reader();
  for_each(ex, a.rows + 1, [=] STIPPLE_WORKER(int64_t row) {
    low_bits[row] = static_cast<std::uint16_t>(first_sums[row]);
    offsets.set(row, a.starts()[row]);
  });
}

}  // namespace

template <class Executor>
encoded_pattern encode_pattern(Executor& ex, const csr_pattern& a, const shape& sizes) {
  const cutting cut = cut_strips(ex, a, sizes);
  encoded_pattern result;
  describe_rows(ex, a, cut, result);
  const strip_finder strip_of{result.strips.data(), result.strip_count};
  entry_order order = order_by_column(ex, a, cut, strip_of);
  const run_starts rounds = order_by_round(ex, a, cut, strip_of, sizes.round_entries, order);
  const auto places = lay_out_groups(ex, a.stored, order, rounds, result);
  order.keys = {};
  write_codes(ex, a, order, places.data(), result);
  ex.synchronize();
  return result;
}

template encoded_pattern encode_pattern(this_executor&, const csr_pattern&, const shape&);

}  // namespace stipple::detail::strips
