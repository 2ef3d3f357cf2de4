#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <format>
#include <numeric>
#include <print>
#include <stipple/edit.hpp>
#include <stipple/reorder.hpp>

#include "device.hpp"
#include "input.hpp"
#include "report.hpp"
#include "svg.hpp"

namespace stipple::cli {
namespace {

constexpr std::array glyphs{"░", "▒", "▓", "█"};

/// Leaves room for the border, the report and a prompt.
frame terminal_frame(std::int64_t further_lines) {
  constexpr std::int64_t border = 2;
  const std::int64_t other_lines = 8 + further_lines;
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

struct counted_pattern {
  entry_counts grid;
  /// What else there is to report.
  std::vector<report_line> lines;
};

/// The permutation, and its name.
template <class T>
std::pair<vector<std::int32_t>, std::string> find_order(context& ctx, const any_view<T>& a,
                                                        ordering kind) {
  if (kind == ordering::rcm) {
    return {reverse_cuthill_mckee(ctx, a), "reverse Cuthill-McKee"};
  }
  auto found = colour(ctx, a);
  const std::int64_t count = found.count();
  return {std::move(found.permutation), std::format("{} colour{}", count, count == 1 ? "" : "s")};
}

template <value T>
counted_pattern count_reordered(context& ctx, matrix_file file, cell_shape cell, ordering kind) {
  context host = context::cpu();
  return with_matrix_from<T>(host, std::move(file), 0, [&](const auto& read) {
    return with_matrix_in(ctx, read, [&](const auto& a) -> counted_pattern {
      const auto [permutation, name] = find_order(ctx, as_any(a), kind);
      const auto reordered = permute(ctx, a, permutation);
      return {count_cells(copy_to_host(ctx, reordered).view(), cell),
              {{"order", name},
               {"bandwidth", std::format("{} before, {} after", bandwidth(ctx, a).widest(),
                                         bandwidth(ctx, reordered).widest())}}};
    });
  });
}

counted_pattern count_pattern(context& ctx, matrix_file file, const frame& room,
                              const spy_arguments& arguments) {
  const file_header header = file.header();
  const cell_shape cell = fit_cell(header.rows, header.cols, room);
  if (!arguments.reorder) {
    progress_line line("reading");
    return {count_entries(ctx, std::move(file), cell, line.callback())};
  }
  if (header.rows != header.cols) {
    throw error(errc::shape_mismatch,
                std::format("--reorder needs a square matrix, and {} is {} x {}", arguments.matrix,
                            header.rows, header.cols));
  }
  const auto count = natural_type(header) == value_type::z ? count_reordered<std::complex<double>>
                                                           : count_reordered<double>;
  return count(ctx, std::move(file), cell, *arguments.reorder);
}

}  // namespace

void run(const spy_arguments& arguments, device_choice device) {
  context ctx = arguments.reorder ? open_context(device) : open_context_for_text(device);
  matrix_file file(arguments.matrix);
  const file_header header = file.header();
  const frame room = arguments.output ? svg_frame : terminal_frame(arguments.reorder ? 2 : 0);
  const auto [grid, lines] = count_pattern(ctx, std::move(file), room, arguments);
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
  report.append_range(lines);
  report.push_back({"device", describe_device(ctx)});
  print_report(std::move(report), arguments.output);
}

}  // namespace stipple::cli
