// From a file's entries to CSR.
#pragma once

#include "io/entries.hpp"

namespace stipple::detail::io {

template <class T, class I, class O>
struct csr_arrays {
  vector<O> offsets;
  vector<I> columns;
  vector<T> values;
};

struct assembly {
  /// Starts any message.
  std::string_view name;
  const file_header& header;
  /// Refuses a sum of repeats that is not exact.
  bool exact = false;
  /// The entries are those of the transpose, which messages undo.
  bool transposed = false;
};

/// Expands the symmetry, sorts the rows and sums repeats in the file's order. T may also be
/// std::int64_t, if every entry has its mirror image.
template <class T, class I, class O>
csr_arrays<T, I, O> assemble_arrays(context& host, const assembly& job, entry_list<T, I> list);

template <class T, class I, class O>
csr_matrix<T, I, O> assemble(context& host, const open_file& file, entry_list<T, I> list,
                             const read_options& options);

}  // namespace stipple::detail::io
