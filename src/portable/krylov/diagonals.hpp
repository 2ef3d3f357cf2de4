// What a solve needs to know of a matrix's rows.
#pragma once

#include "core/scalar.hpp"
#include "exec/executor.hpp"

namespace stipple::detail {

struct row_summary {
  /// Each is the number of rows if there is none.
  int64_t first_empty = 0;
  int64_t first_without_diagonal = 0;
  // In a distributed matrix, the rest are of all ranks.
  bool full_diagonal = false;
  /// Of the diagonal's real parts.
  bool all_positive = false;
  bool all_negative = false;
  /// Of the rows' sums of magnitudes; the least is among those that are not zero.
  double largest_sum = 0;
  double least_sum = 0;
  /// Gershgorin's bound on the eigenvalues, once each row is divided by its diagonal.
  double radius = 0;
};

/// Writes each row's diagonal and its sum of magnitudes, with one for each that is zero. `a` has no
/// repeats. The sums may start from what they hold. Waits.
template <class Executor, class T>
row_summary summarise_rows(Executor& ex, const csr_pattern& a, const T* values, T* diagonal,
                           T* sums, bool adds_to_sums);

/// The sizes of a node that a matrix is tried for.
inline constexpr int node_size_count = 4;

STIPPLE_SHARED inline int node_size(int64_t number) {
  const int sizes[node_size_count]{1, 3, 2, 6};
  return sizes[number];
}

/// Shares of a sample of the rows.
struct row_sample {
  /// Those whose diagonal is at least a third of their sum of magnitudes, as in diffusion.
  double diffusive = 0;
  /// For each size of a node, of those with entries in the nodes' first unknown, the ones that
  /// nearly vanish on a constant there.
  std::array<double, node_size_count> balanced{};
};

/// Takes what summarise_rows wrote. Waits.
template <class Executor, class T>
row_sample sample_rows(Executor& ex, const csr_pattern& a, const T* values, const T* diagonal,
                       const T* sums);

/// Numbers whose magnitudes, from 1 to 2, and signs depend on their position, from `first`, alone.
/// If there are `squares`, each is multiplied by the root of one's magnitude.
template <class Executor, class T>
void fill_with_noise(Executor& ex, int64_t first, int64_t size, const T* squares, T* to);

}  // namespace stipple::detail
