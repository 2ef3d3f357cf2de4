#pragma once

#include "core/pattern.hpp"

namespace stipple::detail {

/// Where a row with ascending columns has one, or -1.
STIPPLE_SHARED inline int64_t find_entry(const csr_pattern& a, int64_t row, int64_t column) {
  const int64_t end = a.starts()[row + 1];
  const int64_t at =
      partition_point(a.starts()[row], end, [&](int64_t i) { return a.column(i) < column; });
  return at < end && a.column(at) == column ? at : -1;
}

}  // namespace stipple::detail
