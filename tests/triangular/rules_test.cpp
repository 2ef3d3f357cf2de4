// What a triangular solve promises besides its answer.
#include <variant>

#include "support/shapes.hpp"
#include "triangular/systems.hpp"

namespace {

ON_EACH_BACKEND(TriangularRules);

using numbers = std::vector<double>;

const sparsity three_rows{"", 3, 3, {{0, 0}, {1, 0}, {1, 1}, {2, 0}, {2, 1}, {2, 2}}};
const numbers three_values{2, 1, 4, 5, 2, 4};

TEST_P(TriangularRules, AUnitDiagonalNeedNotBeStored) {
  const auto a = as_csr(ctx(), {"", 3, 3, {{1, 0}, {2, 1}}}, numbers{2, 3});
  const auto l = st::lower(a, st::diagonal::unit);
  EXPECT_EQ(solution_of(ctx(), l, numbers{1, 4, 9}), (numbers{1, 2, 3}));
  auto x = st::make_dense<double>(ctx(), 3, 2);
  st::copy(ctx(), numbers{5, 5, 11, 11, 3, 3}, x.values());
  st::solve_triangular(ctx(), st::transposed(l), x, x);
  EXPECT_EQ(st::to_host(ctx(), x.values()), (numbers{1, 1, 2, 2, 3, 3}));
}

TEST_P(TriangularRules, MatricesWithoutRowsOrEntriesAreOrdinary) {
  for (const int64_t size : {0, 5}) {
    const auto a = as_csr(ctx(), {"", size, size, {}}, numbers{});
    const auto u = st::transposed(st::upper(a, st::diagonal::unit));
    auto fast = st::optimize(ctx(), u);
    fast.update_values(ctx(), a.values());
    EXPECT_EQ(solution_of(ctx(), fast, numbers(size, 2)), numbers(size, 2));
    EXPECT_EQ(solution_of(ctx(), u, numbers(size, 2)), numbers(size, 2));
  }
}

TEST_P(TriangularRules, NewValuesNeedNoNewAnalysis) {
  for (const bool shuffled : {false, true}) {
    auto a = as_coo(ctx(), three_rows, three_values, 0, shuffled);
    const auto inspected = st::inspect(ctx(), st::lower(a));
    auto fast = st::optimize(ctx(), st::lower(a));
    const numbers b{2, 9, 21};
    st::scale(ctx(), 2.0, a.values(), a.values());
    EXPECT_EQ(solution_of(ctx(), inspected, b), (numbers{0.5, 1, 1.5}));
    EXPECT_EQ(solution_of(ctx(), fast, b), (numbers{1, 2, 3}));
    fast.update_values(ctx(), a.values());
    EXPECT_EQ(solution_of(ctx(), fast, b), (numbers{0.5, 1, 1.5}));
  }
}

TEST_P(TriangularRules, QuotientsAreRoundedOnceOverTheWholeRange) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  numbers diagonal = random_values<double>(500, 1);
  numbers b = random_values<double>(500, 2);
  diagonal.append_range(numbers{49, 1e-320, 0x1p1023, 1e-300, 3});
  b.append_range(numbers{49, 3e-320, 0x1.8p1023, 1e300, -infinity});
  const auto size = std::ssize(b);
  const auto a = as_csr(ctx(), with_diagonal({"", size, size, {}}), diagonal);
  numbers expected(size);
  std::ranges::transform(b, diagonal, expected.begin(), std::divides{});
  EXPECT_EQ(solution_of(ctx(), st::lower(a), b), expected);
}

TEST_P(TriangularRules, ABadPivotIsNamedByItsRow) {
  const auto holed = as_csr(ctx(), {"", 3, 3, {{0, 0}, {1, 0}, {2, 1}}}, numbers{1, 2, 3}, 1);
  EXPECT_TRUE(fails_with(st::errc::bad_pivot, "row 2 is missing",
                         [&] { st::inspect(ctx(), st::lower(holed)); }));

  auto a = as_csr(ctx(), three_rows, three_values, 1);
  const auto inspected = st::inspect(ctx(), st::transposed(st::lower(a)));
  auto fast = st::optimize(ctx(), st::lower(a));
  st::copy(ctx(), numbers{2, 1, -0.0, 5, 2, 0}, a.values());
  const auto names_row_two = [](const auto& call) {
    return fails_with(st::errc::bad_pivot, "row 2 is zero", call);
  };
  EXPECT_TRUE(names_row_two([&] { st::inspect(ctx(), st::upper(a)); }));
  EXPECT_TRUE(names_row_two([&] { st::optimize(ctx(), st::lower(a)); }));
  EXPECT_TRUE(names_row_two([&] { fast.update_values(ctx(), a.values()); }));
  EXPECT_TRUE(names_row_two([&] { solution_of(ctx(), inspected, numbers{1, 1, 1}); }));
  EXPECT_EQ(solution_of(ctx(), fast, numbers{2, 9, 21}), (numbers{1, 2, 3}));
  try {
    st::inspect(ctx(), st::lower(a));
    ADD_FAILURE() << "nothing was thrown";
  } catch (const st::error& error) {
    EXPECT_EQ(error.row(), 2);
  }
}

TEST_P(TriangularRules, OneCallRefusesABadPivotBeforeItWrites) {
  st::vector<double> x(ctx(), numbers{2, 9, 21});
  const auto is_refused = [&](const char* message, const st::triangle_view<double>& a) {
    return fails_with(st::errc::bad_pivot, message, [&] { st::solve_triangular(ctx(), a, x, x); });
  };
  const auto holed = as_csr(ctx(), {"", 3, 3, {{0, 0}, {1, 0}, {2, 1}}}, numbers{0, 2, 3}, 1);
  EXPECT_TRUE(is_refused("row 2 is missing", st::lower(holed)));
  const auto a = as_csr(ctx(), three_rows, numbers{2, 1, -0.0, 5, 2, 0}, 1);
  EXPECT_TRUE(is_refused("row 2 is zero", st::upper(a)));
  EXPECT_TRUE(is_refused("row 2 is zero", st::transposed(st::lower(a))));
  EXPECT_EQ(st::to_host(ctx(), x), (numbers{2, 9, 21}));
}

/// The CPU has a check of its own for one call, which must see a changed index wherever it is.
TEST_P(TriangularRules, OneCallRefusesOrSortsAsAnAnalysisDoes) {
  const sparsity shape = grid(4, 3);
  const auto a = as_csr(ctx(), shape, tame_values<double>(shape, 1), 1);
  const numbers b = random_values<double>(shape.rows, 2);
  const auto outcome = [](const auto& solve) -> std::variant<numbers, std::string> {
    try {
      return solve();
    } catch (const st::error& error) {
      return error.what();
    }
  };
  for (int64_t place = 0; place <= shape.rows + shape.nnz(); ++place) {
    for (const int change : {-100, -1, 1, 4, 100}) {
      auto offsets = st::to_host(ctx(), a.offsets());
      auto columns = st::to_host(ctx(), a.columns());
      (place <= shape.rows ? offsets[place] : columns[place - shape.rows - 1]) += change;
      const st::vector<std::int32_t> own_offsets(ctx(), offsets);
      const st::vector<std::int32_t> own_columns(ctx(), columns);
      auto view = a.view();
      view.offsets = own_offsets.data();
      view.columns = own_columns.data();
      for (const auto& part : {st::lower(view), st::upper(view, st::diagonal::unit)}) {
        ASSERT_TRUE(outcome([&] { return solution_of(ctx(), part, b); }) ==
                    outcome([&] { return solution_of(ctx(), st::inspect(ctx(), part), b); }))
            << place << ", " << change;
      }
    }
  }
}

TEST_P(TriangularRules, ADiagonalThatIsNotFiniteIsABadPivot) {
  for (const double bad : {not_a_number<double>, -std::numeric_limits<double>::infinity()}) {
    auto a = as_csr(ctx(), three_rows, three_values);
    const auto inspected = st::inspect(ctx(), st::lower(a));
    st::copy(ctx(), numbers{2, 1, bad, 5, 2, 0}, a.values());
    EXPECT_TRUE(fails_with(st::errc::bad_pivot, "row 1 is infinite or NaN",
                           [&] { st::optimize(ctx(), st::lower(a)); }));
    EXPECT_TRUE(fails_with(st::errc::bad_pivot, "row 1 is infinite or NaN",
                           [&] { solution_of(ctx(), inspected, numbers{1, 1, 1}); }));
  }
}

TEST_P(TriangularRules, NoNaNHoldsUpASolveOrReachesARowThatDoesNotNeedIt) {
  const sparsity a = grid(60, 50);
  const auto matrix = as_csr(ctx(), a, tame_values<double>(a, 1));
  const auto fast = st::optimize(ctx(), st::lower(matrix, st::diagonal::unit));
  for (const std::uint64_t bits : {~std::uint64_t{0}, ~std::uint64_t{1}, ~std::uint64_t{0} >> 1U}) {
    numbers b(a.rows, 1);
    b[0] = std::bit_cast<double>(bits);
    const auto is_nan = [](double x) { return std::isnan(x); };
    EXPECT_TRUE(std::ranges::all_of(solution_of(ctx(), fast, b), is_nan));
    std::swap(b[0], b[a.rows - 2]);
    EXPECT_EQ(std::ranges::count_if(solution_of(ctx(), fast, b), is_nan), 2);
  }
}

TEST_P(TriangularRules, AZeroFactorReadsNeitherOperand) {
  auto a = as_csr(ctx(), three_rows, three_values);
  const auto inspected = st::inspect(ctx(), st::lower(a));
  st::copy(ctx(), numbers{0, 0, not_a_number<double>, 0, 0, 0}, a.values());
  EXPECT_EQ(solution_of(ctx(), inspected, poisoned<double>(3), 0.0), numbers(3));
  const st::vector<double> zero(ctx(), 1);
  st::vector<double> x(ctx(), 3, not_a_number<double>);
  st::solve_triangular(ctx(), inspected, st::scaled(st::scalar_at(zero.data()), x), x);
  EXPECT_EQ(st::to_host(ctx(), x), numbers(3));
}

TEST_P(TriangularRules, ASolveRepeatsToTheBitAndAllocatesNothing) {
  const sparsity a = with_diagonal(skewed(20000));
  const auto matrix = as_csr(ctx(), a, tame_values<double>(a, 1));
  const auto inspected = st::inspect(ctx(), st::lower(matrix));
  const st::vector<double> b(ctx(), random_values<double>(a.rows, 2));
  st::vector<double> x(ctx(), a.rows);
  ctx().take_peak_bytes();
  st::solve_triangular(ctx(), inspected, b, x);
  EXPECT_EQ(ctx().take_peak_bytes(), ctx().bytes_in_use());
  const auto first = st::to_host(ctx(), x);
  for (int run = 0; run < repeats(); ++run) {
    st::solve_triangular(ctx(), inspected, b, x);
    ASSERT_TRUE(st::to_host(ctx(), x) == first);
  }
}

TEST_P(TriangularRules, APlanIsSmallerThanOneAndAHalfTriangles) {
  for (const sparsity& a : std::span(dependent_shapes()).subspan(1)) {
    const auto matrix = as_csr(ctx(), a, tame_values<double>(a, 1));
    const auto triangle_bytes = static_cast<std::size_t>((a.nnz() + a.rows) / 2 * 12 + a.rows * 4);
    for (const auto& l : {st::lower(matrix), st::transposed(st::lower(matrix))}) {
      EXPECT_LE(st::optimize(ctx(), l).bytes(), triangle_bytes * 3 / 2) << a.name;
    }
  }
}

/// Of a lower triangle that is all its source holds.
template <class T>
void check_block_plans(st::context& ctx, sparsity a, int64_t side) {
  std::erase_if(a.entries, [](const auto& entry) { return entry.column > entry.row; });
  const auto matrix = st::convert<st::bsr_matrix>(ctx, as_csr(ctx, a, tame_values<T>(a, 1)),
                                                  {.block = {side, side}});
  const auto triangle_bytes = static_cast<std::size_t>(matrix.values().size * sizeof(T) +
                                                       (matrix.view().blocks + a.rows / side) * 4);
  for (const auto& l : {st::lower(matrix), st::transposed(st::lower(matrix))}) {
    EXPECT_LE(st::optimize(ctx, l).bytes(), triangle_bytes * 3 / 2)
        << a.name << " in blocks of " << side << ", " << sizeof(T) << " bytes a value";
    EXPECT_LE(st::inspect(ctx, l).bytes(), triangle_bytes * 3 / 2) << a.name;
  }
}

TEST_P(TriangularRules, SoIsAPlanOfBlocks) {
  for (const sparsity& a : std::span(dependent_shapes()).subspan(2)) {
    for (const int64_t side : {2, 3, 8}) {
      check_block_plans<double>(ctx(), a, side);
    }
    check_block_plans<float>(ctx(), a, 4);
  }
}

TEST_P(TriangularRules, BadArgumentsAreNamed) {
  using enum st::errc;
  auto a = as_csr(ctx(), three_rows, three_values);
  const auto wide = as_csr(ctx(), {"", 2, 3, {}}, numbers{});
  const auto l = st::inspect(ctx(), st::lower(a));
  st::vector<double> four(ctx(), 4);
  const st::vector_view front{four.data(), 3, four.space()};
  const st::vector_view back{four.data() + 1, 3, four.space()};
  const st::vector_view of_a{a.values().data, 3, four.space()};
  auto two_columns = st::make_dense<double>(ctx(), 3, 2);
  auto square = st::make_dense<double>(ctx(), 3, 3);
  EXPECT_TRUE(fails_with(shape_mismatch, "square matrix, not 2 x 3",
                         [&] { st::inspect(ctx(), st::lower(wide)); }));
  EXPECT_TRUE(
      fails_with(shape_mismatch, "b has 4", [&] { st::solve_triangular(ctx(), l, four, front); }));
  EXPECT_TRUE(fails_with(shape_mismatch, "X is 3 x 3, and the solve needs 3 x 2",
                         [&] { st::solve_triangular(ctx(), l, two_columns, square); }));
  EXPECT_TRUE(fails_with(invalid_argument, "x overlaps b",
                         [&] { st::solve_triangular(ctx(), l, front, back); }));
  EXPECT_TRUE(fails_with(invalid_argument, "X overlaps B",
                         [&] { st::solve_triangular(ctx(), l, st::transposed(square), square); }));
  EXPECT_TRUE(fails_with(invalid_argument, "x overlaps",
                         [&] { st::solve_triangular(ctx(), l, front, of_a); }));
  auto fast = st::optimize(ctx(), st::lower(a));
  EXPECT_TRUE(fails_with(shape_mismatch, "values has 4", [&] { fast.update_values(ctx(), four); }));
}

}  // namespace
