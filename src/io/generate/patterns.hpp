// The generators' patterns, free of value and index types.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "io/generate/random.hpp"

namespace stipple::detail::io {

/// Writes a row's columns, ascending, at the front of `columns`, which it grows if need be, and
/// returns their number. Several threads call it at once.
using row_lister =
    std::function<std::int64_t(std::int64_t row, std::vector<std::int64_t>& columns)>;

/// A pattern whose size is known before anything is spent on it.
struct pattern_recipe {
  std::int64_t rows = 0;
  /// Exact for a grid, and a little too many for a random pattern.
  std::int64_t entries = 0;
  double scratch_bytes = 0;
  std::function<row_lister(int threads, random_stream random)> prepare;
};

pattern_recipe poisson7_pattern(std::int64_t edge);
pattern_recipe box27_pattern(std::int64_t edge);
pattern_recipe elastic3_pattern(std::int64_t edge);
pattern_recipe cloud_pattern(std::int64_t points);
pattern_recipe rmat_pattern(std::int64_t scale);

inline std::int64_t* room_for(std::int64_t count, std::vector<std::int64_t>& columns) {
  if (std::ssize(columns) < count) {
    columns.resize(count);
  }
  return columns.data();
}

/// The coordinates next to one along an edge, itself included.
struct neighbourhood {
  neighbourhood(std::int64_t centre, std::int64_t edge)
      : begin(std::max<std::int64_t>(centre - 1, 0)), end(std::min(centre + 2, edge)) {}

  std::int64_t begin;
  std::int64_t end;
};

/// Calls visit(begin, end) for each of the up to nine runs of cells that make the 3x3x3 box around
/// `cell` in a cubic grid, in ascending order.
template <class Visit>
void for_each_run_around(std::int64_t cell, std::int64_t edge, const Visit& visit) {
  const neighbourhood xs(cell % edge, edge);
  const neighbourhood ys(cell / edge % edge, edge);
  const neighbourhood zs(cell / edge / edge, edge);
  for (std::int64_t z = zs.begin; z < zs.end; ++z) {
    for (std::int64_t y = ys.begin; y < ys.end; ++y) {
      const std::int64_t line = (z * edge + y) * edge;
      visit(line + xs.begin, line + xs.end);
    }
  }
}

}  // namespace stipple::detail::io
