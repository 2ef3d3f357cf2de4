// The speed that Stipple is to reach, as data.

#include <algorithm>
#include <format>

#include "report/report.hpp"
#include "report/statistics.hpp"

namespace stipple::bench {
namespace {

enum class rule : std::uint8_t { mean_at_least, each_at_least, each_at_most };

struct target {
  std::string device;
  std::string case_name;
  std::string key;
  scope part;
  rule kind;
  double limit;
};

std::vector<target> product_and_read_targets() {
  using enum rule;
  using namespace scopes;
  return {{"cuda", "spmv/optimized", "ratio", suite, mean_at_least, 2.0},
          {"cuda", "spmv/optimized", "ratio", small, mean_at_least, 2.4},
          {"cuda", "spmv/optimized", "ratio", tiled, mean_at_least, 1.7},
          {"cuda", "spmv/optimized", "ratio", generated, mean_at_least, 1.8},
          {"cuda", "spmv/optimized", "ratio", random_generated, mean_at_least, 1.5},
          {"cuda", "spmv/optimized", "ratio", suite, each_at_least, 1.0},
          {"cuda", "spmv/optimized", "best_ratio", suite, mean_at_least, 1.5},
          {"cuda", "spmv/optimized", "best_ratio", suite, each_at_least, 1.0},
          {"cuda", "spmv/optimized", "setup_products", large, each_at_most, 100},
          {"cuda", "spmv/optimized", "update_products", large, each_at_most, 20},
          {"cuda", "spmv/optimized", "packed_share", large, each_at_most, 1.1},
          {"cuda", "spmv/optimized", "scratch_share", large, each_at_most, 2.0},
          {"cuda", "spmv/csr", "ratio", small, mean_at_least, 1.7},
          {"cuda", "spmv/csr", "ratio", tiled, mean_at_least, 1.2},
          {"cuda", "spmv/csr", "ratio", generated, mean_at_least, 1.2},
          {"cuda", "spmv/csr", "ratio", suite, each_at_least, 0.95},
          {"cuda", "spmv/coo", "ratio", small, mean_at_least, 1.7},
          {"cuda", "spmv/coo", "ratio", tiled, mean_at_least, 1.2},
          {"cuda", "spmv/coo", "ratio", generated, mean_at_least, 1.2},
          {"cuda", "spmv/coo", "ratio", suite, each_at_least, 0.95},
          {"cuda", "spmv/ell", "floor_share", regular_large, mean_at_least, 0.9},
          {"cuda", "spmv-t/optimized", "ratio", suite, mean_at_least, 3.0},
          {"cuda", "spmv-t/optimized", "ratio", suite, each_at_least, 1.0},
          {"cuda", "spmv-t/optimized", "setup_products", large, each_at_most, 100},
          {"cuda", "spmv-t/optimized", "update_products", large, each_at_most, 20},
          {"cuda", "spmv-t/optimized", "packed_share", large, each_at_most, 1.1},
          {"cuda", "spmv-t/optimized", "scratch_share", large, each_at_most, 2.0},
          {"cuda", "spmv-t/csr", "ratio", suite, mean_at_least, 1.0},
          {"cuda", "spmv-t/csr", "ratio", suite, each_at_least, 0.95},
          {"cuda", "spmv-t/ell", "ratio", suite, mean_at_least, 1.0},
          {"cuda", "spmv-t/ell", "ratio", suite, each_at_least, 0.95},
          {"cpu", "spmv/optimized", "ratio", suite, mean_at_least, 1.5},
          {"cpu", "spmv/optimized", "ratio", suite, each_at_least, 1.0},
          {"cpu", "spmv/optimized", "packed_share", large, each_at_most, 1.1},
          {"cpu", "spmv/optimized", "scratch_share", large, each_at_most, 2.0},
          {"cpu", "spmv/csr", "ratio", suite, mean_at_least, 1.0},
          {"cpu", "spmv/csr", "ratio", suite, each_at_least, 0.95},
          {"cpu", "read", "ratio", suite, mean_at_least, 1.5},
          {"cpu", "read", "ratio", suite, each_at_least, 0.95}};
}

/// Products that scatter have none.
void add_format_targets(std::vector<target>& list) {
  for (const char* name :
       {"spmv/coo-bare", "spmv/interleaved-coo", "spmv/pitched-ell", "spmv/sliced-ell",
        "spmv/hacked-ell", "spmv/hyb", "spmv/bsr/by-row", "spmv/bsr/by-column", "spmv/blocked-ell",
        "spmv/dia", "spmv/sliced-dia", "spmv/dense", "spmv-t/csc", "spmv-t/bsc", "spmv-t/dia",
        "spmv-t/dense"}) {
    list.push_back({"cuda", name, "floor_share", scopes::regular_large, rule::mean_at_least, 0.85});
  }
  for (const char* name : {"spmv/coo-bare", "spmv/sliced-ell", "spmv/bsr/by-row",
                           "spmv/bsr/by-column", "spmv-t/csc"}) {
    list.push_back({"cuda", name, "ratio", scopes::suite, rule::each_at_least, 1.0});
  }
}

void add_conversion_targets(std::vector<target>& list) {
  using enum rule;
  using namespace scopes;
  struct ratios {
    const char* name;
    double gpu_mean;
    double gpu_least = 0;
  };
  for (const auto& [name, gpu_mean, gpu_least] : {ratios{"convert/gebsr-gebsr", 20, 5},
                                                  {"convert/csr-gebsr", 20, 5},
                                                  {"convert/gebsr-csr", 1},
                                                  {"convert/csr-csc", 2},
                                                  {"convert/coo-csr", 1.3},
                                                  {"convert/csr-coo", 1.3},
                                                  {"assemble", 4}}) {
    list.push_back({"cuda", name, "ratio", generated, mean_at_least, gpu_mean});
    if (gpu_least > 0) {
      list.push_back({"cuda", name, "ratio", generated, each_at_least, gpu_least});
    }
    list.push_back({"cuda", name, "ratio", suite, each_at_least, 1.0});
    list.push_back({"cpu", name, "ratio", generated, mean_at_least, 2.0});
    list.push_back({"cpu", name, "ratio", suite, each_at_least, 1.0});
  }
  for (const char* name : {"convert/ell-csr", "convert/csr-ell", "refill/shuffled",
                           "refill/inserted", "refill/local"}) {
    list.push_back({"cuda", name, "floor_share", generated, mean_at_least, 0.5});
  }
  for (const char* device : {"cuda", "cpu"}) {
    for (const char* name : {"convert", "assemble", "refill"}) {
      list.push_back({device, name, "scratch_share", suite, each_at_most, 2.0});
    }
  }
}

/// Of products with a matrix, and sums. The means hold in double, and those of spmm in float too.
void add_matrix_product_targets(std::vector<target>& list, char type) {
  using enum rule;
  using scopes::suite;
  const auto add = [&](const char* device, const std::string& name, double mean, bool in_float) {
    if (type == 'd' || (type == 's' && in_float)) {
      list.push_back({device, name, "ratio", suite, mean_at_least, mean});
    }
    list.push_back({device, name, "ratio", suite, each_at_least,
                    device == std::string_view("cpu") ? 0.9 : 1.0});
  };
  for (const std::string width : {"4", "16", "64", "256"}) {
    add("cuda", "spmm/" + width, 2, true);
    add("cpu", "spmm/" + width, 1.5, true);
    add("cuda", "sddmm/" + width, 2, false);
    if (type == 'd') {
      list.push_back({"cpu", "sddmm/" + width, "floor_share", suite, mean_at_least, 0.5});
    }
  }
  for (const auto& [name, gpu_mean] : {std::pair{"spgemm", 4}, {"spgemm-reuse", 2}, {"add", 4}}) {
    add("cuda", name, gpu_mean, false);
    add("cpu", name, 1.5, false);
  }
  for (const char* device : {"cuda", "cpu"}) {
    list.push_back({device, "spgemm", "scratch_share", suite, each_at_most, 2.0});
  }
}

void add_triangular_targets(std::vector<target>& list) {
  using enum rule;
  using scopes::suite;
  const auto add = [&](const char* device, const char* name, double mean) {
    list.push_back({device, name, "ratio", suite, mean_at_least, mean});
    list.push_back({device, name, "ratio", suite, each_at_least, 1.0});
  };
  add("cuda", "trsv/solve", 2);
  add("cuda", "trsv/analysis", 2);
  add("cpu", "trsv/solve", 1.3);
  for (const char* name : {"ilu0/csr", "ic0/csr", "ilu0/bsr", "ic0/bsr"}) {
    add("cuda", name, 2);
    add("cpu", name, 1.3);
  }
  for (const char* device : {"cuda", "cpu"}) {
    add(device, "trsv/inspected", 1);
    list.push_back({device, "trsv", "plan_share", suite, each_at_most, 1.5});
  }
}

void add_banded_targets(std::vector<target>& list) {
  list.push_back({"cuda", "tridiagonal", "ratio", scopes::generated, rule::mean_at_least, 2.0});
  list.push_back({"cuda", "tridiagonal", "ratio", scopes::suite, rule::each_at_least, 1.0});
}

/// These cases are in double whatever the type.
void add_solver_targets(std::vector<target>& list) {
  using enum rule;
  using namespace scopes;
  list.insert(list.end(), {{"cuda", "cg", "ratio", suite, mean_at_least, 2.5},
                           {"cuda", "cg", "ratio", suite, each_at_least, 1.4},
                           {"cuda", "solve", "ratio", suite, mean_at_least, 3.0},
                           {"cuda", "solve", "ratio", poisson, each_at_least, 5.0},
                           {"cpu", "solve", "ratio", suite, mean_at_least, 2.0}});
  for (const char* device : {"cuda", "cpu"}) {
    list.push_back({device, "multigrid", "growth", suite, each_at_most, 1.5});
    list.push_back({device, "multigrid", "complexity", suite, each_at_most, 1.7});
  }
}

std::vector<target> targets_in_double() {
  auto list = product_and_read_targets();
  add_banded_targets(list);
  add_format_targets(list);
  add_conversion_targets(list);
  add_triangular_targets(list);
  return list;
}

/// In float and complex, a case that has a ratio to reach in double is nowhere to be slower.
std::vector<target> targets_in_other_types() {
  std::vector<target> list;
  for (auto goal : targets_in_double()) {
    if (goal.key == "ratio" && goal.kind == rule::each_at_least) {
      goal.limit = 1.0;
      list.push_back(goal);
    }
  }
  return list;
}

/// Empty if no row bears on the target.
std::string target_line(const target& goal, std::span<const row> rows) {
  const statistics found(rows, goal.case_name, goal.key, goal.part);
  const auto bears_on_it = [&](const row& result) {
    return is_under(result.case_name, goal.case_name) && result.device == goal.device;
  };
  if (found.count() == 0 || std::ranges::none_of(rows, bears_on_it)) {
    return "";
  }
  const bool is_mean = goal.kind == rule::mean_at_least;
  const bool is_ceiling = goal.kind == rule::each_at_most;
  const auto& worst = is_ceiling ? found.most() : found.least();
  const double measured = is_mean ? found.geometric_mean() : worst.number;
  std::string verdict =
      (is_ceiling ? measured <= goal.limit : measured >= goal.limit) ? "met" : "MISSED";
  if (found.failures() > 0) {
    verdict = std::format("MISSED: {} FAILED", found.failures());
  } else if (goal.key.ends_with("ratio") && found.lacking_a_peer() > 0) {
    verdict += std::format(", but {} lack a peer", found.lacking_a_peer());
  }
  return std::format("{:<{}}{:<16}{:<14}{} {}{:>7.2f}{:>9.2f}{:>5}  {}{}\n", goal.case_name,
                     case_width(rows), goal.key, goal.part.name, is_mean ? "mean" : "each",
                     is_ceiling ? "<=" : ">=", goal.limit, measured, found.count(), verdict,
                     is_mean ? "" : " (" + worst.where + ")");
}

}  // namespace

std::string targets_table(std::span<const row> rows, char type) {
  std::string lines;
  auto goals = type == 'd' ? targets_in_double() : targets_in_other_types();
  add_matrix_product_targets(goals, type);
  add_solver_targets(goals);
  for (const char* device : {"cuda", "cpu"}) {
    goals.push_back({device, "c-overhead", "extra_us", scopes::suite, rule::each_at_most, 0.3});
  }
  for (const row& result : rows) {
    if (!std::ranges::any_of(goals, [&](const target& goal) {
          return goal.case_name == result.case_name && goal.part.holds == scopes::shapes.holds;
        })) {
      goals.push_back(
          {result.device, result.case_name, "ratio", scopes::shapes, rule::each_at_least, 0.9});
    }
  }
  for (const auto& goal : goals) {
    lines += target_line(goal, rows);
  }
  if (lines.empty()) {
    return "";
  }
  return std::format("\n{:<{}}{:>7}{:>9}{:>5}\n{}", "targets", case_width(rows) + 37, "target",
                     "measured", "rows", lines);
}

}  // namespace stipple::bench
