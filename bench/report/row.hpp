// The outcome of one case on one matrix.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace stipple::bench {

/// Whether `request` is the case's name, in full or up to a slash.
inline bool is_under(const std::string& name, const std::string& request) {
  return name == request || name.starts_with(request.ends_with('/') ? request : request + '/');
}

struct row {
  std::string case_name;
  std::string matrix;
  std::string matrix_class;
  std::string device;
  std::string hardware;
  char type = 'd';
  std::int64_t nnz = 0;
  std::string peer;
  /// Every number, under its JSON key. docs/benchmark.md defines them.
  std::map<std::string, double> figures;
  std::vector<std::string> notes;
  /// Stipple threw or gave a wrong result. A refusal or a peer's failure is only a note.
  bool failed = false;
  /// A peer that was missing or failed might have been the fastest.
  bool lacks_a_peer = false;

  [[nodiscard]] std::optional<double> figure(const std::string& key) const {
    const auto found = figures.find(key);
    return found == figures.end() ? std::nullopt : std::optional(found->second);
  }

  /// Sets `key` to the quotient of two figures, if both are there.
  void divide(const std::string& key, const std::string& above, const std::string& below) {
    if (figure(above) && figure(below).value_or(0) > 0) {
      figures[key] = figures[above] / figures[below];
    }
  }
};

}  // namespace stipple::bench
