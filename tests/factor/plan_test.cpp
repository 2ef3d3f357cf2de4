// ILU(0) and IC(0) in the layout of their source.
#include <cstring>
#include <set>

#include "factor/product_check.hpp"
#include "support/public_matrices.hpp"
#include "support/shapes.hpp"

namespace {

ON_EACH_BACKEND(FactorPlan);

template <class T>
st::factor_plan<T> plan_of(st::context& ctx, const st::any_view<T>& a, bool cholesky) {
  return cholesky ? st::plan_ic0(ctx, a) : st::plan_ilu0(ctx, a);
}

template <class T>
st::vector_view<const T> values_in(const st::any_view<T>& a) {
  return {a.values, st::lengths_of(a).values, a.space};
}

template <class T>
std::vector<T> factored(st::context& ctx, const st::any_view<T>& a, bool cholesky,
                        const st::pivot_options& options = {}) {
  st::vector<T> factors(ctx, values_in(a).size, not_a_number<T>);
  plan_of(ctx, a, cholesky).factor(ctx, values_in(a), factors, options);
  return st::to_host(ctx, factors);
}

/// The property itself; and the same numbers in place, and on one thread of the host.
template <class T>
void check_factors(st::context& ctx, const st::any_view<T>& a, bool cholesky, double shift = 0) {
  SCOPED_TRACE(cholesky ? "IC" : "ILU");
  const auto factors = factored(ctx, a, cholesky, {.shift = shift});
  EXPECT_TRUE(product_is(rows_of(ctx, a), split_factors(rows_of(ctx, a, factors), cholesky),
                         {epsilon_of<T>, cholesky, shift}));

  st::vector<T> in_place(ctx, values_in(a));
  plan_of(ctx, a, cholesky).queue_factor(ctx, in_place, in_place, {.shift = shift});
  EXPECT_TRUE(st::to_host(ctx, in_place) == factors);

  auto serial = st::context::cpu(1);
  EXPECT_TRUE(factored(serial, st::copy_to_host(ctx, a).view(), cholesky, {.shift = shift}) ==
              factors);
}

/// Sorted rows with up to `near` neighbours on each side, and a few rows and columns that hold most
/// of the others.
sparsity tangle(int64_t size, int near, int hubs) {
  std::mt19937 random(size + near);
  std::vector<std::set<int64_t>> rows(size);
  for (int64_t i = 0; i < size; ++i) {
    rows[i].insert(i);
    for (int n = 0; n < 2 * near; ++n) {
      rows[i].insert(std::clamp<int64_t>(
          i + static_cast<int64_t>(random() % (4L * near)) - 2L * near, 0, size - 1));
    }
    for (int hub = 0; hub < hubs; ++hub) {
      const int64_t at = hub * (size - 1) / (hubs - 1);
      rows[random() % 4 != 0 ? at : i].insert(i);
      rows[random() % 4 != 0 ? i : at].insert(at);
    }
  }
  sparsity a{"tangle " + std::to_string(near), size, size};
  for (int64_t i = 0; i < size; ++i) {
    for (const int64_t column : rows[i]) {
      a.entries.push_back({i, column});
    }
  }
  return a;
}

template <class T, class I = std::int32_t, class O = I>
void check_shape(st::context& ctx, const sparsity& a, int base) {
  SCOPED_TRACE(a.name);
  const auto matrix = as_csr<T, I, O>(ctx, a, tame_values<T>(a, 1), base);
  check_factors(ctx, st::as_any(matrix), false);
  check_factors(ctx, st::as_any(matrix), true);
}

TEST_P(FactorPlan, ShapesOfEveryRowLength) {
  for (const sparsity& a :
       {tangle(1, 0, 0), tangle(700, 0, 0), tangle(7000, 1, 0), tangle(7000, 5, 0),
        tangle(900, 3, 0), tangle(500, 9, 0), tangle(300, 20, 0), tangle(400, 70, 0),
        tangle(1500, 2, 4), tangle(600, 150, 0), grid(3500, 6), grid(30, 200)}) {
    check_shape<double>(ctx(), a, 0);
  }
}

TEST_P(FactorPlan, EveryTypeAndBase) {
  for (const sparsity& a : {tangle(300, 5, 0), tangle(500, 2, 3), grid(100, 70)}) {
    check_shape<float, int64_t>(ctx(), a, 1);
    check_shape<std::complex<float>, std::int32_t, int64_t>(ctx(), a, 0);
    check_shape<std::complex<double>>(ctx(), a, 1);
  }
}

TEST_P(FactorPlan, EveryFormat) {
  const sparsity a = tangle(61, 3, 0);
  const auto csr = as_csr(ctx(), a, tame_values<double>(a, 2), 1);
  for (const layout_choice& layout : every_layout()) {
    SCOPED_TRACE(layout.name);
    const auto matrix = st::convert(ctx(), csr, {layout.format}, layout.options);
    check_factors(ctx(), matrix.view(), false);
    check_factors(ctx(), matrix.view(), true);
  }
}

template <class T, class I>
void check_blocks(st::context& ctx, int64_t side, st::order order) {
  // Short and long block rows, and blocks that overhang.
  for (const sparsity& a :
       {tangle(side * 60, 4, 0), tangle(side * 45, 1, 2), tangle(side * 9 + 1, 2, 0)}) {
    SCOPED_TRACE(a.name + " in blocks of " + std::to_string(side));
    const auto matrix = st::convert<st::bsr_matrix>(
        ctx, as_csr<T, I>(ctx, a, tame_values<T>(a, 2), side % 2), {.block = {side, side, order}});
    check_factors(ctx, st::as_any(matrix), false, 0.25);
    check_factors(ctx, st::as_any(matrix), true, 0.25);
  }
}

TEST_P(FactorPlan, BlocksOfEverySize) {
  for (const st::order order : {st::order::by_row, st::order::by_column}) {
    for (const int64_t side : {1, 2, 3, 6, 9}) {
      check_blocks<double, std::int32_t>(ctx(), side, order);
    }
    check_blocks<std::complex<float>, int64_t>(ctx(), 4, order);
  }
}

TEST_P(FactorPlan, ManyBlockRows) {
  const sparsity a = grid(100, 140);
  const auto matrix = st::convert<st::bsr_matrix>(ctx(), as_csr(ctx(), a, tame_values<float>(a, 2)),
                                                  {.block = {2, 2}});
  check_factors(ctx(), st::as_any(matrix), false);
  check_factors(ctx(), st::as_any(matrix), true);
}

TEST_P(FactorPlan, ABadRowWithinABlockIsNamed) {
  const sparsity a = grid(6, 10);
  for (const int64_t distance : {0, 6}) {
    auto values = tame_values<double>(a, 1);
    for (int64_t i = 0; i < a.nnz(); ++i) {
      const auto [row, column] = a.entries[i];
      values[i] = row == 28 && column == row + distance ? not_a_number<double> : values[i];
    }
    const auto matrix = st::convert<st::bsr_matrix>(ctx(), as_csr(ctx(), a, values),
                                                    {.block = {3, 3, st::order::by_column}});
    EXPECT_TRUE(fails_with(st::errc::bad_pivot,
                           distance == 0 ? "row 28 is infinite" : "row 28 shares",
                           [&] { factored(ctx(), st::as_any(matrix), distance == 0); }));
  }
}

TEST_P(FactorPlan, UnsortedRowsAndRepeats) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    sparsity a = with_diagonal(random_shape(seed));
    // IC refuses an upper triangle.
    a.entries.resize(a.entries.size() + (a.rows > 0 ? 1 : 0), {a.rows - 1, 0});
    auto values = summable_values<double>(a.nnz(), seed);
    for (int64_t i = 0; i < a.nnz(); ++i) {
      values[i] += a.entries[i].row == a.entries[i].column ? 1e5 : 0;
    }
    for (const bool cholesky : {false, true}) {
      const auto csr = as_csr(ctx(), a, values);
      const auto coo = as_coo(ctx(), a, values, 1, true);
      check_factors(ctx(), st::as_any(csr), cholesky);
      check_factors(ctx(), st::as_any(coo), cholesky);
    }
  }
}

TEST_P(FactorPlan, CholeskyTakesThePlaceOfTheGivenTriangle) {
  using T = std::complex<double>;
  const sparsity a = tangle(200, 4, 0);
  const auto csr = as_csr(ctx(), a, tame_values<T>(a, 3));
  for (const st::format format : {st::format::csr, st::format::csc}) {
    const auto matrix = st::convert(ctx(), csr, {format});
    const auto values = values_of(ctx(), matrix.view());
    for (const st::triangle part : {st::triangle::lower, st::triangle::upper}) {
      const bool upper = part == st::triangle::upper;
      const auto factors = factored(ctx(), st::hermitian(matrix, part), true);
      const auto turned = [&](const exact_rows& rows) { return upper ? adjoint_of(rows) : rows; };
      EXPECT_TRUE(product_is(turned(rows_of(ctx(), matrix)),
                             split_factors(turned(rows_of(ctx(), matrix.view(), factors)), true),
                             {.cholesky = true}));
      for (const auto [position, row, column] : stored_entries(ctx(), matrix.view())) {
        ASSERT_TRUE((upper ? row <= column : column <= row) ||
                    factors[position] == values[position]);
      }
    }
  }
  EXPECT_TRUE(fails_with(st::errc::invalid_argument, "complex symmetric",
                         [&] { st::plan_ic0(ctx(), st::symmetric(csr, st::triangle::lower)); }));
  EXPECT_TRUE(fails_with(st::errc::invalid_argument, "no room",
                         [&] { st::plan_ilu0(ctx(), st::hermitian(csr, st::triangle::lower)); }));
}

TEST_P(FactorPlan, CholeskyRefusesAnUpperTriangleThatIsNotCalledOne) {
  const auto a = small_matrix(ctx(), {{4, 0, 2, 0}, {0, 4, 0, 0}, {0, 0, 5, 0}, {0, 0, 0, 1}});
  const auto blocks = st::convert<st::bsr_matrix>(ctx(), a, {.block = {2, 2}});
  for (const auto& view : {st::as_any(a), st::as_any(blocks)}) {
    EXPECT_TRUE(fails_with(st::errc::invalid_argument, "only the upper",
                           [&] { st::plan_ic0(ctx(), view); }));
    EXPECT_TRUE(fails_with(st::errc::invalid_argument, "only the upper",
                           [&] { st::factor_incompletely(ctx(), view, st::ic0{}); }));
  }
  EXPECT_EQ(factored(ctx(), st::as_any(st::symmetric(a, st::triangle::upper)), true),
            (std::vector<double>{2, 1, 2, 2, 1}));
}

TEST_P(FactorPlan, BadPivotsNameTheirRow) {
  const auto refuses = [&](const std::vector<std::vector<double>>& rows, bool cholesky,
                           const char* words) {
    const auto a = small_matrix(ctx(), rows, 1);
    return fails_with(st::errc::bad_pivot, words,
                      [&] { factored(ctx(), st::as_any(a), cholesky); });
  };
  const double nan = not_a_number<double>;
  EXPECT_TRUE(refuses({{2, 1}, {4, 0}}, false, "incomplete LU: the pivot of row 2 is missing"));
  EXPECT_TRUE(refuses({{0, 0}, {0, 0}}, true, "Cholesky: the pivot of row 1 is missing"));
  EXPECT_TRUE(refuses({{49, 49, 0}, {49, 49, 1}, {0, 1, 1}}, false, "row 2 is zero"));
  EXPECT_TRUE(refuses({{4, 0, 0}, {2, 1, 0}, {0, 1, 1}}, true, "row 2 is zero"));
  EXPECT_TRUE(refuses({{1, 0, 0}, {2, 1, 0}, {0, 1, 1}}, true, "row 2 is negative"));
  EXPECT_TRUE(refuses({{1e-300, 1e300}, {1, 1}}, false, "row 2 is infinite or NaN"));
  EXPECT_TRUE(refuses({{1, nan}, {0, 1}}, false, "row 1 shares its row with an infinite or NaN"));
  EXPECT_TRUE(refuses({{1, 0}, {nan, 1}}, false, "row 2 shares its row with an infinite or NaN"));
  EXPECT_TRUE(refuses({{1, 0}, {nan, 1}}, true, "row 2 is infinite or NaN"));
}

TEST_P(FactorPlan, AFailureNamesTheFirstRowAndKeepsTheValues) {
  for (const sparsity& a : {grid(3500, 6), tangle(900, 2, 2)}) {
    auto values = tame_values<double>(a, 4);
    // Every bit set, which a kernel might take for a value that is still to come.
    const auto all_ones = std::bit_cast<double>(~std::uint64_t{0});
    for (int64_t i = 0; i < a.nnz(); ++i) {
      const auto [row, column] = a.entries[i];
      values[i] = row == column && row % 100 == 57 && row > 600 ? all_ones : values[i];
    }
    auto matrix = as_csr(ctx(), a, values);
    for (const bool cholesky : {false, true}) {
      const auto plan = plan_of(ctx(), st::as_any(matrix), cholesky);
      EXPECT_TRUE(fails_with(st::errc::bad_pivot, "row 657 is infinite",
                             [&] { plan.factor(ctx(), matrix.values(), matrix.values()); }));
      plan.queue_factor(ctx(), matrix.values(), matrix.values());
      EXPECT_TRUE(
          fails_with(st::errc::bad_pivot, "row 657 is infinite", [&] { ctx().synchronize(); }));
      st::vector<st::pivot_report> report(ctx(), 1);
      plan.queue_factor(ctx(), matrix.values(), matrix.values(), {}, report.data());
      EXPECT_EQ(st::to_host(ctx(), report)[0].bad_row, 657);
      EXPECT_EQ(std::memcmp(st::to_host(ctx(), matrix.values()).data(), values.data(),
                            values.size() * sizeof(double)),
                0);
    }
  }
}

TEST_P(FactorPlan, BoostShiftAndNearZero) {
  const auto a = small_matrix(ctx(), {{4, 2, 0}, {2, 1, 3}, {0, 3, 10}}, 1);
  const auto outcome = [&](bool cholesky, const st::pivot_options& options) {
    st::vector<double> factors(ctx(), a.nnz());
    const auto report =
        plan_of(ctx(), st::as_any(a), cholesky).factor(ctx(), a.values(), factors, options);
    return std::tuple(st::to_host(ctx(), factors), report.boosted, report.near_zero_row);
  };
  using numbers = std::vector<double>;
  EXPECT_EQ(outcome(false, {.boost = {{0, 2}}}),
            std::tuple(numbers{4, 2, 0.5, 2, 3, 1.5, 5.5}, 1, -1));
  EXPECT_EQ(outcome(true, {.boost = {{1, 1}}, .near_zero = 1}),
            std::tuple(numbers{2, 2, 1, 1, 3, 3, 1}, 2, 2));
  EXPECT_EQ(outcome(false, {.shift = 0.5, .absolute_shift = 2, .near_zero = 3}),
            std::tuple(numbers{8, 2, 0.25, 3, 3, 1, 14}, 0, 2));
  for (const st::pivot_options& bad : {st::pivot_options{.shift = not_a_number<double>},
                                       {.boost = {{-1, 1}}},
                                       {.boost = {{0, 0}}},
                                       {.boost = {{0, {1, 1}}}},
                                       {.near_zero = -1}}) {
    EXPECT_TRUE(fails_with(st::errc::invalid_argument, "must", [&] { outcome(false, bad); }));
  }
}

TEST_P(FactorPlan, ChecksItsArguments) {
  const auto a = small_matrix(ctx(), {{4, 2}, {2, 3}});
  const auto plan = st::plan_ilu0(ctx(), a);
  st::vector<double> room(ctx(), 5);
  const auto four_from = [&](int first) {
    return st::vector_view{room.data() + first, 4, ctx().space()};
  };
  EXPECT_TRUE(fails_with(st::errc::shape_mismatch, "factors",
                         [&] { plan.factor(ctx(), a.values(), room); }));
  EXPECT_TRUE(fails_with(st::errc::invalid_argument, "overlap",
                         [&] { plan.factor(ctx(), four_from(0), four_from(1)); }));
  auto wide = a.view();
  wide.cols = 3;
  EXPECT_TRUE(fails_with(st::errc::shape_mismatch, "square", [&] { st::plan_ic0(ctx(), wide); }));
  wide.rows = wide.cols = 1;
  EXPECT_TRUE(fails_with(st::errc::invalid_matrix, "", [&] { st::plan_ilu0(ctx(), wide); }));
  const auto empty = small_matrix(ctx(), {});
  EXPECT_TRUE(factored(ctx(), st::as_any(empty), true).empty());
}

TEST_P(FactorPlan, AnyBadIndexIsRefused) {
  const sparsity a = tangle(40, 3, 0);
  const auto valid = as_csr(ctx(), a, tame_values<double>(a, 1), 1);
  for (const bool in_offsets : {false, true}) {
    const auto good = st::to_host(ctx(), in_offsets ? valid.offsets() : valid.columns());
    for (std::size_t at = 0; at < good.size(); at += in_offsets ? 1 : 7) {
      for (const int bad : {0, std::numeric_limits<int>::min(),
                            static_cast<int>(in_offsets ? a.nnz() + 2 : a.rows + 1)}) {
        auto spoilt = good;
        spoilt[at] = bad;
        const st::vector<std::int32_t> indices(ctx(), spoilt);
        auto view = valid.view();
        (in_offsets ? view.offsets : view.columns) = indices.data();
        ASSERT_TRUE(fails_with(st::errc::invalid_matrix, "", [&] { st::plan_ilu0(ctx(), view); }));
      }
    }
  }
}

TEST_P(FactorPlan, SweepsReachTheExactFactors) {
  using T = std::complex<double>;
  const sparsity a = tangle(500, 3, 2);
  const auto matrix = as_csr(ctx(), a, tame_values<T>(a, 5), 1);
  const auto plan = st::plan_iterative_ilu0(ctx(), matrix);
  const auto swept = [&](const st::fixed_point_options& options, st::fixed_point_report& report) {
    st::vector<T> factors(ctx(), matrix.values());
    report = plan.factor(ctx(), factors, factors, options);
    return st::to_host(ctx(), factors);
  };
  st::fixed_point_report report;
  EXPECT_TRUE(swept({0, 2000}, report) == factored(ctx(), st::as_any(matrix), false));
  EXPECT_TRUE(report.converged);

  const auto rough = swept({1e-12, 2}, report);
  EXPECT_FALSE(report.converged);
  ASSERT_EQ(report.residuals.size(), 2U);
  EXPECT_LT(report.residuals[1], report.residuals[0]);
  EXPECT_TRUE(swept({1e-12, 2}, report) == rough);

  const auto racing = swept({1e-16, 2000, true}, report);
  EXPECT_TRUE(report.converged);
  EXPECT_TRUE(product_is(rows_of(ctx(), matrix),
                         split_factors(rows_of(ctx(), st::as_any(matrix), racing), false),
                         {1e-10}));

  const auto singular = small_matrix(ctx(), {{1, 1, 0}, {1, 1, 1}, {0, 1, 1}});
  st::vector<double> factors(ctx(), singular.nnz());
  EXPECT_TRUE(fails_with(st::errc::bad_pivot, "row 1 is zero", [&] {
    st::plan_iterative_ilu0(ctx(), singular).factor(ctx(), singular.values(), factors);
  }));
}

TEST_P(FactorPlan, SweepsKeepTheirBestIterate) {
  // The first sweep makes a pivot near zero, which the exact factors have not.
  const auto a =
      small_matrix(ctx(), {{1, 1, 0, 0}, {-1, 1, 1, 0}, {0, 1, 1 + 0x1p-40, 1}, {0, 0, 1, 1}});
  st::vector<double> factors(ctx(), a.nnz());
  const auto plan = st::plan_iterative_ilu0(ctx(), a);
  int set_aside = 0;
  for (int cap = 1; cap < 10; ++cap) {
    const auto report = plan.factor(ctx(), a.values(), factors, {.max_sweeps = cap});
    const auto kept = st::to_host(ctx(), factors);
    if (!report.converged) {
      const auto least = std::ranges::min_element(report.residuals) - report.residuals.begin();
      EXPECT_EQ(report.kept_sweep, least == cap - 1 ? cap : least);
    }
    set_aside += report.converged ? 0 : cap - report.kept_sweep;
    EXPECT_TRUE(
        std::ranges::all_of(kept, [&](double each) { return cap < 3 || std::abs(each) < 10; }));
    EXPECT_TRUE(cap < 9 || kept == factored(ctx(), st::as_any(a), false));
  }
  EXPECT_GT(set_aside, 0);
}

TEST_P(FactorPlan, RealMatrices) {
  if (public_folder().empty()) {
    GTEST_SKIP() << no_public_matrices;
  }
  for (const auto& [name, is_definite] : {std::pair{"bcsstk16", true},
                                          {"Dubcova1", true},
                                          {"G2_circuit", true},
                                          {"wang4", false},
                                          {"cage11", false}}) {
    SCOPED_TRACE(name);
    const auto a = st::read_matrix<double>(ctx(), real_matrix(name));
    check_factors(ctx(), st::as_any(a), false);
    if (is_definite) {
      check_factors(ctx(), st::as_any(a), true);
    }
  }
  const auto gun = st::read_matrix<std::complex<double>>(ctx(), real_matrix("nlevp_gun"));
  check_factors(ctx(), st::as_any(gun), false);

  const auto stiff = st::read_matrix<double>(ctx(), real_matrix("bcsstk28"));
  EXPECT_TRUE(fails_with(st::errc::bad_pivot, "is negative",
                         [&] { factored(ctx(), st::as_any(stiff), true); }));
  check_factors(ctx(), st::as_any(stiff), true, 0.1);

  // Sweeps overflow on it, and must still leave factors that precondition.
  const auto m = st::factor_incompletely(ctx(), stiff, st::iterative_ilu0{});
  EXPECT_FALSE(m.sweeps().converged);
  EXPECT_LT(m.sweeps().kept_sweep, 20);
  const auto x = random_values<double>(stiff.rows(), 1);
  st::vector<double> y(ctx(), product_of(ctx(), stiff, x, x));
  m.apply(ctx(), y, y);
  EXPECT_TRUE(
      std::ranges::all_of(st::to_host(ctx(), y), [](double each) { return std::abs(each) < 1e3; }));
}

}  // namespace
