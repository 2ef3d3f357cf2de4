// Dropping, extracting and permuting.
#include "samples.hpp"
#include "support/shapes.hpp"

namespace {

using st::errc;
using st::triangle;
using number = std::complex<double>;
using sample = st::any_matrix<number>;
using elements = element_map<number>;
using index_vector = st::vector<std::int32_t>;

ON_EACH_BACKEND(Edit);

template <class Keep>
elements those(elements all, const Keep& keep) {
  std::erase_if(all,
                [&](const auto& it) { return !keep(it.first.second - it.first.first, it.second); });
  return all;
}

/// Also checks that the result is valid, and is laid out like its source.
elements checked(st::context& ctx, const sample& result, const sample& source) {
  st::validate(ctx, result);
  const auto kind = [](const st::any_pattern& a) {
    return std::tuple(a.format, a.wide_indices, a.base, a.block.rows, a.block.cols, a.block.order,
                      a.order);
  };
  EXPECT_EQ(kind(result.view()), kind(source.view()));
  return whole_of(ctx, result);
}

TEST_P(Edit, DropsByToleranceAndByPercentageInEveryLayout) {
  for_each_sample<number>(ctx(), [&](const sample& a, const elements& whole) {
    const auto above = [&](double least) {
      return those(whole, [=](int64_t, number value) { return std::abs(value) > least; });
    };
    const sample kept = st::drop_small(ctx(), a, 0.7);
    EXPECT_EQ(checked(ctx(), kept, a), above(0.7));
    EXPECT_EQ(kept.view().structure, a.view().structure);

    std::vector<double> sizes;
    for (const auto& element : whole) {
      sizes.push_back(std::abs(element.second));
    }
    std::ranges::sort(sizes);
    EXPECT_EQ(checked(ctx(), st::drop_percentage(ctx(), a, 40, {.drop_zeros = true}), a),
              above(sizes.empty() ? 0 : sizes[(sizes.size() * 40 + 99) / 100 - 1]));
  });
}

template <class V>
void check_extreme_drops(st::context& ctx) {
  using limits = std::numeric_limits<real_of<V>>;
  const auto a = row_of<V>(ctx, {V{0}, limits::denorm_min(), not_a_number<V>, V{-2},
                                 limits::infinity(), V{2}, V{3}, V{1}});
  using columns = std::vector<std::int32_t>;
  const auto columns_of = [&](const st::csr_matrix<V>& b) { return st::to_host(ctx, b.columns()); };
  EXPECT_EQ(columns_of(st::drop_small(ctx, a, 0)), (columns{1, 2, 3, 4, 5, 6, 7}));
  EXPECT_EQ(columns_of(st::drop_small(ctx, a, 2)), (columns{2, 4, 6}));
  EXPECT_EQ(st::drop_percentage(ctx, a, 0).nnz(), 8);
  EXPECT_EQ(st::drop_percentage(ctx, a, 1e-300).nnz(), 7);
  EXPECT_EQ(columns_of(st::drop_percentage(ctx, a, 37.5)), (columns{2, 3, 4, 5, 6}));
  EXPECT_EQ(columns_of(st::drop_percentage(ctx, a, 38)), (columns{2, 4, 6}));
  EXPECT_EQ(columns_of(st::drop_percentage(ctx, a, 100)), (columns{2}));
}

TEST_P(Edit, DroppingKeepsNanAndHasNoFloor) {
  check_extreme_drops<float>(ctx());
  check_extreme_drops<double>(ctx());
  check_extreme_drops<std::complex<float>>(ctx());
  check_extreme_drops<number>(ctx());
}

TEST_P(Edit, ExtractsTrianglesAndDiagonalsInEveryLayout) {
  for_each_sample<number>(ctx(), [&](const sample& a, const elements& whole) {
    for (const int64_t k : {int64_t{0}, int64_t{-1}, int64_t{4}, INT64_MIN, INT64_MAX}) {
      EXPECT_EQ(checked(ctx(), st::extract_triangle(ctx(), a, triangle::lower, k), a),
                those(whole, [=](int64_t offset, number) { return offset <= k; }));
      EXPECT_EQ(checked(ctx(), st::extract_triangle(ctx(), a, triangle::upper, k), a),
                those(whole, [=](int64_t offset, number) { return offset >= k; }));
      std::vector<number> diagonal;
      for (int64_t row = 0; row < a.rows(); ++row) {
        if (k >= -row && k < a.cols() - row) {
          diagonal.push_back(whole.contains({row, row + k}) ? whole.at({row, row + k}) : number{});
        }
      }
      EXPECT_EQ(st::to_host(ctx(), st::extract_diagonal(ctx(), a, k)), diagonal) << k;
    }
  });
}

TEST_P(Edit, ADiagonalAddsRepeatsThatLieFarApart) {
  sparsity a{"", 3, 9000, {{1, 1}}};
  for (int64_t column = 0; column < a.cols; ++column) {
    a.entries.push_back({1, a.cols - 1 - column});
  }
  a.entries.push_back({2, 2});
  std::vector<double> values(a.nnz(), 1);
  values.front() = 2;
  const auto coo = as_coo(ctx(), a, values);
  const std::vector<double> expected{0, 3, 1};
  EXPECT_EQ(st::to_host(ctx(), st::extract_diagonal(ctx(), coo)), expected);
  EXPECT_EQ(st::to_host(ctx(), st::extract_diagonal(ctx(), as_csr(ctx(), a, values))), expected);
}

TEST_P(Edit, ExtractsRowsAndWindowsInEveryLayout) {
  for_each_sample<number>(ctx(), [&](const sample& a, const elements& whole) {
    const int base = a.view().base;
    std::vector<int64_t> list(2 * a.rows());
    for (int64_t i = 0; i < 2 * a.rows(); ++i) {
      list[i] = i * i % a.rows() + base;
    }
    const int64_t top = a.rows() / 3;
    const int64_t left = a.cols() / 4;
    elements listed;
    elements inside;
    for (const auto& [place, value] : whole) {
      const auto [row, column] = place;
      for (int64_t i = 0; i < std::ssize(list); ++i) {
        if (list[i] - base == row) {
          listed[{i, column}] = value;
        }
      }
      if (row >= top && column >= left && column < 3 * left) {
        inside[{row - top, column - left}] = value;
      }
    }
    const sample rows = st::extract_rows(ctx(), a, st::vector<int64_t>(ctx(), list));
    EXPECT_EQ(checked(ctx(), rows, a), listed);
    EXPECT_EQ(std::pair(rows.rows(), rows.cols()), std::pair(2 * a.rows(), a.cols()));
    const sample window =
        st::extract_window(ctx(), a, {top + base, a.rows() + base}, {left + base, 3 * left + base});
    EXPECT_EQ(checked(ctx(), window, a), inside);
    EXPECT_EQ(std::pair(window.rows(), window.cols()), std::pair(a.rows() - top, 2 * left));
    EXPECT_EQ(st::extract_rows(ctx(), a, index_vector()).rows(), 0);
    EXPECT_EQ(st::extract_window(ctx(), a, {base, a.rows() + base}, {base, base}).cols(), 0);
  });
}

TEST_P(Edit, PermutesInEveryLayout) {
  for_each_sample<number>(ctx(), [&](const sample& a, const elements& whole) {
    if (a.rows() != a.cols()) {
      return;
    }
    std::vector<std::int32_t> order(a.rows());
    std::iota(order.begin(), order.end(), a.view().base);
    std::ranges::shuffle(order, std::mt19937(2));
    const auto moved = [&](int64_t row) {
      return std::ranges::find(order, row + a.view().base) - order.begin();
    };
    elements expected;
    for (const auto& [place, value] : whole) {
      expected[{moved(place.first), moved(place.second)}] = value;
    }
    const sample b = st::permute(ctx(), a, index_vector(ctx(), order));
    EXPECT_EQ(checked(ctx(), b, a), expected);
    EXPECT_EQ(b.view().structure, a.view().structure);
  });
}

TEST_P(Edit, LongRowsAndRunsOfEmptyOnes) {
  for (const sparsity& shape : awkward_shapes()) {
    const auto values = summable_values<number>(shape.nnz(), 3);
    const auto a = as_csr<number, std::int32_t, int64_t>(ctx(), shape, values, 1);
    const elements whole = elements_of(shape, values);
    EXPECT_EQ(elements_of(ctx(), st::drop_small(ctx(), a, 0.9)),
              those(whole, [](int64_t, number value) { return std::abs(value) > 0.9; }))
        << shape.name;
    std::vector<std::int32_t> reversed(shape.rows);
    std::iota(reversed.rbegin(), reversed.rend(), 1);
    const index_vector list(ctx(), reversed);
    const auto back = st::extract_rows(ctx(), st::extract_rows(ctx(), a, list), list);
    EXPECT_EQ(st::to_host(ctx(), back.values()), values) << shape.name;
    EXPECT_EQ(st::to_host(ctx(), back.columns()), st::to_host(ctx(), a.columns())) << shape.name;
  }
}

TEST_P(Edit, CountsThenFillsTheCallersArraysAndPlansValues) {
  const auto a =
      as_csr<float>(ctx(), {"", 2, 2, {{0, 1}, {0, 0}, {1, 1}, {1, 1}}}, {1, 5, 2, 3}, 1);
  const auto counted = st::count_drop_small(ctx(), a, 4, {.base = 0});
  ASSERT_EQ(counted.header().nnz, 2);
  index_vector offsets(ctx(), 3);
  index_vector columns(ctx(), 2);
  st::vector<float> values(ctx(), 2);
  counted.fill(ctx(),
               {.offsets = offsets.view(), .columns = columns.view(), .values = values.view()});
  EXPECT_EQ(st::to_host(ctx(), offsets), (std::vector{0, 1, 2}));
  EXPECT_EQ(st::to_host(ctx(), columns), (std::vector{0, 1}));
  EXPECT_EQ(st::to_host(ctx(), values), (std::vector<float>{5, 5}));
  const st::vector<float> fresh(ctx(), {10, 20, 30, 40});
  counted.plan(ctx()).apply(ctx(), fresh, values);
  EXPECT_EQ(st::to_host(ctx(), values), (std::vector<float>{20, 70}));

  const index_vector swap(ctx(), {2, 1});
  const auto permuted = st::count_permute(ctx(), a, swap);
  auto b = permuted.make(ctx());
  permuted.plan(ctx()).apply(ctx(), fresh, b.values());
  EXPECT_EQ(st::to_host(ctx(), b.values()), (std::vector<float>{30, 40, 10, 20}));
  EXPECT_EQ(st::count_drop_percentage(ctx(), a, 10).header().nnz, 2);
  EXPECT_EQ(st::count_extract_triangle(ctx(), a, triangle::upper, 1).header().nnz, 1);
  EXPECT_EQ(st::count_extract_rows(ctx(), a, swap).header().nnz, 4);
  EXPECT_EQ(st::count_extract_window(ctx(), a, {2, 3}, {1, 3}).header().nnz, 2);
}

TEST_P(Edit, ErrorsNameTheirCause) {
  const auto a = as_csr(ctx(), grid(2, 2), std::vector<double>(12, 1), 1);
  const auto permuting = [&](const std::vector<std::int32_t>& order) {
    return [&, order] { st::permute(ctx(), a, index_vector(ctx(), order)); };
  };
  constexpr errc invalid = errc::invalid_argument;
  EXPECT_TRUE(fails_with(invalid, "has 3 at position 1, and again at 2", permuting({1, 3, 3, 3})));
  EXPECT_TRUE(fails_with(invalid, "has 0 at position 3, outside", permuting({1, 2, 3, 0})));
  EXPECT_TRUE(fails_with(errc::shape_mismatch, "has 2 elements", permuting({1, 2})));
  EXPECT_TRUE(fails_with(errc::shape_mismatch, "square", [&] {
    st::permute(ctx(), row_of<double>(ctx(), {1, 2}), index_vector(ctx(), 1));
  }));
  EXPECT_TRUE(fails_with(invalid, "rows has 5 at position 0",
                         [&] { st::extract_rows(ctx(), a, index_vector(ctx(), 1, 5)); }));
  EXPECT_TRUE(fails_with(invalid, "columns from 2 up to 6",
                         [&] { st::extract_window(ctx(), a, {1, 5}, {2, 6}); }));
  for (const double bad : {-1.0, not_a_number<double>}) {
    EXPECT_TRUE(fails_with(invalid, "tolerance is", [&] { st::drop_small(ctx(), a, bad); }));
    EXPECT_TRUE(fails_with(invalid, "percentage is", [&] { st::drop_percentage(ctx(), a, bad); }));
  }
  EXPECT_TRUE(fails_with(errc::shape_mismatch, "the diagonal has 4 elements",
                         [&] { st::extract_diagonal(ctx(), a, st::vector<double>(ctx(), 4), 1); }));
}

}  // namespace
