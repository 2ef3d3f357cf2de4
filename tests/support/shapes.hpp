// Seeded patterns that between them reach every path of the kernels.
#pragma once

#include <array>

#include "support/oracle.hpp"

/// Shapes chosen by hand: empty, banded, with very long rows, with long runs of empty rows...
const std::vector<sparsity>& awkward_shapes();

sparsity random_shape(std::uint64_t seed);

/// A five-point stencil, which is symmetric and has sorted columns.
sparsity grid(int64_t width, int64_t height);

/// Rows of very unequal lengths, some of them thousands long.
sparsity skewed(int64_t size);

/// Bands of stencil rows and of rows with near, far and very far columns. All are sorted.
sparsity patchwork(int64_t entries);

/// Runs of one value, of a few, of hundreds, of like sizes and of any bits, which are each
/// compressed differently.
template <class T>
std::vector<T> patchwork_values(int64_t count) {
  using real = real_of<T>;
  auto values = random_values<T>(count, 6);
  const auto pool = random_values<T>(700, 7);
  std::mt19937_64 random(8);
  for (int64_t i = 0; i < count; ++i) {
    const std::array kinds{pool[0], pool[random() % 9], pool[random() % pool.size()],
                           pool[1] + values[i] / real{64},
                           values[i] * std::ldexp(real{1}, static_cast<int>(random() % 200) - 100)};
    values[i] = kinds[i / 11000 % kinds.size()];
  }
  return values;
}
