#include "portable/strips/cutting.hpp"

#include <algorithm>

#include "exec/parallel.hpp"

namespace stipple::detail::strips {
namespace {

/// What ending a row costs, in entries.
constexpr int row_work = 2;

int64_t rows_with_entries(this_executor& ex, const csr_pattern& a) {
  const index_reader offsets = a.starts();
  return total(ex, a.rows,
               [=] STIPPLE_WORKER(int64_t row) { return offsets[row + 1] > offsets[row] ? 1 : 0; });
}

/// A place between two sums, where a strip might end.
struct gap {
  /// Of all that comes before it.
  int64_t work;
  int32_t sum;
  int32_t row;
  /// The numbers of that row's sums.
  sum_range of_row;

  [[nodiscard]] bool cuts_row() const { return sum > of_row.first; }
};

/// From the start to the end, none far from the next in either work or sums. Waits.
std::vector<gap> sample_gaps(this_executor& ex, const csr_pattern& a, const cutting& cut,
                             int64_t steps) {
  const auto found = ex.allocate<gap>(steps + 1);
  gap* const to = found.data();
  const index_reader offsets = a.starts();
  const index_reader first_sums = cut.first_sums.reader();
  const int64_t rows = a.rows;
  const int64_t all_work = a.stored + row_work * rows;
  const int64_t sum_weight = ceil_div(all_work, cut.sum_count);
  for_each(ex, steps + 1, [=] STIPPLE_WORKER(int64_t step) {
    const auto weight = [&](int64_t row) {
      return offsets[row] + row_work * row + sum_weight * first_sums[row];
    };
    const int64_t wanted = weight(rows) * step / steps;
    const int64_t row = step == steps ? rows : partition_point(0, rows, [&](int64_t r) {
      return weight(r + 1) <= wanted;
    });
    const int64_t next = smaller(row + 1, rows);
    const int64_t sums = first_sums[next] - first_sums[row];
    const double share = static_cast<double>(wanted - weight(row)) /
                         static_cast<double>(weight(next) - weight(row) + 1);
    const auto taken = static_cast<int64_t>(share * static_cast<double>(sums));
    const int64_t entries = taken * (offsets[next] - offsets[row]) / larger<int64_t>(sums, 1);
    to[step] = {offsets[row] + row_work * row + entries,
                static_cast<int32_t>(first_sums[row] + taken),
                static_cast<int32_t>(row),
                {static_cast<int32_t>(first_sums[row]), static_cast<int32_t>(first_sums[next])}};
  });
  std::vector<gap> gaps(steps + 1);
  ex.copy({to, found.bytes(), ex.space()}, gaps.data(), memory::host);
  return gaps;
}

/// The fewest of the gaps that leave no strip too much.
std::vector<gap> choose_bounds(const std::vector<gap>& gaps, int64_t most_work, int most_sums) {
  std::vector<gap> bounds{gaps.front()};
  for (auto from = gaps.begin(); from + 1 != gaps.end(); bounds.push_back(*from)) {
    from = std::partition_point(from + 2, gaps.end(),
                                [&](const gap& end) {
                                  return end.work - from->work <= most_work &&
                                         end.sum - from->sum <= most_sums;
                                }) -
           1;
  }
  return bounds;
}

cut_row share_of(const std::vector<gap>& bounds, std::size_t strip, const gap& within) {
  const auto first = std::ranges::partition_point(bounds, [&](const gap& each) {
    return each.row < within.row || (each.row == within.row && !each.cuts_row());
  });
  const auto last = std::ranges::upper_bound(bounds, within.row, {}, &gap::row);
  const int32_t origin = bounds[strip].sum;
  return {within.row,
          {larger(within.of_row.first, origin) - origin,
           smaller(within.of_row.last, bounds[strip + 1].sum) - origin},
          static_cast<int32_t>(first - bounds.begin() - 1),
          static_cast<int32_t>(last - bounds.begin() - 1)};
}

std::vector<strip> strips_between(const std::vector<gap>& bounds) {
  std::vector<strip> result;
  for (std::size_t i = 0; i + 1 < bounds.size(); ++i) {
    const gap& from = bounds[i];
    const gap& to = bounds[i + 1];
    const int32_t first_row = from.row + (from.cuts_row() ? 1 : 0);
    result.push_back({from.sum, to.sum - from.sum, first_row, larger(to.row - first_row, 0),
                      from.cuts_row() ? share_of(bounds, i, from) : cut_row{},
                      to.cuts_row() && to.row >= first_row ? share_of(bounds, i, to) : cut_row{}});
  }
  return result;
}

/// The lines of x that some neighbouring entries read.
struct line_sample {
  static constexpr int entries = 1024;

  uint32_t lines[entries];
};

}  // namespace

template <class Executor>
bool suits(Executor& ex, const csr_pattern& a) {
  // A smaller matrix is bound by latency, and one with shorter rows by ending them.
  constexpr int64_t least_entries = 3'000'000;
  constexpr int64_t least_length = 3;
  // With their padding, the entries are counted in 31 bits.
  constexpr int64_t most_entries = 1'900'000'000;
  if (a.stored < least_entries || a.stored > most_entries) {
    return false;
  }
  constexpr int64_t samples = 256;
  constexpr int line_elements = 16;
  const auto found = ex.template allocate<std::uint8_t>(samples * line_sample::entries);
  std::uint8_t* const is_new = found.data();
  for_each_team<line_sample>(
      ex, samples, [=] STIPPLE_WORKER(const this_team& team, line_sample& sample, int64_t number) {
        const int64_t first = (a.stored - line_sample::entries) * number / (samples - 1);
        team.for_each(line_sample::entries, [&](int i) {
          sample.lines[i] = static_cast<uint32_t>(a.column(first + i) / line_elements);
        });
        team.sort(sample.lines, line_sample::entries);
        team.for_each(line_sample::entries, [&](int i) {
          is_new[number * line_sample::entries + i] =
              i == 0 || sample.lines[i] != sample.lines[i - 1] ? 1 : 0;
        });
      });
  const int64_t scattered = total(ex, samples, [=] STIPPLE_WORKER(int64_t number) {
    int lines = 0;
    for (int i = 0; i < line_sample::entries; ++i) {
      lines += is_new[number * line_sample::entries + i];
    }
    return 4 * lines >= line_sample::entries ? 1 : 0;
  });
  return 2 * scattered >= samples && a.stored >= least_length * rows_with_entries(ex, a);
}

template <class Executor>
cutting cut_strips(Executor& ex, const csr_pattern& a, const shape& sizes) {
  // Longer strips gain nothing, and would have more rounds than 16 bits count.
  constexpr int64_t most_entries = 1 << 20;
  constexpr int64_t gaps_for_each_strip = 128;
  const index_reader offsets = a.starts();
  const int64_t least = larger(ceil_div<int64_t>(rows_with_entries(ex, a), sizes.most_sums),
                               ceil_div(a.stored, most_entries));
  // The fewest waves of strips that can be filled about evenly, and less so with each attempt.
  int most_percent = 105;
  for (auto waves = ceil_div<int64_t>(least, sizes.at_once);; waves += 1 + waves / 8) {
    const int64_t count = waves * sizes.at_once;
    // With twice the rounds that a sum has terms, few of those have to change rounds.
    const int64_t terms = larger<int64_t>(a.stored / count / sizes.round_entries / 2, 4);
    run_starts sums = lay_out(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) {
      return ceil_div(offsets[row + 1] - offsets[row], terms);
    });
    if (sums.total > count * sizes.most_sums) {
      continue;
    }
    cutting result{static_cast<int>(terms), std::move(sums.offsets), sums.total};
    const std::vector<gap> gaps = sample_gaps(ex, a, result, count * gaps_for_each_strip);
    for (int percent = 101; percent <= most_percent; ++percent) {
      const std::vector<gap> bounds =
          choose_bounds(gaps, gaps.back().work * percent / 100 / count + 1, sizes.most_sums);
      if (std::ssize(bounds) - 1 <= count) {
        result.strips = strips_between(bounds);
        return result;
      }
    }
    most_percent += 5;
  }
}

template bool suits(this_executor&, const csr_pattern&);
template cutting cut_strips(this_executor&, const csr_pattern&, const shape&);

}  // namespace stipple::detail::strips
