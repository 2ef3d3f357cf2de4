#include "portable/precondition/aggregates.hpp"

#include <cmath>

#include "exec/whole_rows.hpp"
#include "portable/selection.hpp"

namespace stipple::detail {
namespace {

struct linked_nodes {
  csr_pattern a;
  const link_strength* links;

  /// Whether holds(neighbour) is true across any strong link. It stops at the first.
  template <class Predicate>
  STIPPLE_WORKER bool any_strong(int64_t node, const Predicate& holds) const {
    for (int64_t k = a.starts()[node], last = a.starts()[node + 1]; k < last; ++k) {
      if (links[k] > 0 && holds(a.column(k))) {
        return true;
      }
    }
    return false;
  }

  template <class Visit>
  STIPPLE_WORKER void each_strong(int64_t node, const Visit& visit) const {
    any_strong(node, [&](int64_t other) { return visit(other), false; });
  }

  [[nodiscard]] STIPPLE_WORKER bool has_strong(int64_t node) const {
    return any_strong(node, [](int64_t /*other*/) { return true; });
  }
};

/// Nodes with fewer links come first, so that aggregates line up along the edges; a hash decides
/// among the rest. It is never zero. A rare tie only puts two roots close together.
STIPPLE_WORKER uint32_t priority_of(int64_t node, uint32_t links) {
  auto mixed = static_cast<uint32_t>(node + 1) * 0x9e3779b1U;
  mixed = (mixed ^ mixed >> 15U) * 0x85ebca6bU;
  mixed = (mixed ^ mixed >> 13U) * 0xc2b2ae35U;
  return (31 - smaller(links, 30U)) << 27U | (mixed ^ mixed >> 16U) >> 5U;
}

/// In each round, a candidate with the highest priority within two links becomes a root, and those
/// others drop out.
void choose_roots_at_once(this_executor& ex, const linked_nodes& graph, std::uint8_t* is_root) {
  const int64_t nodes = graph.a.rows;
  const auto words = ex.allocate<uint32_t>(2 * nodes);
  const auto flags = ex.allocate<std::uint8_t>(nodes);
  // Zero once a node is no candidate.
  uint32_t* const priority = words.data();
  uint32_t* const highest_near = priority + nodes;
  std::uint8_t* const beside_root = flags.data();
  for_each(ex, nodes, [=] STIPPLE_WORKER(int64_t node) {
    uint32_t links = 0;
    graph.each_strong(node, [&](int64_t /*other*/) { ++links; });
    priority[node] = links == 0 ? 0 : priority_of(node, links);
    highest_near[node] = 1;
    beside_root[node] = 0;
  });
  for (int64_t candidates = nodes; candidates > 0;) {
    for_each(ex, nodes, [=] STIPPLE_WORKER(int64_t node) {
      uint32_t highest = priority[node];
      if (highest_near[node] != 0 && beside_root[node] == 0) {
        graph.each_strong(node, [&](int64_t other) { highest = larger(highest, priority[other]); });
      }
      highest_near[node] = highest;
    });
    for_each(ex, nodes, [=] STIPPLE_WORKER(int64_t node) {
      const uint32_t own = priority[node];
      if (own != 0 && highest_near[node] == own &&
          !graph.any_strong(node, [&](int64_t other) { return highest_near[other] > own; })) {
        is_root[node] = 1;
        raise_flag(beside_root[node]);
        graph.each_strong(node, [&](int64_t other) { raise_flag(beside_root[other]); });
      }
    });
    candidates = total(ex, nodes, [=] STIPPLE_WORKER(int64_t node) {
      if (priority[node] != 0 &&
          (beside_root[node] != 0 ||
           graph.any_strong(node, [&](int64_t other) { return beside_root[other] != 0; }))) {
        priority[node] = 0;
      }
      return priority[node] != 0 ? 1 : 0;
    });
  }
}

#ifndef __CUDACC__
/// Each thread takes the roots whose neighbours all lie in its own range, and then one the rest.
void choose_roots_in_order(cpu_executor& ex, const linked_nodes& graph, std::uint8_t* is_root) {
  const int64_t nodes = graph.a.rows;
  const auto flags = ex.allocate<std::uint8_t>(nodes);
  // Whether a node is beside a root, or else is known to be no root.
  enum : std::uint8_t { open, beside_root, ruled_out };
  std::uint8_t* const state = flags.data();
  ex.clear(state, nodes);
  const auto choose_within = [=](int64_t first, int64_t last) {
    for (int64_t node = first; node < last; ++node) {
      bool is_near_root = false;
      const auto is_barred = [&](int64_t other) {
        return other < first || other >= last || (is_near_root = state[other] == beside_root);
      };
      if (state[node] == open && !graph.any_strong(node, is_barred) && graph.has_strong(node)) {
        is_root[node] = 1;
        state[node] = beside_root;
        graph.each_strong(node, [&](int64_t other) { state[other] = beside_root; });
      } else if (is_near_root) {
        state[node] = ruled_out;
      }
    }
  };
  for_each_range(ex, nodes, nodes / 16, choose_within);
  choose_within(0, nodes);
}
#endif

/// A node without an aggregate takes that of its most strongly linked neighbour which has one.
void join_neighbours(this_executor& ex, const linked_nodes& graph, bool across_weak_links,
                     const int32_t* from, int32_t* to) {
  for_each_row(ex, graph.a, [=] STIPPLE_WORKER(int64_t node, int64_t first, int64_t last) {
    int32_t chosen = from[node];
    link_strength strongest = 0;
    for (int64_t k = chosen == aggregation::none ? first : last; k < last; ++k) {
      const link_strength strength = across_weak_links ? std::fabs(graph.links[k]) : graph.links[k];
      const int32_t other = from[graph.a.column(k)];
      const bool is_better = (other != aggregation::none) & (strength > strongest);
      chosen = is_better ? other : chosen;
      strongest = is_better ? strength : strongest;
    }
    to[node] = chosen;
  });
}

}  // namespace

template <class Executor>
void link_blocks(Executor& ex, const csr_pattern& blocks, int block_entries,
                 const link_strength* of_entries, link_strength* of_blocks) {
  for_each_in_rows(ex, blocks.starts(), blocks.rows, blocks.stored,
                   [=] STIPPLE_WORKER(int64_t row, int64_t block) {
                     link_strength squares = 0;
                     for (int64_t k = block * block_entries; k < (block + 1) * block_entries; ++k) {
                       squares += of_entries[k] * of_entries[k];
                     }
                     of_blocks[block] = blocks.column(block) == row ? 0 : std::sqrt(squares);
                   });
}

template <class Executor>
void mark_weak_links(Executor& ex, const csr_pattern& a, double threshold, link_strength* links) {
  const auto roots = ex.template allocate<link_strength>(a.rows);
  link_strength* const root = roots.data();
  const auto share = static_cast<link_strength>(threshold);
  for_each_row(ex, a, [=] STIPPLE_WORKER(int64_t row, int64_t first, int64_t last) {
    link_strength strongest = 0;
    for (int64_t k = first; k < last; ++k) {
      strongest = larger(strongest, links[k]);
    }
    // A little less, so that rounding cannot make the strongest link of all weak.
    root[row] = std::sqrt(share * strongest) * 0.9999F;
  });
  for_each_in_rows(ex, a.starts(), a.rows, a.stored, [=] STIPPLE_WORKER(int64_t row, int64_t k) {
    links[k] = std::copysign(links[k], links[k] - root[row] * root[a.column(k)]);
  });
}

template <class Executor>
int64_t count_weak_links(Executor& ex, int64_t entries, const link_strength* links) {
  return total(ex, entries, [=] STIPPLE_WORKER(int64_t k) { return links[k] < 0 ? 1 : 0; });
}

template <class Executor>
aggregation aggregate(Executor& ex, const csr_pattern& a, const link_strength* links,
                      [[maybe_unused]] bool in_order) {
  const linked_nodes linked{a, links};
  const keep_flags is_root = allocate_flags(ex, a.rows);
  ex.clear(is_root.data(), a.rows + 1);
#ifdef __CUDACC__
  choose_roots_at_once(ex, linked, is_root.data());
#else
  (in_order ? choose_roots_in_order : choose_roots_at_once)(ex, linked, is_root.data());
#endif
  const selection roots = select(ex, is_root, a.rows);
  aggregation result{ex.template allocate<int32_t>(a.rows), a.rows, roots.count};
  const auto spare = ex.template allocate<int32_t>(a.rows);
  int32_t* const so_far = spare.data();
  for_each(ex, a.rows, [=, root = roots.view()] STIPPLE_WORKER(int64_t node) {
    so_far[node] = root.has(node) ? static_cast<int32_t>(root.rank(node)) : aggregation::none;
  });
  join_neighbours(ex, linked, false, so_far, result.of_nodes.data());
  join_neighbours(ex, linked, false, result.of_nodes.data(), so_far);
  join_neighbours(ex, linked, true, so_far, result.of_nodes.data());
  return result;
}

template void link_blocks(this_executor&, const csr_pattern&, int, const link_strength*,
                          link_strength*);
template void mark_weak_links(this_executor&, const csr_pattern&, double, link_strength*);
template int64_t count_weak_links(this_executor&, int64_t, const link_strength*);
template aggregation aggregate(this_executor&, const csr_pattern&, const link_strength*, bool);

}  // namespace stipple::detail
