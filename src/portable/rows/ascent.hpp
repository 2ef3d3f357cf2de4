#pragma once

#include "exec/executor.hpp"

namespace stipple::detail {

/// is_valid and a strict columns_ascend, in one pass. `a` has entries, and under 2^31 rows. Waits.
template <class Executor>
bool is_valid_and_ascends(Executor& ex, const csr_pattern& a);

}  // namespace stipple::detail
