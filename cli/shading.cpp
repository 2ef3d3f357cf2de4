#include "shading.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "report.hpp"

namespace stipple::cli {
namespace {

/// The least step, of one or more, that covers `size` in so many steps.
std::int64_t step_for(std::int64_t size, std::int64_t steps) {
  return std::max<std::int64_t>(size - 1, 0) / steps + 1;
}

}  // namespace

cell_shape fit_cell(std::int64_t rows, std::int64_t cols, const frame& room) {
  if (rows <= room.down && cols <= room.across / room.tallness) {
    return {};
  }
  constexpr std::int64_t thinnest_share = 8;
  const std::int64_t step =
      std::max(step_for(rows, room.down * room.tallness), step_for(cols, room.across));
  return {std::min(step * room.tallness, step_for(rows, step_for(room.down, thinnest_share))),
          std::min(step, step_for(cols, step_for(room.across, thinnest_share)))};
}

std::vector<shade> choose_shades(const entry_counts& grid, int tones) {
  std::int64_t least = 0;
  std::int64_t most = 0;
  for (const std::int64_t count : grid.counts) {
    least = count > 0 && (least == 0 || count < least) ? count : least;
    most = std::max(most, count);
  }
  std::vector<shade> shades;
  if (most == 0) {
    return shades;
  }
  const double ratio = static_cast<double>(most) / static_cast<double>(least);
  std::int64_t next = least;
  for (int tone = 0; tone < tones; ++tone) {
    const double bound = static_cast<double>(least) * std::pow(ratio, (tone + 1.0) / tones);
    const std::int64_t top =
        tone + 1 == tones ? most : std::min(static_cast<std::int64_t>(bound), most - 1);
    if (top >= next) {
      shades.push_back({next, top, tone});
      next = top + 1;
    }
  }
  return shades;
}

int tone_of(const std::vector<shade>& shades, std::int64_t count) {
  return std::ranges::lower_bound(shades, count, {}, &shade::most)->tone;
}

std::string describe_range(const shade& range) {
  return range.least == range.most ? std::to_string(range.most)
                                   : std::format("{}-{}", range.least, range.most);
}

std::string describe_cell(cell_shape cell) {
  return std::format("{} x {}", counted(cell.rows, "row", "rows"),
                     counted(cell.cols, "column", "columns"));
}

}  // namespace stipple::cli
