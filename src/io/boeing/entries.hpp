// The entries of a Harwell-Boeing or Rutherford-Boeing file.
#pragma once

#include "io/entries.hpp"

namespace stipple::detail::io {

/// As read_entries, but mirrored entries are left uncounted.
template <class V, class I>
entry_list<V, I> read_boeing_entries(int threads, open_file& file, const read_options& options);

/// The line that holds the row index of the entry with this number, counted from 0.
inline std::int64_t line_of_entry(const boeing_body& body, std::int64_t entry) {
  return body.header_lines + body.pointers.lines() + entry / body.indices.format.per_line + 1;
}

}  // namespace stipple::detail::io
