#include "solvers/spectrum.hpp"

#include <vector>

namespace stipple::detail {

eigenvalue_range spectrum_from(std::span<const monitor::entry> steps) {
  struct row {
    double diagonal;
    /// The square of the element before the diagonal.
    double coupling;
  };
  // In units of the first element, which also makes a negative definite matrix positive.
  std::vector<row> rows;
  double previous = 0;
  double bound = 0;
  for (const monitor::entry& step : steps) {
    const double own = steps.front().alpha / step.alpha;
    const double carried = step.beta * previous;
    rows.push_back({own + carried, carried * previous});
    previous = own;
    bound = larger(bound, 3 * rows.back().diagonal);
  }
  const auto eigenvalues_below = [&](double shift) {
    std::size_t count = 0;
    double pivot = 1;
    for (const row& each : rows) {
      pivot = each.diagonal - shift - each.coupling / pivot;
      pivot = pivot == 0 ? std::numeric_limits<double>::min() : pivot;
      count += pivot < 0 ? 1 : 0;
    }
    return count;
  };
  // Bisection of the logarithm, by Sturm's count.
  const auto eigenvalue = [&](std::size_t index) {
    double low = bound * 0x1p-100;
    double high = bound;
    for (int halving = 0; halving < 32; ++halving) {
      const double middle = std::sqrt(low * high);
      (eigenvalues_below(middle) > index ? high : low) = middle;
    }
    return high;
  };
  const double unit = std::fabs(steps.front().alpha);
  return {eigenvalue(0) / unit, eigenvalue(rows.size() - 1) / unit};
}

}  // namespace stipple::detail
