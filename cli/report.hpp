// What a command prints for people: labelled lines, with quantities in handy units.
#pragma once

#include <cstdint>
#include <cstdio>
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

/// Standard error if one of the files that the command wrote is standard output, and else that.
std::FILE* report_stream(std::initializer_list<std::optional<std::string>> written);

/// Ends by naming the files that the command wrote.
void print_report(std::vector<report_line> lines, const std::optional<std::string>& written = {},
                  const std::optional<std::string>& also_written = {});

/// Valid UTF-8 that a terminal or an XML file takes as text, whatever bytes a file's name holds.
std::string printable(std::string_view bytes);

std::string counted(std::int64_t count, std::string_view one, std::string_view several);
std::string describe_file(std::string_view name, const file_header& header);
std::string describe_shape(std::int64_t rows, std::int64_t cols, std::int64_t entries);
std::string describe_bytes(double bytes);
std::string describe_seconds(double seconds);

}  // namespace stipple::cli
