#include "report/report.hpp"

#include <array>
#include <format>
#include <nlohmann/json.hpp>
#include <print>
#include <ranges>

namespace stipple::bench {
namespace {

struct column {
  const char* title;
  const char* key;
  int width;
  int decimals;
};

constexpr std::array<column, 12> columns{{{"us", "us", 9, 1},
                                          {"peer us", "peer_us", 9, 1},
                                          {"ratio", "ratio", 6, 2},
                                          {"floor", "floor_share", 6, 2},
                                          {"graph", "graph_ratio", 6, 2},
                                          {"mixed", "mixed_ratio", 6, 2},
                                          {"best", "best_ratio", 6, 2},
                                          {"setup", "setup_products", 6, 0},
                                          {"first", "first_setup_products", 6, 0},
                                          {"update", "update_products", 7, 0},
                                          {"packed", "packed_share", 7, 2},
                                          {"scratch", "scratch_share", 8, 2}}};

constexpr const char* label_format = "{:<{}}{:<20.19}{:<6.5}";

std::size_t width_for(std::size_t longest_name) {
  return std::max<std::size_t>(longest_name, 16) + 1;
}

void derive_ratios(row& result) {
  result.divide("ratio", "peer_us", "us");
  result.divide("best_ratio", "best_peer_us", "us");
  result.divide("graph_ratio", "peer_graph_us", "graph_us");
  result.divide("mixed_ratio", "peer_mixed_us", "mixed_us");
  result.divide("floor_share", "floor_us", "us");
  result.divide("setup_products", "setup_us", "peer_us");
  result.divide("first_setup_products", "first_setup_us", "peer_us");
  result.divide("update_products", "update_us", "peer_us");
}

std::string joined_notes(const row& result) {
  return result.notes | std::views::join_with(std::string_view("; ")) |
         std::ranges::to<std::string>();
}

std::string table_line(const row& result, std::size_t name_width) {
  auto line =
      std::format(label_format, result.case_name, name_width, result.matrix, result.matrix_class);
  for (const auto& [title, key, width, decimals] : columns) {
    const auto number = result.figure(key);
    line +=
        number ? std::format(" {:{}.{}f}", *number, width - 1, decimals) : std::string(width, ' ');
  }
  line.erase(line.find_last_not_of(' ') + 1);
  return result.notes.empty() ? line : line + "  " + joined_notes(result);
}

std::string json_line(const row& result) {
  nlohmann::ordered_json object{{"case", result.case_name},
                                {"matrix", result.matrix},
                                {"class", result.matrix_class},
                                {"device", result.device},
                                {"hardware", result.hardware},
                                {"type", std::string(1, result.type)},
                                {"nnz", result.nnz}};
  for (const char* key : {"us", "setup_us", "bytes", "floor_us", "peer", "peer_us", "error"}) {
    object[key] = nullptr;
  }
  if (!result.peer.empty()) {
    object["peer"] = result.peer;
  }
  for (const auto& [key, number] : result.figures) {
    object[key] = number;
  }
  if (const auto bytes = result.figure("bytes")) {
    object["bytes"] = static_cast<std::int64_t>(*bytes);
  }
  object["failed"] = result.failed;
  if (!result.notes.empty()) {
    object["note"] = joined_notes(result);
  }
  // A file's name need not be UTF-8.
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

std::size_t case_width(std::span<const row> rows) {
  std::size_t longest = 0;
  for (const auto& result : rows) {
    longest = std::max(longest, result.case_name.size());
  }
  return width_for(longest);
}

report::report(const options& chosen, std::size_t longest_name)
    : case_width_(width_for(longest_name)), json_path_(chosen.json) {
  if (!json_path_.empty()) {
    json_.open(json_path_);
    if (!json_) {
      throw std::runtime_error("cannot write " + json_path_);
    }
  }
  std::print(label_format, "case", case_width_, "matrix", "class");
  for (const auto& entry : columns) {
    std::print("{:>{}}", entry.title, entry.width);
  }
  std::println("");
}

void report::add(row result) {
  derive_ratios(result);
  std::println("{}", table_line(result, case_width_));
  std::fflush(stdout);
  if (json_.is_open() && !(json_ << json_line(result) << '\n' << std::flush)) {
    throw std::runtime_error("cannot write " + json_path_);
  }
  rows_.push_back(std::move(result));
}

}  // namespace stipple::bench
