// A plain or gzipped file or pipe, handed out in blocks of whole lines.
#pragma once

#include <zlib.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <stipple/error.hpp>
#include <string>
#include <string_view>

namespace stipple::detail::io {

/// What is wrong with a line, thrown by code that knows neither the file nor the line's number.
struct line_fault {
  std::string cause;
  errc code = errc::bad_file;
};

std::string line_name(std::string_view file, std::int64_t line);
[[noreturn]] void fail_at(std::string_view file, std::int64_t line, const line_fault& fault);

class text_source {
 public:
  explicit text_source(const std::filesystem::path& path);

  /// Known for an uncompressed regular file alone.
  [[nodiscard]] std::optional<std::int64_t> text_bytes() const noexcept { return text_bytes_; }

  /// The first bytes, text or not. Valid until lines are taken.
  [[nodiscard]] std::string_view head() const noexcept { return pending_; }

  /// About `wanted` bytes of whole lines, kept in `buffer`, or nothing at the end. The last line
  /// always has its line end, and a CRLF is never split. Throws line_fault for the line at which
  /// the file turns unreadable.
  std::string_view take_lines(std::size_t wanted, std::string& buffer);

  /// Whether the file's last line had no line end, and has been taken. It is taken on its own.
  [[nodiscard]] bool ends_within_line() const noexcept { return ends_within_line_; }

  /// Returns the unused end of what was last taken.
  void give_back(std::string_view lines) { pending_.insert(0, lines); }

 private:
  /// Reads on after the first `size` bytes of `buffer`, and returns the new size.
  std::size_t extend(std::string& buffer, std::size_t size, std::size_t wanted);

  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{nullptr, gzclose};
  std::optional<std::int64_t> text_bytes_;
  std::string pending_;
  bool ended_ = false;
  bool ends_within_line_ = false;
  std::optional<line_fault> fault_;
};

}  // namespace stipple::detail::io
