// Distributions, vectors, halos, assembly and products.
#include <set>

#include "mpi/fixture.hpp"

namespace {

class with_products : public on_ranks {
 protected:
  template <class T>
  static void expect_products(const mpi::matrix<T>& a, const triplets<T>& whole) {
    for (const mpi::op op : {mpi::op::none, mpi::op::transpose, mpi::op::adjoint}) {
      const mpi::distribution& inputs = op == mpi::op::none ? a.cols() : a.rows();
      const mpi::distribution& outputs = op == mpi::op::none ? a.rows() : a.cols();
      const std::vector<T> given = numbers<T>(inputs.size(), 5);
      std::vector<T> wanted = whole.times(given, op);
      const mpi::vector<T> x = spread(inputs, given);
      mpi::vector<T> y(outputs, std::numeric_limits<float>::quiet_NaN());
      a.multiply(x, y, {op});
      expect_equal(y, wanted);
      a.multiply(x.local(), y.local(), {.op = op, .alpha = 3, .beta = -1});
      for (T& each : wanted) {
        each += each;
      }
      expect_equal(y, wanted);
    }
  }

  /// Each rank inserts every so many of the entries, whoever's they are.
  template <class T>
  void insert_share(mpi::assembler<T>& parts, const triplets<T>& a) {
    triplets<T> own;
    for (std::size_t k = ranks().rank(); k < a.values.size(); k += ranks().size()) {
      own.add(a.rows[k], a.columns[k], a.values[k]);
    }
    st::context& own_device = ranks().context();
    parts.insert(st::vector<std::int64_t>(own_device, own.rows), own.columns,
                 st::vector<T>(own_device, own.values));
  }
};

ON_EACH_BACKEND_WITH(Spread, with_products);

TEST_P(Spread, EachIndexHasOneOwner) {
  std::vector<mpi::distribution> kinds = each_kind(50);
  kinds.push_back(mpi::distribution::from_counts(ranks(), is_last() ? 50 : 0));
  for (const mpi::distribution& layout : kinds) {
    EXPECT_EQ(layout.size(), 50);
    EXPECT_EQ(ranks().sum(layout.local_size()), 50);
    for (std::int64_t index = 0; index < 50; ++index) {
      const std::int32_t local = layout.local_index(index);
      EXPECT_EQ(ranks().sum(local >= 0 && layout.global_index(local) == index), 1);
    }
  }
}

TEST_P(Spread, IndicesGoPastThirtyTwoBits) {
  // Nothing is as long as a rank's share of the columns, but for a vector.
  constexpr std::int64_t share = 2'000'000'000;
  const auto layout = mpi::distribution::from_counts(ranks(), share);
  EXPECT_EQ(layout.size(), share * ranks().size());
  EXPECT_EQ(layout.global_index(7), share * ranks().rank() + 7);
  EXPECT_EQ(layout.local_index(layout.size() - 1), is_last() ? share - 1 : -1);
}

TEST_P(Spread, MetisCutsFewLinksAndSharesEvenly) {
  const triplets<float> whole = grid<float>(40);
  const mpi::distribution layout = mpi::partition(ranks(), whole.view());
  const mpi::matrix<float> a = spread(layout, whole);
  EXPECT_NEAR(layout.local_size(), 1600.0 / ranks().size(), 60);
  EXPECT_LE(a.halo_indices().size(), 70U);
  expect_products(a, whole);
  EXPECT_EQ(mpi::partition(ranks(), grid<float>(1).view()).size(), 1);
}

TEST_P(Spread, TheOwnBlockTakesAnyFormat) {
  const triplets<complex> whole = scattered<complex>(37, 37, 40);
  const mpi::distribution layout = with_idle_rank(37);
  for (int kind = 0; kind <= std::to_underlying(st::format::dense); ++kind) {
    const auto format = static_cast<st::format>(kind);
    SCOPED_TRACE(st::name_of(format));
    const auto a = mpi::matrix<complex>::scatter(layout, layout, whole.view(),
                                                 {.format = format, .block = {2, 2}});
    expect_products(a, whole);
    if (format == st::format::csr || format == st::format::ell) {
      mpi::vector<complex> x(layout);
      const mpi::vector<complex> b(layout, 1);
      EXPECT_TRUE(mpi::solve(a, b, x).converged());
    }
  }
}

TEST_P(Spread, ProductsOfMatricesAreTheirProductsInTurn) {
  const triplets<complex> left = scattered<complex>(31, 17);
  const auto a = mpi::matrix<complex>::scatter(shuffled(31), with_idle_rank(17), left.view());
  for (const mpi::op op : {mpi::op::none, mpi::op::transpose, mpi::op::adjoint}) {
    const mpi::distribution& inner = op == mpi::op::none ? a.cols() : a.rows();
    const triplets<complex> right = scattered<complex>(inner.size(), 23);
    const auto c = a.times(mpi::matrix<complex>::scatter(inner, shuffled(23), right.view()), op);
    const std::vector<complex> x = numbers<complex>(23);
    mpi::vector<complex> y(c.rows());
    const mpi::vector<complex> shared_x = spread(c.cols(), x);
    c.multiply(shared_x, y);
    expect_equal(y, left.times(right.times(x), op));
  }
  EXPECT_TRUE(fails_with(st::errc::shape_mismatch, "op(A) is 31 x 17 and B is 31 x 17",
                         [&] { std::ignore = a.times(a); }));
}

TEST_P(Spread, VectorsAreScatteredAddedToAndGathered) {
  for (const mpi::distribution& layout : each_kind(23)) {
    std::vector<complex> whole = numbers<complex>(23);
    mpi::vector<complex> x(layout);
    x.scatter(is_first() ? whole : std::vector<complex>());
    x.add_at(indices{22, 3, 22}, std::vector<complex>{1, {0, 2}, 4});
    whole[22] += 5 * ranks().size();
    whole[3] += complex(0, 2 * ranks().size());
    expect_equal(x, whole);
    EXPECT_EQ(x.gather(), is_first() ? whole : std::vector<complex>());
    double squares = 0;
    for (const complex each : whole) {
      squares += std::norm(each);
    }
    EXPECT_EQ(x.dot(x), squares);
    EXPECT_NEAR(x.two_norm(), std::sqrt(squares), 1e-13);
    EXPECT_NEAR(mpi::vector<double>(layout, 1e300).two_norm(), std::sqrt(23) * 1e300, 1e286);
  }
}

TEST_P(Spread, HalosFetchAddAndAverage) {
  for (const mpi::distribution& layout : each_kind(10)) {
    st::context& own = ranks().context();
    const mpi::halo<double> halo(layout, indices{9, 0, 9});
    std::vector<double> whole{1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
    mpi::vector<double> x = spread(layout, whole);
    st::vector<double> copies(own, 3);
    halo.fetch(x, copies);
    EXPECT_EQ(st::to_host(own, copies), (std::vector<double>{10, 1, 10}));
    halo.add_to_owners(copies, x);
    whole[0] *= 1 + ranks().size();
    whole[9] *= 1 + 2 * ranks().size();
    expect_equal(x, whole);
    st::fill(own, 0, copies);
    halo.average(x, copies);
    expect_equal<double>(x, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
    EXPECT_EQ(st::to_host(own, copies), (std::vector<double>{10, 1, 10}));
  }
}

TEST_P(Spread, LayersOfAHaloFollowTheLinks) {
  const triplets<double> whole = scattered<double>(200, 200);
  const mpi::distribution layout = shuffled(200);
  const mpi::matrix<double> a = spread(layout, whole);
  std::set<std::int64_t> wanted;
  for (int layers = 0; layers < 3; ++layers) {
    EXPECT_EQ(std::set(std::from_range, a.halo_indices(layers)), wanted);
    const std::set<std::int64_t> known = wanted;
    for (std::size_t k = 0; k < whole.values.size(); ++k) {
      if ((layout.local_index(whole.rows[k]) >= 0 || known.contains(whole.rows[k])) &&
          layout.local_index(whole.columns[k]) < 0) {
        wanted.insert(whole.columns[k]);
      }
    }
  }
}

TEST_P(Spread, ProductsAgreeWithOneProcess) {
  for (const auto& [rows, cols] : {std::pair{300, 170}, {2, 3}, {5, 0}, {0, 0}}) {
    const triplets<complex> whole = scattered<complex>(rows, cols);
    for (const mpi::distribution& of_rows : each_kind(rows)) {
      for (const mpi::distribution& of_cols : each_kind(cols)) {
        mpi::assembler<complex> parts(of_rows, of_cols);
        insert_share(parts, whole);
        expect_products(parts.assemble({.transpose = rows > 2}), whole);
      }
    }
  }
}

TEST_P(Spread, RowsGoInAndTheWholeComesBack) {
  const triplets<double> whole = scattered<double>(40, 40);
  const mpi::distribution layout = shuffled(40);
  triplets<double> own{layout.local_size(), 40};
  for (std::size_t k = 0; k < whole.values.size(); ++k) {
    if (const std::int32_t row = layout.local_index(whole.rows[k]); row >= 0) {
      own.add(row, whole.columns[k], whole.values[k]);
    }
  }
  const auto a = mpi::matrix<double>::from_rows(layout, layout, own.view());
  const auto gathered = a.gather();
  EXPECT_EQ(gathered.nnz(), is_first() ? a.nnz() : 0);
  expect_products(mpi::matrix<double>::scatter(evenly(40), layout, st::as_any(gathered)), whole);
}

TEST_P(Spread, AFrozenPatternIsRefilledInAnyOrder) {
  triplets<double> whole = scattered<double>(90, 90);
  const triplets<double> first = whole;
  const mpi::distribution layout = shuffled(90);
  mpi::assembler<double> parts(layout, layout);
  insert_share(parts, whole);
  const mpi::matrix<double> frozen = parts.freeze();
  for (const unsigned seed : {7, 8}) {
    std::ranges::reverse(whole.rows);
    std::ranges::reverse(whole.columns);
    whole.values = numbers<double>(std::ssize(whole.values), seed);
    insert_share(parts, whole);
    expect_products(parts.refill(), whole);
  }
  expect_products(frozen, first);
}

TEST_P(Spread, ElementMatricesLieByRowOrByColumn) {
  const mpi::distribution layout = evenly(4);
  mpi::assembler<double> parts(layout, layout);
  if (is_last()) {
    const std::array values{1.0, 2.0, 3.0, 4.0};
    parts.insert_blocks({2, 2}, std::array{0, 3}, std::array{1, 2}, values);
    parts.insert_blocks({2, 2, st::order::by_column}, std::array{1, 2}, std::array{0, 3}, values);
  }
  expect_products(
      parts.assemble(),
      {4, 4, {0, 0, 3, 3, 1, 2, 1, 2}, {1, 2, 1, 2, 0, 0, 3, 3}, {1, 2, 3, 4, 1, 2, 3, 4}});
}

}  // namespace
