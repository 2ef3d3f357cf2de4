// From a file's entries to CSR.
#pragma once

#include "io/entries.hpp"

namespace stipple::detail::io {

/// Expands the symmetry, sorts the rows and sums repeats in the file's order.
template <class T, class I, class O>
csr_matrix<T, I, O> assemble(context& host, const open_file& file, entry_list<T, I> list,
                             const read_options& options);

}  // namespace stipple::detail::io
