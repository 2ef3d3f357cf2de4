// Writes a Harwell-Boeing or Rutherford-Boeing file.
#pragma once

#include "io/entries.hpp"
#include "io/text_writer.hpp"

namespace stipple::detail::io {

/// Whether the ending of a name, before any .gz, is .hb, .rb or a type such as .rua.
bool has_boeing_ending(const std::filesystem::path& path);

/// Writes the entries that `header` describes, by columns, with rows sorted and repeats summed. If
/// the file's ending is a type, the matrix must fit it without loss.
template <class V>
void write_boeing(int threads, text_writer& writer, const file_header& header,
                  entry_list<V, std::int64_t> list, const progress_callback& progress);

}  // namespace stipple::detail::io
