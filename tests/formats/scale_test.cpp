// Scaling and padding in place.
#include "samples.hpp"

namespace {

using st::errc;
using number = std::complex<double>;

ON_EACH_BACKEND(Scale);

TEST_P(Scale, EveryLayoutIsScaledAndItsPaddingLeftAlone) {
  for_each_sample<number>(ctx(), [&](st::any_matrix<number>& a, element_map<number> whole) {
    const st::structure kind = a.view().structure;
    const auto left = summable_values<number>(a.rows(), 2);
    auto right = kind == st::structure::general ? summable_values<number>(a.cols(), 3) : left;
    for (number& factor : right) {
      factor = is_hermitian(kind) ? std::conj(factor) : factor;
    }
    for (auto& [place, value] : whole) {
      value *= left[place.first] * right[place.second];
    }
    const number padding{7, 7};
    const auto given = st::to_host(ctx(), a.values());
    std::vector<number> marked(given.size(), padding);
    for (const stored_entry& entry : stored_entries(ctx(), a.view())) {
      marked[entry.position] = given[entry.position];
    }
    st::copy(ctx(), marked, a.values());

    const st::vector<number> of_rows(ctx(), left);
    const st::vector<number> of_columns(ctx(), right);
    st::vector<number> in_turn(ctx(), marked);
    st::scale_rows_and_columns(ctx(), a, of_rows, of_columns);
    const auto scaled = st::to_host(ctx(), a.values());
    EXPECT_EQ(whole_of(ctx(), a), whole);
    EXPECT_EQ(std::ranges::count(scaled, padding), std::ranges::count(marked, padding));
    if (kind == st::structure::general) {
      st::scale_rows(ctx(), a.view(), in_turn, of_rows);
      st::scale_columns(ctx(), a.view(), in_turn, of_columns);
      EXPECT_EQ(st::to_host(ctx(), in_turn), scaled);
    }
  });
}

TEST_P(Scale, RefusesToSpoilATriangle) {
  auto a = as_csr<float>(ctx(), {"", 2, 2, {{1, 0}}, st::structure::symmetric_lower}, {3});
  const st::vector<float> some(ctx(), {1, 2});
  const st::vector<float> others(ctx(), {1, 4});
  EXPECT_TRUE(fails_with(errc::invalid_argument, "only on both sides",
                         [&] { st::scale_rows(ctx(), a, some); }));
  EXPECT_TRUE(fails_with(errc::invalid_argument, "by equal factors",
                         [&] { st::scale_rows_and_columns(ctx(), a, some, others); }));
  EXPECT_TRUE(fails_with(errc::shape_mismatch, "column factors has 3 elements",
                         [&] { st::scale_columns(ctx(), a, st::vector<float>(ctx(), 3)); }));
  EXPECT_EQ(st::to_host(ctx(), a.values()), std::vector<float>{3});
}

TEST_P(Scale, PadsTheLastBlockOnceAmongItsRepeats) {
  const std::vector<int64_t> offsets{1, 2, 6};
  const std::vector<int64_t> columns{1, 1, 2, 1, 2};
  std::vector<double> values(45, 1);
  const st::bsr_view<double, int64_t> view{
      4, 4, {3, 3}, 5, offsets.data(), columns.data(), values.data(), 1};
  st::bsr_matrix<double, int64_t> a(ctx(), view);
  st::pad_last_block(ctx(), a, 9);
  values[22] = values[26] = 9;
  values[40] = values[44] = 0;
  EXPECT_EQ(st::to_host(ctx(), a.values()), values);
}

TEST_P(Scale, PadsOnlyWhatItCan) {
  const auto csr = as_csr<double>(ctx(), {"", 4, 4, {{3, 0}}}, {1});
  const auto padding = [&](st::format format, st::block_shape block) {
    return [&, format, block] {
      auto a = st::convert(ctx(), csr, {format}, {.block = block});
      st::pad_last_block(ctx(), a, 1);
    };
  };
  EXPECT_NO_THROW(padding(st::format::bsr, {2, 2})());
  for (const st::format format : {st::format::bsr, st::format::bsc}) {
    EXPECT_TRUE(fails_with(errc::invalid_matrix, "block row 1 and block column 1, is not stored",
                           padding(format, {3, 3})));
  }
  EXPECT_TRUE(
      fails_with(errc::shape_mismatch, "blocks of 3 x 2", padding(st::format::bsr, {3, 2})));
  EXPECT_TRUE(
      fails_with(errc::invalid_argument, "the matrix is ell", padding(st::format::ell, {})));
}

}  // namespace
