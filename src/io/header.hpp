// The banner, comments and size line of a Matrix Market file.
#pragma once

#include <stipple/io.hpp>

#include "io/text_source.hpp"

namespace stipple::detail {

struct open_file {
  /// Reads and checks the header, and leaves `text` at the line after it.
  explicit open_file(const std::filesystem::path& path);

  /// The file and its size line, to start a message about what the header promises.
  [[nodiscard]] std::string size_line_name() const;

  std::string name;
  io::text_source text;
  file_header header;
  /// The banner says `vector`: there is no number of columns and no column index.
  bool one_dimensional = false;
  std::int64_t size_line = 0;
};

namespace io {
std::string header_text(const file_header& header);
}

}  // namespace stipple::detail
