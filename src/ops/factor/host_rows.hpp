// The factorisations whose pattern grows as they go. They run on one thread of the host.
#pragma once

#include <stipple/factor.hpp>

#include "portable/factor/job.hpp"

namespace stipple::detail {

/// A square pattern from zero, whose columns strictly ascend.
struct host_rows {
  std::vector<int64_t> offsets{0};
  std::vector<int32_t> columns;

  [[nodiscard]] int64_t rows() const { return std::ssize(offsets) - 1; }
  void end_row() { offsets.push_back(std::ssize(columns)); }
};

/// The pattern of ILU(level), with every diagonal entry.
host_rows fill_to_level(const host_rows& a, int level);

template <class T>
struct host_factors {
  /// With every diagonal entry.
  host_rows pattern;
  std::vector<T> values;
  /// With a fault, the rest is unfinished.
  pivot_tally tally{};
};

template <class T>
host_factors<T> factor_by_threshold(const host_rows& a, const T* values, const ilut& limits,
                                    const pivot_rule<T>& rule);

}  // namespace stipple::detail
