// The subcommands. Each prints its report, or throws.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stipple/solve.hpp>
#include <string>
#include <utility>

#include "storage.hpp"

namespace stipple::cli {

enum class device_choice : std::uint8_t { automatic, cpu, cuda };
enum class value_type : std::uint8_t { s, d, c, z };

/// From a table in the order of an enumeration.
template <class Table, class Choice>
auto& member_for(Table& table, Choice choice) {
  return table[std::to_underlying(choice)];
}

struct info_arguments {
  std::string matrix;
  bool json = false;
};

enum class ordering : std::uint8_t { rcm, colour };

struct spy_arguments {
  std::string matrix;
  std::optional<std::string> output;
  std::optional<ordering> reorder;
};

struct generate_arguments {
  std::string kind;
  std::int64_t size = 0;
  std::string output;
};

struct convert_arguments {
  std::string input;
  std::string output;
};

struct other_ranks;

enum class partition : std::uint8_t { metis, blocks };

/// What stipple-mpi takes besides.
struct sharing_arguments {
  cli::partition partition = partition::metis;
  std::optional<int> overlap;
};

struct multiply_arguments {
  std::string matrix;
  std::optional<std::string> factor;
  std::optional<std::string> output;
  bool transpose = false;
  bool adjoint = false;
  std::optional<value_type> type;
  storage_choice storage;
  /// Only in stipple-mpi.
  const other_ranks* ranks = nullptr;
};

/// A position in preconditioner_names.
enum class preconditioner_choice : std::uint8_t { automatic };

struct solve_arguments {
  std::string matrix;
  std::optional<std::string> right_side;
  std::optional<std::string> output;
  std::optional<std::string> plot;
  stipple::method method = method::automatic;
  preconditioner_choice preconditioner = preconditioner_choice::automatic;
  std::optional<double> tolerance;
  std::int64_t max_iterations = solve_options<double>{}.max_iterations;
  bool json = false;
  /// Only in stipple-mpi.
  const other_ranks* ranks = nullptr;
};

/// Thrown once the report has been printed.
struct not_converged : std::runtime_error {
  using std::runtime_error::runtime_error;
};

void run(const info_arguments& arguments, device_choice device);
void run(const spy_arguments& arguments, device_choice device);
void run(const generate_arguments& arguments, device_choice device);
void run(const convert_arguments& arguments, device_choice device);
void run(const multiply_arguments& arguments, device_choice device);
void run(const solve_arguments& arguments, device_choice device);

}  // namespace stipple::cli
