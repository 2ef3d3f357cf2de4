#include <algorithm>
#include <map>

#include "io/fixture.hpp"

namespace stipple::test {
namespace {

using Generate = file_test;
using row_and_column = std::pair<int64_t, int64_t>;

const std::map<std::string, int64_t> sample_sizes{
    {"poisson7", 18}, {"box27", 17}, {"elastic3", 12}, {"cloud", 9000}, {"rmat", 13}};

template <class T>
std::vector<row_and_column> places_of(const triplets<T>& entries) {
  std::vector<row_and_column> places;
  for (const auto& entry : entries) {
    places.emplace_back(entry.row, entry.column);
  }
  return places;
}

/// The pairs of unknowns whose nodes are a step apart along at most `axes` axes.
std::vector<row_and_column> stencil(int64_t edge, int64_t unknowns, int axes) {
  const int64_t rows = edge * edge * edge * unknowns;
  std::vector<row_and_column> places;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t column = 0; column < rows; ++column) {
      int64_t steps = 0;
      for (const int64_t stride : {unknowns, unknowns * edge, unknowns * edge * edge}) {
        const int64_t distance = std::abs(row / stride % edge - column / stride % edge);
        steps += distance > 1 ? axes + 1 : distance;
      }
      if (steps <= axes) {
        places.emplace_back(row, column);
      }
    }
  }
  return places;
}

TEST_F(Generate, GridsHaveTheirStencils) {
  for (const int64_t edge : {1, 2, 5}) {
    const auto places = [&](const char* kind) {
      return places_of(entries_of(ctx, generate<double>(ctx, kind, edge)));
    };
    EXPECT_EQ(places("poisson7"), stencil(edge, 1, 1));
    EXPECT_EQ(places("box27"), stencil(edge, 1, 3));
    EXPECT_EQ(places("elastic3"), stencil(edge, 3, 3));
  }
}

TEST_F(Generate, PoissonIsTheLaplacian) {
  for (const auto& [row, column, value] : entries_of(ctx, generate<float>(ctx, "poisson7", 4))) {
    ASSERT_EQ(value, row == column ? 6 : -1);
  }
}

TEST_F(Generate, MeshesAreHermitianWithADominantDiagonal) {
  for (const auto& [kind, size] : {std::pair{"box27", 5}, {"elastic3", 4}, {"cloud", 2000}}) {
    const auto a = generate<complex_double>(ctx, kind, size);
    std::map<row_and_column, complex_double> values;
    std::vector<double> margins(a.rows());
    for (const auto& [row, column, value] : entries_of(ctx, a)) {
      values[{row, column}] = value;
      margins[row] += row == column ? value.real() : -std::abs(value);
    }
    EXPECT_GT(std::ranges::min(margins), 0) << kind;
    for (const auto& [where, value] : values) {
      ASSERT_EQ(values.at({where.second, where.first}), std::conj(value)) << kind;
    }
  }
}

TEST_F(Generate, RandomValuesAreDistinct) {
  for (const std::string kind : {"box27", "elastic3", "cloud", "rmat"}) {
    std::vector<double> values;
    for (const auto& entry : entries_of(ctx, generate<double>(ctx, kind, sample_sizes.at(kind)))) {
      if (kind == "rmat" || entry.row >= entry.column) {
        values.push_back(entry.value);
      }
    }
    std::ranges::sort(values);
    EXPECT_TRUE(std::ranges::adjacent_find(values) == values.end()) << kind;
  }
}

TEST_F(Generate, CloudHasAboutSeventeenNeighboursWithNearbyNumbers) {
  constexpr int64_t points = 50'000;
  const auto entries = entries_of(ctx, generate<double>(ctx, "cloud", points));
  EXPECT_NEAR(static_cast<double>(entries.size() - points) / points, 17, 1);
  for (const auto& entry : entries) {
    ASSERT_LT(std::abs(entry.row - entry.column), points / 10);
  }
}

TEST_F(Generate, RmatHasUnevenScrambledRows) {
  constexpr int64_t rows = 1 << 14;
  const auto a = generate<double>(ctx, "rmat", 14);
  ASSERT_EQ(a.rows(), rows);
  EXPECT_THAT(a.nnz(), AllOf(testing::Gt(12 * rows), testing::Le(16 * rows)));
  std::vector<int64_t> lengths(rows);
  for (const auto& entry : entries_of(ctx, a)) {
    ++lengths[entry.row];
  }
  EXPECT_GT(std::ranges::max(lengths), 1000);
  EXPECT_GT(std::ranges::count(lengths, 0), rows / 5);
  // Unscrambled, the first half of the rows would hold 76% of the entries.
  const auto first_half = static_cast<double>(to_host(ctx, a.offsets())[rows / 2]);
  EXPECT_NEAR(first_half / static_cast<double>(a.nnz()), 0.5, 0.1);
}

TEST_F(Generate, DependsOnTheSeedAndNotOnThreadsOrIndexTypes) {
  auto serial = context::cpu(1);
  auto parallel = context::cpu(7);
  for (const std::string& kind : generator_kinds()) {
    SCOPED_TRACE(kind);
    const int64_t size = sample_sizes.at(kind);
    const auto entries = entries_of(serial, generate<double>(serial, kind, size));
    const auto places = places_of(entries);
    EXPECT_TRUE(std::ranges::adjacent_find(places, std::greater_equal()) == places.end());
    EXPECT_TRUE(entries == entries_of(parallel, generate<double, int64_t>(parallel, kind, size)));
    EXPECT_EQ(entries == entries_of(ctx, generate<double>(ctx, kind, size, {.seed = 2})),
              kind == "poisson7");
    EXPECT_GT(entries_of(ctx, generate<double>(ctx, kind, 1)).size(), 0U);
  }
}

TEST_F(Generate, RefusesWhatCannotBeMade) {
  EXPECT_THAT(message_of(errc::invalid_argument, [&] { generate<double>(ctx, "poisson", 4); }),
              HasSubstr("the kinds are poisson7, box27, elastic3, cloud, rmat"));
  EXPECT_THAT(message_of(errc::invalid_argument, [&] { generate<double>(ctx, "box27", 0); }),
              HasSubstr("the grid's edge"));
  EXPECT_THAT(message_of(errc::invalid_argument, [&] { generate<double>(ctx, "rmat", 1000); }),
              HasSubstr("log2 of the number of rows"));
  EXPECT_THAT(message_of(errc::overflow, [&] { generate<double>(ctx, "box27", 500); }),
              HasSubstr("entries overflow 32-bit indices"));
  EXPECT_THAT(
      message_of(errc::out_of_memory, [&] { generate<double, int64_t>(ctx, "box27", 100'000); }),
      HasSubstr("bytes of memory"));
}

}  // namespace
}  // namespace stipple::test
