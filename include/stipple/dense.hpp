// Dense matrices.
#pragma once

#include <stipple/matrix.hpp>

namespace stipple {

/// Every element counts as an entry.
template <value T>
struct dense_view {
  using value_type = T;
  using traits = format_traits<format::dense, T, std::int32_t>;

  std::int64_t rows = 0;
  std::int64_t cols = 0;
  stipple::order order = order::by_row;
  /// From one row to the next, or from one column to the next. Zero means no gaps.
  std::int64_t pitch = 0;
  const T* values = nullptr;
  /// For the rows and columns that calls name.
  int base = 0;
  memory space = memory::host;
  stipple::structure structure = structure::general;
};

/// Takes an index type only to be like the other owners.
template <value T, index = std::int32_t>
using dense_matrix = matrix<dense_view<T>>;

}  // namespace stipple
