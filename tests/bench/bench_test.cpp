// The benchmark's figures count only if it tells wrong results from right ones and adds up fairly.
#include <gtest/gtest.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <set>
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

namespace fs = std::filesystem;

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

TEST(Options, TakeABlockShape) {
  const auto parse = [](const char* text, options& chosen) {
    const std::array words{"stipple-bench", "spmv/bsr", "--block", text};
    return parse_command_line(words.size(), words.data(), chosen);
  };
  options chosen;
  EXPECT_FALSE(parse("2x5", chosen));
  EXPECT_EQ(chosen.block.rows, 2);
  EXPECT_EQ(chosen.block.cols, 5);
  for (const char* text : {"3", "0x3", "3x3x3", "3,3", "3x40000"}) {
    EXPECT_EQ(parse(text, chosen), 2) << text;
  }
}

class Benchmark : public testing::Test {
 protected:
  Benchmark() { fs::create_directory(folder_); }
  ~Benchmark() override { fs::remove_all(folder_); }

  options quick(std::vector<std::string> cases) {
    return {.cases = std::move(cases),
            .matrices = {folder_},
            .classes = {"small", "tiled"},
            .json = folder_ / "rows.jsonl",
            .tiled_entries = 10'000,
            .milliseconds = 0.01};
  }

  void write_box() {
    write_matrix(host_, folder_ / "box.mtx.gz", generate<double>(host_, "box27", 5));
  }

  /// Neither square nor a multiple of any block, and with an empty row.
  void write_odd() {
    std::ofstream(folder_ / "odd.mtx") << "%%MatrixMarket matrix coordinate pattern general\n"
                                          "37 71 6\n1 1\n1 70\n3 2\n9 34\n36 35\n37 71\n";
  }

  std::vector<nlohmann::json> rows() {
    std::vector<nlohmann::json> result;
    std::ifstream file(folder_ / "rows.jsonl");
    for (std::string line; std::getline(file, line);) {
      result.push_back(nlohmann::json::parse(line));
    }
    return result;
  }

  context host_ = context::cpu();
  fs::path folder_ = fs::temp_directory_path() / ("stipple-bench-test-" + std::to_string(getpid()));
};

TEST_F(Benchmark, ReportsEveryCaseOnEveryMatrix) {
  write_box();
  ASSERT_TRUE(run_benchmark(quick({"spmv", "spmv-t", "read"})));
  const auto found = rows();
  EXPECT_EQ(found.size(), 2 * 28);
  for (const auto& result : found) {
    for (const char* key : {"us", "bytes", "floor_us", "nnz"}) {
      EXPECT_GT(result.at(key).get<double>(), 0) << key << " in " << result;
    }
    EXPECT_LT(result.at("error").get<double>(), 1e-14) << result;
    EXPECT_EQ(result.at("matrix"), "box");
    // A peer that is missing leaves a note in its place.
    EXPECT_TRUE(result.at("peer_us").is_number() || result.contains("note")) << result;
    EXPECT_EQ(result.value("note", "").find("wrong"), std::string::npos) << result;
  }
}

TEST_F(Benchmark, GivesBothSidesTheChosenProduct) {
  write_box();
  auto chosen = quick({"spmv"});
  chosen.type = 'c';
  chosen.op = 'c';
  chosen.alpha = {1, -2};
  chosen.beta = 0.5;
  chosen.base = 1;
  chosen.index_bits = 64;
  ASSERT_TRUE(run_benchmark(chosen));
  const auto found = rows();
  EXPECT_EQ(found.size(), 2 * 19);
  for (const auto& result : found) {
    EXPECT_EQ(result.value("note", "").find("wrong"), std::string::npos) << result;
  }
}

TEST_F(Benchmark, TakesEachShapeAtAboutTheChosenSizeAndMisaligned) {
  auto chosen = quick({"spmv/csr", "spmv/optimized"});
  chosen.classes = {"shapes"};
  chosen.misaligned = true;
  ASSERT_TRUE(run_benchmark(chosen));
  const auto found = rows();
  EXPECT_EQ(found.size(), 2 * 9);
  for (const auto& result : found) {
    EXPECT_NEAR(result.at("nnz").get<double>(), 10'000, 2'000) << result;
  }
}

TEST_F(Benchmark, ConvertsAndAssemblesInAnyTypes) {
  write_odd();
  auto plain = quick({"convert", "assemble", "refill"});
  plain.classes = {"tiled"};
  auto other = plain;
  other.type = 'z';
  other.base = 1;
  other.index_bits = 64;
  other.block = {4, 2};
  other.peers = false;
  for (const auto& chosen : {plain, other}) {
    ASSERT_TRUE(run_benchmark(chosen));
    const auto found = rows();
    EXPECT_EQ(found.size(), 17);
    for (const auto& result : found) {
      EXPECT_GT(result.at("floor_share").get<double>(), 0) << result;
      EXPECT_GE(result.at("scratch_share").get<double>(), 0) << result;
      EXPECT_EQ(result.value("note", "").find("wrong"), std::string::npos) << result;
    }
  }
}

TEST_F(Benchmark, TransposesABandPastTheCache) {
  write_box();
  auto chosen = quick({"convert/csr-csc"});
  chosen.classes = {"tiled"};
  chosen.tiled_entries = 1'500'000;
  chosen.base = 1;
  chosen.peers = false;
  EXPECT_TRUE(run_benchmark(chosen));
  EXPECT_GE(rows().at(0).at("nnz"), chosen.tiled_entries);
}

TEST_F(Benchmark, MultipliesAndAddsMatricesInAnyTypes) {
  write_odd();
  write_box();
  auto plain =
      quick({"spmm", "spmm-optimized/4", "spmm-bsr/16", "sddmm", "spgemm", "spgemm-reuse", "add"});
  plain.classes = {"tiled"};
  auto other = plain;
  other.type = 'c';
  other.op = 'c';
  other.alpha = {1, -2};
  other.beta = 0.5;
  other.base = 1;
  other.index_bits = 64;
  other.dense_order = order::by_column;
  for (const auto& chosen : {plain, other}) {
    EXPECT_TRUE(run_benchmark(chosen));
    const auto found = rows();
    EXPECT_EQ(found.size(), 2 * 13);
    for (const auto& result : found) {
      EXPECT_GT(result.value("floor_share", 0.0), 0) << result;
      EXPECT_EQ(result.value("note", "").find("wrong"), std::string::npos) << result;
    }
    // Wider operands take fewer copies.
    EXPECT_LT(found.at(9).at("nnz"), found.at(0).at("nnz"));
  }
}

TEST_F(Benchmark, FactorsInAnyTypes) {
  write_box();
  const auto plain = quick({"ilu0", "ic0"});
  auto other = plain;
  other.type = 'c';
  other.base = 1;
  other.index_bits = 64;
  for (const auto& chosen : {plain, other}) {
    EXPECT_TRUE(run_benchmark(chosen));
    const auto found = rows();
    ASSERT_EQ(found.size(), 8);
    EXPECT_TRUE(std::ranges::all_of(found, [](const auto& each) { return each.at("us") > 0; }));
  }
}

TEST_F(Benchmark, SolvesWithTrianglesInAnyTypes) {
  write_odd();
  write_box();
  const auto plain = quick({"trsv", "trsm"});
  auto other = plain;
  other.type = 'c';
  other.op = 'c';
  other.alpha = {1, -2};
  other.base = 1;
  other.index_bits = 64;
  for (const auto& chosen : {plain, other}) {
    EXPECT_TRUE(run_benchmark(chosen));
    const auto found = rows();
    ASSERT_EQ(found.size(), 2 * 5);
    // In a box of side n, the last point is 7 * (n - 1) steps from the first.
    EXPECT_EQ(found.front().at("levels"), 29);
  }
}

TEST_F(Benchmark, OrdersSquareMatricesAndGivesTheQuality) {
  write_box();
  write_odd();
  auto chosen = quick({"colour", "rcm"});
  chosen.classes = {"small"};
  EXPECT_TRUE(run_benchmark(chosen));
  const auto found = rows();
  ASSERT_EQ(found.size(), 4);
  EXPECT_EQ(found[0].at("colours"), 8);
  EXPECT_EQ(found[0].at("greedy_colours"), 8);
  EXPECT_EQ(found[1].at("given_bandwidth"), 31);
  // From a corner, the last level is three faces.
  EXPECT_EQ(found[1].at("bandwidth"), 5 * 5 * 5 - 4 * 4 * 4);
  EXPECT_EQ(found[2].at("note"), "refused: it is not square");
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

TEST_F(Benchmark, SolvesDefiniteSystemsAlone) {
  write_matrix(host_, folder_ / "grid.mtx", generate<double>(host_, "poisson7", 10));
  write_odd();
  EXPECT_TRUE(run_benchmark(quick({"cg", "solve"})));
  const auto found = rows();
  ASSERT_EQ(found.size(), 4);
  EXPECT_EQ(found[0].at("iterations"), 48);
  EXPECT_LT(found[1].at("error").get<double>(), 1e-8);
  EXPECT_FALSE(found[1].value("note", "").contains("wrong")) << found[1];
  EXPECT_EQ(found[3].at("note"), "refused: it is not square");
}

TEST_F(Benchmark, ComparesMultigridWithItsFirstGrid) {
  auto chosen = quick({"multigrid"});
  chosen.classes = {"generated"};
  EXPECT_TRUE(run_benchmark(chosen));
  const auto found = rows();
  ASSERT_EQ(found.size(), 3);
  EXPECT_GT(found[0].at("complexity").get<double>(), 1);
  EXPECT_FALSE(found[0].contains("growth"));
  // So few entries make the grids alike.
  EXPECT_EQ(found[2].at("growth"), 1);
}

TEST_F(Benchmark, RefusesAProductThatDoesNotFit) {
  // One column, whose product with its transpose is full.
  std::ofstream file(folder_ / "tall.mtx");
  file << "%%MatrixMarket matrix array integer general\n300000 1\n";
  std::fill_n(std::ostream_iterator<int>(file, "\n"), 300'000, 1);
  file.close();
  EXPECT_TRUE(run_benchmark(quick({"spgemm", "spgemm-reuse"})));
  const auto found = rows();
  EXPECT_EQ(found.size(), 4);
  for (const auto& result : found) {
    EXPECT_TRUE(result.value("note", "").starts_with("refused")) << result;
  }
}

TEST_F(Benchmark, RefusesBlocksThatDoNotFit) {
  // 31 blocks of 17 GB each.
  std::ofstream file(folder_ / "wide.mtx");
  file << "%%MatrixMarket matrix coordinate pattern general\n1 1000000 31\n";
  for (int block = 0; block < 31; ++block) {
    file << "1 " << block * 32'768 + 1 << '\n';
  }
  file.close();
  auto chosen = quick({"convert/csr-gebsr", "convert/gebsr-csr", "spmv/bsr/by-row"});
  chosen.classes = {"small"};
  chosen.type = 'z';
  chosen.block = {32'768, 32'768};
  EXPECT_TRUE(run_benchmark(chosen));
  const auto found = rows();
  EXPECT_EQ(found.size(), 3);
  for (const auto& result : found) {
    EXPECT_TRUE(result.value("note", "").starts_with("refused")) << result;
  }
}

TEST_F(Benchmark, GoesOnAfterAFailedRow) {
  std::ofstream(folder_ / "bad.mtx") << "not a matrix\n";
  write_box();
  EXPECT_FALSE(run_benchmark(quick({"spmv/coo"})));
  const auto found = rows();
  EXPECT_EQ(found.size(), 4);
  for (const auto& result : found) {
    EXPECT_EQ(result.at("failed"), result.at("matrix") == "bad") << result;
    EXPECT_EQ(result.at("us").is_null(), result.at("matrix") == "bad") << result;
  }
}

TEST_F(Benchmark, TilesAPatternWithDistinctValuesInAQuarterOfMemory) {
  std::ofstream(folder_ / "pattern.mtx")
      << "%%MatrixMarket matrix coordinate pattern general\n2 3 2\n1 3\n2 1\n";
  const auto chosen = quick({});
  const auto member = list_suite(chosen).back();
  const auto a = build_matrix(member, chosen, host_, std::size_t{1} << 30U);
  ASSERT_EQ(a.nnz(), chosen.tiled_entries);
  EXPECT_EQ(std::set(a.real.begin(), a.real.end()).size(), a.real.size());
  EXPECT_EQ(a.columns.back(), a.cols - 3);

  constexpr std::int64_t little_memory = 40'000;
  EXPECT_LE(12 * build_matrix(member, chosen, host_, little_memory).nnz(), little_memory / 4);
}

}  // namespace
}  // namespace stipple::bench
