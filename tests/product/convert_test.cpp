// Conversions copy exactly.
#include "support/backends.hpp"
#include "support/forms.hpp"
#include "support/shapes.hpp"

namespace {

ON_EACH_BACKEND(Convert);

template <class T, class I, class O>
void expect_exact_copies(st::context& ctx, const sparsity& a, int base) {
  SCOPED_TRACE(a.name);
  const auto values = random_values<T>(a.nnz(), 1);
  const auto csr = as_csr<T, I, O>(ctx, a, values, base);
  const auto host = [&](const auto& array) { return st::to_host(ctx, array); };

  const auto coo = st::convert<st::coo_matrix>(ctx, csr);
  const auto expected_coo = as_coo<T, I>(ctx, a, values, base);
  EXPECT_EQ(host(coo.row_indices()), host(expected_coo.row_indices()));
  EXPECT_EQ(host(coo.columns()), host(expected_coo.columns()));
  EXPECT_EQ(host(coo.values()), values);
  EXPECT_TRUE(coo.view().sorted);

  const auto ell = st::convert<st::ell_matrix>(ctx, csr);
  const auto expected_ell = as_ell<T, I>(ctx, a, values, base);
  auto zero_padded = host(expected_ell.values());
  std::ranges::replace_if(zero_padded, [](T value) { return std::isnan(std::real(value)); }, T{});
  EXPECT_EQ(ell.width(), expected_ell.width());
  EXPECT_EQ(host(ell.columns()), host(expected_ell.columns()));
  EXPECT_EQ(host(ell.values()), zero_padded);
}

TEST_P(Convert, CsrToCooAndEll) {
  for (const sparsity& a : awkward_shapes()) {
    expect_exact_copies<double, std::int32_t, std::int32_t>(ctx(), a, 0);
    expect_exact_copies<std::complex<float>, int64_t, int64_t>(ctx(), a, 1);
    expect_exact_copies<float, std::int32_t, int64_t>(ctx(), a, 1);
  }
}

TEST_P(Convert, PaddingThatWouldExplodeIsRefusedBeforeAllocating) {
  sparsity arrow{"arrow", 100000, 100000};
  for (int64_t column = 0; column < arrow.cols; ++column) {
    arrow.entries.push_back({0, column});
  }
  const auto a = as_csr(ctx(), arrow, std::vector<double>(arrow.nnz()));
  ctx().take_peak_bytes();
  EXPECT_TRUE(fails_with(st::errc::over_limit, "120000000000 bytes",
                         [&] { st::convert<st::ell_matrix>(ctx(), a); }));
  EXPECT_LT(ctx().take_peak_bytes(), ctx().bytes_in_use() + 1000);
}

TEST_P(Convert, VectorsOfAnyItemAreFilled) {
  using item = std::array<char, 3>;
  EXPECT_EQ(st::to_host(ctx(), st::vector<item>(ctx(), 5000, item{1, 2, 3})),
            std::vector<item>(5000, item{1, 2, 3}));
}

}  // namespace
