// The square systems of triangular solves and factorisations.
#pragma once

#include "host_matrix.hpp"

namespace stipple::bench {

/// The leading square of a matrix, cut to a multiple of `step` rows, or its lower triangle. Each
/// row gets a real diagonal that outweighs both the row and the column, so that no solve overflows
/// and no factorisation breaks down.
host_matrix dominant_system(const host_matrix& a, bool lower_only, std::int64_t step = 1);

}  // namespace stipple::bench
