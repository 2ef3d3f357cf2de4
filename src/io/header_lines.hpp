// The first lines of a file, one at a time.
#pragma once

#include "io/numbers.hpp"
#include "io/text_source.hpp"

namespace stipple::detail::io {

class header_lines {
 public:
  explicit header_lines(text_source& text) : text_(text) {}

  /// Moves on to the next line, or returns null at the end of the file. The caller has passed the
  /// end of the line before.
  line_scanner* next() {
    ++number_;
    if (line_.done()) {
      constexpr std::size_t block_bytes = 4096;
      constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
      std::string_view lines = text_.take_lines(block_bytes, buffer_);
      if (number_ == 1 && lines.starts_with(byte_order_mark)) {
        lines.remove_prefix(byte_order_mark.size());
      }
      line_ = line_scanner(lines);
    }
    return line_.done() ? nullptr : &line_;
  }

  /// Of the line last moved to, counted from 1.
  [[nodiscard]] std::int64_t number() const { return number_; }

  /// Leaves the text that has not been passed to the next reader.
  void finish() { text_.give_back(line_.rest()); }

 private:
  text_source& text_;
  std::string buffer_;
  line_scanner line_{""};
  std::int64_t number_ = 0;
};

}  // namespace stipple::detail::io
