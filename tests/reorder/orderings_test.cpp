// Colourings and reverse Cuthill-McKee, against serial versions on adjacency lists.
#include <stipple/reorder.hpp>

#include "formats/samples.hpp"
#include "support/shapes.hpp"

namespace {

ON_EACH_BACKEND(Orderings);

using numbers = std::vector<std::int32_t>;
using adjacency = std::vector<numbers>;

sparsity from_edges(std::string name, int64_t rows, std::vector<position> edges) {
  std::ranges::stable_sort(edges, {}, &position::row);
  return {std::move(name), rows, rows, std::move(edges)};
}

numbers shuffled_rows(int64_t rows) {
  numbers result(rows);
  std::ranges::iota(result, 0);
  std::ranges::shuffle(result, std::mt19937(3));
  return result;
}

sparsity renumbered(sparsity a) {
  const numbers names = shuffled_rows(a.rows);
  for (auto& [row, column] : a.entries) {
    row = names[row];
    column = names[column];
  }
  return from_edges("shuffled " + a.name, a.rows, a.entries);
}

/// Each row names those that `others` gives it, so the pattern is seldom symmetric.
sparsity linked(std::string name, int64_t rows,
                const std::function<std::vector<int64_t>(int64_t)>& others) {
  sparsity a{std::move(name), rows, rows};
  for (int64_t row = 0; row < rows; ++row) {
    for (const int64_t column : others(row)) {
      if (column >= 0 && column < rows) {
        a.entries.push_back({row, column});
      }
    }
  }
  return a;
}

sparsity path(int64_t rows) {
  return linked("path", rows, [](int64_t row) { return std::vector{row, row + 1}; });
}

sparsity clique(int64_t rows) {
  return linked("clique", rows, [](int64_t row) {
    return std::views::iota(int64_t{0}, row) | std::ranges::to<std::vector>();
  });
}

const std::vector<sparsity>& graphs() {
  static const std::vector<sparsity> all = [] {
    std::mt19937_64 random(5);
    const auto below = [&](int64_t end) { return static_cast<int64_t>(random() % end); };
    return std::vector<sparsity>{
        {"0 x 0", 0, 0},
        {"one entry", 1, 1, {{0, 0}}},
        {"isolated rows", 70'000, 70'000},
        untidy(97, 97),
        grid(47, 53),
        renumbered(grid(90, 70)),
        skewed(1300),
        clique(130),
        {"as many above as below", 4, 4, {{0, 1}, {3, 2}}},
        path(6000),
        renumbered(path(3000)),
        renumbered(linked("small components", 30'000,
                          [](int64_t row) { return std::vector{row % 7 < 5 ? row / 7 * 7 : -1}; })),
        linked("hub", 40'000, [](int64_t row) { return std::vector<int64_t>{77, row ^ 1}; }),
        linked("hubs of all sizes", 20'000,
               [&](int64_t row) { return std::vector{below(1 + below(1 + row)), below(1 + row)}; }),
        linked("beads", 9000,
               [&](int64_t row) { return std::vector{row + 1 + below(9), row + 1}; })};
  }();
  return all;
}

st::csr_matrix<double> matrix_of(st::context& ctx, const sparsity& a, int base = 0) {
  return as_csr(ctx, a, std::vector<double>(a.entries.size(), 1), base);
}

adjacency adjacency_of(const sparsity& a) {
  adjacency lists(a.rows);
  for (const auto [row, column] : a.entries) {
    if (row != column) {
      lists[row].push_back(static_cast<std::int32_t>(column));
      lists[column].push_back(static_cast<std::int32_t>(row));
    }
  }
  for (numbers& list : lists) {
    std::ranges::sort(list);
    list.erase(std::ranges::unique(list).begin(), list.end());
  }
  return lists;
}

/// The lowest colour that no neighbour has.
std::int32_t first_fit(const numbers& neighbours, const numbers& colours) {
  std::vector<bool> taken(neighbours.size() + 1);
  for (const std::int32_t other : neighbours) {
    if (colours[other] >= 0 && colours[other] < std::ssize(taken)) {
      taken[colours[other]] = true;
    }
  }
  return static_cast<std::int32_t>(std::ranges::find(taken, false) - taken.begin());
}

int64_t greedy_count(const adjacency& lists) {
  numbers colours(lists.size(), -1);
  std::int32_t count = 0;
  for (std::size_t row = 0; row < lists.size(); ++row) {
    colours[row] = first_fit(lists[row], colours);
    count = std::max(count, colours[row] + 1);
  }
  return count;
}

/// The component of `start` in Cuthill-McKee order. `seen` is left as it was.
numbers cuthill_mckee(const adjacency& lists, std::int32_t start, std::vector<bool>& seen) {
  numbers order{start};
  seen[start] = true;
  for (std::size_t i = 0; i < order.size(); ++i) {
    const auto before = std::ssize(order);
    for (const std::int32_t other : lists[order[i]]) {
      if (!seen[other]) {
        seen[other] = true;
        order.push_back(other);
      }
    }
    std::ranges::sort(order.begin() + before, order.end(), {},
                      [&](auto row) { return std::pair(lists[row].size(), row); });
  }
  for (const std::int32_t row : order) {
    seen[row] = false;
  }
  return order;
}

int64_t bandwidth_of(const adjacency& lists, const numbers& order, numbers& positions) {
  for (std::int32_t at = 0; const std::int32_t row : order) {
    positions[row] = at++;
  }
  std::int32_t widest = 0;
  for (const std::int32_t row : order) {
    for (const std::int32_t other : lists[row]) {
      widest = std::max(widest, positions[row] - positions[other]);
    }
  }
  return widest;
}

bool is_permutation(numbers rows) {
  std::ranges::sort(rows);
  return std::ranges::equal(rows, std::views::iota(0, static_cast<std::int32_t>(rows.size())));
}

TEST_P(Orderings, ColoursAreGreedyFewAndGrouped) {
  auto one_thread = st::context::cpu(1);
  for (const sparsity& a : graphs()) {
    SCOPED_TRACE(a.name);
    const adjacency lists = adjacency_of(a);
    const auto found = st::colour(ctx(), matrix_of(ctx(), a));
    const numbers colours = st::to_host(ctx(), found.colours);
    ASSERT_EQ(std::ssize(colours), a.rows);
    numbers starts(found.count() + 1);
    for (int64_t row = 0; row < a.rows; ++row) {
      ASSERT_EQ(colours[row], first_fit(lists[row], colours)) << "row " << row;
      ++starts.at(colours[row] + 1);
    }
    EXPECT_EQ(std::ranges::count(starts, 0), 1);
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    EXPECT_EQ(st::to_host(ctx(), found.starts), starts);
    numbers grouped(a.rows);
    std::ranges::iota(grouped, 0);
    std::ranges::stable_sort(grouped, {}, [&](auto row) { return colours[row]; });
    EXPECT_TRUE(st::to_host(ctx(), found.permutation) == grouped);
    EXPECT_LE(found.count(), greedy_count(lists) + (a.name == "grid" ? 0 : 1));
    const auto serial = st::colour(one_thread, matrix_of(one_thread, a));
    EXPECT_TRUE(st::to_host(one_thread, serial.colours) == colours);
  }
}

TEST_P(Orderings, EachComponentIsASerialSearchNoWiderThanFromItsLeastDegree) {
  auto one_thread = st::context::cpu(1);
  for (const sparsity& a : graphs()) {
    SCOPED_TRACE(a.name);
    const adjacency lists = adjacency_of(a);
    const numbers order = st::to_host(ctx(), st::reverse_cuthill_mckee(ctx(), matrix_of(ctx(), a)));
    ASSERT_TRUE(std::ssize(order) == a.rows && is_permutation(order));
    std::vector<bool> seen(a.rows);
    numbers positions(a.rows);
    auto following_row = static_cast<std::int32_t>(a.rows);
    for (auto next = order.rbegin(); next != order.rend();) {
      const numbers part = cuthill_mckee(lists, *next, seen);
      ASSERT_TRUE(std::equal(part.begin(), part.end(), next)) << "from row " << *next;
      next += std::ssize(part);
      ASSERT_LT(std::ranges::min(part), std::exchange(following_row, std::ranges::min(part)));
      const std::int32_t least =
          std::ranges::min(part, {}, [&](auto row) { return std::pair(lists[row].size(), row); });
      ASSERT_LE(bandwidth_of(lists, part, positions),
                bandwidth_of(lists, cuthill_mckee(lists, least, seen), positions));
    }
    const auto serial = st::reverse_cuthill_mckee(one_thread, matrix_of(one_thread, a));
    EXPECT_TRUE(st::to_host(one_thread, serial) == order);
  }
}

TEST_P(Orderings, TheStartMovesFromTheMiddleToAnEnd) {
  // A strip with one leaf, which hangs from its middle.
  sparsity a = grid(4, 50);
  a.entries.push_back({a.rows++, 100});
  a.cols = a.rows;
  for (const int base : {0, 1}) {
    const auto matrix = matrix_of(ctx(), renumbered(a), base);
    const auto order = st::reverse_cuthill_mckee(ctx(), matrix);
    EXPECT_GT(st::bandwidth(ctx(), matrix).widest(), 150);
    EXPECT_LE(st::bandwidth(ctx(), st::permute(ctx(), matrix, order)).widest(), 6);
  }
}

TEST_P(Orderings, EveryFormatAndIndexTypeGivesOneResult) {
  const auto less_one = [&](const st::vector<int64_t>& wide) {
    return st::to_host(ctx(), wide) |
           std::views::transform([](int64_t row) { return static_cast<std::int32_t>(row - 1); }) |
           std::ranges::to<numbers>();
  };
  for (const auto kind : {st::structure::general, st::structure::symmetric_upper}) {
    const sparsity a = untidy(61, 61, kind);
    const auto source = matrix_of(ctx(), a, 1);
    sparsity whole{"whole", a.rows, a.cols};
    st::bandwidths band;
    for (const auto& [place, value] : whole_of(ctx(), source)) {
      whole.entries.push_back({place.first, place.second});
      band = {std::max(band.lower, place.first - place.second),
              std::max(band.upper, place.second - place.first)};
    }
    const auto plain = matrix_of(ctx(), whole);
    const numbers order = st::to_host(ctx(), st::reverse_cuthill_mckee(ctx(), plain));
    const numbers grouped = st::to_host(ctx(), st::colour(ctx(), plain).permutation);
    for (bool wide = false; const layout_choice& layout : every_layout()) {
      SCOPED_TRACE(layout.name);
      wide = !wide;
      const auto b = st::convert(ctx(), source, {layout.format, wide, wide}, layout.options);
      const st::reorder_options options{.drop_zeros = true};
      EXPECT_EQ(less_one(st::reverse_cuthill_mckee<int64_t>(ctx(), b, options)), order);
      EXPECT_EQ(less_one(st::colour<int64_t>(ctx(), b, options).permutation), grouped);
      EXPECT_EQ(st::bandwidth(ctx(), b, options), band);
    }
  }
}

TEST_P(Orderings, StoredZerosCountAndABandMayHaveAnyShape) {
  const auto a = as_coo<float>(ctx(), {"wide", 3, 9, {{0, 8}, {2, 0}, {2, 3}}}, {0, 1, 1}, 0, true);
  EXPECT_EQ(st::bandwidth(ctx(), a), (st::bandwidths{2, 8}));
  EXPECT_EQ(st::bandwidth(ctx(), a, {.drop_zeros = true}), (st::bandwidths{2, 1}));
  EXPECT_EQ(st::bandwidth(ctx(), matrix_of(ctx(), {"empty", 4, 0})), st::bandwidths{});
  const auto pair = as_csr<std::complex<float>>(ctx(), {"pair", 2, 2, {{0, 1}}}, {0});
  st::vector<int64_t> colours(ctx(), 2, -1);
  st::vector<std::int32_t> permutation(ctx(), 2, -1);
  EXPECT_EQ(st::colour(ctx(), pair, colours, permutation), 2);
  EXPECT_EQ(st::to_host(ctx(), colours), (std::vector<int64_t>{0, 1}));
  EXPECT_EQ(st::colour(ctx(), pair, colours, permutation, {.drop_zeros = true}), 1);
}

TEST_P(Orderings, RefusalsNameTheirCause) {
  using enum st::errc;
  const auto a = matrix_of(ctx(), path(5));
  st::vector<std::int32_t> five(ctx(), 5);
  st::vector<std::int32_t> four(ctx(), 4);
  EXPECT_TRUE(fails_with(shape_mismatch, "square matrix, not 2 x 3",
                         [&] { st::colour(ctx(), matrix_of(ctx(), {"", 2, 3})); }));
  EXPECT_TRUE(fails_with(shape_mismatch, "the permutation has 4",
                         [&] { st::reverse_cuthill_mckee(ctx(), a, four); }));
  EXPECT_TRUE(fails_with(invalid_argument, "colours", [&] { st::colour(ctx(), a, five, five); }));
  auto view = a.view();
  const st::vector_view columns{const_cast<std::int32_t*>(view.columns), 5, view.space};
  EXPECT_TRUE(fails_with(invalid_argument, "columns",
                         [&] { st::reverse_cuthill_mckee(ctx(), a, columns); }));
  st::copy(ctx(), numbers{0, 1, 1, 9, 2}, columns);
  EXPECT_TRUE(fails_with(invalid_matrix, "9", [&] { st::reverse_cuthill_mckee(ctx(), a); }));
  EXPECT_TRUE(fails_with(invalid_matrix, "9", [&] { st::bandwidth(ctx(), a); }));
  view.rows = view.cols = std::numeric_limits<std::int32_t>::max();
  EXPECT_TRUE(fails_with(over_limit, "fewer than", [&] { st::colour(ctx(), view); }));
}

}  // namespace
