#pragma once

#include <functional>
#include <stipple/context.hpp>

namespace stipple::cli {

struct timings {
  double setup = 0;
  double product = 0;
};

/// The time that `work` takes, with all that it queues on the context.
double seconds_for(context& ctx, const std::function<void()>& work);

/// The time of one call among many back to back: the median of several batches, after a warm-up.
/// A call that takes seconds is made only once. Ranks that call together give a function from their
/// own time to one that they share.
double seconds_per_call(context& ctx, const std::function<void()>& call,
                        const std::function<double(double)>& agreed = std::identity());

}  // namespace stipple::cli
