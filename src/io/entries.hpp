// The entries of a file, as it lists them.
#pragma once

#include <deque>
#include <vector>

#include "io/header.hpp"

namespace stipple::detail::io {

/// Indices count from 0.
template <class V, class I>
struct entry {
  I row;
  I column;
  V value;
};

template <class V, class I>
struct entry_list {
  /// In the file's order. Blocks keep memory in step with what has been read, whatever was
  /// promised.
  std::deque<std::vector<entry<V, I>>> blocks;
  /// Entries of a file with a symmetry that stand for a second one across the diagonal.
  std::int64_t mirrored = 0;
};

/// Reads the rest of the file, and throws its first fault. V is a value type, or std::int64_t for
/// an integer or pattern file. Every row and column must fit in I.
template <class V, class I>
entry_list<V, I> read_entries(int threads, open_file& file, const read_options& options);

}  // namespace stipple::detail::io
