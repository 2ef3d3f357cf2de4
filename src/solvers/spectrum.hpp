#pragma once

#include <span>

#include "portable/krylov/monitor.hpp"

namespace stipple::detail {

struct eigenvalue_range {
  double least;
  double largest;
};

/// The magnitudes of the extreme eigenvalues of the Lanczos matrix that CG's coefficients make.
/// There is at least one step.
eigenvalue_range spectrum_from(std::span<const monitor::entry> steps);

}  // namespace stipple::detail
