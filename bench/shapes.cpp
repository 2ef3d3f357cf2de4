#include "shapes.hpp"

#include <array>
#include <cmath>
#include <numeric>
#include <random>
#include <span>

namespace stipple::bench {
namespace {

/// list(i, add) calls add(j) for each column of row i, once and in any order.
template <class List>
host_matrix from_rows(std::int64_t rows, std::int64_t cols, const List& list) {
  host_matrix a{rows, cols, tabulate<std::int32_t>(rows + 1, [&](std::int64_t i) {
                  std::int32_t count = 0;
                  if (i < rows) {
                    list(i, [&](std::int64_t /*column*/) { ++count; });
                  }
                  return count;
                })};
  std::exclusive_scan(a.offsets.begin(), a.offsets.end(), a.offsets.begin(), 0);
  a.columns.resize(a.offsets.back());
  a.real.resize(a.offsets.back());
#pragma omp parallel for
  for (std::int64_t i = 0; i < rows; ++i) {
    std::int64_t next = a.offsets[i];
    list(i, [&](std::int64_t j) { a.columns[next++] = static_cast<std::int32_t>(j); });
    const std::span row(a.columns.data() + a.offsets[i], a.columns.data() + next);
    if (!std::ranges::is_sorted(row)) {
      std::ranges::sort(row);
    }
    for (std::int64_t k = a.offsets[i]; k < next; ++k) {
      const std::int64_t j = a.columns[k];
      a.real[k] = random_value(random_use::pattern_value, std::min(i, j) * (rows + cols) + i + j);
    }
  }
  return a;
}

/// One column at random from each of `count` equal stretches.
void add_spread(std::int64_t row, std::int64_t count, std::int64_t stretch, const auto& add) {
  for (std::int64_t n = 0; n < count; ++n) {
    add(n * stretch + static_cast<std::int64_t>(scrambled(row * count + n) % stretch));
  }
}

/// Tridiagonal, but perhaps for its first row and its first column.
template <bool FullRow, bool FullColumn>
host_matrix bordered_chain(std::int64_t entries) {
  const std::int64_t size = entries / (3 + int{FullRow} + int{FullColumn}) + 1;
  return from_rows(size, size, [=](std::int64_t i, const auto& add) {
    if (FullColumn && i > 1) {
      add(0);
    }
    const std::int64_t last = FullRow && i == 0 ? size : std::min(i + 2, size);
    for (std::int64_t j = std::max<std::int64_t>(i - 1, 0); j < last; ++j) {
      add(j);
    }
  });
}

host_matrix diagonal(std::int64_t entries) {
  return from_rows(entries, entries, [](std::int64_t i, const auto& add) { add(i); });
}

host_matrix mostly_empty(std::int64_t entries) {
  const std::int64_t stretch = entries / 8 + 1;
  return from_rows(16 * stretch, 16 * stretch, [=](std::int64_t i, const auto& add) {
    add_spread(i, scrambled(~i) % 32 == 0 ? 16 : 0, stretch, add);
  });
}

host_matrix wide(std::int64_t entries) {
  const std::int64_t length = entries / 16 + 1;
  return from_rows(16, 8 * length,
                   [=](std::int64_t i, const auto& add) { add_spread(i, length, 8, add); });
}

host_matrix tall(std::int64_t entries) {
  return from_rows(entries / 2 + 1, 16,
                   [](std::int64_t i, const auto& add) { add_spread(i, 2, 8, add); });
}

/// The pattern of poisson7, with its unknowns in a random order.
host_matrix permuted(std::int64_t entries) {
  const auto edge = static_cast<std::int64_t>(std::cbrt(static_cast<double>(entries) / 7)) + 1;
  const std::int64_t size = edge * edge * edge;
  auto place = tabulate<std::int32_t>(size, std::identity{});
  std::ranges::shuffle(place, std::mt19937(size));
  host_array<std::int32_t> number(size);
  for (std::int32_t i = 0; i < size; ++i) {
    number[place[i]] = i;
  }
  return from_rows(size, size, [&](std::int64_t i, const auto& add) {
    add(i);
    for (const std::int64_t step : {std::int64_t{1}, edge, edge * edge}) {
      const std::int64_t along = place[i] / step % edge;
      if (along > 0) {
        add(number[place[i] - step]);
      }
      if (along + 1 < edge) {
        add(number[place[i] + step]);
      }
    }
  });
}

struct shape {
  const char* name;
  host_matrix (*make)(std::int64_t entries);
  bool is_symmetric = false;
};

constexpr std::array all_shapes{shape{"diagonal", diagonal, true},
                                shape{"chain", bordered_chain<false, false>, true},
                                shape{"dense-row", bordered_chain<true, false>},
                                shape{"dense-column", bordered_chain<false, true>},
                                shape{"arrow", bordered_chain<true, true>, true},
                                shape{"mostly-empty", mostly_empty},
                                shape{"wide", wide},
                                shape{"tall", tall},
                                shape{"permuted", permuted, true}};

const shape& shape_named(const std::string& name) {
  return *std::ranges::find(all_shapes, name, &shape::name);
}

}  // namespace

std::vector<std::string> shape_names() {
  std::vector<std::string> names;
  std::ranges::transform(all_shapes, std::back_inserter(names), &shape::name);
  return names;
}

bool is_symmetric_shape(const std::string& name) { return shape_named(name).is_symmetric; }

host_matrix make_shape(const std::string& name, std::int64_t entries) {
  return shape_named(name).make(entries);
}

}  // namespace stipple::bench
