#include <cstdio>

#include "cases.hpp"

int main(int argc, char** argv) {
  try {
    stipple::bench::options chosen;
    if (const auto status = stipple::bench::parse_command_line(argc, argv, chosen)) {
      return *status;
    }
    if (stipple::bench::run_benchmark(chosen)) {
      return 0;
    }
    std::fputs("stipple-bench: some cases failed\n", stderr);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "stipple-bench: %s\n", failure.what());
  }
  return 1;
}
