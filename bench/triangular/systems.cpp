#include "triangular/systems.hpp"

#include <numeric>

namespace stipple::bench {

host_matrix dominant_system(const host_matrix& a, bool lower_only, std::int64_t step) {
  const std::int64_t size = std::min(a.rows, a.cols) / step * step;
  const auto is_kept = [&](std::int64_t row, std::int64_t k) {
    return a.columns[k] != row && a.columns[k] < (lower_only ? row : size);
  };
  host_matrix system{size, size, tabulate<std::int32_t>(size + 1, [](auto i) { return i > 0; })};
  std::vector<double> weights(size);
  for (std::int64_t row = 0; row < size; ++row) {
    for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      if (is_kept(row, k)) {
        const double weight = std::abs(a.entry(k).real()) + std::abs(a.entry(k).imag());
        weights[row] += weight;
        weights[a.columns[k]] += weight;
        ++system.offsets[row + 1];
      }
    }
  }
  std::inclusive_scan(system.offsets.begin(), system.offsets.end(), system.offsets.begin());
  system.columns.resize(system.offsets.back());
  system.real.resize(system.offsets.back());
  system.imaginary.resize(a.is_complex() ? system.offsets.back() : 0);
#pragma omp parallel for
  for (std::int64_t row = 0; row < size; ++row) {
    std::int64_t next = system.offsets[row];
    const auto append = [&](std::int64_t column, std::complex<double> value) {
      system.columns[next] = static_cast<std::int32_t>(column);
      system.real[next] = value.real();
      if (system.is_complex()) {
        system.imaginary[next] = value.imag();
      }
      ++next;
    };
    for (const bool before : {true, false}) {
      for (std::int64_t k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
        if (is_kept(row, k) && (a.columns[k] < row) == before) {
          append(a.columns[k], a.entry(k));
        }
      }
      if (before) {
        append(row, weights[row] > 0 ? 1.125 * weights[row] : 1);
      }
    }
  }
  return system;
}

}  // namespace stipple::bench
