// SciPy's Matrix Market reader, in a process of its own.
#pragma once

#include <filesystem>

#include "host_data.hpp"

namespace stipple::bench {

struct scipy_outcome {
  double us = 0;
  /// The product of what SciPy read with x, by which its result is checked.
  host_array<std::complex<double>> y;
};

/// Passes vectors through files beside `matrix`. Throws if Python or SciPy fails.
scipy_outcome time_scipy_read(const std::string& python, const std::filesystem::path& matrix,
                              const host_array<std::complex<double>>& x, std::int64_t rows,
                              double milliseconds);

}  // namespace stipple::bench
