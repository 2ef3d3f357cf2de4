// Small inputs that sparse libraries have been known to get wrong, with their exact results.
#include "support/backends.hpp"
#include "support/forms.hpp"
#include "support/layouts.hpp"

namespace {

using reals = std::vector<double>;
using index_list = std::vector<std::int32_t>;

ON_EACH_BACKEND(Pitfalls);

/// Zeros are not stored.
st::csr_matrix<double> from_rows(st::context& ctx, const std::vector<reals>& rows) {
  sparsity a{"", std::ssize(rows), std::ssize(rows.front())};
  reals values;
  for (int64_t row = 0; row < a.rows; ++row) {
    for (int64_t column = 0; column < a.cols; ++column) {
      if (rows[row][column] != 0) {
        a.entries.push_back({row, column});
        values.push_back(rows[row][column]);
      }
    }
  }
  return as_csr(ctx, a, values);
}

st::csr_matrix<double> gapped(st::context& ctx) {
  return from_rows(ctx, {{2, 0, 1, 0}, {0, 0, 0, 0}, {0, 3, 0, 4}});
}

st::csr_matrix<double> bidiagonal(st::context& ctx) {
  return from_rows(ctx, {{2, 0, 0}, {1, 4, 0}, {0, 3, 5}});
}

void in_each_format(st::context& ctx, const st::csr_matrix<double>& source,
                    const std::function<void(st::any_matrix<double>&)>& check) {
  for (const layout_choice& layout : every_layout()) {
    SCOPED_TRACE(layout.name);
    auto a = st::convert(ctx, source, {layout.format}, layout.options);
    check(a);
  }
}

template <class T>
void at_each_level(st::context& ctx, const st::any_view<T>& a,
                   const std::type_identity_t<std::function<void(const operand<T>&)>>& check) {
  const auto check_as = [&](const char* level, const auto& matrix) {
    SCOPED_TRACE(level);
    check({st::transposed(st::transposed(matrix))});
  };
  check_as("unprepared", a);
  check_as("inspected", st::inspect(ctx, a));
  check_as("optimized", st::optimize(ctx, a));
}

void in_each_form(st::context& ctx, const st::csr_matrix<double>& source,
                  const std::function<void(const operand<double>&)>& check) {
  in_each_format(ctx, source, [&](const auto& a) { at_each_level(ctx, a.view(), check); });
}

TEST_P(Pitfalls, NoFormatReadsYUnderAZeroBeta) {
  const reals y{not_a_number<double>, INFINITY, not_a_number<double>};
  in_each_form(ctx(), gapped(ctx()), [&](const auto& a) {
    EXPECT_EQ(product_of<double>(ctx(), a, {1, 2, 3, 4}, y), (reals{5, 0, 22}));
  });
}

TEST_P(Pitfalls, YStartsOffAVectorsAlignment) {
  const st::vector<double> x(ctx(), {1, 2, 3, 4});
  in_each_form(ctx(), gapped(ctx()), [&](const auto& a) {
    st::vector<double> array(ctx(), 5, 9.0);
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(array.data()) % 16, 0);
    st::multiply(ctx(), a, x, st::vector_view{array.data() + 1, 3, ctx().space()});
    EXPECT_EQ(st::to_host(ctx(), array), (reals{9, 5, 0, 22, 9}));
  });
}

TEST_P(Pitfalls, CooInTheOrderOfItsColumns) {
  const auto a = as_coo<double>(ctx(), {"", 3, 4, {{0, 0}, {2, 1}, {0, 2}, {2, 3}}}, {2, 3, 1, 4});
  at_each_level(ctx(), st::as_any(a), [&](const auto& form) {
    EXPECT_EQ(product_of<double>(ctx(), form, {1, 2, 3, 4}, poisoned<double>(3)),
              (reals{5, 0, 22}));
  });
}

TEST_P(Pitfalls, TwoMatricesTakeTurnsInOneContext) {
  const auto first = gapped(ctx());
  const auto second = from_rows(ctx(), {{2, 0, 0}, {0, 0, 3}, {1, 0, 0}, {0, 0, 4}});
  at_each_level(ctx(), st::as_any(first), [&](const auto& a) {
    at_each_level(ctx(), st::as_any(second), [&](const auto& b) {
      for (int turn = 0; turn < 10; ++turn) {
        EXPECT_EQ(product_of<double>(ctx(), a, {1, 2, 3, 4}, reals(3)), (reals{5, 0, 22}));
        EXPECT_EQ(product_of<double>(ctx(), b, {1, 2, 3}, reals(4)), (reals{2, 9, 1, 12}));
      }
    });
  });
}

TEST_P(Pitfalls, LongRowsThatCancelRepeatToTheBit) {
  sparsity full{"", 64, 4096};
  std::vector<float> values;
  std::vector<double> sums(full.rows);
  for (int i = 0; i < full.rows; ++i) {
    for (int j = 0; j < full.cols; ++j) {
      full.entries.push_back({i, j});
      values.push_back((j % 2 == 0 ? 1.0F : -1.0F) / static_cast<float>(1 + (i + j) % 97));
      sums[i] += values.back();
    }
  }
  const auto a = as_csr(ctx(), full, values);
  const auto ones = st::make_dense<float>(ctx(), 4096, 8, st::order::by_row, 1);
  at_each_level(ctx(), st::as_any(a), [&](const auto& form) {
    const auto product = [&] {
      auto c = st::make_dense(ctx(), 64, 8, st::order::by_row, not_a_number<float>);
      st::multiply(ctx(), form, ones, c);
      return st::to_host(ctx(), c.values());
    };
    const auto first = product();
    for (std::size_t k = 0; k < first.size(); ++k) {
      ASSERT_NEAR(first[k], sums[k / 8], 1e-3);
    }
    for (int run = 1; run < 100; ++run) {
      ASSERT_TRUE(std::ranges::equal(std::as_bytes(std::span<const float>(product())),
                                     std::as_bytes(std::span(first))));
    }
  });
}

TEST_P(Pitfalls, ABatchOfCooTimesOneColumn) {
  const auto pattern = st::convert<st::coo_matrix>(ctx(), gapped(ctx()));
  const st::vector<double> values(ctx(), {2, 1, 3, 4, 4, 2, 6, 8});
  const st::vector<double> x(ctx(), {1, 2, 3, 4});
  st::vector<double> y(ctx(), poisoned<double>(6));
  auto first = pattern.view();
  first.values = values.data();
  const st::dense_view<double> b{.rows = 4, .cols = 1, .values = x.data(), .space = x.space()};
  const st::dense_span<double> c{.rows = 3, .cols = 1, .values = y.data(), .space = y.space()};
  st::multiply(ctx(), st::batched(first, 2, {.values = 4}), b, st::batched(c, 2, {.values = 3}));
  EXPECT_EQ(st::to_host(ctx(), y), (reals{5, 0, 22, 10, 0, 44}));
}

TEST_P(Pitfalls, TheSquareOfAFullMatrixTakesMemoryLikeItsResult) {
  const auto a = from_rows(ctx(), std::vector(640, reals(640, 1)));
  const std::size_t before = ctx().bytes_in_use();
  ctx().take_peak_bytes();
  const auto c = st::multiply(ctx(), a, a);
  EXPECT_LE(ctx().take_peak_bytes() - before, 3 * 5'000'000);
  EXPECT_TRUE(st::to_host(ctx(), c.values()) == reals(409'600, 640));
  EXPECT_TRUE(st::to_host(ctx(), c.columns()) == st::to_host(ctx(), a.columns()));
}

TEST_P(Pitfalls, AProductEndsInEmptyRows) {
  const auto a = from_rows(ctx(), {{1, 2}, {0, 0}, {0, 0}});
  const auto b = from_rows(ctx(), {{0, 3}, {4, 0}});
  const auto c = st::multiply(ctx(), a, b);
  EXPECT_EQ(st::to_host(ctx(), c.offsets()), (index_list{0, 2, 2, 2}));
  EXPECT_EQ(st::to_host(ctx(), c.columns()), (index_list{0, 1}));
  EXPECT_EQ(st::to_host(ctx(), c.values()), (reals{8, 3}));
}

TEST_P(Pitfalls, AProductIsSortedThoughItsTermsComeBackwards) {
  const auto a = from_rows(ctx(), {{1, 2}});
  const auto b = from_rows(ctx(), {{0, 0, 5}, {7, 0, 0}});
  const auto c = st::multiply(ctx(), a, b);
  EXPECT_EQ(st::to_host(ctx(), c.columns()), (index_list{0, 2}));
  EXPECT_EQ(st::to_host(ctx(), c.values()), (reals{14, 5}));
}

TEST_P(Pitfalls, EmptyCsrGoesToCscAndBack) {
  for (const auto& [rows, cols] : {std::pair{0, 0}, {0, 3}, {3, 0}}) {
    for (const int base : {0, 1}) {
      const auto a = as_csr<double>(ctx(), {"", rows, cols}, {}, base);
      const auto there = st::convert<st::csc_matrix>(ctx(), a);
      const auto back = st::convert<st::csr_matrix>(ctx(), there);
      EXPECT_EQ(st::to_host(ctx(), there.offsets()), index_list(cols + 1, base));
      EXPECT_EQ(st::to_host(ctx(), back.offsets()), index_list(rows + 1, base));
    }
  }
}

TEST_P(Pitfalls, BlocksAreSortedThoughTheFirstRowMeetsTheLast) {
  const auto a = from_rows(ctx(), {{0, 0, 0, 1}, {2, 0, 0, 0}});
  const auto blocks = st::convert<st::bsr_matrix>(ctx(), a, {.block = {2, 2}});
  EXPECT_EQ(st::to_host(ctx(), blocks.columns()), (index_list{0, 1}));
  EXPECT_EQ(st::to_host(ctx(), blocks.values()), (reals{0, 0, 2, 0, 0, 1, 0, 0}));
}

TEST_P(Pitfalls, RightSidesAreGivenByTheirTranspose) {
  auto b = st::make_dense<double>(ctx(), 2, 3);
  st::copy(ctx(), reals{2, 13, 34, 4, 18, 42}, b.values());
  const auto check = [&](const auto& triangle) {
    auto x = st::make_dense(ctx(), 3, 2, st::order::by_row, not_a_number<double>);
    st::solve_triangular(ctx(), triangle, st::transposed(b), x);
    EXPECT_EQ(st::to_host(ctx(), x.values()), (reals{1, 2, 3, 4, 5, 6}));
  };
  in_each_format(ctx(), bidiagonal(ctx()), [&](const auto& l) {
    check(st::lower(l));
    check(st::optimize(ctx(), st::lower(l)));
  });
}

TEST_P(Pitfalls, ASolveFollowsDoubledValues) {
  const st::vector<double> b(ctx(), {2, 9, 21});
  const auto solution = [&](const auto& triangle) {
    st::vector<double> x(ctx(), poisoned<double>(3));
    st::solve_triangular(ctx(), triangle, b, x);
    return st::to_host(ctx(), x);
  };
  in_each_format(ctx(), bidiagonal(ctx()), [&](auto& l) {
    const auto inspected = st::inspect(ctx(), st::lower(l));
    auto fast = st::optimize(ctx(), st::lower(l));
    EXPECT_EQ(solution(inspected), (reals{1, 2, 3}));
    EXPECT_EQ(solution(fast), (reals{1, 2, 3}));
    st::scale(ctx(), 2.0, l.values(), l.values());
    fast.update_values(ctx(), l.values());
    EXPECT_EQ(solution(inspected), (reals{0.5, 1, 1.5}));
    EXPECT_EQ(solution(fast), (reals{0.5, 1, 1.5}));
  });
}

}  // namespace
