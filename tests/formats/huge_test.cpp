// Sizes whose positions do not fit in 32 bits. They take tens of gigabytes, so only a GPU has them.
#include "support/backends.hpp"
#include "support/forms.hpp"
#include "support/layouts.hpp"

namespace {

class Huge : public testing::Test {
 protected:
  void SetUp() override {
    if (!st::context::cuda_available()) {
      GTEST_SKIP() << "no GPU";
    }
    ctx.emplace(st::context::cuda());
    if (fails_with(st::errc::out_of_memory, "",
                   [&] { const st::vector<float> room(*ctx, 10'000'000'000); })) {
      GTEST_SKIP() << "the GPU has under 40 GB free";
    }
  }

  std::optional<st::context> ctx;
};

TEST_F(Huge, EllWithMoreSlotsThanItsIndicesCount) {
  sparsity a{"one long row", 70'000, 31'000, {{0, 5}}};
  for (int64_t column = 0; column < a.cols; ++column) {
    a.entries.push_back({a.rows - 1, column});
  }
  const std::vector<float> values(a.nnz(), 1);
  const auto csr = as_csr(*ctx, a, values);
  const auto ell = st::convert<st::ell_matrix>(*ctx, csr, {.padding_limit = SIZE_MAX});
  ASSERT_GT(ell.values().size, INT32_MAX);
  std::vector<float> x(a.cols, 1);
  x.back() = 1000;
  EXPECT_EQ(product_of(*ctx, ell, x, poisoned<float>(a.rows)),
            product_of(*ctx, csr, x, poisoned<float>(a.rows)));
  EXPECT_EQ(elements_of(*ctx, st::convert<st::csr_matrix>(*ctx, ell)), elements_of(a, values));
}

TEST_F(Huge, MoreEntriesThanThirtyTwoBitsCount) {
  constexpr int64_t rows = 70'000;
  constexpr int64_t cols = 31'000;
  const auto csr = [&] {
    auto dense = st::make_dense(*ctx, rows, cols, st::order::by_row, 1.0F);
    st::copy(*ctx, std::vector<float>{0, 7},
             st::vector_view{dense.values().data + rows * cols - 2, 2, ctx->space()});
    return st::convert<st::csr_matrix<float, int32_t, int64_t>>(*ctx, dense);
  }();
  ASSERT_EQ(csr.nnz(), rows * cols - 1);
  std::vector<float> x(cols, 1);
  x.back() = 1000;
  std::vector<float> wanted(rows, cols + 999);
  wanted.back() += 5999;
  const auto expect_product = [&](const char* name, const auto& a) {
    EXPECT_EQ(product_of(*ctx, a, x, poisoned<float>(rows)), wanted) << name;
  };
  expect_product("bare", csr.view());
  expect_product("inspected", csr);
  expect_product("optimized", st::optimize(*ctx, csr));
  expect_product("ell", st::convert(*ctx, csr, {st::format::ell}));
  expect_product("coo", st::convert(*ctx, csr, {st::format::coo, true}));
  expect_product("bsr", st::convert(*ctx, csr, {st::format::bsr}, {.block = {2, 2}}));
}

TEST_F(Huge, BlocksAndDiagonalsFarToTheRight) {
  const int64_t cols = (int64_t{1} << 31) + 7;
  const sparsity a{"wide", 5, cols, {{0, 1}, {0, cols - 1}, {3, cols - 4}, {4, 0}}};
  const auto csr = as_csr<float, int64_t>(*ctx, a, {1, 2, 4, 8}, 1);
  st::vector<float> x(*ctx, cols, 1);
  st::copy(*ctx, std::vector<float>{100, 0, 0, 1000},
           st::vector_view{x.data() + cols - 4, 4, x.space()});
  for (const layout_choice& layout : every_layout()) {
    if (layout.format == st::format::bsr || layout.format == st::format::blocked_ell ||
        layout.format == st::format::dia || layout.format == st::format::sliced_dia) {
      st::vector<float> y(*ctx, a.rows);
      st::multiply(*ctx, st::convert(*ctx, csr, {layout.format, true}, layout.options), x, y);
      EXPECT_EQ(st::to_host(*ctx, y), (std::vector<float>{2001, 0, 0, 400, 8})) << layout.name;
    }
  }
}

}  // namespace
