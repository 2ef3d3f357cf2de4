// Validation names the first bad entry of each format.
#include "support/backends.hpp"
#include "support/layouts.hpp"

namespace {

using indices = std::vector<std::int32_t>;

class validation : public on_each_backend {
 protected:
  /// The array lives to the end of the test.
  const std::int32_t* of(indices items) { return arrays_.emplace_back(std::move(items)).data(); }

  template <class View>
  testing::AssertionResult refuses(View a, std::string_view words,
                                   st::errc code = st::errc::invalid_matrix) {
    a.values = values_.data();
    return fails_with(code, words, [&] { const st::matrix<View> owner(ctx(), a); });
  }

 private:
  std::vector<indices> arrays_;
  std::vector<double> values_ = std::vector<double>(64);
};

ON_EACH_BACKEND_WITH(Validate, validation);

TEST_P(Validate, Entries) {
  using csc = st::csc_view<double>;
  EXPECT_TRUE(
      refuses(csc{3, 2, 2, of({0, 1, 2}), of({0, 3})}, "row 3, column 1, outside the 3 x 2"));
  EXPECT_TRUE(refuses(csc{3, 2, 2, of({0, 3, 2}), of({0, 1})}, "from 3 to 2 in column 1"));
  using pairs = st::interleaved_coo_view<double>;
  EXPECT_TRUE(refuses(pairs{2, 2, 2, of({0, 1, 1, 2})}, "position 1 has row 1, column 2"));
}

TEST_P(Validate, PitchedEll) {
  using view = st::pitched_ell_view<double>;
  const auto* const columns = of({0, 1, 99, 2, 99, 99});
  EXPECT_FALSE(refuses(view{2, 3, 2, 3, columns, of({2, 1})}, ""));
  EXPECT_TRUE(refuses(view{2, 3, 2, 3, columns, of({2, 2})}, "row 1, column 99"));
  EXPECT_TRUE(refuses(view{2, 3, 2, 3, columns, of({2, 3})}, "row 1 has length 3, and 2 slots"));
  EXPECT_TRUE(refuses(view{2, 3, 2, 3, columns, of({2, 1}), of({2, 1})}, "holds 2 for row 0"));
  EXPECT_TRUE(
      refuses(view{2, 3, 2, 1, columns, of({2, 1})}, "pitch is 1", st::errc::invalid_argument));
}

TEST_P(Validate, SlicedEll) {
  using view = st::sliced_ell_view<double>;
  EXPECT_FALSE(refuses(view{3, 3, 2, 6, of({0, 2, 6}), of({-1, 0, 1, -1, 2, -1})}, ""));
  EXPECT_TRUE(refuses(view{3, 3, 2, 6, of({0, 2, 6}), of({0, 0, -1, -1, 2, -1})},
                      "row 2, column 2, and follows padding"));
  EXPECT_TRUE(
      refuses(view{3, 3, 2, 6, of({0, 3, 6}), of({0, 0, 0, 0, 0, 0})}, "slice 0 ends at offset 3"));
  EXPECT_TRUE(refuses(view{3, 3, 2, 6, of({0, 2, 4}), of({0, 0, 0, 0, 0, 0})}, "last offset is 4"));
  EXPECT_TRUE(
      refuses(view{3, 3, 0, 6, of({0}), of({0})}, "slice_rows is 0", st::errc::invalid_argument));
  using hacked = st::hacked_ell_view<double>;
  EXPECT_TRUE(refuses(hacked{3, 3, 2, 6, of({0, 2, 6}), of({0, 0, 0, 0, 0, 0}), of({2, 0, 2})},
                      "row 0 has length 2, and 1 slots"));
}

TEST_P(Validate, Hyb) {
  using view = st::hyb_view<double>;
  EXPECT_TRUE(
      refuses(view{2, 3, 1, 2, of({1, 0}), of({0, 1, 2, 2})}, "row 0 at position 3 follows row 1"));
  EXPECT_TRUE(
      refuses(view{2, 3, 1, 2, of({0, 1}), of({0, 1, 2, 3})}, "position 3 has row 1, column 3"));
}

TEST_P(Validate, Blocks) {
  EXPECT_TRUE(refuses(st::bsr_view<double>{3, 5, {2, 2}, 2, of({0, 1, 2}), of({2, 3})},
                      "block row 1, block column 3, outside the 3 x 5"));
  EXPECT_TRUE(refuses(st::bsc_view<double>{5, 3, {2, 2}, 2, of({0, 1, 2}), of({2, 3})},
                      "block row 3, block column 1, outside the 5 x 3"));
  using blocked = st::blocked_ell_view<double>;
  EXPECT_TRUE(refuses(blocked{4, 4, {2, 2}, 2, st::order::by_row, of({-1, 2, 1, 0})},
                      "block row 0, block column 2"));
  EXPECT_TRUE(refuses(blocked{4, 4, {2, 2}, 2, st::order::by_column, of({-1, 2, 1, 0})},
                      "block row 1, block column 2"));
}

TEST_P(Validate, DiagonalsAndDense) {
  EXPECT_TRUE(
      refuses(st::dia_view<double>{2, 3, 2, of({0, 3})}, "diagonal 3 at position 1 is outside"));
  EXPECT_TRUE(refuses(st::dia_view<double>{2, 3, 2, of({1, 1})}, "follows diagonal 1"));
  using sliced = st::sliced_dia_view<double>;
  EXPECT_FALSE(refuses(sliced{4, 4, 2, 3, of({0, 1, 3}), of({1, -1, 0})}, ""));
  EXPECT_TRUE(
      refuses(sliced{4, 4, 2, 3, of({0, 2, 3}), of({1, -1, 0})}, "diagonal -1 at position 1"));
  EXPECT_TRUE(refuses(st::dense_view<double>{2, 3, st::order::by_row, 2}, "needs at least 3",
                      st::errc::invalid_argument));
}

TEST_P(Validate, AnOwnerThatWasMovedFromIsEmpty) {
  st::bsr_matrix<double> a(ctx(), st::bsr_view<double>{2, 2, {2, 2}, 0, of({0, 0})});
  const auto taken = std::move(a);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  EXPECT_EQ(st::convert<st::csr_matrix>(ctx(), st::bsr_matrix<double>(ctx(), a.view())).rows(), 0);
  EXPECT_EQ(taken.rows(), 2);
}

}  // namespace
