#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <format>
#include <numeric>
#include <print>

#include "device.hpp"
#include "progress.hpp"
#include "report.hpp"
#include "svg.hpp"

namespace stipple::cli {
namespace {

constexpr std::array glyphs{"░", "▒", "▓", "█"};

/// Leaves room for the border, the report and a prompt.
frame terminal_frame() {
  constexpr std::int64_t border = 2;
  constexpr std::int64_t other_lines = 8;
  winsize size{};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) {
    size = {.ws_row = 40, .ws_col = 80};
  }
  return {std::clamp<std::int64_t>(size.ws_row - other_lines, 8, 200),
          std::clamp<std::int64_t>(size.ws_col - border, 8, 400), 2};
}

void print_pattern(const entry_counts& grid, const std::vector<shade>& shades, const frame& room) {
  // Cells of single entries take two characters if they can, which makes them square.
  const bool doubled =
      grid.cell.rows == 1 && grid.cell.cols == 1 && grid.across * room.tallness <= room.across;
  const std::int64_t repeats = doubled ? room.tallness : 1;
  std::string edge;
  for (std::int64_t k = 0; k < grid.across * repeats; ++k) {
    edge += "─";
  }
  std::println("┌{}┐", edge);
  for (std::int64_t row = 0; row < grid.down; ++row) {
    std::string line;
    for (std::int64_t k = 0; k < grid.across * repeats; ++k) {
      const std::int64_t count = grid.counts[row * grid.across + k / repeats];
      line += count == 0 ? " " : glyphs[tone_of(shades, count)];
    }
    std::println("│{}│", line);
  }
  std::println("└{}┘", edge);
}

std::string describe_shades(const std::vector<shade>& shades) {
  std::string text;
  for (const shade& range : shades) {
    text +=
        std::format("{}{} {}", text.empty() ? "" : "  ", glyphs[range.tone], describe_range(range));
  }
  return text;
}

}  // namespace

void run(const spy_arguments& arguments, device_choice device) {
  context ctx = open_context_for_text(device);
  matrix_file file(arguments.matrix);
  const file_header header = file.header();
  const frame room = arguments.output ? svg_frame : terminal_frame();
  const entry_counts grid = [&] {
    progress_line line("reading");
    return count_entries(ctx, std::move(file), fit_cell(header.rows, header.cols, room),
                         line.callback());
  }();
  const std::string summary =
      describe_shape(header.rows, header.cols, std::reduce(grid.counts.begin(), grid.counts.end()));
  std::vector<report_line> report{{"file", describe_file(arguments.matrix, header)},
                                  {"matrix", summary},
                                  {"cell", describe_cell(grid.cell)}};
  if (arguments.output) {
    const std::string picture = draw_svg(grid, arguments.matrix, summary);
    write_with_progress("writing", [&](const write_options& /*options*/) {
      write_text(*arguments.output, picture);
    });
  } else {
    const auto shades = choose_shades(grid, glyphs.size());
    print_pattern(grid, shades, room);
    if (!shades.empty()) {
      report.push_back({"entries", describe_shades(shades)});
    }
  }
  report.push_back({"device", describe_device(ctx)});
  print_report(std::move(report), arguments.output);
}

}  // namespace stipple::cli
