#pragma once

#include <span>

#include "portable/krylov/monitor.hpp"

namespace stipple::detail {

/// The ratio of the extreme eigenvalues of the Lanczos matrix that CG's coefficients make. There is
/// at least one step.
double condition_from(std::span<const monitor::entry> steps);

}  // namespace stipple::detail
