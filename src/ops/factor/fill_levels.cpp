// The pattern of ILU(k). An entry of A has level zero, and the fill that (i, k) and (k, j) cause
// has one more than the sum of their levels.
#include <algorithm>

#include "ops/factor/growing_row.hpp"
#include "ops/factor/host_rows.hpp"

namespace stipple::detail {

host_rows fill_to_level(const host_rows& a, int level) {
  struct cause {
    int32_t column;
    int level;
  };
  // The entries of U that can cause fill, by rising level, so that a step visits only those that
  // do.
  std::vector<cause> causes;
  std::vector<int64_t> cause_starts{0};
  growing_row<int> levels(a.rows());
  host_rows result;
  for (int32_t row = 0; row < a.rows(); ++row) {
    levels.begin(row, 0);
    for (int64_t p = a.offsets[row]; p < a.offsets[row + 1]; ++p) {
      levels.at(a.columns[p]);
    }
    levels.eliminate([&](int32_t column) {
      result.columns.push_back(column);
      const int own = levels.at(column);
      for (int64_t p = cause_starts[column];
           p < cause_starts[column + 1] && causes[p].level < level - own; ++p) {
        const int caused = own + causes[p].level + 1;
        int& known = levels.at(causes[p].column, caused);
        known = std::min(known, caused);
      }
    });
    result.columns.push_back(row);
    std::ranges::sort(levels.right());
    result.columns.append_range(levels.right());
    result.end_row();

    for (const int32_t column : levels.right()) {
      if (levels.at(column) < level) {
        causes.push_back({column, levels.at(column)});
      }
    }
    std::ranges::sort(causes.begin() + cause_starts.back(), causes.end(), {}, &cause::level);
    cause_starts.push_back(std::ssize(causes));
  }
  return result;
}

}  // namespace stipple::detail
