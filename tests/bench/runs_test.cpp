// Whole runs of the benchmark, from its options to its rows.
#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <set>
#include <stipple/stipple.hpp>

#include "cases.hpp"

namespace stipple::bench {
namespace {

namespace fs = std::filesystem;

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
