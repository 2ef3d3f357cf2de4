// Cutting rows into tasks that threads can work on side by side, in their own order. On a mesh each
// thread then follows another at the distance of a plane, and no levels need be found.
//
// Short rows take little longer to factor than to read, so one pass also validates and splits them.
#include <bit>

#include "exec/cpu/parallel.hpp"
#include "kernels/factor.hpp"

namespace stipple::detail {
namespace {

/// A task must be worth a ticket, and the cache lines that it takes from another core. Short rows
/// do little work with each.
int64_t least_entries_of(const csr_pattern& a) { return a.stored < 12 * a.rows ? 16384 : 4096; }

struct part_survey {
  std::vector<int32_t> cuts;
  /// The farthest entries on either side of the diagonal.
  int64_t behind = 0;
  int64_t ahead = 0;
  bool is_sound = true;
};

/// The split of the row whose diagonal is `own`, or zero unless its columns strictly ascend.
/// The array has `room` columns from the row's first on.
template <class I>
[[gnu::always_inline]] inline uint32_t split_of(const I* columns, int64_t count, int64_t room,
                                                I own) {
  // Eight at a time, so that short rows of changing lengths mispredict no branch.
  constexpr int step = 8;
  if constexpr (sizeof(I) == sizeof(int32_t)) {
    if (count + step < room && count < narrow_max / 2) [[likely]] {
      using four = int32_t __attribute__((vector_size(16)));
      four left = static_cast<int32_t>(count) - four{0, 1, 2, 3};
      four split{};
      four falls{};
      for (int64_t first = 0; first < count; first += step) {
        for (const int half : {0, step / 2}) {
          four here;
          four next;
          std::memcpy(&here, columns + first + half, sizeof here);
          std::memcpy(&next, columns + first + half + 1, sizeof next);
          split -= ((here < own) + (here <= own)) & (left > 0);
          falls |= (next <= here) & (left > 1);
          left -= step / 2;
        }
      }
      const auto halves = std::bit_cast<std::array<uint64_t, 2>>(split | falls);
      const uint64_t pairs = halves[0] + halves[1];
      return ((halves[0] | halves[1]) & 0x8000'0000'8000'0000U) != 0
                 ? 0
                 : static_cast<uint32_t>(pairs + (pairs >> 32U));
    }
  }
  const I* const end = columns + count;
  if (std::adjacent_find(columns, end, std::greater_equal{}) != end) {
    return 0;
  }
  const auto [first, last] = std::equal_range(columns, end, own);
  return static_cast<uint32_t>((first - columns) + (last - columns));
}

template <class O, class I>
[[gnu::noinline]] void survey(const csr_pattern& a, const O* offsets, const I* columns,
                              int64_t first, int64_t last, uint32_t* splits, part_survey& found) {
  const int64_t base = a.base;
  const int64_t stored = a.stored;
  const int64_t rows = a.rows;
  const int64_t least_entries = least_entries_of(a);
  int64_t behind = 0;
  int64_t ahead = 0;
  int64_t cut = first;
  int64_t start = offsets[first] - base;
  int64_t next_cut = start + least_entries;
  found.is_sound = false;
  for (int64_t row = first; row < last; ++row) {
    if (offsets[row + 1] <= start + base || offsets[row + 1] > stored + base) {
      return;
    }
    const int64_t end = offsets[row + 1] - base;
    const auto own = static_cast<I>(row + base);
    const uint32_t split = split_of(columns + start, end - start, stored - start, own);
    const I last_column = columns[end - 1];
    if (split % 2 == 0 || columns[start] < base || last_column - base >= rows) {
      return;
    }
    splits[row] = split;
    behind = larger<int64_t>(behind, own - columns[start]);
    ahead = larger<int64_t>(ahead, last_column - own);
    if (start >= next_cut &&
        (split == 1 || columns[start + split / 2 - 1] - base < (cut + row) / 2)) {
      found.cuts.push_back(static_cast<int32_t>(row));
      cut = row;
      next_cut = start + least_entries;
    }
    start = end;
  }
  found.behind = behind;
  found.ahead = ahead;
  found.is_sound = true;
}

/// Whether the rows from `cut` up to `last` can run beside those from `first` up to `cut`, half of
/// those behind. A sample decides.
bool can_overlap(const csr_pattern& a, int64_t first, int64_t cut, int64_t last) {
  constexpr int64_t samples = 32;
  const int64_t half = (cut - first) / 2;
  for (int64_t row = cut; row < smaller(last, cut + half); row += 1 + half / samples) {
    const int64_t start = a.starts()[row];
    const int64_t own =
        partition_point(start, a.starts()[row + 1], [&](int64_t p) { return a.column(p) < cut; });
    if (own > start && a.column(own - 1) > row - half) {
      return false;
    }
  }
  return true;
}

/// Leaves out the cuts after which a task would mostly wait for the one before it.
std::vector<int32_t> useful_cuts(const csr_pattern& a, const std::vector<int32_t>& cuts) {
  std::vector<int32_t> kept{cuts.front()};
  for (std::size_t n = 1; n + 1 < cuts.size(); ++n) {
    if (can_overlap(a, cuts[n - 1], cuts[n], cuts[n + 1])) {
      kept.push_back(cuts[n]);
    }
  }
  kept.push_back(cuts.back());
  return kept;
}

}  // namespace

std::optional<scheduled_rows> schedule_rows(cpu_executor& ex, const csr_pattern& a, bool cholesky,
                                            int side) {
  const int parts = ex.parts_for(a.rows + a.stored / 8);
  const auto first_row = [&](int part) { return part_start(a.rows, part, parts); };
  const index_reader starts = a.starts();
  if (side > 1 || starts[0] != 0 || starts[a.rows] != a.stored) {
    return {};
  }
  std::vector<part_survey> surveys(parts);
  for (int part = 0; part < parts; ++part) {
    const int64_t end = starts[first_row(part + 1)];
    if (end < starts[first_row(part)] || end > a.stored) {
      return {};
    }
    // Threads must not throw.
    surveys[part].cuts.reserve(a.stored / least_entries_of(a));
  }
  scheduled_rows result{{a, ex.allocate<uint32_t>(a.rows), a.rows}};
  with_typed(a, [&](const auto* offsets, const auto* columns) {
    for_each_part(parts, [&](int part) {
      survey(a, offsets, columns, first_row(part), first_row(part + 1), result.split.splits.data(),
             surveys[part]);
    });
  });
  part_survey whole{.cuts = {0}};
  for (const part_survey& part : surveys) {
    if (!part.is_sound) {
      return {};
    }
    whole.cuts.append_range(part.cuts);
    whole.behind = larger(whole.behind, part.behind);
    whole.ahead = larger(whole.ahead, part.ahead);
  }
  whole.cuts.push_back(static_cast<int32_t>(a.rows));
  whole.cuts = useful_cuts(a, whole.cuts);
  const int64_t span = smaller(a.rows, whole.behind + (cholesky ? whole.behind : whole.ahead) + 1);
  result.schedule = {.tasks = std::ssize(whole.cuts) - 1,
                     .rows = ex.allocate<int32_t>(std::ssize(whole.cuts)),
                     .width = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(span)))};
  std::ranges::copy(whole.cuts, result.schedule.rows.data());
  return result;
}

}  // namespace stipple::detail
