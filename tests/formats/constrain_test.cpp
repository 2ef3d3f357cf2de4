// Boundary conditions on a fixed pattern.
#include "support/backends.hpp"
#include "support/forms.hpp"
#include "support/layouts.hpp"
#include "support/shapes.hpp"

namespace {

using st::errc;
using number = std::complex<double>;
using indices = std::vector<std::int32_t>;

ON_EACH_BACKEND(Constrain);

TEST_P(Constrain, EachFormatAndStructureAgreesWithEliminationByHand) {
  const indices listed{31, 1, 8, 2, 31};
  const auto prescribed = summable_values<number>(5, 2);
  std::map<int64_t, number> fixed;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    fixed[listed[i] - 1] = prescribed[i];
  }
  for (const auto kind : {st::structure::general, st::structure::hermitian_lower}) {
    sparsity a = grid(7, 5);
    a.structure = kind;
    const auto csr = as_csr(ctx(), a, summable_values<number>(a.nnz(), 1), 1);
    const auto whole = [&](const auto& matrix) {
      return elements_of(ctx(), st::convert<st::csr_matrix>(ctx(), matrix, {.whole = true}));
    };
    const auto given = summable_values<number>(a.rows, 3);
    auto expected_side = given;
    element_map<number> expected;
    for (const auto& [place, value] : whole(csr)) {
      if (fixed.contains(place.second)) {
        expected_side[place.first] -= value * fixed[place.second];
      } else if (!fixed.contains(place.first)) {
        expected[place] = value;
      }
    }
    for (const auto& [row, value] : fixed) {
      expected[{row, row}] = 4;
      expected_side[row] = 4.0 * value;
    }

    for (const layout_choice& layout : every_layout()) {
      auto matrix = st::convert(ctx(), csr, {layout.format}, layout.options);
      const st::constraints boundary(ctx(), matrix, st::vector<std::int32_t>(ctx(), listed));
      st::vector<number> side(ctx(), given);
      boundary.apply(ctx(), matrix.values(), st::vector<number>(ctx(), prescribed), side, 4);
      EXPECT_EQ(whole(matrix), expected) << layout.name;
      EXPECT_EQ(st::to_host(ctx(), side), expected_side) << layout.name;
    }
  }
}

TEST_P(Constrain, RepeatsOnTheDiagonalAndAnEmptyList) {
  auto a = as_csr<double>(ctx(), {"", 2, 2, {{0, 0}, {0, 0}, {1, 1}}}, {2, 3, 4});
  st::vector<double> side(ctx(), {7, 8});
  st::constraints(ctx(), a, indices{}).apply(ctx(), a.values(), std::vector<double>{}, side);
  EXPECT_EQ(st::to_host(ctx(), side), (std::vector<double>{7, 8}));
  st::constraints(ctx(), a, st::vector<int64_t>(ctx(), 1, 0))
      .apply(ctx(), a.values(), st::vector<double>(ctx(), 1, 5.0), side);
  EXPECT_EQ(st::to_host(ctx(), a.values()), (std::vector<double>{1, 0, 4}));
  EXPECT_EQ(st::to_host(ctx(), side), (std::vector<double>{5, 8}));
}

TEST_P(Constrain, RefusesWhatItCannotConstrain) {
  const auto a = as_csr<double>(ctx(), {"", 2, 2, {{0, 0}, {1, 0}}}, {1, 1});
  const auto constraining = [&](int64_t unknown) {
    return [&, unknown] {
      const st::constraints fixed(ctx(), a, st::vector<int64_t>(ctx(), 1, unknown));
    };
  };
  EXPECT_TRUE(fails_with(errc::invalid_matrix, "row 1 stores no diagonal", constraining(1)));
  EXPECT_TRUE(fails_with(errc::invalid_argument, "unknown 2 at position 0", constraining(2)));
}

}  // namespace
