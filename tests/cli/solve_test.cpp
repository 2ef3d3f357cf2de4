#include <nlohmann/json.hpp>

#include "cli/shell.hpp"

namespace stipple::test {
namespace {

class Solve : public shell_test {
 protected:
  Solve() {
    folder.save("a.mtx", market("coordinate real general\n2 2 3\n1 1 2\n2 1 1\n2 2 4\n"));
    folder.save("b.mtx", market("array integer general\n2 2\n2\n9\n4\n2\n"));
  }

  /// The numbers of a Matrix Market array, after its sizes.
  std::vector<double> numbers_in(const std::string& name) {
    std::istringstream text(contents_of(folder / name));
    std::string line;
    std::getline(std::getline(text, line), line);
    return {std::istream_iterator<double>(text), {}};
  }
};

TEST_F(Solve, WritesASolutionForEachColumnAndSaysWhatItPicked) {
  using testing::DoubleNear;
  using testing::Pointwise;
  EXPECT_THAT(output_of("stipple solve a.mtx b.mtx -o x.mtx"),
              AllOf(HasSubstr("bicgstab, preconditioner ilu"), HasSubstr("converged after")));
  EXPECT_THAT(numbers_in("x.mtx"), Pointwise(DoubleNear(1e-9), {1.0, 2.0, 2.0, 0.0}));
  folder.save("z.mtx", market("array complex general\n1 2\n0 2\n4 1\n"));
  output_of("stipple solve a.mtx z.mtx -o x.mtx --method gmres --preconditioner none");
  EXPECT_THAT(numbers_in("x.mtx"), Pointwise(DoubleNear(1e-9), {0.0, 1.0, 1.0, 0.0}));
}

TEST_F(Solve, ReportsInJsonAndPlots) {
  output_of("stipple generate poisson7 8 -o 'a<b>.mtx'");
  const auto report = nlohmann::json::parse(
      output_of("stipple solve 'a<b>.mtx' --json --tolerance 1e-4 --plot h.svg"));
  EXPECT_EQ(report.at("converged"), true);
  EXPECT_EQ(report.at("method"), "cg");
  EXPECT_NEAR(report.at("residual").get<double>(), 5e-5, 4.9e-5);
  EXPECT_GT(report.at("setup_s").get<double>() * report.at("solve_s").get<double>(), 0);
  const std::string picture = contents_of(folder / "h.svg");
  EXPECT_THAT(picture, AllOf(HasSubstr("a&lt;b&gt;.mtx"), HasSubstr(">1e-4<")));
  EXPECT_EQ(std::ranges::count(picture.substr(picture.find("points=")), ','),
            report.at("iterations").get<int>() + 1);
}

TEST_F(Solve, ANameOrACommentStaysTextInJsonAndPictures) {
  using testing::Not;
  folder.save("\",\"x\":\\<b>]]>&é\xff\x1b\n{}.in",
              market("coordinate real general\n%\"}</title><b>\xff\x1b\n1 1 1\n1 1 2\n"));
  for (const std::string command : {"info", "solve"}) {
    const auto report = nlohmann::json::parse(output_of("stipple " + command + " *.in --json"));
    EXPECT_EQ(report.at("file"), "\",\"x\":\\<b>]]>&é\uFFFD\x1b\n{}.in");
    EXPECT_FALSE(report.contains("x"));
  }
  for (const std::string command : {"solve *.in --plot p.svg", "spy *.in -o p.svg"}) {
    EXPECT_THAT(output_of("stipple " + command), Not(HasSubstr("\x1b")));
    EXPECT_THAT(contents_of(folder / "p.svg"),
                AllOf(HasSubstr("<title>\",\"x\":\\&lt;b&gt;]]&gt;&amp;é\uFFFD??{}.in</title>"),
                      Not(HasSubstr("<b>")), Not(HasSubstr("\xff")), Not(HasSubstr("\x1b"))));
  }
}

TEST_F(Solve, TakesEachPreconditionerByName) {
  output_of("stipple generate poisson7 8 -o p.mtx");
  for (const std::string name :
       {"block-jacobi", "chebyshev", "gauss-seidel", "approximate-inverse"}) {
    EXPECT_THAT(output_of("stipple solve p.mtx --preconditioner " + name),
                HasSubstr("cg, preconditioner " + name));
  }
  EXPECT_THAT(output_of("stipple solve p.mtx --preconditioner amg"), HasSubstr(" levels, with 1."));
  EXPECT_THAT(complaint_of("stipple solve p.mtx --preconditioner operator", 2),
              HasSubstr("--preconditioner"));
}

TEST_F(Solve, NotConvergingHasItsOwnStatus) {
  output_of("stipple generate poisson7 8 -o p.mtx");
  const auto result = run("stipple solve p.mtx --max-iterations 2 --json -o -");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.out, HasSubstr("array real general\n512 1\n"));
  EXPECT_THAT(result.err, AllOf(HasSubstr("\"converged\":false"),
                                HasSubstr("stipple: not converged: iteration-cap")));
}

TEST_F(Solve, NamesWhatIsWrong) {
  folder.save("holed.mtx", market("coordinate real general\n3 3 2\n1 1 1\n3 3 1\n"));
  EXPECT_THAT(complaint_of("stipple solve holed.mtx"), HasSubstr("row 2 is empty"));
  EXPECT_THAT(complaint_of("stipple solve holed.mtx b.mtx"), HasSubstr("needs 3 rows"));
  EXPECT_THAT(complaint_of("stipple solve m.mtx --method cg"), HasSubstr("only LSQR"));
  EXPECT_THAT(complaint_of("stipple solve a.mtx --method lu", 2), HasSubstr("--method"));
  EXPECT_THAT(complaint_of("stipple solve a.mtx --tolerance -1", 2), HasSubstr("--tolerance"));
}

}  // namespace
}  // namespace stipple::test
