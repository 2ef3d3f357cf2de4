// A file whose format is known, and the banner, comments and size line of Matrix Market.
#pragma once

#include <stipple/io.hpp>

#include "io/boeing/sections.hpp"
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
  /// Set if the layout is compressed_columns.
  io::boeing_body boeing;
};

namespace io {

/// Throws line_fault.
void require_square_if_symmetric(const file_header& header);

std::string header_text(const file_header& header);

}  // namespace io

}  // namespace stipple::detail
