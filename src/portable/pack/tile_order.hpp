// The order in which a CPU's product takes the tiles.
#pragma once

#include "exec/cpu/executor.hpp"
#include "portable/pack/pack.hpp"

namespace stipple::detail::packed {

/// Where cut rows hold most entries, sorts the tiles' places by their first columns. The rows then
/// advance together, and find in the cache what the others have read of x.
void order_by_columns(cpu_executor& ex, const encoded_pattern& pattern, tile_place* places);

}  // namespace stipple::detail::packed
