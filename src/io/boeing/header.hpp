// The four or five lines that start a Harwell-Boeing or Rutherford-Boeing file. The two differ in
// letter case, and in that only the first may hold right-hand sides.
#pragma once

#include "io/boeing/type_code.hpp"
#include "io/header.hpp"
#include "io/header_lines.hpp"

namespace stipple::detail::io {

enum class boeing_dialect : std::uint8_t { harwell, rutherford };

/// Whether a file that starts with these bytes is laid out as one.
bool looks_like_boeing(std::string_view head);

/// Throws line_fault for the line that `lines` is at.
void parse_boeing_header(header_lines& lines, open_file& file);

/// The title is the first of the header's comments that says anything.
std::string boeing_header_text(boeing_dialect dialect, const type_code& type,
                               const file_header& header, const boeing_body& body);

}  // namespace stipple::detail::io
