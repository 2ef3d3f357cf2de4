// Bad pivots and bad arguments.
#include "banded/problems.hpp"

namespace {

ON_EACH_BACKEND(BandedErrors);

using enum st::errc;

template <class T>
void clear_column(matrices<T>& a, int64_t system, int64_t column) {
  for (int offset = -a.reach; offset <= a.reach; ++offset) {
    if (column - offset >= 0 && column - offset < a.cells.rows) {
      a.diagonals[offset + a.reach][a.cells.at(system, column - offset)] = 0;
    }
  }
}

template <class T>
void check_zero_column(st::context& ctx, const arrangement& cells, int reach, int64_t column) {
  const int64_t bad = cells.systems / 2;
  matrices<T> a(ctx, cells, reach, dominant);
  clear_column(a, bad, column);
  clear_column(a, cells.systems - 1, bad == cells.systems - 1 ? column : 0);
  a.upload(ctx);
  const auto right = make_array<T>(cells, 0, uniform, 1);
  const st::vector<T> b(ctx, right);
  for (const auto rule : both_rules) {
    st::vector<T> x(ctx, cells.size(), not_a_number<T>);
    EXPECT_TRUE(fails_with(bad_pivot,
                           std::format("{}diagonal solve: the pivot of row {} in system {} is zero",
                                       reach == 1 ? "tri" : "penta", column, bad),
                           [&] {
                             st::solve_banded(ctx, a.batch(), b, x, rule);
                             ctx.synchronize();
                           }))
        << cells.name();
    const auto solution = st::to_host(ctx, x);
    for (int64_t system = 0; system < cells.systems - 1; ++system) {
      EXPECT_TRUE(system == bad || a.backward_error(system, right, cells, solution, cells) < 10);
    }
  }
}

TEST_P(BandedErrors, AZeroPivotNamesItsRowAndTheFirstBadSystem) {
  for (const bool interleaved : {false, true}) {
    for (int64_t column = 0; column < 19; ++column) {
      check_zero_column<double>(ctx(), {19, 11, interleaved}, 1, column);
      check_zero_column<std::complex<float>>(ctx(), {19, 11, interleaved}, 2, column);
    }
    for (const int64_t column : {0, 511, 512, 1023, 1024, 2051, 4095, 4096, 5118, 5119}) {
      check_zero_column<double>(ctx(), {5120, 4, interleaved}, 1, column);
    }
    check_zero_column<std::complex<float>>(ctx(), {4100, 1, interleaved}, 1, 4099);
    check_zero_column<double>(ctx(), {1, 1, interleaved}, 1, 0);
  }
}

TEST_P(BandedErrors, OneMatrixHasNoSystemToName) {
  matrices<double> a(ctx(), {.rows = 100}, 1, dominant);
  clear_column(a, 0, 42);
  a.upload(ctx());
  auto x = st::make_dense<double>(ctx(), 100, 3, st::order::by_column, 1.0);
  try {
    st::solve_banded(ctx(), a.view(), x, x);
    ctx().synchronize();
    ADD_FAILURE() << "nothing was thrown";
  } catch (const st::error& error) {
    EXPECT_STREQ(error.what(), "tridiagonal solve: the pivot of row 42 is zero");
    EXPECT_EQ(error.row(), 42);
  }
  EXPECT_NO_THROW(ctx().synchronize());
}

TEST_P(BandedErrors, AZeroDiagonalNeedsPivoting) {
  const st::vector<double> off(ctx(), 6, 1.0);
  const st::vector<double> diagonal(ctx(), 6, 0.0);
  st::vector<double> x(ctx(), 6, 1.0);
  EXPECT_TRUE(fails_with(bad_pivot, "row 0 is zero", [&] {
    st::solve_banded(ctx(), st::tridiagonal(off, diagonal, off), off, x, st::pivoting::none);
    ctx().synchronize();
  }));
}

TEST_P(BandedErrors, NoInfinityOrNanInTheMatrixIsQuiet) {
  for (const auto& [rows, reach] : {std::pair{20, 1}, {20, 2}, {4100, 1}}) {
    const arrangement cells{rows, 2};
    matrices<double> a(ctx(), cells, reach, dominant);
    const st::vector<double> b(ctx(), cells.size(), 1.0);
    st::vector<double> x(ctx(), cells.size());
    for (int offset = -reach; offset <= reach; ++offset) {
      for (int row = rows - 20 + std::max(0, -offset); row < rows - std::max(0, offset); ++row) {
        auto spoiled = a.diagonals[offset + reach];
        spoiled[cells.at(1, row)] =
            row % 3 == 0 ? std::numeric_limits<double>::infinity() : not_a_number<double>;
        st::copy(ctx(), spoiled, a.stored[offset + reach]);
        for (const auto rule : both_rules) {
          EXPECT_TRUE(fails_with(bad_pivot, "in system 1 is infinite or NaN",
                                 [&] {
                                   st::solve_banded(ctx(), a.batch(), b, x, rule);
                                   ctx().synchronize();
                                 }))
              << "row " << row << ", offset " << offset;
        }
      }
      a.upload(ctx());
    }
  }
}

TEST_P(BandedErrors, ANanInBStaysInItsSystem) {
  const arrangement cells{50, 12, true};
  const matrices<double> a(ctx(), cells, 1, uniform);
  auto right = make_array<double>(cells, 0, uniform, 1);
  right[cells.at(5, 20)] = not_a_number<double>;
  st::vector<double> x(ctx(), right);
  st::solve_banded(ctx(), a.batch(), x, x);
  const auto solution = st::to_host(ctx(), x);
  for (int64_t system = 0; system < cells.systems; ++system) {
    EXPECT_EQ(a.backward_error(system, right, cells, solution, cells) < 10, system != 5);
  }
}

TEST_P(BandedErrors, ArraysMayLieInEachOthersGaps) {
  st::vector<double> all(ctx(), {9, 1, 2, 2, 1, 9, 3, 3, 9, 1, 4, 4, 1, 9, 10, 10});
  const auto from = [&](int first) {
    return st::vector_view{all.data() + first, all.size() - first, all.space()};
  };
  const auto a = st::strided_batch(st::tridiagonal(from(0), from(2), from(4)),
                                   {.rows = 2, .systems = 2, .stride = 8});
  st::solve_banded(ctx(), a, from(6), from(6));
  const auto result = st::to_host(ctx(), all);
  for (const auto& [position, expected] : {std::pair{6, 1}, {7, 1}, {14, 2}, {15, 2}}) {
    EXPECT_NEAR(result[position], expected, 1e-15);
  }
}

TEST_P(BandedErrors, BadArgumentsAreNamed) {
  st::vector<double> d(ctx(), 12, 1.0);
  st::vector<double> x(ctx(), 13, 1.0);
  const st::vector<double> shorter(ctx(), 11, 1.0);
  const auto part = [&](int first) { return st::vector_view{x.data() + first, 12, x.space()}; };
  const auto a = st::tridiagonal(d, d, d);
  const auto refused = [&](st::errc code, const char* words, const auto& matrix, const auto& b,
                           auto&& result, st::pivoting rule = st::pivoting::partial) {
    EXPECT_TRUE(fails_with(code, words, [&] { st::solve_banded(ctx(), matrix, b, result, rule); }));
  };
  refused(shape_mismatch, "the upper diagonal has 11", st::tridiagonal(d, d, shorter), d, part(0));
  refused(shape_mismatch, "the second lower diagonal has 11",
          st::pentadiagonal(shorter, d, d, d, d), d, part(0));
  refused(shape_mismatch, "b has 11", a, shorter, part(0));
  refused(shape_mismatch, "x has 13", a, d, x);
  refused(invalid_argument, "x overlaps b", a, part(0), part(1));
  refused(invalid_argument, "x overlaps the lower diagonal", a, part(0), d);
  refused(invalid_argument, "x is null", a, d, st::vector_view<double>{nullptr, 12, x.space()});
  refused(invalid_argument, "reach is 3", st::banded_view<double>{3, a.diagonals}, d, part(0));
  refused(invalid_argument, "pivoting", a, d, part(0), std::bit_cast<st::pivoting>('\7'));
  const auto elsewhere = x.space() == st::memory::host ? st::memory::device : st::memory::host;
  refused(wrong_memory, "b is in", a, st::vector_view{d.data(), 12, elsewhere}, part(0));

  refused(invalid_argument, "systems is -1", st::strided_batch(a, {3, -1}), d, x);
  refused(invalid_argument, "less than the 4 rows", st::strided_batch(a, {4, 3, 3}), d, x);
  refused(invalid_argument, "less than the 4 systems", st::interleaved_batch(a, {3, 4, 3}), d, x);
  refused(shape_mismatch, "b has 12 elements, and the matrix needs 14",
          st::strided_batch(a, {4, 3, 5}), d, x);
  refused(over_limit, "limit", st::strided_batch(a, {int64_t{1} << 40, int64_t{1} << 40}), d, x);

  auto wide = st::make_dense<double>(ctx(), 12, 12);
  auto narrow = st::make_dense<double>(ctx(), 12, 2);
  refused(shape_mismatch, "B is 12 x 12, and X is 12 x 2", a, wide, narrow);
  refused(invalid_argument, "X overlaps B", a, st::transposed(wide), wide);
  refused(invalid_argument, "batched", a, st::batched(st::view_of(narrow), 2, {}), narrow);
  const st::vector<std::complex<float>> z(ctx(), 2, 1.0F);
  auto square = st::make_dense<std::complex<float>>(ctx(), 2, 2);
  refused(invalid_argument, "conjugated", st::tridiagonal(z, z, z), st::conjugated(square), square);
}

template <class Lower>
concept makes_a_view =
    requires(std::vector<double>& d) { st::tridiagonal(std::declval<Lower>(), d, d); };
static_assert(makes_a_view<std::vector<double>&> && makes_a_view<st::vector_view<double>>);
static_assert(!makes_a_view<std::vector<double>>);

}  // namespace
