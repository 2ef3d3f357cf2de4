// A short file that promises a great deal must cost neither memory nor time.
#include <sys/resource.h>
#include <unistd.h>

#include <iostream>

#include "io/fixture.hpp"

namespace stipple::test {
namespace {

/// Beyond what the process has mapped already, which under a sanitizer is terabytes.
void cap_this_process(rlim_t bytes, rlim_t seconds) {
  rlim_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  const rlim_t space = pages * sysconf(_SC_PAGE_SIZE) + bytes;
  const rlimit memory{space, space};
  const rlimit time{seconds, seconds};
  if (setrlimit(RLIMIT_AS, &memory) != 0 || setrlimit(RLIMIT_CPU, &time) != 0) {
    throw std::runtime_error("cannot set the limits");
  }
}

struct false_promise {
  std::string text;
  bool gzipped;
  std::string refusal;
};

/// Prints and counts those that get any other answer.
int wrong_answers(const std::vector<false_promise>& promises) {
  const scratch_folder folder;
  auto ctx = context::cpu(1);
  cap_this_process(64 << 20, 2);
  int wrong = 0;
  for (const auto& [text, gzipped, refusal] : promises) {
    const fs::path path = gzipped ? folder.save_gzipped("a", text) : folder.save("a", text);
    std::string answer = "no error";
    try {
      read_matrix<double, int64_t>(ctx, path);
    } catch (const error& thrown) {
      answer = thrown.what();
    }
    if (!answer.starts_with(path.native() + refusal)) {
      std::cerr << text << answer << '\n';
      ++wrong;
    }
  }
  return wrong;
}

TEST(Limits, HeadersAreRefusedWithin64MiBAndTwoSeconds) {
  const auto listed = [](const std::string& rest) {
    return market("coordinate real general\n" + rest);
  };
  const auto by_columns = [](const std::string& sizes) {
    return "Title\n1 1 1\nPUA " + sizes + "\n(1I2) (1I2)\n 1\n";
  };
  const std::vector<false_promise> promises{
      {listed("9 9 2000000000\n"), false, ", line 2: 2000000000 entries promised, more than"},
      {listed("9 9 1000000000000000\n"), true, ", line 2: needs "},
      {listed("9223372036854775807 1 0\n"), false, ", line 2: needs "},
      {listed("1 9223372036854775808 0\n"), false, ", line 2: the number of columns"},
      {market("array real general\n40000 40000\n"), false, ", line 2: 1600000000 entries promised"},
      {market("array real symmetric\n1000000000 1000000000\n"), true, ", line 2: needs "},
      {by_columns("9 2000000000 1"), false, ", line 3: 2000000000 columns and 1 entries promised"},
      {by_columns("9 1000000000000000 1"), true, ", line 3: needs "},
      // The machine has the memory for these, and the process does not.
      {listed("9 9 20000000\n1 1 1\n"), true, ", line 3: the file ends early"},
      {market("array real general\n4000 5000\n1\n"), true, ", line 3: the file ends early"},
      {by_columns("9 20000000 20000000"), true, ", line 5: the file ends early"},
      {listed("50000000 1 0\n"), false, ": 400000008 bytes do not fit in host memory"}};
  // The child starts afresh, since other tests have left threads.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::_Exit(wrong_answers(promises)), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace stipple::test
