// Writes a file whose lines are formatted, and compressed, in parallel pieces.
#pragma once

#include <charconv>
#include <stipple/io.hpp>

#include "io/output_file.hpp"

namespace stipple::detail::io {

/// Appends the lines of one piece. Several threads call it at once.
using piece_formatter = std::function<void(std::int64_t piece, std::string& text)>;

class text_writer {
 public:
  /// Opens the file, so that a bad name is refused before any work is spent on the contents.
  explicit text_writer(const std::filesystem::path& path);

  [[nodiscard]] const std::filesystem::path& name() const { return file_.name(); }

  /// Writes the whole file and gives it its name.
  void write(int threads, const std::string& header, std::int64_t pieces,
             const piece_formatter& format, const progress_callback& progress);

 private:
  output_file file_;
  bool compressed_;
};

/// Appends the Matrix Market line of an entry whose indices count from 0, in the fewest digits that
/// read back exactly.
template <class V>
void append_entry(std::string& text, const file_header& header, std::int64_t row,
                  std::int64_t column, const V& number) {
  constexpr int longest_number = 31;
  char line[4 * (longest_number + 1)];
  char* end = line;
  const auto put = [&](auto part) {
    if (end != line) {
      *end++ = ' ';
    }
    end = std::to_chars(end, end + longest_number, part).ptr;
  };
  if (header.layout == file_layout::coordinate) {
    put(row + 1);
    put(column + 1);
  }
  if constexpr (std::is_arithmetic_v<V>) {
    if (header.field != file_field::pattern) {
      put(number);
    }
  } else {
    put(number.real());
    put(number.imag());
  }
  *end++ = '\n';
  text.append(line, end - line);
}

}  // namespace stipple::detail::io
