// What a command prints for people: labelled lines, with quantities in handy units.
#pragma once

#include <cstdint>
#include <optional>
#include <stipple/io.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace stipple::cli {

struct report_line {
  std::string_view label;
  std::string text;
};

/// Ends by naming the file that the command wrote, if any. When that is standard output, the report
/// goes to standard error.
void print_report(std::vector<report_line> lines, const std::optional<std::string>& written = {});

/// Valid UTF-8 that a terminal or an XML file takes as text, whatever bytes a file's name holds.
std::string printable(std::string_view bytes);

std::string counted(std::int64_t count, std::string_view one, std::string_view several);
std::string describe_file(std::string_view name, const file_header& header);
std::string describe_shape(std::int64_t rows, std::int64_t cols, std::int64_t entries);
std::string describe_bytes(double bytes);
std::string describe_seconds(double seconds);

}  // namespace stipple::cli
