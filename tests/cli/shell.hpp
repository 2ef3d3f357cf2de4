// Runs the command as a user does: from a shell, in a folder of files.
#pragma once

#include <sys/wait.h>

#include <algorithm>
#include <format>

#include "io/files.hpp"

namespace stipple::test {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;

struct outcome {
  int status;
  std::string out;
  std::string err;
};

class shell_test : public testing::Test {
 protected:
  shell_test() {
    folder.save("m.mtx", market("coordinate real general\n3 4 4\n1 1 2\n1 3 1\n3 2 3\n3 4 4\n"));
  }

  /// The command is found beside this program, wherever the two have been copied.
  outcome run(const std::string& script) const {
    const std::string line =
        std::format("cd '{0}' && PATH='{1}':$PATH && ({2}\n) </dev/null >'{3}/out' 2>'{3}/err'",
                    folder.path().native(), fs::canonical("/proc/self/exe").parent_path().native(),
                    script, streams_.path().native());
    const int status = std::system(line.c_str());
    return {WEXITSTATUS(status), contents_of(streams_ / "out"), contents_of(streams_ / "err")};
  }

  /// Standard output of a script that must succeed with nothing on standard error.
  std::string output_of(const std::string& script) const {
    const outcome result = run(script);
    EXPECT_EQ(result.status, 0) << script;
    EXPECT_EQ(result.err, "") << script;
    return result.out;
  }

  /// The one line with which a script must fail.
  std::string complaint_of(const std::string& script, int status = 1) const {
    const outcome result = run(script);
    EXPECT_EQ(result.status, status) << script;
    EXPECT_EQ(result.out, "") << script;
    EXPECT_THAT(result.err, testing::MatchesRegex("stipple: [^\n]+\n")) << script;
    return result.err;
  }

  scratch_folder folder;

 private:
  scratch_folder streams_;
};

}  // namespace stipple::test
