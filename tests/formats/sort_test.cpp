// Sorting index arrays in place.
#include "support/backends.hpp"
#include "support/forms.hpp"
#include "support/shapes.hpp"

namespace {

using st::errc;

ON_EACH_BACKEND(Sort);

template <class I>
std::vector<I> stable_order(const std::vector<I>& major, const std::vector<I>& minor) {
  std::vector<I> order(major.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](I i) { return std::pair(major[i], minor[i]); });
  return order;
}

template <class V, class I>
std::vector<V> in_order(const std::vector<V>& items, const std::vector<I>& order) {
  std::vector<V> result(order.size());
  std::ranges::transform(order, result.begin(), [&](I i) { return items[i]; });
  return result;
}

template <class I>
std::vector<I> interleaved(const std::vector<I>& rows, const std::vector<I>& columns) {
  std::vector<I> pairs;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    pairs.insert(pairs.end(), {rows[i], columns[i]});
  }
  return pairs;
}

template <class I>
void check_coo(st::context& ctx, const sparsity& shape, int base, bool shuffled, st::order by) {
  const auto values = random_values<double>(shape.nnz(), 1);
  auto a = as_coo<double, I>(ctx, shape, values, base, shuffled);
  const auto rows = st::to_host(ctx, a.row_indices());
  const auto columns = st::to_host(ctx, a.columns());
  const auto order =
      by == st::order::by_row ? stable_order(rows, columns) : stable_order(columns, rows);
  const st::sort_options options{shape.rows, shape.cols, base, by};

  st::vector<I> own_rows(ctx, rows);
  st::vector<I> own_columns(ctx, columns);
  const auto permutation = st::sort_coo(ctx, own_rows, own_columns, options);
  EXPECT_EQ(st::to_host(ctx, permutation), order);
  EXPECT_EQ(st::to_host(ctx, own_rows), in_order(rows, order));
  EXPECT_EQ(st::to_host(ctx, own_columns), in_order(columns, order));

  st::vector<I> pairs(ctx, interleaved(rows, columns));
  EXPECT_EQ(st::to_host(ctx, st::sort_interleaved_coo(ctx, pairs, options)), order);
  EXPECT_EQ(st::to_host(ctx, pairs), interleaved(in_order(rows, order), in_order(columns, order)));

  const auto expected = in_order(st::to_host(ctx, a.values()), order);
  st::vector<double> apart(ctx, shape.nnz());
  st::gather(ctx, a.values(), permutation, apart);
  st::gather(ctx, a.values(), permutation, a.values());
  EXPECT_EQ(st::to_host(ctx, apart), expected);
  EXPECT_EQ(st::to_host(ctx, a.values()), expected);
}

TEST_P(Sort, CooIsSortedStablyEitherWay) {
  for (const sparsity& shape : awkward_shapes()) {
    SCOPED_TRACE(shape.name);
    check_coo<std::int32_t>(ctx(), shape, 1, true, st::order::by_row);
    check_coo<int64_t>(ctx(), shape, 0, true, st::order::by_column);
    check_coo<int64_t>(ctx(), shape, 1, false, st::order::by_row);
  }
}

TEST_P(Sort, CsrAndCscAreSortedStably) {
  for (const sparsity& shape : awkward_shapes()) {
    SCOPED_TRACE(shape.name);
    const std::vector<float> values(shape.nnz());
    const auto a = as_csr<float, std::int32_t, int64_t>(ctx(), shape, values, 1);
    const auto columns = st::to_host(ctx(), a.columns());
    const auto order =
        stable_order(st::to_host(ctx(), as_coo(ctx(), shape, values).row_indices()), columns);

    st::vector<std::int32_t> own(ctx(), columns);
    st::vector<std::int32_t> permutation(ctx(), shape.nnz());
    st::sort_csr(ctx(), a.offsets(), own, permutation, {shape.rows, shape.cols, 1});
    EXPECT_EQ(st::to_host(ctx(), permutation), order);
    EXPECT_EQ(st::to_host(ctx(), own), in_order(columns, order));

    st::copy(ctx(), columns, own);
    const auto wide = st::sort_csc(ctx(), a.offsets(), own, {shape.cols, shape.rows, 1});
    EXPECT_TRUE(std::ranges::equal(st::to_host(ctx(), wide), order));
    EXPECT_EQ(st::to_host(ctx(), own), in_order(columns, order));
  }
}

TEST_P(Sort, ErrorsLeaveTheArraysAlone) {
  st::vector<std::int32_t> rows(ctx(), {1, 0, 1});
  st::vector<std::int32_t> columns(ctx(), {1, 0, 2});
  st::vector<std::int32_t> two(ctx(), 2);
  EXPECT_TRUE(fails_with(errc::invalid_matrix, "position 2 has row 1, column 2",
                         [&] { st::sort_coo(ctx(), rows, columns, {2, 2}); }));
  EXPECT_TRUE(fails_with(errc::shape_mismatch, "row_indices has 2 elements",
                         [&] { st::sort_coo(ctx(), two, columns, {2, 3}); }));
  EXPECT_TRUE(fails_with(errc::shape_mismatch, "the permutation has 2 elements",
                         [&] { st::sort_coo(ctx(), rows, columns, two, {2, 3}); }));
  EXPECT_TRUE(fails_with(errc::invalid_argument, "the permutation overlaps",
                         [&] { st::sort_coo(ctx(), rows, columns, rows, {2, 3}); }));
  EXPECT_TRUE(fails_with(errc::shape_mismatch, "must be pairs",
                         [&] { st::sort_interleaved_coo(ctx(), rows, {2, 2}); }));
  EXPECT_TRUE(fails_with(errc::invalid_matrix, "the first offset is 1",
                         [&] { st::sort_csr(ctx(), rows, columns, {2, 3}); }));
  EXPECT_TRUE(fails_with(errc::invalid_argument, "element 2 of positions is 2", [&] {
    st::gather(ctx(), st::vector<float>(ctx(), 2), columns, st::vector<float>(ctx(), 3));
  }));
  EXPECT_EQ(st::to_host(ctx(), rows), (std::vector{1, 0, 1}));
  EXPECT_EQ(st::to_host(ctx(), columns), (std::vector{1, 0, 2}));
}

}  // namespace
