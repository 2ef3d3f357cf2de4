// The benchmark's figures count only if it tells wrong results from right ones and adds up fairly.
#include <gtest/gtest.h>
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <set>
#include <stipple/stipple.hpp>

#include "cases.hpp"
#include "convert/operands.hpp"
#include "convert/stipple_calls.hpp"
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

TEST_F(Benchmark, ConvertsAndAssemblesInAnyTypes) {
  // Neither square nor a multiple of any block, and with an empty row.
  std::ofstream(folder_ / "odd.mtx") << "%%MatrixMarket matrix coordinate pattern general\n"
                                        "37 71 6\n1 1\n1 70\n3 2\n9 34\n36 35\n37 71\n";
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
