// The first step of building strips: which sums each row gets, and which sums each strip.
#pragma once

#include <vector>

#include "portable/strips/strips.hpp"

namespace stipple::detail::strips {

/// A row's entries go to its sums in turn.
struct cutting {
  /// The most entries that one sum gets.
  int most_terms = 0;
  /// Of each row, and then their number.
  index_buffer first_sums;
  int64_t sum_count = 0;
  std::vector<strip> strips;
};

/// Waits.
template <class Executor>
cutting cut_strips(Executor& ex, const csr_pattern& a, const shape& sizes);

}  // namespace stipple::detail::strips
