// The registry of cases.
#pragma once

#include "machine/machine.hpp"
#include "report/report.hpp"
#include "suite.hpp"

namespace stipple::bench {

/// One matrix of the suite, with all that a case needs to run on it.
struct workbench {
  const options& chosen;
  machine& device;
  /// The CPU, which may be `device` too.
  machine& host;
  const suite_member& member;
  const host_matrix& matrix;
  report& output;

  [[nodiscard]] double milliseconds_on(const machine& timed) const {
    return chosen.milliseconds.value_or(timed.milliseconds());
  }

  /// Refuses the row if its operands would take over a quarter of the device's memory.
  void refuse_unless_fits(std::size_t bytes) const;

  /// How many copies of a tiled matrix a heavier operation takes, if each needs `bytes` and is as
  /// much work as `entries` of those that --entries counts. At least one.
  [[nodiscard]] std::int64_t copies_within(std::size_t bytes, std::int64_t entries) const;

  /// Runs `fill` on a new row and reports it. An exception becomes a note in the row.
  void run_case(const std::string& name, const std::function<void(row&)>& fill) const;
};

/// Cases that share operands, a reference result and their peers' times.
struct family {
  std::vector<std::string> cases;
  /// Runs some of `cases` on one matrix.
  void (*run)(const workbench& bench, std::span<const std::string> cases);
  /// Takes the generated matrices at their smaller sizes.
  bool heavy = false;
  /// If there are any, they take the place of the suite, and come with no matrix.
  std::vector<suite_member> own_members;
  /// In place of `heavy`: the size at which it takes a member, or nothing to skip it.
  std::optional<std::int64_t> (*size_for)(const suite_member& member, machine& device) = nullptr;
};

family spmv_family();
family transposed_spmv_family();
family conversion_family();
family dense_product_family();
family combination_family();
family triangular_family();
family factor_family();
family cg_family();
family solve_family();
family multigrid_family();
family read_family();
family ordering_family();
family tridiagonal_family();
family tridiagonal_columns_family();
family pentadiagonal_family();
family c_interface_family();
family c_overhead_family();

const std::vector<family>& families();

/// The family's cases that `requests` name, in full or up to a slash.
std::vector<std::string> select_cases(const family& group, std::span<const std::string> requests);

/// Whether `request` selects any case.
bool is_case(const std::string& request);

/// Runs the chosen cases on the chosen matrices and prints the report. Returns whether every result
/// of Stipple's was right.
bool run_benchmark(const options& chosen);

}  // namespace stipple::bench
