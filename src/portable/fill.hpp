#pragma once

#include <span>

#include "exec/executor.hpp"

namespace stipple::detail {

/// Writes `count` copies of a host item to an array that the executor allocated.
template <class Executor>
void fill_items(Executor& ex, void* items, int64_t count, std::span<const std::byte> item);

}  // namespace stipple::detail
