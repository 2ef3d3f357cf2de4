#include "combine/patterns.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "support/shapes.hpp"

namespace {

/// Several unknowns for each node.
sparsity with_unknowns(const sparsity& a, int64_t count) {
  sparsity result{"", a.rows * count, a.cols * count};
  for (const auto [row, column] : a.entries) {
    for (int64_t i = 0; i < count * count; ++i) {
      result.entries.push_back({row * count + i / count, column * count + i % count});
    }
  }
  std::ranges::stable_sort(result.entries, {}, &position::row);
  return result;
}

sparsity stacked(sparsity top, const sparsity& bottom) {
  for (const auto [row, column] : bottom.entries) {
    top.entries.push_back({top.rows + row, column});
  }
  top.rows += bottom.rows;
  top.cols = std::max(top.cols, bottom.cols);
  return top;
}

sparsity shifted(sparsity a) {
  for (position& entry : a.entries) {
    ++entry.column;
  }
  std::erase_if(a.entries, [&](position entry) { return entry.column == a.cols; });
  return a;
}

std::vector<int64_t> offsets_of(const sparsity& a) {
  std::vector<int64_t> offsets(a.rows + 1);
  for (const position& entry : a.entries) {
    ++offsets[entry.row + 1];
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

/// list(row, terms) appends a row's terms, with their column in `in_c`.
template <class List>
expected_result by_rows(int64_t rows, const List& list) {
  expected_result result{{0}};
  for (int64_t row = 0; row < rows; ++row) {
    std::vector<contribution> terms;
    list(row, terms);
    std::ranges::sort(terms, {}, &contribution::in_c);
    for (contribution term : terms) {
      if (std::ssize(result.columns) == result.offsets.back() ||
          result.columns.back() != term.in_c) {
        result.columns.push_back(term.in_c);
      }
      term.in_c = std::ssize(result.columns) - 1;
      result.terms.push_back(term);
    }
    result.offsets.push_back(std::ssize(result.columns));
  }
  return result;
}

}  // namespace

sparsity full(int64_t rows, int64_t cols) {
  sparsity a{"", rows, cols};
  for (int64_t i = 0; i < rows * cols; ++i) {
    a.entries.push_back({i / cols, i % cols});
  }
  return a;
}

sparsity scattered(int64_t rows, int64_t cols, int64_t length, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  sparsity a{"", rows, cols};
  for (int64_t row = 0; row < rows; ++row) {
    std::set<int64_t> columns;
    for (auto left = random() % (length + 1); left > 0; --left) {
      columns.insert(static_cast<int64_t>(random() % cols));
    }
    for (const int64_t column : columns) {
      a.entries.push_back({row, column});
    }
  }
  return a;
}

const std::vector<pattern_pair>& product_pairs() {
  static const auto pairs = [] {
    const sparsity mesh = with_unknowns(grid(9, 7), 5);
    const sparsity long_rows = stacked(full(2, 3000), scattered(30, 3000, 40));
    // In a plan's list, the first entry of each row has terms for several rounds of a warp.
    sparsity crowded{"", 900, 9000};
    for (int64_t row = 0; row < crowded.rows; ++row) {
      for (const int64_t column :
           {int64_t{0}, 1 + row % 17, 100 + row, 2000 + row, 4000 + 2 * row}) {
        crowded.entries.push_back({row, column});
      }
    }
    const sparsity vast =
        stacked(stacked(scattered(20, 9000, 600), full(2, 9000)), scattered(20, 9000, 9));
    const sparsity some_sliced =
        stacked(sparsity{"", 2, 1200, full(2, 600).entries}, scattered(200, 1200, 8));
    sparsity spread{"", 9000, 72'000};
    for (int64_t row = 0; row < spread.rows; ++row) {
      spread.entries.push_back({row, 8 * row});
    }
    std::vector<pattern_pair> list{
        {"no rows", {"", 0, 3}, full(3, 2)},
        {"no columns", full(2, 3), {"", 3, 0}},
        {"nothing between", {"", 2, 0}, {"", 0, 3}},
        {"no entries meet", {"", 2, 2, {{0, 0}}}, {"", 2, 2, {{1, 1}}}},
        {"stencil", grid(47, 31), grid(47, 31)},
        {"mesh", mesh, mesh},
        {"short rows", scattered(3000, 2000, 5), scattered(2000, 90000, 5, 2)},
        {"rows of a few", scattered(3000, 2000, 4),
         stacked(scattered(1990, 9000, 4), scattered(10, 9000, 700))},
        {"rows of every size", scattered(150, 400, 40), scattered(400, 9000, 40, 2)},
        {"a few long rows of B", scattered(200, 64, 4),
         stacked(scattered(60, 7000, 5), scattered(4, 7000, 9000))},
        {"long rows of A", long_rows, scattered(3000, 5000, 8)},
        {"long rows into few columns", long_rows, scattered(3000, 7, 2)},
        {"rows with a few crowded places", stacked(full(3, 900), scattered(40, 900, 300)), crowded},
        {"sliced rows among others", stacked(full(1, 2100), scattered(50, 2100, 400)),
         scattered(2100, 30'000, 12)},
        // The fewer a sliced row's entries, the fewer lanes or warps share a copy of its sums.
        {"sliced rows of 100 entries", long_rows, scattered(3000, 100, 6)},
        {"sliced rows of 1,500 entries", long_rows, scattered(3000, 1500, 30)},
        {"sliced rows that meet long rows", full(2, 300), scattered(300, 280, 900)},
        {"sliced rows with far columns", long_rows, scattered(3000, 900'000, 8)},
        {"sliced rows between listed ones",
         stacked(stacked(some_sliced, some_sliced), full(1, 600)),
         stacked(scattered(600, 1, 2), scattered(600, 5000, 30))},
        {"vast rows", vast, stacked(scattered(8990, 70'000, 4), full(10, 900))},
        {"vast rows that meet nothing",
         sparsity{"", 1, 8201, full(1, 8200).entries},
         {"", 8201, 70'000, {{8200, 5}}}},
        {"vast rows with many terms", stacked(vast, vast), scattered(9000, 70'000, 20)},
        {"a vast row that needs no sorting", full(1, 9000), spread},
        {"far columns", scattered(20, 300, 60), scattered(300, 600'000, 200)},
        {"very far columns", stacked(full(1, 120), scattered(9, 120, 20)),
         scattered(120, 900'000'000, 300)},
        {"a crowd among far columns", full(2, 44),
         stacked(scattered(40, 90'000'000, 30), full(4, 3000))},
        {"full", full(9, 70), full(70, 600)},
        // Too many terms for a plan to list, which keeps their places in a byte, and in two.
        {"rows of a dense mesh", with_unknowns(grid(6, 5), 8), with_unknowns(grid(6, 5), 8)},
        {"rows that repeat", full(60, 20), full(20, 300)},
        {"outer", stacked(scattered(900, 1, 3), full(1, 1)), full(1, 700)},
    };
    for (std::uint64_t seed = 0; seed < 6; ++seed) {
      sparsity b = random_shape(seed);
      sparsity a = scattered(40, b.rows, 6, seed);
      std::ranges::reverse(a.entries);
      a.entries.insert(a.entries.end(), {{7, 0}, {7, 0}});
      std::ranges::stable_sort(a.entries, {}, &position::row);
      list.push_back({b.name, std::move(a), std::move(b)});
    }
    return list;
  }();
  return pairs;
}

const std::vector<pattern_pair>& sum_pairs() {
  static const auto pairs = [] {
    const sparsity mesh = with_unknowns(grid(19, 17), 4);
    const sparsity wide = scattered(3, 60000, 40000);
    std::vector<pattern_pair> list{
        {"no rows", {"", 0, 3}, {"", 0, 3}},
        {"no entries", {"", 9000, 3}, {"", 9000, 3}},
        {"one side", {"", 300, 90}, scattered(300, 90, 50)},
        {"equal", full(3, 4099), full(3, 4099)},
        {"stencil", grid(47, 53), shifted(grid(47, 53))},
        {"mesh", shifted(mesh), mesh},
        {"short rows", scattered(9000, 30, 3), scattered(9000, 30, 2, 2)},
        {"any rows", scattered(700, 200, 60), scattered(700, 200, 60, 2)},
        {"long rows", wide, scattered(3, 60000, 40000, 2)},
        {"long and short", scattered(3, 60000, 9), wide},
    };
    for (std::uint64_t seed = 0; seed < 6; ++seed) {
      const sparsity a = random_shape(seed);
      list.push_back({a.name, a, scattered(a.rows, a.cols, 9, seed)});
    }
    return list;
  }();
  return pairs;
}

expected_result expect_product(const sparsity& a, const sparsity& b) {
  const auto left = offsets_of(a);
  const auto right = offsets_of(b);
  return by_rows(a.rows, [&](int64_t row, auto& terms) {
    for (int64_t i = left[row]; i < left[row + 1]; ++i) {
      for (int64_t k = a.entries[i].column, j = right[k]; j < right[k + 1]; ++j) {
        terms.push_back({i, j, b.entries[j].column});
      }
    }
  });
}

expected_result expect_sum(const sparsity& a, const sparsity& b) {
  const auto left = offsets_of(a);
  const auto right = offsets_of(b);
  return by_rows(a.rows, [&](int64_t row, auto& terms) {
    for (int64_t i = left[row]; i < left[row + 1]; ++i) {
      terms.push_back({i, -1, a.entries[i].column});
    }
    for (int64_t j = right[row]; j < right[row + 1]; ++j) {
      terms.push_back({-1, j, b.entries[j].column});
    }
  });
}

expected_result expect_entrywise_product(const sparsity& a, const sparsity& b) {
  const auto left = offsets_of(a);
  const auto right = offsets_of(b);
  const auto column_of = [&](int64_t j) { return b.entries[j].column; };
  return by_rows(a.rows, [&](int64_t row, auto& terms) {
    std::vector<int64_t> in_b(right[row + 1] - right[row]);
    std::ranges::iota(in_b, right[row]);
    std::ranges::sort(in_b, {}, column_of);
    for (int64_t i = left[row]; i < left[row + 1]; ++i) {
      for (const int64_t j : std::ranges::equal_range(in_b, a.entries[i].column, {}, column_of)) {
        terms.push_back({i, j, column_of(j)});
      }
    }
  });
}
