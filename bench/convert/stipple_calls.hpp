// Stipple's side of each conversion and assembly.
#pragma once

#include "peers/conversion.hpp"

namespace stipple::bench {

/// Counts and fills, compresses, expands, or inserts and assembles.
call conversion_call(context& ctx, const conversion_task& task);

/// Freezes the pattern of the triplets. The call refills from their values, or with `inserts`
/// inserts them again and refills.
call refill_call(context& ctx, const conversion_task& task, bool inserts);

}  // namespace stipple::bench
