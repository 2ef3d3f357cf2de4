#pragma once

#include <memory>

#include "core/memory_pool.hpp"

namespace stipple::detail {

/// Fresh pages cost more than a pass over them, so the pool keeps large blocks for reuse, up to an
/// eighth of the memory.
std::shared_ptr<memory_pool> make_host_pool();

}  // namespace stipple::detail
