// CSR results and their plans against the oracle, to the bit.
#include "combine/patterns.hpp"
#include "support/backends.hpp"
#include "support/forms.hpp"
#include "support/shapes.hpp"

namespace {

ON_EACH_BACKEND(CombineOracle);

template <class T>
const T factor = [] {
  if constexpr (is_complex<T>) {
    return T{2, -1};
  } else {
    return T{-2};
  }
}();

/// A term with one operand is scaled by alpha or beta, and one with both by alpha.
template <class T>
std::vector<T> values_for(const expected_result& expected, T alpha, const std::vector<T>& a, T beta,
                          const std::vector<T>& b) {
  std::vector<T> values(expected.columns.size());
  for (const auto [i, j, c] : expected.terms) {
    values[c] += j < 0 ? alpha * a[i] : i < 0 ? beta * b[j] : alpha * a[i] * b[j];
  }
  return values;
}

template <class I>
std::vector<int64_t> from_zero(st::context& ctx, st::vector_view<const I> indices, int base) {
  std::vector<int64_t> result;
  for (const I index : st::to_host(ctx, indices)) {
    result.push_back(index - base);
  }
  return result;
}

enum class operation_kind : std::uint8_t { product, sum, entrywise };

/// A has the index types I and O, and B the index type J.
template <operation_kind Kind, class T, class I, class O = I, class J = I>
void check(st::context& ctx, const pattern_pair& pair, const expected_result& expected, int turn) {
  const int base = turn % 2;
  const auto a_values = small_values<T>(pair.a.nnz(), 1);
  const auto b_values = small_values<T>(pair.b.nnz(), 2);
  const auto plan = [&] {
    const auto a = as_csr<T, I, O>(ctx, pair.a, a_values, base);
    const auto b = as_csr<T, J>(ctx, pair.b, b_values, turn / 2 % 2);
    const auto job = [&] {
      if constexpr (Kind == operation_kind::product) {
        return st::count_product(ctx, st::scaled(factor<T>, a), b.view());
      } else if constexpr (Kind == operation_kind::sum) {
        return st::count_sum(ctx, st::scaled(factor<T>, a), st::scaled(3, b.view()));
      } else {
        return st::count_entrywise_product(ctx, st::scaled(factor<T>, a), b.view());
      }
    }();
    const st::array_lengths lengths = job.lengths();
    st::vector<O> offsets(ctx, lengths.offsets, -7);
    st::vector<I> columns(ctx, lengths.columns, -7);
    st::vector<T> values(ctx, lengths.values, not_a_number<T>);
    const auto c = job.fill(ctx, {.offsets = st::view_of(offsets),
                                  .columns = st::view_of(columns),
                                  .values = st::view_of(values)});
    EXPECT_EQ(std::tuple(c.rows, c.cols, c.base), std::tuple(pair.a.rows, pair.b.cols, base));
    EXPECT_TRUE(from_zero(ctx, st::view_of(std::as_const(offsets)), base) == expected.offsets);
    EXPECT_TRUE(from_zero(ctx, st::view_of(std::as_const(columns)), base) == expected.columns);
    EXPECT_TRUE(st::to_host(ctx, values) ==
                values_for(expected, factor<T>, a_values, T{3}, b_values));
    return job.plan(ctx);
  }();

  const auto new_a = small_values<T>(pair.a.nnz(), 3);
  const auto new_b = small_values<T>(pair.b.nnz(), 4);
  const st::vector<T> a(ctx, new_a);
  const st::vector<T> b(ctx, new_b);
  const st::vector<T> alpha(ctx, 1, T{3});
  st::vector<T> c(ctx, std::ssize(expected.columns), not_a_number<T>);
  const std::size_t held = ctx.bytes_in_use();
  ctx.take_peak_bytes();
  plan.apply(ctx, st::scaled(st::scalar_at(st::view_of(alpha).data), a), b, c);
  EXPECT_EQ(ctx.take_peak_bytes(), held);
  EXPECT_TRUE(st::to_host(ctx, c) == values_for(expected, T{3}, new_a, T{1}, new_b));
}

/// Each pair in double, and in one other choice of types.
template <operation_kind Kind>
void check_all(st::context& ctx, const std::vector<pattern_pair>& pairs, const auto& expect) {
  using std::int32_t;
  constexpr std::array others{check<Kind, float, int32_t, int64_t>,
                              check<Kind, std::complex<float>, int32_t, int32_t, int64_t>,
                              check<Kind, std::complex<double>, int64_t>};
  int turn = 0;
  for (const pattern_pair& pair : pairs) {
    SCOPED_TRACE(pair.name);
    const expected_result expected = expect(pair.a, pair.b);
    check<Kind, double, int32_t>(ctx, pair, expected, turn);
    others[turn % others.size()](ctx, pair, expected, turn + 1);
    ++turn;
  }
}

TEST_P(CombineOracle, Products) {
  check_all<operation_kind::product>(ctx(), product_pairs(), expect_product);
}

TEST_P(CombineOracle, Sums) { check_all<operation_kind::sum>(ctx(), sum_pairs(), expect_sum); }

TEST_P(CombineOracle, EntrywiseProducts) {
  check_all<operation_kind::entrywise>(ctx(), sum_pairs(), expect_entrywise_product);
}

TEST_P(CombineOracle, ColumnsPast32Bits) {
  using T = std::complex<double>;
  constexpr int64_t cols = int64_t{1} << 40;
  for (const int64_t length : {9, 120}) {
    const pattern_pair product{"", scattered(30, 40, 20), scattered(40, cols, length)};
    check<operation_kind::product, T, int64_t>(ctx(), product, expect_product(product.a, product.b),
                                               1);
    const pattern_pair sum{"", product.b, scattered(40, cols, length + 1)};
    check<operation_kind::sum, T, int64_t>(ctx(), sum, expect_sum(sum.a, sum.b), 2);
  }
}

/// A GPU cuts these into tiles by other means than small ones.
TEST_P(CombineOracle, LargeSums) {
  for (const int64_t rows : {700, 3500}) {
    const sparsity shape = full(rows, 1301);
    std::vector<float> values(shape.nnz());
    std::ranges::generate(values, [next = 0.0F]() mutable { return next++; });
    const auto a = as_csr(ctx(), shape, values);
    const auto c = st::add(ctx(), st::scaled(2, a), st::scaled(-1, a));
    EXPECT_TRUE(st::to_host(ctx(), c.offsets()) == st::to_host(ctx(), a.offsets()));
    EXPECT_TRUE(st::to_host(ctx(), c.columns()) == st::to_host(ctx(), a.columns()));
    EXPECT_TRUE(st::to_host(ctx(), c.values()) == values);
  }
}

TEST_P(CombineOracle, SquaresShareTheirOperand) {
  const sparsity shape = grid(40, 23);
  const auto values = small_values<double>(shape.nnz(), 1);
  const auto a = as_csr(ctx(), shape, values);
  const expected_result expected = expect_product(shape, shape);
  auto c = st::multiply(ctx(), a, a);
  EXPECT_EQ(from_zero(ctx(), c.columns(), 0), expected.columns);
  EXPECT_EQ(st::to_host(ctx(), c.values()), values_for(expected, 1.0, values, 0.0, values));
  st::count_product(ctx(), a, a)
      .plan(ctx())
      .apply(ctx(), st::scaled(2, a.values()), a.values(), c.values());
  EXPECT_EQ(st::to_host(ctx(), c.values()), values_for(expected, 2.0, values, 0.0, values));
}

TEST_P(CombineOracle, LongRowsAreConjugated) {
  using T = std::complex<double>;
  const auto conjugates = [](std::vector<T> values) {
    std::ranges::transform(values, values.begin(), [](T value) { return std::conj(value); });
    return values;
  };
  for (const char* name : {"long rows of A", "vast rows"}) {
    const auto& pair = *std::ranges::find(product_pairs(), name, &pattern_pair::name);
    const expected_result expected = expect_product(pair.a, pair.b);
    const auto a_values = small_values<T>(pair.a.nnz(), 1);
    const auto b_values = small_values<T>(pair.b.nnz(), 2);
    const auto a = as_csr(ctx(), pair.a, a_values);
    const auto b = as_csr(ctx(), pair.b, b_values);
    const auto left = st::multiply(ctx(), st::conjugated(a), b);
    EXPECT_TRUE(st::to_host(ctx(), left.values()) ==
                values_for(expected, T{1}, conjugates(a_values), T{}, b_values));
    const auto right = st::multiply(ctx(), a, st::conjugated(b));
    EXPECT_TRUE(st::to_host(ctx(), right.values()) ==
                values_for(expected, T{1}, a_values, T{}, conjugates(b_values)));
  }
}

TEST_P(CombineOracle, ProductsRepeatToTheBit) {
  for (const pattern_pair& pair : product_pairs()) {
    if (pair.name.contains("rows")) {
      const auto a = as_csr(ctx(), pair.a, random_values<float>(pair.a.nnz(), 1));
      const auto b = as_csr(ctx(), pair.b, random_values<float>(pair.b.nnz(), 2));
      auto c = st::multiply(ctx(), a, b);
      const auto first = st::to_host(ctx(), c.values());
      const auto plan = st::count_product(ctx(), a, b).plan(ctx());
      for (int run = 0; run < repeats(); ++run) {
        plan.apply(ctx(), a.values(), b.values(), c.values());
        EXPECT_TRUE(st::to_host(ctx(), c.values()) == first) << pair.name;
      }
    }
  }
}

}  // namespace
