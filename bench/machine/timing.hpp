#pragma once

#include "machine/machine.hpp"

namespace stipple::bench {

/// Host microseconds for one call, from an idle context to an idle context.
double wall_us(context& ctx, const call& work);

/// Microseconds per call: after a warm-up, the median of batches of back-to-back calls that take
/// about `milliseconds` together.
double median_us(machine& device, const call& work, double milliseconds);

/// The same for a call that may take seconds, and has run once in `first_us`. The slower it is,
/// the less often it is repeated.
double sparing_median_us(machine& device, const call& work, double milliseconds, double first_us);

}  // namespace stipple::bench
