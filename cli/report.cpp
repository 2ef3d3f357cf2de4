#include "report.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <format>
#include <initializer_list>
#include <nlohmann/json.hpp>
#include <print>

namespace stipple::cli {
namespace {

bool is_standard_output(const std::string& path) {
  struct stat file{};
  struct stat stream{};
  return stat(path.c_str(), &file) == 0 && fstat(STDOUT_FILENO, &stream) == 0 &&
         file.st_dev == stream.st_dev && file.st_ino == stream.st_ino && !S_ISCHR(file.st_mode);
}

/// Three digits, in the first of `units` that keeps them under a thousand.
std::string in_units(double amount, std::initializer_list<const char*> units) {
  constexpr double rounds_to_a_thousand = 999.5;
  const auto* unit = units.begin();
  for (; amount >= rounds_to_a_thousand && unit + 1 != units.end(); ++unit) {
    amount /= 1000;
  }
  return std::format("{:.3g} {}", amount, *unit);
}

/// The bytes of the control character, or of the character that XML forbids, which starts valid
/// UTF-8 text; zero for any other.
std::size_t unprintable_length(std::string_view text) {
  const auto byte = [text](std::size_t k) { return static_cast<unsigned char>(text[k]); };
  if (byte(0) < ' ' || byte(0) == 0x7f) {
    return 1;
  }
  if (byte(0) == 0xc2 && byte(1) < 0xa0) {
    return 2;
  }
  return text.starts_with("\xef\xbf\xbe") || text.starts_with("\xef\xbf\xbf") ? 3 : 0;
}

}  // namespace

std::FILE* report_stream(std::initializer_list<std::optional<std::string>> written) {
  const auto is_taken = [](const auto& path) { return path && is_standard_output(*path); };
  return std::ranges::any_of(written, is_taken) ? stderr : stdout;
}

void print_report(std::vector<report_line> lines, const std::optional<std::string>& written,
                  const std::optional<std::string>& also_written) {
  for (const auto& path : {written, also_written}) {
    if (path) {
      lines.push_back({"wrote", *path});
    }
  }
  std::FILE* const stream = report_stream({written, also_written});
  for (const auto& [label, text] : lines) {
    std::print(stream, "{:<13}{}\n", label, printable(text));
  }
}

std::string printable(std::string_view bytes) {
  using nlohmann::json;
  const auto text = json::parse(json(bytes).dump(-1, ' ', false, json::error_handler_t::replace))
                        .get<std::string>();
  std::string shown;
  for (std::string_view rest = text; !rest.empty();) {
    const std::size_t length = unprintable_length(rest);
    shown += length > 0 ? '?' : rest.front();
    rest.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

std::string counted(std::int64_t count, std::string_view one, std::string_view several) {
  return std::format("{} {}", count, count == 1 ? one : several);
}

std::string describe_file(std::string_view name, const file_header& header) {
  return std::format("{} ({} {} {})", name, name_of(header.layout), name_of(header.field),
                     name_of(header.symmetry));
}

std::string describe_shape(std::int64_t rows, std::int64_t cols, std::int64_t entries) {
  return std::format("{} x {}, {}", rows, cols, counted(entries, "entry", "entries"));
}

std::string describe_bytes(double bytes) {
  return in_units(bytes, {"B", "kB", "MB", "GB", "TB", "PB", "EB"});
}

std::string describe_seconds(double seconds) {
  return in_units(seconds * 1e9, {"ns", "us", "ms", "s"});
}

}  // namespace stipple::cli
