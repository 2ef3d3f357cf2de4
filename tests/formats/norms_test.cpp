// Sums and norms.
#include "samples.hpp"
#include "support/shapes.hpp"

namespace {

ON_EACH_BACKEND(Norms);

template <class T>
void check_measures(st::context& ctx, const st::any_view<T>& a, const element_map<T>& whole) {
  std::array sums{std::vector<T>(a.rows), std::vector<T>(a.cols)};
  std::array sizes{std::vector<double>(a.rows), std::vector<double>(a.cols)};
  double squares = 0;
  double largest = 0;
  for (const auto& [place, value] : whole) {
    const double size = std::abs(value);
    sums[0][place.first] += value;
    sums[1][place.second] += value;
    sizes[0][place.first] += size;
    sizes[1][place.second] += size;
    squares += size * size;
    largest = std::max(largest, size);
  }
  EXPECT_EQ(st::to_host(ctx, st::row_sums(ctx, a)), sums[0]);
  EXPECT_EQ(st::to_host(ctx, st::column_sums(ctx, a)), sums[1]);

  const auto near = [](double found, double expected) {
    return std::abs(found - expected) <= (sizeof(real_of<T>) == 4 ? 1e-6 : 1e-12) * expected;
  };
  const auto most = [](const std::vector<double>& of) {
    return of.empty() ? 0 : std::ranges::max(of);
  };
  EXPECT_TRUE(std::ranges::equal(st::to_host(ctx, st::row_magnitude_sums(ctx, a)), sizes[0], near));
  EXPECT_TRUE(
      std::ranges::equal(st::to_host(ctx, st::column_magnitude_sums(ctx, a)), sizes[1], near));
  EXPECT_PRED2(near, st::infinity_norm(ctx, a), most(sizes[0]));
  EXPECT_PRED2(near, st::one_norm(ctx, a), most(sizes[1]));
  EXPECT_PRED2(near, st::frobenius_norm(ctx, a), std::sqrt(squares));
  EXPECT_PRED2(near, st::largest_magnitude(ctx, a), largest);
}

TEST_P(Norms, EveryLayoutAgreesWithSerialSums) {
  const auto check = [&](const auto& a, const auto& whole) {
    check_measures(ctx(), a.view(), whole);
  };
  for_each_sample<std::complex<float>>(ctx(), check);
  for_each_sample<double>(ctx(), check);
}

TEST_P(Norms, LongRowsAndRunsOfEmptyOnes) {
  for (const sparsity& shape : awkward_shapes()) {
    SCOPED_TRACE(shape.name);
    const auto values = summable_values<double>(shape.nnz(), 2);
    check_measures(ctx(), st::as_any(as_csr(ctx(), shape, values, 1)), elements_of(shape, values));
  }
}

TEST_P(Norms, SumsHaveTheBitsOfOneThread) {
  const auto values = random_values<float>(200'000, 3);
  st::context serial = st::context::cpu(1);
  EXPECT_EQ(st::to_host(ctx(), st::row_sums(ctx(), row_of(ctx(), values))),
            st::to_host(serial, st::row_sums(serial, row_of(serial, values))));
  EXPECT_EQ(st::frobenius_norm(ctx(), row_of(ctx(), values)),
            st::frobenius_norm(serial, row_of(serial, values)));
}

template <class T>
void check_extremes(st::context& ctx) {
  using R = real_of<T>;
  using limits = std::numeric_limits<R>;
  for (const R unit : {std::ldexp(R{1}, limits::max_exponent - 3), limits::denorm_min()}) {
    EXPECT_EQ(st::frobenius_norm(ctx, row_of<T>(ctx, {3 * unit, -4 * unit})), 5 * unit);
  }
  std::vector<std::pair<T, bool>> cases{{limits::infinity(), false}, {-not_a_number<T>, true}};
  if constexpr (is_complex<T>) {
    cases.push_back({{limits::infinity(), limits::quiet_NaN()}, true});
  }
  for (const auto& [value, is_nan] : cases) {
    const auto a = row_of<T>(ctx, {T{1}, value, -limits::infinity()});
    for (const R norm : {st::one_norm(ctx, a), st::infinity_norm(ctx, a),
                         st::frobenius_norm(ctx, a), st::largest_magnitude(ctx, a)}) {
      EXPECT_TRUE(is_nan ? std::isnan(norm) : norm == limits::infinity()) << value << norm;
    }
  }
}

TEST_P(Norms, HugeTinyInfiniteAndNanValues) {
  check_extremes<float>(ctx());
  check_extremes<double>(ctx());
  check_extremes<std::complex<float>>(ctx());
  check_extremes<std::complex<double>>(ctx());
}

TEST_P(Norms, RefusesAnOutputThatDoesNotFit) {
  auto a = row_of<double>(ctx(), {1, 2});
  EXPECT_TRUE(fails_with(st::errc::shape_mismatch, "sums has 2 elements",
                         [&] { st::row_sums(ctx(), a, st::vector<double>(ctx(), 2)); }));
  EXPECT_TRUE(fails_with(st::errc::invalid_argument, "sums overlaps the matrix's values",
                         [&] { st::column_magnitude_sums(ctx(), a, a.values()); }));
}

}  // namespace
