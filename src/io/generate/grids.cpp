// Stencils on a cubic grid whose nodes are numbered with x fastest.
#include <array>

#include "io/generate/patterns.hpp"

namespace stipple::detail::io {
namespace {

std::int64_t cube(std::int64_t n) { return n * n * n; }

pattern_recipe grid_recipe(std::int64_t rows, std::int64_t entries, row_lister lister) {
  return {rows, entries, 0, [lister = std::move(lister)](int, random_stream) { return lister; }};
}

pattern_recipe box_pattern(std::int64_t edge, std::int64_t unknowns) {
  const auto list = [=](std::int64_t row, std::vector<std::int64_t>& columns) {
    std::int64_t* out = room_for(27 * unknowns, columns);
    for_each_run_around(row / unknowns, edge, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t column = begin * unknowns; column < end * unknowns; ++column) {
        *out++ = column;
      }
    });
    return out - columns.data();
  };
  return grid_recipe(cube(edge) * unknowns, cube(3 * edge - 2) * unknowns * unknowns, list);
}

}  // namespace

pattern_recipe poisson7_pattern(std::int64_t edge) {
  const auto list = [=](std::int64_t row, std::vector<std::int64_t>& columns) {
    const std::array strides{std::int64_t{1}, edge, edge * edge};
    const std::array position{row % edge, row / edge % edge, row / edge / edge};
    std::int64_t* out = room_for(7, columns);
    for (int axis = 2; axis >= 0; --axis) {
      if (position[axis] > 0) {
        *out++ = row - strides[axis];
      }
    }
    *out++ = row;
    for (int axis = 0; axis <= 2; ++axis) {
      if (position[axis] + 1 < edge) {
        *out++ = row + strides[axis];
      }
    }
    return out - columns.data();
  };
  return grid_recipe(cube(edge), 7 * cube(edge) - 6 * edge * edge, list);
}

pattern_recipe box27_pattern(std::int64_t edge) { return box_pattern(edge, 1); }

pattern_recipe elastic3_pattern(std::int64_t edge) { return box_pattern(edge, 3); }

}  // namespace stipple::detail::io
