// The benchmark's figures count only if it tells wrong results from right ones and adds up fairly.
#include <gtest/gtest.h>

#include <stipple/stipple.hpp>

#include "cases.hpp"
#include "combine/output.hpp"
#include "convert/operands.hpp"
#include "convert/stipple_calls.hpp"
#include "solve/system.hpp"
#include "spmm/operands.hpp"
#include "spmv/reference.hpp"

namespace stipple::bench {
namespace {

TEST(Reference, AcceptsRoundingAndNothingMore) {
  // [1 2]
  // [0 3]
  const host_matrix a{2, 2, {0, 2, 3}, {0, 1, 1}, {1, 2, 3}, {}};
  const std::array x{10.0, 1.0};
  const std::array old_y{1.0, 1.0};
  const auto check = [&](char op, std::array<double, 2> y) {
    const product job{.op = op, .rows = 2, .cols = 2, .alpha = 2, .beta = -1};
    return reference_product<double>(job, a, a.real.data(), x.data(), old_y.data()).check(y.data());
  };
  EXPECT_EQ(check('n', {23, 5}), 0);
  EXPECT_EQ(check('t', {19, 45}), 0);
  EXPECT_GT(check('n', {std::nextafter(23.0, 24.0), 5}), 0);
  EXPECT_THROW(check('n', {23, 5 + 1e-12}), std::runtime_error);
  EXPECT_THROW(check('n', {std::nan(""), 5}), std::runtime_error);
  EXPECT_THROW(check('t', {23, 5}), std::runtime_error);
}

TEST(Targets, JudgeTheMeanTheWorstMatrixAndFailures) {
  const auto with_ratio = [](const char* matrix, double ratio) {
    return row{.case_name = "spmv/csr",
               .matrix = matrix,
               .matrix_class = "small",
               .device = "cpu",
               .figures = {{"ratio", ratio}}};
  };
  std::vector rows{with_ratio("fast", 8), with_ratio("slow", 0.5)};
  const auto table = targets_table(rows, 'd');
  EXPECT_TRUE(table.find("1.00     2.00    2  met\n") != std::string::npos) << table;
  EXPECT_TRUE(table.find("0.50    2  MISSED (slow, small)") != std::string::npos) << table;

  rows.front().lacks_a_peer = true;
  EXPECT_TRUE(targets_table(rows, 'd').find("met, but 1 lack a peer") != std::string::npos);

  rows.push_back({.case_name = "spmv/csr", .device = "cpu", .failed = true});
  EXPECT_EQ(targets_table(rows, 'd').find(" met"), std::string::npos);
}

TEST(Targets, GatherTheCasesUnderOneName) {
  const auto with_ratio = [](const char* name, double ratio) {
    return row{.case_name = name,
               .matrix = "m",
               .matrix_class = "generated",
               .device = "cuda",
               .figures = {{"ratio", ratio}}};
  };
  const std::vector rows{with_ratio("convert/gebsr-gebsr/a", 225),
                         with_ratio("convert/gebsr-gebsr/b", 4)};
  const auto table = targets_table(rows, 'd');
  EXPECT_TRUE(table.find("20.00    30.00    2  met\n") != std::string::npos) << table;
  EXPECT_TRUE(table.find("4.00    2  MISSED (m, generated, b)") != std::string::npos) << table;
}

TEST(ConversionCheck, SeesAnyWrongOrUnwrittenElement) {
  // [x . x]
  // [. . .]
  // [. . x]
  const host_matrix a{3, 3, {0, 2, 2, 3}, {0, 2, 2}, {1, 1, 1}, {}};
  const element_types types;
  const conversion_reference reference(a, types);
  const auto layout = regroup(reference.pattern(), format::bsr, {2, 2}, [](const auto&) {});
  EXPECT_EQ(layout.offsets, (host_array<std::int32_t>{0, 2, 3}));
  EXPECT_EQ(layout.columns, (host_array<std::int32_t>{0, 1, 1}));

  const auto cpu = open_cpu();
  const auto expected = reference.in(layout);
  const auto to = allocate(cpu->ctx(), types, expected.shape);
  const conversion_task task{conversion_kind::convert, types,
                             upload_csr(cpu->ctx(), types, reference), to,
                             std::make_shared<sparse_arrays>(to)};
  conversion_output output(*cpu, task, expected, true);
  EXPECT_EQ(check_once(output, conversion_call(cpu->ctx(), task)), 0);
  for (const auto& array : to.arrays(types)) {
    for (std::byte& part : array) {
      part ^= std::byte{0x80};
      EXPECT_THROW(output.check(), std::runtime_error);
      part ^= std::byte{0x80};
    }
  }
  auto* const values = static_cast<double*>(to.values);
  std::swap(values[0], values[4]);
  EXPECT_THROW(output.check(), std::runtime_error);
  EXPECT_THROW(check_once(output, [] {}), std::runtime_error);
}

TEST(Targets, HoldInFloatForDenseProductsAlone) {
  const auto table = [](const char* name, char type) {
    const row result{
        .case_name = name, .matrix_class = "small", .device = "cpu", .figures = {{"ratio", 0.95}}};
    return targets_table({&result, 1}, type);
  };
  EXPECT_TRUE(table("spmm/16", 's').contains("1.50     0.95    1  MISSED"));
  EXPECT_TRUE(table("spgemm", 'd').contains("1.50     0.95    1  MISSED"));
  EXPECT_TRUE(table("spgemm", 's').contains("0.90     0.95    1  met"));
  EXPECT_FALSE(table("spgemm", 's').contains("MISSED"));
}

/// Expects the check to fail while any one byte of an array in the machine's memory is changed. Of
/// each eight bytes, it tries those from `first` on.
void expect_every_change_seen(machine& device, std::span<std::byte> array, std::size_t first,
                              const call& check) {
  for (std::size_t i = 0; i < array.size(); ++i) {
    if (i % 8 >= first) {
      const vector_view part{&array[i], 1, device.ctx().space()};
      const std::array right{to_host(device.ctx(), part).front()};
      copy(device.ctx(), std::array{right[0] ^ std::byte{1}}, part);
      EXPECT_THROW(check(), std::runtime_error) << i;
      copy(device.ctx(), right, part);
    }
  }
  check();
}

TEST(DenseCheck, SeesAnyWrongElement) {
  const auto device = open_machine("auto");
  context& ctx = device->ctx();
  const auto down = random_factors(random_use::x, 3, true);
  const vector<number> row_factors(ctx, down);
  const vector<number> column_factors(ctx, random_factors(random_use::across, 2, true));
  const vector<expected_row> expected(ctx, tabulate<expected_row>(3, [&](auto i) {
                                        return expected_row{
                                            down[i], down[i].magnitude(),
                                            rounding_bound<double>(1, down[i].magnitude()), 0};
                                      }));
  vector<std::complex<double>> values(ctx, 6);
  for (const auto& [row_step, column_step] : {std::pair{2, 1}, {1, 3}}) {
    const row_array a{3, 2, 'z', values.data(), row_step, column_step};
    const call check = [&] {
      check_rows(*device,
                 {row_pass::compare_elements, a, column_factors.data(), nullptr, expected.data()});
    };
    const auto bytes = std::as_writable_bytes(std::span(values.data(), 6));
    device->fill(bytes, std::byte{0xff});
    EXPECT_THROW(check(), std::runtime_error);
    fill_outer(*device, a, row_factors.data(), column_factors.data());
    expect_every_change_seen(*device, bytes, 2, check);
  }
}

TEST(CombinationCheck, SeesAnyWrongOrUnwrittenElement) {
  // [x . x]
  // [. . .]
  // [. x x]
  const host_matrix a{3, 3, {0, 2, 2, 4}, {0, 2, 1, 2}, {1, 1, 1, 1}, {}};
  EXPECT_EQ(make_operands(a, 1, true, 'd').b().columns, (host_array<std::int32_t>{0, 1, 0, 2}));
  const auto operands = make_operands(a, 1, false, 'd');
  const auto expected = expect(operands, 'd', [](const auto&) {});
  EXPECT_EQ(operands.terms(), 6);
  ASSERT_EQ(expected.shape.count, 5);

  const auto device = open_machine("auto");
  context& ctx = device->ctx();
  combination_task task{.to = allocate(ctx, {}, expected.shape)};
  task.result = std::make_shared<sparse_arrays>(task.to);
  combination_output output(*device, task, expected);
  const typed_arrays<double, std::int32_t> to(task.to, ctx.space());
  const auto& v = operands.a.real;
  EXPECT_THROW(check_once(output, [] {}), std::runtime_error);
  check_once(output, [&] {
    copy(ctx, std::array{0, 3, 3, 5}, to.outer);
    copy(ctx, std::array{0, 1, 2, 1, 2}, to.inner);
    copy(ctx,
         std::array{v[0] * v[0], v[1] * v[2], v[0] * v[1] + v[1] * v[3], v[3] * v[2], v[3] * v[3]},
         to.values);
  });
  const auto [offsets, columns, values] = task.to.arrays({});
  const call check = [&] { output.check(); };
  expect_every_change_seen(*device, offsets, 0, check);
  expect_every_change_seen(*device, columns, 0, check);
  expect_every_change_seen(*device, values, 3, check);
}

TEST(SolverSystems, AreDefiniteAndTellASolutionFromAnotherVector) {
  const auto with = [](double above, double below) {
    return host_matrix{2, 2, {0, 2, 4}, {0, 1, 0, 1}, {2, above, below, 2}, {}};
  };
  const host_matrix a = definite_system(with(-1, -1));
  EXPECT_THROW(definite_system(with(1, -1)), error);
  EXPECT_THROW(definite_system(with(3, 3)), error);
  EXPECT_EQ(diffusion_system(a), a);
  EXPECT_EQ(diffusion_system(with(1, 1)).real, (host_array<double>{1.000001, -1, -1, 1.000001}));

  const std::array b{3.0, 0.0};
  const std::array exact{2.0, 1.0};
  const auto [x, gains] = plain_cg(a, b, 1e-12, 10);
  EXPECT_LT(relative_residual(a, b, x), 1e-15);
  EXPECT_DOUBLE_EQ(relative_residual(a, b, std::array{1.5, 0.0}), 0.5);
  ASSERT_EQ(gains.size(), 2);
  EXPECT_DOUBLE_EQ(gains[0] + gains[1], error_energy(a, exact, std::array{0.0, 0.0}));
}

}  // namespace
}  // namespace stipple::bench
