#include "svg.hpp"

#include <algorithm>
#include <array>
#include <format>

#include "report.hpp"

namespace stipple::cli {
namespace {

/// Even the lightest stands out from white, so that a lone entry shows.
constexpr std::array palette{"#6fa8dc", "#4a86c5", "#2d63a6", "#194380", "#0a2250"};

// In pixels.
constexpr std::int64_t longest_side = 2 * svg_frame.across;
constexpr std::int64_t shortest_side = 24;
constexpr std::int64_t largest_cell = 32;
constexpr std::int64_t margin = 20;
constexpr std::int64_t caption_height = 64;
constexpr std::int64_t legend_height = 64;

std::string as_xml_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    switch (c) {
      case '&':
        escaped += "&amp;";
        break;
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      default:
        escaped += c;
    }
  }
  return escaped;
}

/// Keeps the end, where a path has the file's own name.
std::string shortened(std::string_view name) {
  constexpr std::size_t longest = 70;
  if (name.size() <= longest) {
    return std::string(name);
  }
  name.remove_prefix(name.size() - longest);
  const auto continues_character = [](unsigned char c) { return (c & 0xc0U) == 0x80U; };
  return "..." + std::string(std::ranges::find_if_not(name, continues_character), name.end());
}

/// One path for each tone, in units of cells. A run of equal cells is one rectangle.
std::string draw_cells(const entry_counts& grid, const std::vector<shade>& shades) {
  std::array<std::string, palette.size()> paths;
  for (std::int64_t row = 0; row < grid.down; ++row) {
    const auto tone_at = [&](std::int64_t column) {
      const std::int64_t count = grid.counts[row * grid.across + column];
      return count == 0 ? -1 : tone_of(shades, count);
    };
    for (std::int64_t begin = 0, end = 0; begin < grid.across; begin = end) {
      const int tone = tone_at(begin);
      while (end < grid.across && tone_at(end) == tone) {
        ++end;
      }
      if (tone >= 0) {
        paths[tone] += std::format("M{0} {1}h{2}v1h-{2}z", begin, row, end - begin);
      }
    }
  }
  std::string text;
  for (std::size_t tone = 0; tone < palette.size(); ++tone) {
    if (!paths[tone].empty()) {
      text += std::format("<path fill='{}' d='{}'/>\n", palette[tone], paths[tone]);
    }
  }
  return text;
}

std::string draw_legend(cell_shape cell, const std::vector<shade>& shades, std::int64_t top) {
  if (shades.empty()) {
    return {};
  }
  constexpr std::int64_t swatch = 12;
  constexpr std::int64_t digit_width = 8;
  std::string text = std::format("<text x='{}' y='{}'>Entries in a cell of {}</text>\n", margin,
                                 top + 24, describe_cell(cell));
  std::int64_t left = margin;
  for (const shade& range : shades) {
    const std::string label = describe_range(range);
    text += std::format(
        "<rect x='{0}' y='{1}' width='{2}' height='{2}' fill='{3}'/>"
        "<text x='{4}' y='{5}'>{6}</text>\n",
        left, top + 34, swatch, palette[range.tone], left + swatch + 5, top + 45, label);
    left += 3 * swatch + digit_width * std::ssize(label);
  }
  return text;
}

}  // namespace

std::string open_svg(std::int64_t height, std::string_view name, std::string_view summary) {
  std::string svg = std::format(
      "<?xml version='1.0' encoding='UTF-8'?>\n"
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='sans-serif' font-size='13'>\n"
      "<title>{2}</title>\n"
      "<rect width='{0}' height='{1}' fill='white'/>\n",
      longest_side + 2 * margin, height, as_xml_text(name));
  svg += std::format(
      "<text x='{0}' y='28' font-size='16'>{1}</text>\n<text x='{0}' y='48'>{2}</text>\n", margin,
      as_xml_text(shortened(name)), as_xml_text(summary));
  return svg;
}

std::string draw_svg(const entry_counts& grid, std::string_view name, std::string_view summary) {
  const std::int64_t down = std::max<std::int64_t>(grid.down, 1);
  const std::int64_t across = std::max<std::int64_t>(grid.across, 1);
  // Cells are whole pixels, so that none is lost between two.
  const std::int64_t pixels = std::min(largest_cell, longest_side / std::max(down, across));
  const std::int64_t cell_height = std::max(pixels, shortest_side / down);
  const std::int64_t cell_width = std::max(pixels, shortest_side / across);
  const std::int64_t bottom = caption_height + down * cell_height;
  const auto shades = choose_shades(grid, palette.size());

  std::string svg = open_svg(bottom + legend_height, name, summary);
  // The border keeps clear of the cells, so that those at the edge do not merge with it.
  svg += std::format("<rect x='{}' y='{}' width='{}' height='{}' fill='none' stroke='#bbb'/>\n",
                     margin - 2.5, caption_height - 2.5, across * cell_width + 5,
                     down * cell_height + 5);
  svg += std::format("<g transform='translate({} {}) scale({} {})'>\n{}</g>\n", margin,
                     caption_height, cell_width, cell_height, draw_cells(grid, shades));
  return svg + draw_legend(grid.cell, shades, bottom) + "</svg>\n";
}

}  // namespace stipple::cli
