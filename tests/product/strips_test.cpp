// Large matrices with scattered columns, which a GPU packs in strips.
#include "support/backends.hpp"
#include "support/bits.hpp"
#include "support/forms.hpp"

namespace {

class Scattered : public testing::Test {
 protected:
  void SetUp() override {
    if (!st::context::cuda_available()) {
      GTEST_SKIP() << "no GPU";
    }
    ctx.emplace(st::context::cuda());
  }

  std::optional<st::context> ctx;
};

/// Most rows are empty, and the first and the last are far longer than a strip.
sparsity graph(int64_t size) {
  sparsity a{"graph", size, size};
  std::mt19937_64 random(1);
  for (int64_t row = 0; row < size; ++row) {
    const bool is_hub = row == 0 || row == size - 1;
    const auto usual = static_cast<int64_t>(row % 4 == 0 ? 5000 / (1 + random() % 5000) + 6 : 0);
    for (int64_t n = 0; n < (is_hub ? 200'000 : usual); ++n) {
      a.entries.push_back({row, static_cast<int64_t>(random() % size)});
    }
  }
  return a;
}

template <class T>
void expect_each_product(st::context& ctx, const sparsity& a) {
  auto values = random_values<T>(a.nnz(), 1);
  const auto csr = as_csr(ctx, a, values, 1);
  auto plain = st::optimize(ctx, csr);
  auto both = st::optimize(ctx, csr, {.transpose = true, .values = st::values::changing});
  const auto check = [&] {
    check_forms<T>(ctx, a, values,
                   {{"plain", st::transposed(st::transposed(plain))},
                    {"both ways", st::transposed(st::transposed(both))}});
  };
  check();
  const std::size_t bytes = plain.bytes();
  EXPECT_LE(10 * bytes, 11 * (a.nnz() * (sizeof(T) + 4) + a.rows * 4));

  values.assign(a.nnz(), values[0]);
  plain.update_values(ctx, st::vector<T>(ctx, values));
  both.update_values(ctx, st::vector<T>(ctx, values));
  check();
  EXPECT_LE(plain.bytes(), bytes - a.nnz() * sizeof(T));
}

TEST_F(Scattered, ProductsFollowTheValues) {
  const sparsity a = graph(800'000);
  expect_each_product<float>(*ctx, a);
  expect_each_product<std::complex<double>>(*ctx, a);
}

TEST_F(Scattered, ProductsRepeatAndKeepInfinitiesInTheirRows) {
  const sparsity a = graph(800'000);
  const auto csr = as_csr(*ctx, a, random_values<double>(a.nnz(), 1));
  const auto packed = st::optimize(*ctx, csr);
  auto x = random_values<double>(a.cols, 2);
  const auto first = product_of(*ctx, packed, x, poisoned<double>(a.rows));
  const st::vector<double> on_gpu(*ctx, x);
  st::vector<double> y(*ctx, a.rows);
  for (int run = 0; run < 1000; ++run) {
    st::multiply(*ctx, packed, on_gpu, y);
    ASSERT_TRUE(same_bits(st::to_host(*ctx, y), first));
  }
  x[0] = x[a.cols / 2] = INFINITY;
  const auto is_finite = [](double each) { return std::isfinite(each); };
  EXPECT_TRUE(std::ranges::equal(product_of(*ctx, packed, x, first),
                                 product_of(*ctx, csr, x, first), {}, is_finite, is_finite));
  EXPECT_EQ(product_of(*ctx, packed, x, first, 0.0, 1.0), first);
}

/// Unpacking moves values by their size, and may have one for all entries.
TEST_F(Scattered, DenseMatricesInOtherTypes) {
  const sparsity a = graph(800'000);
  const auto check = [&]<class T>(int kinds) {
    constexpr int64_t width = 6;
    const auto cycle = [](int64_t count, int period) {
      std::vector<T> numbers(count);
      std::ranges::generate(numbers, [&, next = 0]() mutable { return T(next++ % period - 2); });
      return numbers;
    };
    const auto csr = as_csr(*ctx, a, cycle(a.nnz(), kinds));
    auto b = st::make_dense<T>(*ctx, a.cols, width);
    st::copy(*ctx, cycle(a.cols * width, 7), b.values());
    const auto times_b = [&](const auto& matrix) {
      auto c = st::make_dense<T>(*ctx, a.rows, width);
      st::multiply(*ctx, matrix, b, c);
      return st::to_host(*ctx, c.values());
    };
    EXPECT_TRUE(times_b(st::optimize(*ctx, csr)) == times_b(csr));
  };
  check.operator()<float>(5);
  check.operator()<double>(1);
  check.operator()<std::complex<double>>(5);
}

TEST_F(Scattered, DenseMatricesAndSolversTakeThemToo) {
  sparsity a{"ring and chords", 500'000, 500'000};
  std::vector<double> values;
  for (int64_t row = 0; row < a.rows; ++row) {
    for (const int64_t factor : {1, 7'919, 104'729, 224'737, 350'377, 479'909, 611'953}) {
      a.entries.push_back({row, row * factor % a.cols});
      values.push_back(factor == 1 ? 16 : -1);
    }
  }
  const auto csr = as_csr(*ctx, a, values);
  const auto packed = st::optimize(*ctx, csr);
  // A few columns go one by one, and for more the matrix is unpacked.
  for (const int64_t width : {3, 13}) {
    std::vector<double> x(width * a.cols);
    std::ranges::iota(x, 0);
    const st::vector<double> elements(*ctx, x);
    const st::dense_view<double> b{
        .rows = a.cols, .cols = width, .values = elements.data(), .space = ctx->space()};
    const auto times_b = [&](const auto& matrix) {
      auto c = st::make_dense(*ctx, a.rows, width, st::order::by_column, 5.0);
      st::multiply(*ctx, st::scaled(2.0, matrix), b, st::scaled(-1.0, c), c);
      return st::to_host(*ctx, c.values());
    };
    EXPECT_TRUE(times_b(packed) == times_b(csr));
    EXPECT_TRUE(times_b(st::transposed(packed)) == times_b(st::transposed(csr)));
  }

  // CG also takes the product's dot, and needs a symmetric matrix.
  const auto sum = st::add(*ctx, csr, st::transposed(csr));
  const st::vector<double> right(*ctx, random_values<double>(a.rows, 3));
  st::vector<double> solution(*ctx, a.rows);
  const auto iterations = [&](const auto& matrix) {
    const auto report = st::solve(*ctx, matrix, right, solution,
                                  {.method = st::method::cg, .preconditioner = st::jacobi{}});
    EXPECT_TRUE(report.converged());
    return report.iterations;
  };
  EXPECT_EQ(iterations(st::optimize(*ctx, sum)), iterations(sum));
}

}  // namespace
