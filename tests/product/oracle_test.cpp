// Every form, operation and type against the serial oracle.
#include <algorithm>
#include <filesystem>

#include "support/backends.hpp"
#include "support/forms.hpp"
#include "support/public_matrices.hpp"
#include "support/shapes.hpp"

namespace {

using std::int32_t;
using complex_float = std::complex<float>;
using complex_double = std::complex<double>;

ON_EACH_BACKEND(Product);

/// With `few_values`, stretches of repeated values alternate with distinct ones.
template <class T, class I = int32_t, class O = I>
void check(st::context& ctx, const sparsity& a, int base, bool few_values) {
  auto values = random_values<T>(a.nnz(), 1);
  for (std::size_t i = 0; few_values && i < values.size(); ++i) {
    values[i] = i / 9000 % 2 == 0 ? values[i * i % 23 % values.size()] : values[i];
  }
  auto forms = every_form<T, I, O>(ctx, a, values, base);
  // An owner of COO may be multiplied as CSR.
  const auto coo = as_coo<T, I>(ctx, a, values, base);
  forms.push_back({"bare coo", {st::conjugated(st::conjugated(coo.view()))}});
  check_forms(ctx, a, values, forms);
}

template <class T>
void check_awkward_shapes(st::context& ctx) {
  for (const sparsity& a : awkward_shapes()) {
    check<T>(ctx, a, 0, false);
    check<T, int64_t>(ctx, a, 1, true);
  }
}

TEST_P(Product, AwkwardShapesInFloat) { check_awkward_shapes<float>(ctx()); }
TEST_P(Product, AwkwardShapesInDouble) { check_awkward_shapes<double>(ctx()); }
TEST_P(Product, AwkwardShapesInComplexFloat) { check_awkward_shapes<complex_float>(ctx()); }
TEST_P(Product, AwkwardShapesInComplexDouble) { check_awkward_shapes<complex_double>(ctx()); }

TEST_P(Product, RandomShapes) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    check<double>(ctx(), random_shape(seed), seed % 3 == 0 ? 1 : 0, seed % 5 < 2);
  }
}

TEST_P(Product, WideOffsetsWithNarrowColumns) {
  check<double, int32_t, int64_t>(ctx(), skewed(1300), 1, false);
}

TEST_P(Product, OneTriangleStandsForTheWholeMatrix) {
  using enum st::structure;
  for (const auto kind : {symmetric_lower, symmetric_upper, hermitian_lower, hermitian_upper}) {
    for (sparsity a : {grid(31, 17), skewed(600), sparsity{"one entry above", 2, 2, {{0, 1}}}}) {
      a.structure = kind;
      check<double>(ctx(), a, 1, false);
      check<complex_double>(ctx(), a, 0, true);
    }
  }
}

/// A CPU's threads each own a zone of a band's y, and list the entries outside it. With many, their
/// sample is in step with the period here, and misses them, so that the lists fill.
TEST_P(Product, ABandWithStrayEntries) {
  constexpr int64_t period = 256;
  for (const bool many : {false, true}) {
    sparsity a{"strays", 255 * period, 70000, {}};
    for (int64_t row = 0; row < a.rows; ++row) {
      const bool strays = many ? row % period > 200 : row % 97 == 0;
      const int64_t column = row * a.cols / a.rows + (strays ? a.cols / 2 : 0);
      for (int64_t k = 0; k < (many ? 1 : row * row % 7 % 4); ++k) {
        a.entries.push_back({row, (column + k) % a.cols});
      }
    }
    const auto values = random_values<double>(a.nnz(), 1);
    const auto csr = as_csr(ctx(), a, values, 1);
    check_forms<double>(ctx(), a, values, {{"csr", {st::conjugated(csr)}}});
  }
}

/// Past the sizes at which kernels change their shape.
TEST_P(Product, LargeShapes) {
  sparsity wide{"wide", 7, 1'100'000};
  for (int64_t row = 0; row < wide.rows; ++row) {
    for (int64_t column = row; column < (row == 3 ? 9 : wide.cols); column += 15 + row) {
      wide.entries.push_back({row, column});
    }
  }
  for (const sparsity& a : {grid(1000, 820), skewed(150000), wide}) {
    auto values = random_values<double>(a.nnz(), 1);
    std::fill_n(values.begin(), values.size() / 3, 0.5);
    const auto csr = as_csr(ctx(), a, values);
    const auto coo = as_coo(ctx(), a, values);
    const auto inspected = st::inspect(ctx(), csr);
    const auto optimized = st::optimize(ctx(), csr, {.transpose = true});
    check_forms<double>(ctx(), a, values,
                        {{"csr", {st::conjugated(csr)}},
                         {"coo", {st::conjugated(coo.view())}},
                         {"inspected", {st::conjugated(inspected)}},
                         {"optimized", {st::conjugated(optimized)}}});
  }
}

/// A GPU's tiles end at, or just around, the ends of rows and of all entries. The pieces of the
/// longest row meet on three levels, and a large matrix of floats has larger tiles.
TEST_P(Product, RowsAcrossTiles) {
  const auto check_rows = [&]<class T>(T /*type*/, const std::vector<int64_t>& lengths) {
    sparsity a{"", std::ssize(lengths), 64};
    for (int64_t row = 0; row < a.rows; ++row) {
      for (int64_t n = 0; n < lengths[row]; ++n) {
        a.entries.push_back({row, (row + n) % a.cols});
      }
    }
    const auto values = random_values<T>(a.nnz(), 1);
    const auto coo = as_coo(ctx(), a, values);
    const auto csr = as_csr(ctx(), a, values);
    check_forms<T>(
        ctx(), a, values,
        {{"bare coo", {st::conjugated(coo.view())}}, {"bare csr", {st::conjugated(csr.view())}}});
  };
  for (const int64_t length : {895, 896, 897, 991, 992, 993, 1023, 1024, 1025, 1792, 1920}) {
    check_rows(0.0, {length});
    check_rows(0.0, {0, length, 0, 1, length, 0});
    check_rows(0.0, std::vector<int64_t>(length, 1));
  }
  check_rows(0.0, {3, 60'000, 0, 850'000, 2'000, 1});
  std::vector<int64_t> many(30'000);
  std::ranges::generate(many, [n = 0] mutable { return ++n % 11 == 0 ? n % 3'000 : n % 7; });
  check_rows(0.0F, many);
}

/// A GPU cuts such rows into parts, if they are long enough, and most end before the second.
TEST_P(Product, FewLongRowsInEll) {
  for (const auto& [rows, width] : {std::pair{1, 300}, {2, 300}, {2, 2100}, {70, 1100}}) {
    sparsity a{"", rows, width};
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < width / (1 + row * row % 41); ++column) {
        a.entries.push_back({row, column});
      }
    }
    const auto values = random_values<double>(a.nnz(), 1);
    const auto csr = as_csr(ctx(), a, values, 1);
    const auto ell = st::convert<st::ell_matrix>(ctx(), csr);
    const auto pitched = st::convert<st::pitched_ell_matrix>(ctx(), csr);
    check_forms<double>(ctx(), a, values,
                        {{"ell", {st::conjugated(ell)}}, {"pitched", {st::conjugated(pitched)}}});
  }
}

/// A GPU's threads each take several of such rows.
TEST_P(Product, ManyShortRows) {
  sparsity a{"", 300'001, 5000};
  for (int64_t row = 0; row < a.rows; ++row) {
    for (int64_t slot = 0; slot < row * row % 7 % 4; ++slot) {
      a.entries.push_back({row, row % 1000 + 1000 * slot});
    }
  }
  const auto values = random_values<double>(a.nnz(), 1);
  const auto csr = as_csr(ctx(), a, values, 1);
  const auto ell = st::convert<st::ell_matrix>(ctx(), csr);
  const auto pitched = st::convert<st::pitched_ell_matrix>(ctx(), csr);
  const auto hyb = st::convert<st::hyb_matrix>(ctx(), csr);
  check_forms<double>(ctx(), a, values,
                      {{"ell", {st::conjugated(ell)}},
                       {"pitched", {st::conjugated(pitched)}},
                       {"hyb", {st::conjugated(hyb)}}});
}

TEST_P(Product, RealMatrices) {
  if (public_folder().empty()) {
    GTEST_SKIP() << no_public_matrices;
  }
  int checked = 0;
  for (const auto& file : std::filesystem::directory_iterator(public_folder() / "real")) {
    if (file.path().extension() != ".gz") {
      continue;
    }
    const auto csr = st::read_matrix<complex_double>(ctx(), file.path());
    const auto offsets = st::to_host(ctx(), csr.offsets());
    const auto columns = st::to_host(ctx(), csr.columns());
    sparsity a{file.path().filename(), csr.rows(), csr.cols()};
    for (int64_t row = 0; row < a.rows; ++row) {
      for (int64_t i = offsets[row]; i < offsets[row + 1]; ++i) {
        a.entries.push_back({row, columns[i]});
      }
    }
    const auto inspected = st::inspect(ctx(), csr);
    const auto optimized = st::optimize(ctx(), csr, {.transpose = true});
    check_forms<complex_double>(ctx(), a, st::to_host(ctx(), csr.values()),
                                {{"inspected", st::conjugated(st::conjugated(inspected))},
                                 {"optimized", st::conjugated(st::conjugated(optimized))}});
    ++checked;
  }
  EXPECT_GT(checked, 0);
}

}  // namespace
