// One figure of the cases under one name, gathered over a part of the suite.
#pragma once

#include <cmath>
#include <span>

#include "report/row.hpp"

namespace stipple::bench {

/// A part of the suite.
struct scope {
  const char* name;
  bool (*holds)(const row&);
};

namespace scopes {

inline constexpr scope all{"all", [](const row&) { return true; }};
inline constexpr scope shapes{"shapes", [](const row& r) { return r.matrix_class == "shapes"; }};
inline constexpr scope suite{"suite", [](const row& r) { return !shapes.holds(r); }};
inline constexpr scope small{"small", [](const row& r) { return r.matrix_class == "small"; }};
inline constexpr scope tiled{"tiled", [](const row& r) { return r.matrix_class == "tiled"; }};
inline constexpr scope generated{"generated",
                                 [](const row& r) { return r.matrix_class == "generated"; }};
/// The constant values of poisson7 flatter any format that compresses values.
inline constexpr scope random_generated{
    "no poisson7", [](const row& r) { return generated.holds(r) && r.matrix != "poisson7"; }};
inline constexpr scope poisson{
    "poisson7", [](const row& r) { return generated.holds(r) && !random_generated.holds(r); }};
inline constexpr scope large{"large",
                             [](const row& r) { return suite.holds(r) && !small.holds(r); }};
inline constexpr scope regular_large{"regular large", [](const row& r) {
                                       const auto slots = r.figure("slots_per_entry");
                                       return large.holds(r) && slots && *slots <= 1.1;
                                     }};

}  // namespace scopes

/// Rows without the figure, where either side failed, are left out.
class statistics {
 public:
  statistics(std::span<const row> rows, const std::string& case_name, const std::string& key,
             const scope& part) {
    for (const auto& result : rows) {
      if (!is_under(result.case_name, case_name) || !part.holds(result)) {
        continue;
      }
      failures_ += result.failed ? 1 : 0;
      lacking_a_peer_ += result.lacks_a_peer ? 1 : 0;
      if (const auto number = result.figure(key)) {
        const auto below = result.case_name.substr(case_name.size());
        add(*number, result.matrix + ", " + result.matrix_class +
                         (below.empty() ? "" : ", " + below.substr(1)));
      }
    }
  }

  struct extreme {
    double number = 0;
    std::string where;
  };

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] int failures() const { return failures_; }
  [[nodiscard]] int lacking_a_peer() const { return lacking_a_peer_; }
  [[nodiscard]] double geometric_mean() const { return std::exp(log_sum_ / count_); }
  [[nodiscard]] const extreme& least() const { return least_; }
  [[nodiscard]] const extreme& most() const { return most_; }

 private:
  void add(double number, const std::string& where) {
    if (count_ == 0 || number < least_.number) {
      least_ = {number, where};
    }
    if (count_ == 0 || number > most_.number) {
      most_ = {number, where};
    }
    log_sum_ += std::log(number);
    ++count_;
  }

  int count_ = 0;
  int failures_ = 0;
  int lacking_a_peer_ = 0;
  double log_sum_ = 0;
  extreme least_;
  extreme most_;
};

}  // namespace stipple::bench
