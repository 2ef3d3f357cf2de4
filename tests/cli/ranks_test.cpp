// stipple-mpi, beside stipple.
#include <nlohmann/json.hpp>

#include "cli/shell.hpp"

namespace stipple::test {
namespace {

class OnRanks : public shell_test {
 protected:
  static std::string launched(const std::string& words) {
    return std::format(
        "OMPI_MCA_mpi_yield_when_idle=1 LSAN_OPTIONS=detect_leaks=0 mpirun --quiet "
        "--oversubscribe {} -np 3 stipple-mpi {}",
        geteuid() == 0 ? "--allow-run-as-root" : "", words);
  }
};

TEST_F(OnRanks, AProductIsThatOfOneProcess) {
  folder.save("b.mtx", market("array real general\n3 2\n1\n2\n3\n4\n5\n6\n"));
  EXPECT_THAT(output_of(launched("multiply m.mtx b.mtx --transpose --type s -o spread.mtx")),
              AllOf(HasSubstr("3 ranks of"), HasSubstr("passed")));
  output_of(
      "stipple multiply m.mtx b.mtx --transpose --type s -o alone.mtx && cmp alone.mtx spread.mtx");
}

TEST_F(OnRanks, AProductTakesAFormatOrASparseFactor) {
  for (const char* const words :
       {"m.mtx --format gebsr:2x1", "m.mtx m.mtx --adjoint --type z --format bsr:2"}) {
    EXPECT_THAT(output_of(launched(std::format("multiply {} -o spread.mtx", words))),
                HasSubstr("passed"));
    output_of(std::format("stipple multiply {} -o alone.mtx && cmp alone.mtx spread.mtx", words));
  }
}

TEST_F(OnRanks, ASolveIsReportedOnce) {
  output_of("stipple generate poisson7 12 -o a.mtx");
  const auto report = nlohmann::json::parse(
      output_of(launched("solve a.mtx --preconditioner ic0 --overlap 1 --json -o x.mtx")));
  EXPECT_EQ(report["ranks"], 3);
  EXPECT_EQ(report["preconditioner"], "ic0");
  EXPECT_THAT(output_of("stipple multiply a.mtx x.mtx --type s -o - 2>/dev/null | tail -n 1"),
              ContainsRegex("^(1|1\\.00000.*|0\\.99999.*)\n"));
}

TEST_F(OnRanks, FaultsEndAllRanksAlike) {
  EXPECT_THAT(complaint_of(launched("solve missing.mtx")), HasSubstr("missing.mtx"));
  EXPECT_THAT(complaint_of(launched("solve m.mtx --method cg")), HasSubstr("only LSQR"));
  EXPECT_THAT(complaint_of(launched("info m.mtx"), 2), HasSubstr("see stipple-mpi --help"));
}

}  // namespace
}  // namespace stipple::test
