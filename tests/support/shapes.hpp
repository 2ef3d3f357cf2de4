// Seeded patterns that between them reach every path of the kernels.
#pragma once

#include "support/oracle.hpp"

/// Shapes chosen by hand: empty, banded, with very long rows, with long runs of empty rows...
const std::vector<sparsity>& awkward_shapes();

sparsity random_shape(std::uint64_t seed);

/// A five-point stencil, which is symmetric and has sorted columns.
sparsity grid(int64_t width, int64_t height);

/// Rows of very unequal lengths, some of them thousands long.
sparsity skewed(int64_t size);
