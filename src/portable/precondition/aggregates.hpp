// Gathering the nodes of a multigrid level into aggregates, each a root and the nodes around it.
// All patterns are general, without repeats, and have fewer than 2^31 - 1 rows.
#pragma once

#include "exec/executor.hpp"

namespace stipple::detail {

/// Each entry of a square pattern has a link: zero for none, and negative if it is weak.
using link_strength = float;

/// Gives each block the norm of its entries' links, and those on the diagonal none.
template <class Executor>
void link_blocks(Executor& ex, const csr_pattern& blocks, int block_entries,
                 const link_strength* of_entries, link_strength* of_blocks);

/// Negates the links that are below `threshold` times the geometric mean of the largest in their
/// row and the largest in their column's row.
template <class Executor>
void mark_weak_links(Executor& ex, const csr_pattern& a, double threshold, link_strength* links);

/// Waits.
template <class Executor>
int64_t count_weak_links(Executor& ex, int64_t entries, const link_strength* links);

struct aggregation {
  /// For a node without links, which the smoother can deal with alone.
  static constexpr int32_t none = -1;

  buffer<int32_t> of_nodes;
  int64_t nodes = 0;
  int64_t count = 0;
};

/// Roots are more than two strong links apart. The CPU may take them `in_order`, which depends on
/// its threads; otherwise they depend on the links alone. Waits.
template <class Executor>
aggregation aggregate(Executor& ex, const csr_pattern& a, const link_strength* links,
                      bool in_order);

}  // namespace stipple::detail
