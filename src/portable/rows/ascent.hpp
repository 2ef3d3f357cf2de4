#pragma once

#include "exec/executor.hpp"

namespace stipple::detail {

/// is_valid and a strict columns_ascend, in one pass. Waits.
template <class Executor>
bool is_valid_and_ascends(Executor& ex, const csr_pattern& a);

}  // namespace stipple::detail
