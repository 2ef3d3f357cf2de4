// The lines that the C interface logs are commands that the benchmark takes.
#include <unistd.h>
#include <wordexp.h>

#include <fstream>
#include <set>

#include "c/valid_call.hpp"
#include "options.hpp"

namespace {

TEST(BenchLog, EachLineIsACommand) {
  const std::string path = testing::TempDir() + std::format("stipple-bench-log-{}", getpid());
  setenv("STIPPLE_LAYER", "2", 1);
  setenv("STIPPLE_LOG_BENCH_PATH", path.c_str(), 1);
  stipple_handle handle = nullptr;
  OK(stipple_create_host_handle(&handle));
  unsetenv("STIPPLE_LAYER");
  for (const listed_routine* routine = listed_routines; routine->name != nullptr; ++routine) {
    valid_call call(*routine, handle);
    call.run(call.parameters);
  }
  OK(stipple_destroy_handle(handle));

  std::set<std::string> lines;
  std::ifstream log(path);
  for (std::string line; std::getline(log, line);) {
    lines.insert(line.replace(line.find("A.mtx"), std::strlen("A.mtx"), "."));
  }
  std::remove(path.c_str());
  EXPECT_GT(lines.size(), 150);
  for (const std::string& line : lines) {
    wordexp_t words;
    ASSERT_EQ(wordexp(line.c_str(), &words, WRDE_NOCMD), 0) << line;
    stipple::bench::options chosen;
    EXPECT_FALSE(parse_command_line(static_cast<int>(words.we_wordc), words.we_wordv, chosen))
        << line;
    wordfree(&words);
  }
}

}  // namespace
