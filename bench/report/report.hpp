// The table on standard output and the JSON lines.
#pragma once

#include <fstream>
#include <span>

#include "options.hpp"
#include "report/row.hpp"

namespace stipple::bench {

class report {
 public:
  /// Opens the JSON file, if one is wanted, and prints the table's head.
  report(const options& chosen, std::size_t longest_name);

  /// Derives the ratios, and writes the row at once: a run that is cut short keeps what it has.
  void add(row result);

  [[nodiscard]] std::span<const row> rows() const { return rows_; }

 private:
  std::size_t case_width_;
  std::string json_path_;
  std::ofstream json_;
  std::vector<row> rows_;
};

/// The width of a column of case names.
std::size_t case_width(std::span<const row> rows);

/// Geometric means of each case's ratios by class, and its worst matrix.
void print_means(std::span<const row> rows);

/// Each target that the rows bear on, beside its measured figure. Empty if there is none.
std::string targets_table(std::span<const row> rows, char type);

}  // namespace stipple::bench
