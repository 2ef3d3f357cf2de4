// info, generate and convert, and what holds for every subcommand.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <format>
#include <nlohmann/json.hpp>
#include <stipple/context.hpp>

#include "cli/shell.hpp"

namespace stipple::test {
namespace {

using Command = shell_test;
using nlohmann::json;

constexpr std::array one_of_each{"info m.mtx", "spy m.mtx", "generate poisson7 2 -o p.mtx",
                                 "convert m.mtx c.mtx", "multiply m.mtx"};

TEST_F(Command, HelpAndVersion) {
  EXPECT_THAT(output_of("stipple --help"), ContainsRegex("info.*spy.*generate.*convert.*multiply"));
  EXPECT_THAT(output_of("stipple generate --help"), HasSubstr("poisson7"));
  EXPECT_EQ(output_of("stipple --version"), std::format("stipple {}\n", version()));
  const outcome bare = run("stipple");
  EXPECT_EQ(bare.status, 2);
  EXPECT_THAT(bare.err, HasSubstr("multiply"));
}

TEST_F(Command, MisuseExitsWithTwoAndNamesTheMistake) {
  for (const auto& [arguments, named] : {std::pair{"invert m.mtx", "no subcommand invert"},
                                         {"multiply - -", "standard input"},
                                         {"info", "A is required"},
                                         {"info m.mtx --colour", "--colour"},
                                         {"info m.mtx --device tpu", "tpu"},
                                         {"generate poisson7 3", "--output"},
                                         {"generate poisson 3 -o p.mtx", "poisson7"},
                                         {"generate poisson7 big -o p.mtx", "big"},
                                         {"convert m.mtx", "OUT"},
                                         {"spy m.mtx -o m.png", "SVG"},
                                         {"multiply m.mtx --format jagged", "jagged"},
                                         {"multiply m.mtx --type q", "--type"},
                                         {"multiply m.mtx --transpose --adjoint", "--adjoint"}}) {
    EXPECT_THAT(complaint_of(std::format("stipple {}", arguments), 2),
                AllOf(HasSubstr(named), HasSubstr("--help")));
  }
}

TEST_F(Command, BadInputExitsWithOneAndNamesFileLineAndCause) {
  folder.save("short.mtx", market("coordinate real general\n2 2 3\n1 1 1\n2 2 1\n"));
  for (const std::string arguments :
       {"info short.mtx --json", "convert short.mtx out.mtx", "spy short.mtx -o out.svg",
        "multiply short.mtx -o out.mtx"}) {
    EXPECT_EQ(complaint_of("stipple " + arguments),
              "stipple: short.mtx, line 4: the file ends early: 3 entries promised, 2 found\n");
  }
  EXPECT_THAT(complaint_of("stipple info 'two\nlines'"), HasSubstr("two?lines: cannot open"));
  EXPECT_THAT(complaint_of("stipple generate box27 100000 -o out.mtx"), HasSubstr("memory"));
  EXPECT_THAT(complaint_of("stipple info m.mtx >/dev/full"), HasSubstr("standard output"));
  EXPECT_THAT(folder.names(), ElementsAre("m.mtx", "short.mtx"));
}

TEST_F(Command, StandardInputIsReadFromWhereItStands) {
  EXPECT_THAT(output_of("(echo title; cat m.mtx) >t; (read line; stipple info - --json) <t"),
              HasSubstr(R"("nnz":4)"));
}

TEST_F(Command, AnEndingInCapitalsIsCompressed) {
  output_of("stipple convert m.mtx M.MTX.GZ && gzip -t <M.MTX.GZ");
}

TEST_F(Command, EachSaysWhichDeviceItUsed) {
  for (const std::string arguments : one_of_each) {
    EXPECT_THAT(output_of("stipple " + arguments + " --device cpu"), ContainsRegex("device +cpu"));
    const std::string on_gpu = "stipple " + arguments + " --device cuda";
    if (context::cuda_available()) {
      EXPECT_THAT(output_of(on_gpu), ContainsRegex("device +cuda"));
    } else {
      EXPECT_THAT(complaint_of(on_gpu), ContainsRegex("GPU|CUDA"));
    }
  }
}

TEST_F(Command, InfoCountsExpandedEntriesWithRepeatsSummed) {
  folder.save("s.mtx", market("coordinate integer symmetric\n4 4 4\n1 1 3\n2 1 5\n2 1 1\n3 1 "
                              "9007199254740993\n"));
  const json info = json::parse(output_of("stipple info s.mtx --json --device cpu"));
  for (const json expected = json::parse(R"({"rows": 4, "cols": 4, "nnz": 5, "listed": 4,
         "field": "integer", "symmetry": "symmetric", "index_bits": 32, "device": "cpu"})");
       const auto& item : expected.items()) {
    EXPECT_EQ(info.at(item.key()), item.value()) << item.key();
  }
  EXPECT_EQ(info.at("row_lengths"), json({{"min", 0},
                                          {"max", 3},
                                          {"mean", 1.25},
                                          {"deviation", std::sqrt(4.75 / 4)},
                                          {"empty", 1}}));
  const json& bytes = info.at("bytes");
  EXPECT_EQ(bytes.at("csr"), 5 * 4 + 5 * 12);
  EXPECT_EQ(bytes.at("coo"), 5 * 16);
  EXPECT_EQ(bytes.at("ell"), 4 * 3 * 12);
  EXPECT_EQ(bytes.at("dense"), 4 * 4 * 8);
  EXPECT_GT(bytes.at("optimized"), 0);
  EXPECT_EQ(info.at("padding").at("csc"), 0);
  EXPECT_EQ(info.at("padding").at("dense"), 11.0 / 16);
  EXPECT_THAT(output_of("stipple info s.mtx"),
              ContainsRegex("rows +4\ncols +4\nnnz +5 .*csr +80 B.*too uneven for ell"));
}

TEST_F(Command, InfoOnEmptyAndVeryWideMatrices) {
  folder.save("empty\xff.mtx", market("coordinate complex general\n0 0 0\n"));
  EXPECT_EQ(json::parse(output_of("stipple info empty*.mtx --json")).at("row_lengths").at("mean"),
            0);
  folder.save("wide.mtx", market("coordinate pattern general\n2 5000000000 1\n1 5000000000\n"));
  const json wide = json::parse(output_of("stipple info wide.mtx --json"));
  EXPECT_EQ(wide.at("cols"), 5'000'000'000);
  EXPECT_EQ(wide.at("index_bits"), 64);
  EXPECT_TRUE(wide.at("bytes").at("optimized").is_null());
}

TEST_F(Command, GenerateWritesAFileThatTheOthersRead) {
  EXPECT_THAT(output_of("stipple generate poisson7 020 -o p.mtx.gz"),
              HasSubstr("8000 x 8000, 53600 entries"));
  EXPECT_THAT(output_of("stipple info p.mtx.gz"), ContainsRegex("nnz +53600.*even enough for ell"));
  EXPECT_THAT(output_of("gzip -dc p.mtx.gz | head -n 3"),
              market("coordinate real general\n8000 8000 53600\n1 1 6\n"));
}

TEST_F(Command, ConvertThroughGzipIsExact) {
  for (const std::string& text :
       {market("array integer general\n1 1\n9007199254740993\n"),
        market("coordinate pattern symmetric\n2 2 1\n2 1\n"),
        market("coordinate real general\n1 1 1\n1 1 0.3333333333333333\n")}) {
    folder.save("a.mtx", text);
    output_of(
        "stipple convert a.mtx b.mtx.gz && gzip -t b.mtx.gz && stipple convert b.mtx.gz c.mtx");
    EXPECT_EQ(contents_of(folder / "c.mtx"), text);
  }
}

TEST_F(Command, EachTakesHarwellBoeingFiles) {
  output_of("stipple generate poisson7 3 -o p.rsa.gz && stipple convert p.rsa.gz p.rb");
  EXPECT_THAT(output_of("cat p.rsa.gz | stipple info -"),
              ContainsRegex("compressed-columns real symmetric.*nnz +135 .81 listed"));
  output_of(
      "stipple convert m.mtx m.hb && stipple multiply m.hb -o y.rb && stipple convert y.rb y.mtx");
  EXPECT_EQ(contents_of(folder / "y.mtx"),
            market("coordinate real general\n3 1 3\n1 1 3\n2 1 0\n3 1 7\n"));
}

TEST_F(Command, ReportStaysOutOfAPipeline) {
  const outcome piped = run("gzip -c m.mtx | stipple convert - - | cat");
  EXPECT_EQ(piped.out, contents_of(folder / "m.mtx"));
  EXPECT_THAT(piped.err, ContainsRegex("device +cpu"));
}

TEST_F(Command, FullDiskLeavesTheOldFileWhole) {
  const std::string old = contents_of(folder / "m.mtx");
  EXPECT_THAT(complaint_of("ulimit -f 8; stipple generate box27 10 -o m.mtx"),
              HasSubstr("m.mtx: cannot write"));
  EXPECT_EQ(contents_of(folder / "m.mtx"), old);
  EXPECT_THAT(folder.names(), ElementsAre("m.mtx"));
}

TEST_F(Command, InterruptLeavesNoTemporaryFile) {
  // A pipe holds less than the first part, so the conversion is under way once that is sent.
  const outcome stopped = run(R"(
      stipple generate box27 15 -o big.mtx >/dev/null && mkfifo pipe
      stipple convert pipe out.mtx &
      { head -c 500000 big.mtx; kill $!; tail -c +500001 big.mtx; } >pipe
      wait $!)");
  EXPECT_EQ(stopped.status, 128 + SIGTERM);
  EXPECT_THAT(folder.names(), ElementsAre("big.mtx", "m.mtx", "pipe"));
}

TEST_F(Command, ProgressShowsOnATerminalAndIsErased) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
  if (terminal < 0) {
    GTEST_SKIP() << "this machine gives no terminals";
  }
  ASSERT_EQ(grantpt(terminal) | unlockpt(terminal), 0);
  output_of(std::format("stipple generate box27 15 -o a.mtx 2>{}", ptsname(terminal)));
  std::string shown(4096, '\0');
  shown.resize(std::max<ssize_t>(read(terminal, shown.data(), shown.size()), 0));
  close(terminal);
  EXPECT_THAT(shown, ContainsRegex("^generating\r.*writing 100%\r +\r$"));
}

}  // namespace
}  // namespace stipple::test
