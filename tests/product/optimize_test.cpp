// The packed copy: that it loses nothing, follows updates, and stays small.
#include <bit>

#include "support/backends.hpp"
#include "support/forms.hpp"
#include "support/shapes.hpp"

namespace {

using complex_double = std::complex<double>;

ON_EACH_BACKEND(Optimize);

/// Hermitian on a symmetric pattern, and so symmetric if real.
template <class T>
std::vector<T> hermitian_values(const sparsity& a) {
  const auto pool = random_values<T>(100003, 4);
  std::vector<T> values;
  for (const auto [row, column] : a.entries) {
    T value = pool[(std::min(row, column) * 7 + std::max(row, column) * 3) % pool.size()];
    if constexpr (is_complex<T>) {
      value = row == column ? T(value.real()) : row < column ? value : std::conj(value);
    }
    values.push_back(value);
  }
  return values;
}

template <class T>
void expect_products(st::context& ctx, const st::optimized_matrix<T>& packed, const sparsity& a,
                     const std::vector<T>& values) {
  const form<T> f{"", st::transposed(st::transposed(packed))};
  for (const operation op : {operation{}, operation{true, false}, operation{true, true}}) {
    const auto x = random_values<T>(op.transposed ? a.rows : a.cols, 2);
    EXPECT_TRUE(oracle<T>(a, values, op, 1, x, 0, {})
                    .accepts(product_of(ctx, f.under(op), x,
                                        poisoned<T>(op.transposed ? a.cols : a.rows))));
  }
}

/// A diagonal matrix times ones is its values.
template <class T, class Bits>
void expect_every_bit(st::context& ctx, int64_t rows) {
  using limits = std::numeric_limits<T>;
  std::mt19937_64 random(5);
  std::vector<T> values;
  sparsity a{"diagonal", rows, rows};
  for (int64_t i = 0; i < a.rows; ++i) {
    const std::array specials{limits::max(),      limits::lowest(),    limits::denorm_min(), T{0},
                              limits::infinity(), limits::quiet_NaN(), -limits::min()};
    const std::array kinds{std::bit_cast<T>(static_cast<Bits>(random())),
                           specials[random() % specials.size()],
                           1 + limits::epsilon() * static_cast<T>(random() % 5000)};
    a.entries.push_back({i, i});
    values.push_back(kinds[i / 10000 % kinds.size()]);
  }
  const auto y = product_of(ctx, st::optimize(ctx, as_csr(ctx, a, values)),
                            std::vector<T>(a.cols, 1), std::vector<T>(a.rows));
  for (int64_t i = 0; i < a.rows; ++i) {
    ASSERT_TRUE(y[i] == values[i] || (std::isnan(y[i]) && std::isnan(values[i]))) << "row " << i;
  }
}

/// Values are compressed only in matrices too large for a cache.
template <class T>
constexpr int64_t compressed_entries = 17'000'000 / sizeof(T);

TEST_P(Optimize, KeepsEveryBit) {
  expect_every_bit<float, std::uint32_t>(ctx(), 30000);
  expect_every_bit<double, std::uint64_t>(ctx(), 30000);
  expect_every_bit<float, std::uint32_t>(ctx(), compressed_entries<float>);
  expect_every_bit<double, std::uint64_t>(ctx(), compressed_entries<double>);
}

template <class T>
void expect_compression(st::context& ctx) {
  const sparsity a = patchwork(compressed_entries<T>);
  const auto values = patchwork_values<T>(a.nnz());
  const auto csr = as_csr(ctx, a, values);
  const auto packed = st::optimize(ctx, csr);
  EXPECT_LT(packed.bytes(),
            st::optimize(ctx, csr, {.values = st::values::changing}).bytes() * 4 / 5);
  expect_products(ctx, packed, a, values);
}

TEST_P(Optimize, CompressesEveryKindOfValueOnEveryKindOfPattern) {
  expect_compression<float>(ctx());
  expect_compression<double>(ctx());
  expect_compression<std::complex<float>>(ctx());
  expect_compression<complex_double>(ctx());
}

TEST_P(Optimize, KeepsColumnsFarApart) {
  constexpr int64_t cols = 40'000'000;
  sparsity a{"", 100, cols};
  std::vector<float> x(cols);
  for (int64_t row = 0; row < a.rows; ++row) {
    for (const int64_t column :
         {row % 3, cols / 2 + row, row % 2 == 0 ? cols - 1 - row : cols / 2 + 200}) {
      a.entries.push_back({row, column});
      x[column] = static_cast<float>(1 + column % 1000);
    }
  }
  const auto values = random_values<float>(a.nnz(), 1);
  EXPECT_TRUE(oracle<float>(a, values, {}, 1, x, 0, {})
                  .accepts(product_of(ctx(), st::optimize(ctx(), as_csr(ctx(), a, values)), x,
                                      poisoned<float>(a.rows))));
}

template <class T>
void follow_updates(st::context& ctx, const sparsity& a, st::values kind) {
  const std::vector<T> constant(a.nnz(), 2);
  auto packed = st::optimize(ctx, as_csr(ctx, a, std::vector<T>(a.nnz())),
                             {.transpose = true, .values = kind});
  for (const auto& values :
       {constant, hermitian_values<T>(a), random_values<T>(a.nnz(), 3), constant}) {
    packed.update_values(ctx, st::vector<T>(ctx, values));
    expect_products(ctx, packed, a, values);
  }
}

TEST_P(Optimize, FollowsUpdatesFromZeroToConstantToSymmetricToRandom) {
  sparsity triangle = skewed(600);
  triangle.structure = st::structure::hermitian_upper;
  for (const sparsity& a : {grid(47, 53), skewed(1300), random_shape(11), triangle}) {
    for (const auto kind : {st::values::steady, st::values::changing}) {
      follow_updates<double>(ctx(), a, kind);
      follow_updates<complex_double>(ctx(), a, kind);
    }
  }
}

TEST_P(Optimize, UpdatesComeInTheOrderOfTheSource) {
  const sparsity a = random_shape(11);
  const auto values = random_values<double>(a.nnz(), 1);
  const std::vector<double> ones(a.nnz(), 1);
  auto from_coo = st::optimize(ctx(), as_coo(ctx(), a, ones, 0, true));
  from_coo.update_values(ctx(), as_coo(ctx(), a, values, 0, true).values());
  expect_products(ctx(), from_coo, a, values);
  auto from_ell = st::optimize(ctx(), as_ell(ctx(), a, ones));
  from_ell.update_values(ctx(), as_ell(ctx(), a, values).values());
  expect_products(ctx(), from_ell, a, values);
}

template <class T>
void expect_sharing(st::context& ctx) {
  const sparsity a = grid(47, 53);
  const auto csr = as_csr(ctx, a, hermitian_values<T>(a));
  auto both = st::optimize(ctx, csr, {.transpose = true});
  const std::size_t one_way = st::optimize(ctx, csr).bytes();
  EXPECT_EQ(both.bytes(), one_way);
  both.update_values(ctx, st::vector<T>(ctx, random_values<T>(a.nnz(), 1)));
  EXPECT_GT(both.bytes(), one_way);
  both.update_values(ctx, csr.values());
  EXPECT_EQ(both.bytes(), one_way);
}

TEST_P(Optimize, SharesTheTransposeWhileSymmetricOrHermitian) {
  expect_sharing<double>(ctx());
  expect_sharing<complex_double>(ctx());
}

TEST_P(Optimize, StaysWithinItsMemory) {
  for (const sparsity& a : {grid(300, 300), skewed(50000)}) {
    const auto csr = as_csr(ctx(), a, random_values<double>(a.nnz(), 1));
    const auto csr_bytes = static_cast<double>(12 * a.nnz() + 4 * a.rows);
    const std::size_t before = ctx().bytes_in_use();
    ctx().take_peak_bytes();
    {
      const auto packed = st::optimize(ctx(), csr, {.transpose = true});
      EXPECT_LE(static_cast<double>(packed.bytes()), 2 * 1.1 * csr_bytes) << a.name;
      EXPECT_LE(static_cast<double>(ctx().take_peak_bytes() - ctx().bytes_in_use()), 2 * csr_bytes);
    }
    EXPECT_LE(static_cast<double>(ctx().bytes_in_use() - before), csr_bytes / 100)
        << "only scratch stays";
  }
}

TEST_P(Optimize, ARefusedUpdateKeepsTheOldValues) {
  const sparsity a = grid(5, 5);
  const auto values = random_values<double>(a.nnz(), 1);
  auto packed = st::optimize(ctx(), as_csr(ctx(), a, values));
  EXPECT_TRUE(fails_with(st::errc::shape_mismatch, "values has 3 elements",
                         [&] { packed.update_values(ctx(), st::vector<double>(ctx(), 3)); }));
  expect_products(ctx(), packed, a, values);
}

}  // namespace
