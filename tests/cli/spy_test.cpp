// Pictures of a matrix's pattern.
#include <format>

#include "cli/shell.hpp"

namespace stipple::test {
namespace {

using testing::Not;
using testing::StartsWith;

class Spy : public shell_test {
 protected:
  void save_pattern(const std::string& rest) const {
    folder.save("a.mtx", market("coordinate pattern general\n" + rest));
  }

  std::string picture_of(const std::string& name) const {
    output_of("stipple spy " + name + " -o p.svg");
    return contents_of(folder / "p.svg");
  }
};

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) {
    ++count;
  }
  return count;
}

TEST_F(Spy, ASmallMatrixIsDrawnEntryByEntry) {
  EXPECT_THAT(output_of("stipple spy - <m.mtx"), StartsWith("┌────────┐\n"
                                                            "│██  ██  │\n"
                                                            "│        │\n"
                                                            "│  ██  ██│\n"
                                                            "└────────┘\n"));
  EXPECT_THAT(picture_of("m.mtx"),
              AllOf(HasSubstr("d='M0 0h1v1h-1zM2 0h1v1h-1zM1 2h1v1h-1zM3 2h1v1h-1z'"),
                    HasSubstr("3 x 4, 4 entries")));
  EXPECT_THAT(folder.names(), ElementsAre("m.mtx", "p.svg"));
}

TEST_F(Spy, ALoneEntryShowsBesideADenseBlock) {
  std::string entries = "1000000 1000000 10001\n1000000 1000000\n";
  for (int k = 0; k < 10'000; ++k) {
    entries += std::format("{} {}\n", k / 100 + 1, k % 100 + 1);
  }
  save_pattern(entries);
  EXPECT_THAT(output_of("stipple spy a.mtx"),
              AllOf(HasSubstr("│█ "), HasSubstr(" ░│\n└"), HasSubstr("░ 1-10  ▒ 11-100")));
  EXPECT_THAT(picture_of("a.mtx"), AllOf(HasSubstr("'#6fa8dc' d='M399 399h1v1h-1z'"),
                                         HasSubstr("'#0a2250' d='M0 0h1v1h-1z'")));
}

TEST_F(Spy, OppositeCornersShowInABoundedPictureOfAnyShape) {
  constexpr std::array sizes{"2", "79", "401", "9223372036854775807"};
  for (const char* rows : sizes) {
    for (const char* cols : sizes) {
      SCOPED_TRACE(std::format("{} x {}", rows, cols));
      save_pattern(std::format("{0} {1} 2\n1 1\n{0} {1}\n", rows, cols));
      const std::string shown = output_of("stipple spy a.mtx");
      EXPECT_THAT(shown, AllOf(HasSubstr("┐\n│█"), HasSubstr("█│\n└")));
      EXPECT_LE(occurrences(shown, "\n"), 40);
      EXPECT_LE(occurrences(shown, "─"), 2 * 78);
      const std::string picture = picture_of("a.mtx");
      EXPECT_EQ(occurrences(picture, "h1v1"), 2);
      EXPECT_THAT(picture, ContainsRegex("<svg [^>]*width='840' height='[0-9]{3}'"));
    }
  }
}

TEST_F(Spy, EmptyMatrices) {
  for (const std::string shape : {"0 0", "0 500", "500 0", "500 500"}) {
    save_pattern(shape + " 0\n");
    EXPECT_THAT(output_of("stipple spy a.mtx"), AllOf(HasSubstr("0 entries"), Not(HasSubstr("█"))));
    EXPECT_THAT(picture_of("a.mtx"), AllOf(HasSubstr("</svg>"), Not(HasSubstr("<path"))));
  }
}

TEST_F(Spy, ReorderingDrawsThePermutedMatrixAndGivesBothBandwidths) {
  // The path 1 - 4 - 2 - 3, of which only one direction is stored.
  save_pattern("4 4 3\n1 4\n4 2\n2 3\n");
  EXPECT_THAT(output_of("stipple spy --reorder a.mtx"),
              AllOf(StartsWith("┌────────┐\n"
                               "│  ██    │\n"
                               "│    ██  │\n"
                               "│      ██│\n"
                               "│        │\n"),
                    ContainsRegex("order +reverse Cuthill-McKee\nbandwidth +3 before, 1 after")));
  EXPECT_THAT(output_of("stipple spy a.mtx --reorder=colour"),
              AllOf(StartsWith("┌────────┐\n"
                               "│      ██│\n"
                               "│    ██  │\n"
                               "│        │\n"
                               "│  ██    │\n"),
                    ContainsRegex("order +2 colours\nbandwidth +3 before, 3 after")));
  folder.save("z.mtx", market("coordinate complex hermitian\n3 3 1\n3 1 1 2\n"));
  EXPECT_THAT(output_of("stipple spy z.mtx --reorder -o p.svg"), HasSubstr("2 before, 1 after"));
  EXPECT_THAT(contents_of(folder / "p.svg"), HasSubstr("d='M1 0h1v1h-1zM0 1h1v1h-1z'"));
  save_pattern("0 0 0\n");
  EXPECT_THAT(output_of("stipple spy a.mtx --reorder"), HasSubstr("0 before, 0 after"));
}

TEST_F(Spy, ReorderingNeedsASquareMatrixAndAKnownOrder) {
  EXPECT_THAT(complaint_of("stipple spy m.mtx --reorder"),
              HasSubstr("--reorder needs a square matrix, and m.mtx is 3 x 4"));
  EXPECT_THAT(complaint_of("stipple spy m.mtx --reorder=best", 2), HasSubstr("best"));
}

TEST_F(Spy, AFileNameStaysText) {
  fs::rename(folder / "m.mtx", folder / "<b>&é\xff\x1b\n\xc2\x9b\xef\xbf\xbf{}.mtx");
  EXPECT_THAT(
      picture_of("*.mtx"),
      AllOf(HasSubstr("<title>&lt;b&gt;&amp;é\uFFFD????{}.mtx</title>"), Not(HasSubstr("<b>"))));
  EXPECT_THAT(output_of("stipple spy *.mtx"), HasSubstr("<b>&é\uFFFD????{}.mtx"));
}

TEST_F(Spy, AFailureLeavesTheOldPictureWhole) {
  const std::string old = picture_of("m.mtx");
  output_of("stipple generate rmat 8 -o a.mtx");
  EXPECT_THAT(complaint_of("ulimit -f 8; stipple spy a.mtx -o p.svg"), HasSubstr("cannot write"));
  EXPECT_EQ(contents_of(folder / "p.svg"), old);
  EXPECT_THAT(folder.names(), ElementsAre("a.mtx", "m.mtx", "p.svg"));
  EXPECT_EQ(run("stipple spy m.mtx -o - | cat").out, old);
}

}  // namespace
}  // namespace stipple::test
