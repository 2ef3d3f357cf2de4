#include "support/shapes.hpp"

#include <algorithm>
#include <functional>

namespace {

/// Columns are drawn from `reach` either side of the diagonal.
sparsity from_lengths(std::string name, int64_t rows, int64_t cols, int64_t reach, bool sorted,
                      const std::function<int64_t(int64_t row, int64_t chance)>& length_of) {
  std::mt19937_64 random(static_cast<std::uint64_t>(rows * 31 + cols));
  const auto chance = [&] { return static_cast<int64_t>(random() >> 1U); };
  sparsity a{std::move(name), rows, cols};
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t first = a.nnz();
    for (int64_t left = length_of(row, chance()); left > 0; --left) {
      a.entries.push_back({row, (row + reach * (cols - 1) + chance() % (2 * reach + 1)) % cols});
    }
    if (sorted) {
      std::ranges::sort(a.entries.begin() + first, a.entries.end(), {}, &position::column);
    }
  }
  return a;
}

}  // namespace

sparsity grid(int64_t width, int64_t height) {
  sparsity a{"grid", width * height, width * height};
  for (int64_t row = 0; row < a.rows; ++row) {
    for (const int64_t column : {row - width, row - 1, row, row + 1, row + width}) {
      const bool in_line = column / width == row / width || column % width == row % width;
      if (column >= 0 && column < a.cols && in_line) {
        a.entries.push_back({row, column});
      }
    }
  }
  return a;
}

sparsity skewed(int64_t size) {
  return from_lengths("skewed", size, size, size, true, [](int64_t row, int64_t chance) {
    return row % 500 == 7 ? 1500 + row % 700 : 300 / (1 + chance % 400);
  });
}

sparsity patchwork(int64_t entries) {
  constexpr int64_t band_rows = 2048;
  constexpr int64_t widest = 200'000;
  std::mt19937_64 random(9);
  sparsity a{"patchwork"};
  for (; a.nnz() < entries; ++a.rows) {
    const int64_t band = a.rows / band_rows;
    const int64_t step = std::array<int64_t, 4>{1, 4, 300, widest / 24}[band % 4];
    const bool even = band / 4 % 2 == 0;
    int64_t column = a.rows;
    for (auto left = even            ? 8
                     : band % 4 == 0 ? 8 - random() % 2
                                     : random() % 24;
         left > 0; --left) {
      a.entries.push_back({a.rows, column});
      column += 1 + static_cast<int64_t>(random() % step);
    }
  }
  a.cols = a.rows + widest;
  return a;
}

const std::vector<sparsity>& awkward_shapes() {
  const auto always = [](int64_t length) { return [=](int64_t, int64_t) { return length; }; };
  static const std::vector<sparsity> shapes = {
      {"0 x 0", 0, 0},
      {"0 x 3", 0, 3},
      {"3 x 0", 3, 0},
      {"no entries", 70, 40},
      {"one entry", 1, 1, {{0, 0}}},
      grid(47, 53),
      skewed(1300),
      from_lengths("one long row", 1, 900, 900, false, always(45000)),
      from_lengths("one column", 5000, 1, 0, true, always(1)),
      from_lengths("full tiles", 64, 300, 300, true, always(128)),
      from_lengths("every length", 270, 270, 40, true, [](int64_t row, int64_t) { return row; }),
      from_lengths("long neighbours", 12, 5000, 5000, true,
                   [](int64_t row, int64_t) { return row % 5 == 4 ? 0 : 1020 + row; }),
      from_lengths("mostly empty", 30000, 50, 50, false,
                   [](int64_t row, int64_t) {
                     return row == 4500 || row == 8191 || row == 8200 || row == 21000 ? 9 : 0;
                   }),
      from_lengths("wide", 200, 70000, 70000, true,
                   [](int64_t, int64_t chance) { return chance % 9; }),
  };
  return shapes;
}

sparsity random_shape(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto up_to_bits = [&](std::uint64_t bits) {
    const std::uint64_t limit = std::uint64_t{2} << (random() % bits);
    return 1 + static_cast<int64_t>(random() % limit);
  };
  const int64_t rows = up_to_bits(12);
  const int64_t cols = up_to_bits(12);
  const int64_t reach = up_to_bits(12);
  const int64_t longest = std::min(up_to_bits(11), 30000 / rows);
  const int64_t one_in = up_to_bits(3);
  return from_lengths("seed " + std::to_string(seed), rows, cols, reach, seed % 2 == 0,
                      [=](int64_t, int64_t chance) {
                        return chance % one_in == 0 ? chance / one_in % (longest + 1) : chance % 3;
                      });
}
