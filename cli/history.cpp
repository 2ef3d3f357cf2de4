// A solve's residuals as an SVG picture.
#include <algorithm>
#include <cmath>
#include <format>

#include "svg.hpp"

namespace stipple::cli {

std::string draw_history(std::span<const double> residuals, std::string_view name,
                         std::string_view summary) {
  // In pixels.
  constexpr double left = 70;
  constexpr double top = 64;
  constexpr double width = 730;
  constexpr double height = 400;
  constexpr int most_labels = 10;
  // An exact solution is drawn at the foot, and one that is not finite is left out.
  constexpr double least_shown = 1e-20;
  std::vector<double> exponents;
  for (const double residual : residuals) {
    if (std::isfinite(residual)) {
      exponents.push_back(std::log10(std::max(residual, least_shown)));
    }
  }
  const auto [least, most] =
      exponents.empty() ? std::ranges::minmax_result<double>{0, 0} : std::ranges::minmax(exponents);
  const auto highest = static_cast<int>(std::ceil(most));
  const int lowest = std::min(static_cast<int>(std::floor(least)), highest - 1);
  const auto last = std::max<std::int64_t>(std::ssize(exponents) - 1, 1);
  const auto x_of = [&](std::int64_t iteration) {
    return left + width * static_cast<double>(iteration) / static_cast<double>(last);
  };
  const auto y_of = [&](double exponent) {
    return top + height * (highest - exponent) / (highest - lowest);
  };

  std::string svg = open_svg(static_cast<std::int64_t>(top + height) + 56, name, summary);
  for (int exponent = highest; exponent >= lowest;
       exponent -= 1 + (highest - lowest - 1) / most_labels) {
    svg += std::format(
        "<path d='M{0} {1:.1f}h{2}' stroke='#ddd'/>\n"
        "<text x='{3}' y='{1:.1f}' dy='4' text-anchor='end'>1e{4}</text>\n",
        left, y_of(exponent), width, left - 8, exponent);
  }
  std::int64_t step = 1;
  for (int k = 0; last / step > most_labels; ++k) {
    step = k % 3 == 1 ? step / 2 * 5 : step * 2;
  }
  for (std::int64_t iteration = 0; iteration <= last; iteration += step) {
    svg += std::format("<text x='{:.1f}' y='{}' text-anchor='middle'>{}</text>\n", x_of(iteration),
                       top + height + 20, iteration);
  }
  svg += std::format(
      "<text x='{}' y='{}' text-anchor='middle'>relative residual by iteration</text>\n",
      left + width / 2, top + height + 42);
  svg += "<polyline fill='none' stroke='#2d63a6' stroke-width='1.5' points='";
  for (std::int64_t iteration = 0; iteration < std::ssize(exponents); ++iteration) {
    svg += std::format("{:.1f},{:.1f} ", x_of(iteration), y_of(exponents[iteration]));
  }
  return svg + "'/>\n</svg>\n";
}

}  // namespace stipple::cli
