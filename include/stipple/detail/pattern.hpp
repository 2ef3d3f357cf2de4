// What crosses into the compiled library: a matrix's pattern with the index types erased, so that
// only the tuned loops are built once per index type.
#pragma once

#include <stipple/types.hpp>
#include <variant>

namespace stipple::detail {

struct index_array {
  const void* data = nullptr;
  bool wide = false;
};

template <index I>
index_array erase(const I* data) {
  return {data, sizeof(I) == sizeof(std::int64_t)};
}

/// What every format has.
struct layout {
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  /// Length of the array of values, padding included.
  std::int64_t stored = 0;
  int base = 0;
  memory space = memory::host;
  stipple::structure structure = structure::general;
};

struct csr_pattern : layout {
  index_array offsets;
  index_array columns;
};

struct coo_pattern : layout {
  index_array row_indices;
  index_array columns;
  bool sorted = false;
};

struct ell_pattern : layout {
  std::int64_t width = 0;
  index_array columns;
};

using pattern = std::variant<csr_pattern, coo_pattern, ell_pattern>;

}  // namespace stipple::detail
