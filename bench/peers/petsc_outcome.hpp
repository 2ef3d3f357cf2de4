// What stipple-bench-petsc tells stipple-bench.
#pragma once

namespace stipple::bench {

struct petsc_outcome {
  /// With the setup.
  double us = 0;
  double setup_us = 0;
  int iterations = 0;
};

/// The exit status of a solve that outlasts its limit.
inline constexpr int petsc_late_status = 124;

}  // namespace stipple::bench
