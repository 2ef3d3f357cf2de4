#include "peers/scipy_read.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <span>

namespace stipple::bench {
namespace {

// The build wraps scipy_read.py in a string literal, so that the program needs no file beside it.
constexpr const char* script =
#include "scipy_read.py.inc"
    ;

bool succeeds(std::vector<std::string> words) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (auto& word : words) {
    arguments.push_back(word.data());
  }
  arguments.push_back(nullptr);
  pid_t child = 0;
  if (const int code =
          posix_spawnp(&child, arguments[0], nullptr, nullptr, arguments.data(), environ)) {
    throw std::system_error(code, std::generic_category(), "cannot run " + words[0]);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

scipy_outcome time_scipy_read(const std::string& python, const std::filesystem::path& matrix,
                              const host_array<std::complex<double>>& x, std::int64_t rows,
                              double milliseconds) {
  const auto x_file = matrix.parent_path() / "x";
  const auto outcome_file = matrix.parent_path() / "outcome";
  std::ofstream(x_file, std::ios::binary)
      .write(reinterpret_cast<const char*>(x.data()), std::ssize(std::as_bytes(std::span(x))));

  const bool done =
      succeeds({python, "-c", script, matrix, x_file, outcome_file, std::to_string(milliseconds)});
  std::ifstream outcome(outcome_file, std::ios::binary);
  if (!done) {
    std::string reason;
    throw std::runtime_error(std::getline(outcome, reason) ? reason : python + " failed");
  }
  host_array<std::complex<double>> numbers(rows + 1);
  if (!outcome.read(reinterpret_cast<char*>(numbers.data()),
                    std::ssize(std::as_bytes(std::span(numbers))))) {
    throw std::runtime_error("its result has too few rows");
  }
  return {numbers.front().real(), {numbers.begin() + 1, numbers.end()}};
}

}  // namespace stipple::bench
