// The command line of stipple-bench.
#pragma once

#include <complex>
#include <cstdint>
#include <optional>
#include <stipple/any.hpp>
#include <string>
#include <vector>

namespace stipple::bench {

/// The defaults are those that the targets assume.
struct options {
  std::vector<std::string> cases;
  std::vector<std::string> matrices;
  /// Empty selects the suite's classes, and an empty `only` every matrix.
  std::vector<std::string> classes;
  std::vector<std::string> only;
  std::string device = "auto";
  std::string json;
  char type = 'd';
  char op = 'n';
  std::complex<double> alpha = 1;
  std::complex<double> beta = 0;
  int base = 0;
  int index_bits = 32;
  block_shape block{3, 3};
  order dense_order = order::by_row;
  bool misaligned = false;
  bool peers = true;
  std::int64_t tiled_entries = 30'000'000;
  /// Time spent on the timed calls of one measurement, if not the device's default.
  std::optional<double> milliseconds;
  std::string python = "python3";

  [[nodiscard]] bool is_complex() const { return type == 'c' || type == 'z'; }
};

/// Fills `chosen`, or returns the exit status after printing help or a usage error.
std::optional<int> parse_command_line(int argc, const char* const* argv, options& chosen);

}  // namespace stipple::bench
