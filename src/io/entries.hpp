// The entries of a file, as it lists them.
#pragma once

#include <deque>
#include <vector>

#include "io/header.hpp"
#include "io/host.hpp"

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

/// Calls use(list) with the entries in types that lose nothing of what the file says.
template <class Use>
void with_exact_entries(int threads, open_file& file, const progress_callback& progress,
                        const Use& use) {
  const auto read_as = [&]<class V>(V /*tag*/) {
    require_host_memory(file.size_line_name(),
                        static_cast<double>(file.header.entries) * sizeof(entry<V, std::int64_t>));
    naming_shortage(file.name, [&] {
      use(read_entries<V, std::int64_t>(threads, file, {.progress = progress}));
    });
  };
  if (file.header.field == file_field::real) {
    read_as(double{});
  } else if (file.header.field == file_field::complex) {
    read_as(std::complex<double>{});
  } else {
    read_as(std::int64_t{});
  }
}

}  // namespace stipple::detail::io
