// Cutting rows into tasks that threads can work on side by side, in their own order. On a mesh each
// thread then follows another at the distance of a plane, and no levels need be found.
#include <bit>

#include "exec/cpu/parallel.hpp"
#include "kernels/factor.hpp"

namespace stipple::detail {
namespace {

/// A task is worth a ticket, and the cache misses of a change of core.
constexpr int64_t least_entries = 2048;

struct part_survey {
  std::vector<int32_t> cuts;
  /// The farthest entries on either side of the diagonal.
  int64_t behind = 0;
  int64_t ahead = 0;
};

part_survey survey(const triangle_pattern lower, int64_t first, int64_t last, part_survey found) {
  const csr_pattern a = lower.rows;
  int64_t cut = first;
  int64_t cut_start = a.starts()[first];
  for (int64_t row = first; row < last; ++row) {
    const int64_t start = a.starts()[row];
    found.behind = larger(found.behind, row - a.column(start));
    found.ahead = larger(found.ahead, a.column(a.starts()[row + 1] - 1) - row);
    if (start - cut_start < least_entries) {
      continue;
    }
    // A task that needed the end of the one before it would run after that one, and not beside it.
    const int64_t diagonal = lower.diagonal_of(row);
    if (diagonal == start || a.column(diagonal - 1) < cut + (row - cut) / 2) {
      found.cuts.push_back(static_cast<int32_t>(row));
      cut = row;
      cut_start = start;
    }
  }
  return found;
}

}  // namespace

row_schedule schedule_rows(cpu_executor& ex, const triangle_pattern& lower, bool cholesky) {
  const int64_t rows = lower.rows.rows;
  const int parts = ex.parts_for(rows);
  std::vector<part_survey> surveys(parts);
  const auto first_row = [&](int part) { return part_start(rows, part, parts); };
  // Threads must not throw.
  for (int part = 0; part < parts; ++part) {
    const index_reader starts = lower.rows.starts();
    surveys[part].cuts.reserve((starts[first_row(part + 1)] - starts[first_row(part)]) /
                               least_entries);
  }
  for_each_part(parts, [&](int part) {
    surveys[part] = survey(lower, first_row(part), first_row(part + 1), std::move(surveys[part]));
  });
  part_survey whole{.cuts = {0}};
  for (const part_survey& part : surveys) {
    whole.cuts.append_range(part.cuts);
    whole.behind = larger(whole.behind, part.behind);
    whole.ahead = larger(whole.ahead, part.ahead);
  }
  whole.cuts.push_back(static_cast<int32_t>(rows));
  const int64_t span =
      smaller(rows, (cholesky ? 2 * whole.behind : whole.behind + whole.ahead) + 1);
  row_schedule result{.tasks = std::ssize(whole.cuts) - 1,
                      .rows = ex.allocate<int32_t>(std::ssize(whole.cuts)),
                      .width = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(span)))};
  std::ranges::copy(whole.cuts, result.rows.data());
  return result;
}

}  // namespace stipple::detail
