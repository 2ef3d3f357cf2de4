// When a loop over each row would mispredict its end.
#pragma once

#include <cstdint>

namespace stipple::detail {

/// A branch predictor learns the lengths of fewer rows than this from one call to the next.
inline constexpr std::int64_t learnt_rows = 20'000;

/// Whether most of some rows differ in length from the one before.
template <class Offsets>
[[gnu::always_inline]] inline bool lengths_change(const Offsets& offsets, std::int64_t first_row,
                                                  int rows) {
  int changes = 0;
  for (std::int64_t i = first_row + 1; i < first_row + rows; ++i) {
    changes += offsets[i + 1] - offsets[i] != offsets[i] - offsets[i - 1] ? 1 : 0;
  }
  return 2 * changes > rows;
}

}  // namespace stipple::detail
