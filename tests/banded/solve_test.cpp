// Banded solves, held to their backward error.
#include <numbers>

#include "banded/problems.hpp"

namespace {

ON_EACH_BACKEND(BandedSolve);

/// In roundings of the value type. Along a leaf, coefficients can grow about twenty times.
constexpr double most_error = 25;

template <class Check>
void for_each_type(const Check& check) {
  check(float{});
  check(double{});
  check(std::complex<float>{});
  check(std::complex<double>{});
}

template <class T>
void expect_solved(const matrices<T>& a, const std::vector<T>& b, const arrangement& in_b,
                   std::vector<T> x, const arrangement& in_x) {
  double worst = 0;
  for (int64_t system = 0; system < in_x.systems; ++system) {
    worst = std::max(worst, a.backward_error(system, b, in_b, x, in_x));
    for (int64_t row = 0; row < in_x.rows; ++row) {
      x[in_x.at(system, row)] = not_a_number<T>;
    }
  }
  EXPECT_LE(worst, most_error) << sizeof(T) << "-byte values, reach " << a.reach << ", "
                               << in_x.name();
  EXPECT_TRUE(same_bits(x, std::vector(x.size(), not_a_number<T>))) << "a gap was written";
}

/// Solves twice, the second time in place.
template <class T>
void check_batch(st::context& ctx, const arrangement& cells, int reach, const recipe& entry,
                 st::pivoting rule) {
  const matrices<T> a(ctx, cells, reach, entry);
  const auto right = make_array<T>(cells, 0, uniform, 1);
  st::vector<T> b(ctx, right);
  st::vector<T> x(ctx, cells.size(), not_a_number<T>);
  const auto solve_into = [&](st::vector<T>& result) {
    if (cells.systems == 1 && cells.gap == 0) {
      st::solve_banded(ctx, a.view(), cells.view(b), cells.view(result), rule);
    } else {
      st::solve_banded(ctx, a.batch(), cells.view(b), cells.view(result), rule);
    }
    return st::to_host(ctx, result);
  };
  const auto solution = solve_into(x);
  expect_solved(a, right, cells, solution, cells);
  EXPECT_TRUE(same_bits(solve_into(b), solution)) << cells.name();
  for (std::size_t i = 0; i < a.stored.size(); ++i) {
    EXPECT_TRUE(same_bits(st::to_host(ctx, a.stored[i]), a.diagonals[i]));
  }
}

void check_all_ways(st::context& ctx, const arrangement& cells, int reach) {
  for_each_type([&]<class T>(T) {
    check_batch<T>(ctx, cells, reach, uniform, st::pivoting::partial);
    check_batch<T>(ctx, cells, reach, dominant, st::pivoting::none);
  });
}

TEST_P(BandedSolve, OneSystemOfAnySize) {
  for (const int64_t rows : {0, 1, 2, 3, 4, 7, 8, 9, 17, 64, 257, 2048, 4096, 4097, 9000}) {
    check_all_ways(ctx(), {.rows = rows}, 1);
    check_all_ways(ctx(), {.rows = rows % 1000}, 2);
    check_all_ways(ctx(), {.rows = rows, .lead = 1}, 1);
  }
}

TEST_P(BandedSolve, ALongSystemTakesSeveralLevels) {
  check_batch<float>(ctx(), {.rows = 1'100'003}, 1, uniform, st::pivoting::partial);
  check_batch<double>(ctx(), {.rows = 80'000, .systems = 9, .interleaved = true}, 1, dominant,
                      st::pivoting::none);
  check_batch<float>(ctx(), {.rows = 110'000, .systems = 2}, 2, uniform, st::pivoting::partial);
}

TEST_P(BandedSolve, BatchesInBothLayouts) {
  const std::pair<int64_t, int64_t> shapes[] = {{0, 3},   {3, 0},     {1, 70},  {2, 1},
                                                {5, 300}, {24, 67},   {64, 40}, {100, 133},
                                                {515, 9}, {1100, 17}, {4100, 3}};
  for (const auto& [rows, systems] : shapes) {
    for (const bool interleaved : {false, true}) {
      for (const int reach : {1, 2}) {
        check_all_ways(ctx(), {rows, systems, interleaved}, reach);
      }
      check_all_ways(ctx(), {rows, systems, interleaved, 4 - rows % 4}, 1);
      check_all_ways(ctx(), {rows % 50, systems, interleaved, 3, 1}, 2);
    }
  }
}

TEST_P(BandedSolve, ABatchOutnumbersTheThreads) {
  for (const int reach : {1, 2}) {
    check_batch<double>(ctx(), {3, 70'001, true}, reach, uniform, st::pivoting::partial);
  }
}

template <class T>
st::dense_span<T> as_columns(st::vector<T>& array, const arrangement& cells) {
  return {cells.rows,
          cells.systems,
          cells.interleaved ? st::order::by_row : st::order::by_column,
          cells.stride(),
          array.data() + cells.lead,
          array.space()};
}

template <class T>
void check_columns(st::context& ctx, int reach, const arrangement& in_b, const arrangement& in_x) {
  for (const auto rule : both_rules) {
    const matrices<T> a(ctx, {.rows = in_b.rows}, reach,
                        rule == st::pivoting::none ? dominant : uniform);
    const auto right = make_array<T>(in_b, 0, uniform, 1);
    st::vector<T> b(ctx, right);
    st::vector<T> x(ctx, in_x.size(), not_a_number<T>);
    st::solve_banded(ctx, a.view(), as_columns(b, in_b), as_columns(x, in_x), rule);
    expect_solved(a, right, in_b, st::to_host(ctx, x), in_x);
    st::solve_banded(ctx, a.view(), as_columns(b, in_b), as_columns(b, in_b), rule);
    expect_solved(a, right, in_b, st::to_host(ctx, b), in_b);
  }
}

TEST_P(BandedSolve, ManyRightHandSides) {
  const std::pair<int64_t, int64_t> shapes[] = {{0, 2},    {4, 0},    {1, 5},    {30, 1},
                                                {13, 300}, {200, 37}, {1024, 9}, {4200, 5}};
  for (const auto& [rows, columns] : shapes) {
    for (const bool by_row : {false, true}) {
      for_each_type([&]<class T>(T) {
        check_columns<T>(ctx(), 1, {rows, columns, by_row}, {rows, columns, by_row, 4});
        check_columns<T>(ctx(), 1, {rows, columns, by_row, 1}, {rows, columns, !by_row, 2, 1});
      });
      check_columns<double>(ctx(), 2, {rows, columns, by_row, 3}, {rows, columns, !by_row});
    }
  }
}

TEST_P(BandedSolve, TakesOwnersAndATranspose) {
  const st::vector<double> off(ctx(), 2, 1.0);
  const st::vector<double> diagonal(ctx(), 2, 0.0);
  const st::vector<double> values(ctx(), {1, 2, 3, 4, 5, 6});
  const st::dense_view<double> b{
      .rows = 3, .cols = 2, .values = values.data(), .space = ctx().space()};
  auto x = st::make_dense<double>(ctx(), 2, 3);
  st::solve_banded(ctx(), st::tridiagonal(off, diagonal, off), st::transposed(b), x);
  EXPECT_EQ(st::to_host(ctx(), x.values()), (std::vector<double>{2, 4, 6, 1, 3, 5}));
}

TEST_P(BandedSolve, ComplexArraysNeedOnlyTheirPartsAlignment) {
  using T = std::complex<double>;
  for (const bool interleaved : {false, true}) {
    const arrangement cells{40, 9, interleaved};
    const matrices<T> a(ctx(), cells, 1, uniform);
    const auto right = make_array<T>(cells, 0, uniform, 1);
    st::vector<double> parts(ctx(), 2 * cells.size() + 1);
    const st::vector_view b{reinterpret_cast<T*>(parts.data() + 1), cells.size(), parts.space()};
    st::copy(ctx(), right, b);
    st::solve_banded(ctx(), a.batch(), b, b);
    expect_solved(a, right, cells, st::to_host(ctx(), b), cells);
  }
}

recipe toeplitz(number lower, number diagonal, number upper) {
  return [=](dice&, int64_t, int offset) {
    return offset < 0 ? lower : offset > 0 ? upper : diagonal;
  };
}

/// Nonsingular, for an even number of rows.
std::vector<std::pair<std::string, recipe>> hard_matrices(int64_t rows) {
  const auto scaled_diagonal = [](double factor) -> recipe {
    return [=](dice& random, int64_t, int offset) { return random() * (offset == 0 ? factor : 1); };
  };
  const auto size = static_cast<double>(rows);
  return {
      {"a huge diagonal", scaled_diagonal(1e8)},
      {"a tiny diagonal", scaled_diagonal(1e-8)},
      {"a zero diagonal", toeplitz(1, 0, 1)},
      {"skew", toeplitz(-1, 0, 1)},
      {"nearly skew", toeplitz(-1, 1e-6, 1)},
      {"Fibonacci's", toeplitz(-1, -1, 1)},
      {"Fibonacci's, barely", toeplitz(-0.99, -0.99, 1)},
      {"Laplace's", toeplitz(-1, 2, -1)},
      {"Helmholtz's", toeplitz(-1, 1.9, -1)},
      // Every leading part with an odd number of rows is singular, and so is every tile's inside.
      {"exchanges of pairs",
       [](dice&, int64_t row, int offset) { return offset == (row % 2 == 0 ? 1 : -1) ? 1.0 : 0; }},
      {"exchanges across every cut",
       [=](dice& random, int64_t row, int offset) {
         const int partner = row == 0 || row == rows - 1 ? 0 : row % 2 == 0 ? -1 : 1;
         return offset == partner ? 2.0 + random() : 0.0;
       }},
      {"half the couplings gone",
       [](dice& random, int64_t, int offset) {
         return offset != 0 && random.part() < 0 ? 0.0 : random();
       }},
      {"Clement's",
       [=](dice&, int64_t row, int offset) {
         const auto i = static_cast<double>(row);
         return offset == 0 ? 0 : std::sqrt(offset < 0 ? i * (size - i) : (i + 1) * (size - i - 1));
       }},
      {"Wilkinson's",
       [=](dice&, int64_t row, int offset) {
         return offset == 0 ? std::abs(static_cast<double>(row) - (size - 1) / 2) : 1;
       }},
      {"with sensitive eigenvalues",
       [](dice&, int64_t row, int offset) {
         const auto i = static_cast<double>(row + 1);
         return offset == 0 ? -2 * i - 3 : offset > 0 ? i + 1 : 1 / i;
       }},
      {"tiny", [](dice& random, int64_t, int) { return 1e-25 * random(); }},
      {"huge", [](dice& random, int64_t, int) { return 1e25 * random(); }}};
}

TEST_P(BandedSolve, PivotingIsStableOnHardMatrices) {
  for (const arrangement& cells : {arrangement{10, 9}, {510, 3, true}, {8198}}) {
    for (const auto& [name, entry] : hard_matrices(cells.rows)) {
      SCOPED_TRACE(name);
      for_each_type(
          [&]<class T>(T) { check_batch<T>(ctx(), cells, 1, entry, st::pivoting::partial); });
    }
  }
}

/// Rounding errors of a Toeplitz matrix repeat, and so would any growth from level to level.
TEST_P(BandedSolve, PivotingIsStableOnToeplitzMatrices) {
  dice random{std::mt19937_64(5), true};
  for (int trial = 0; trial < 60; ++trial) {
    // With a root of its symbol on each side of the unit circle, or on it, the condition is mild.
    const double angle = std::numbers::pi * random.part();
    const double inner = std::copysign(std::pow(std::abs(random.part()), 0.3), random.part());
    const double outer = 1 / std::copysign(std::pow(std::abs(random.part()), 0.3), random.part());
    const number turn = std::polar(1.0, angle);
    SCOPED_TRACE(std::format("roots {} and {}, angle {}", inner, outer, angle));
    const arrangement cells{.rows = 4096 + trial};
    constexpr auto rule = st::pivoting::partial;
    check_batch<double>(ctx(), cells, 1, toeplitz(inner * outer, -inner - outer, 1), rule);
    check_batch<double>(ctx(), cells, 1, toeplitz(1, 2 * std::cos(angle), 1), rule);
    check_batch<std::complex<float>>(
        ctx(), cells, 1, toeplitz(inner * outer * turn, -inner * turn - outer, 1), rule);
  }
}

TEST_P(BandedSolve, SmallRowsAreNotSwamped) {
  for (const arrangement& cells : {arrangement{4000}, {5000}, {60, 9, true}}) {
    const recipe fixed_ends = [&](dice&, int64_t row, int offset) {
      const double inner = 1e16 * std::array{2.3, -1.0, 0.0}[std::abs(offset)];
      return row > 0 && row < cells.rows - 1 ? inner : offset == 0 ? 1 : 0;
    };
    const recipe mixed_units = [](dice& random, int64_t row, int) {
      return random() * std::pow(10.0, row * 7 % 23 - 11);
    };
    for (const recipe& entry : {fixed_ends, mixed_units}) {
      for_each_type([&]<class T>(T) {
        check_batch<T>(ctx(), cells, 1, entry, st::pivoting::partial);
        check_batch<T>(ctx(), cells, 2, entry, st::pivoting::partial);
      });
    }
  }
}

TEST_P(BandedSolve, PivotingTakesRowsAtBothEndsOfTheRange) {
  using limits = std::numeric_limits<float>;
  const st::vector<float> lower(ctx(), {0, limits::denorm_min()});
  const st::vector<float> diagonal(ctx(), {limits::max(), 0});
  const st::vector<float> upper(ctx(), {-limits::max(), 0});
  st::vector<float> x(ctx(), {0, 3 * limits::denorm_min()});
  st::solve_banded(ctx(), st::tridiagonal(lower, diagonal, upper), x, x);
  for (const float unknown : st::to_host(ctx(), x)) {
    EXPECT_FLOAT_EQ(unknown, 3);
  }
}

TEST_P(BandedSolve, PentadiagonalPivotsReachTwoRowsDown) {
  const recipe exchanges = [](dice& random, int64_t row, int offset) {
    return offset == (row % 4 < 2 ? 2 : -2) ? 2.0 + random() : offset == 0 ? 0.0 : 0.1 * random();
  };
  for_each_type([&]<class T>(T) {
    check_batch<T>(ctx(), {48, 21, true}, 2, exchanges, st::pivoting::partial);
  });
}

TEST_P(BandedSolve, APositiveDefiniteMatrixNeedsNoPivoting) {
  const recipe beam = [](dice&, int64_t, int offset) {
    return std::array{6.001, -4.0, 1.0}[std::abs(offset)];
  };
  check_batch<double>(ctx(), {300, 5}, 2, beam, st::pivoting::none);
  check_batch<double>(ctx(), {20'000}, 1, toeplitz(-1, 2, -1), st::pivoting::none);
}

}  // namespace
