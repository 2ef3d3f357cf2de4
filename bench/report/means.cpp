
#include <algorithm>
#include <array>
#include <format>
#include <print>

#include "report/report.hpp"
#include "report/statistics.hpp"

namespace stipple::bench {
namespace {

constexpr std::array parts{scopes::small,     scopes::tiled,
                           scopes::generated, scopes::random_generated,
                           scopes::suite,     scopes::shapes};

void print_line(std::span<const row> rows, const std::string& case_name, const std::string& key) {
  const statistics whole(rows, case_name, key, scopes::all);
  if (whole.count() == 0) {
    return;
  }
  std::print("{:<{}}{:<12}", case_name, case_width(rows), key);
  for (const auto& part : parts) {
    const statistics found(rows, case_name, key, part);
    std::print("{:>12}", found.count() == 0 ? "-" : std::format("{:.2f}", found.geometric_mean()));
  }
  const auto& worst = key == "us" ? whole.most() : whole.least();
  std::println("{:>4}/{:<3}{:.2f} {}", whole.count(),
               std::ranges::count(rows, case_name, &row::case_name), worst.number, worst.where);
}

}  // namespace

void print_means(std::span<const row> rows) {
  std::print("\n{:<{}}", "geometric means", case_width(rows) + 12);
  for (const auto& part : parts) {
    std::print("{:>12}", part.name);
  }
  std::println("{:>6}  worst", "rows");

  std::vector<std::string> printed;
  for (const auto& result : rows) {
    if (std::ranges::find(printed, result.case_name) != printed.end()) {
      continue;
    }
    printed.push_back(result.case_name);
    for (const char* key : {"us", "ratio", "best_ratio", "graph_ratio", "mixed_ratio"}) {
      print_line(rows, result.case_name, key);
    }
  }
}

}  // namespace stipple::bench
