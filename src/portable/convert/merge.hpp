// The distinct keys in each group of ascending runs.
#pragma once

#include "portable/convert/unite.hpp"

namespace stipple::detail {

/// Ascending runs of keys, end to end, `fan_in` of them to a group.
struct key_runs {
  index_reader starts;
  int64_t runs = 0;
  int64_t fan_in = 1;
  int64_t count = 0;
  /// Keys lie from `lowest` up to `end`.
  int64_t lowest = 0;
  int64_t end = 0;

  STIPPLE_SHARED int64_t operator[](int64_t run) const { return starts[smaller(run, runs)]; }
  [[nodiscard]] int64_t groups() const { return ceil_div(runs, fan_in); }
};

inline index_buffer allocate_keys(executor& ex, int64_t largest_key, int64_t count) {
  return ex.indices_up_to(largest_key, round_up<int64_t>(count, 4));
}

/// `keys` is from allocate_keys. Waits.
template <class Executor>
grouped_keys unite(Executor& ex, const key_runs& runs, index_buffer keys);

}  // namespace stipple::detail
