// A matrix's graph, its components, and its band.
#include "portable/reorder/wave.hpp"
#include "portable/rows/search.hpp"

namespace stipple::detail {
namespace {

/// Each row of `a`, followed by that of `b`. Both have base 0.
graph side_by_side(this_executor& ex, const csr_pattern& a, const csr_pattern& b) {
  graph result;
  result.allocate(ex, {a.rows, a.cols, a.stored + b.stored}, 0);
  const index_writer offsets = result.offsets.writer();
  const index_writer columns = result.columns.writer();
  for_each(ex, a.rows + 1, [=] STIPPLE_WORKER(int64_t row) {
    offsets.set(row, a.starts()[row] + b.starts()[row]);
  });
  for (const bool second : {false, true}) {
    const index_reader others = second ? index_reader{advanced(a.offsets, 1)} : b.starts();
    for_each_entry(ex, second ? b : a, [=] STIPPLE_WORKER(int64_t i, int64_t row, int64_t column) {
      columns.set(i + others[row], column);
    });
  }
  result.sources = {};
  result.map = {};
  return result;
}

/// Trees that many threads join at once. A parent is never above its child, so each root is the
/// lowest vertex of its tree, whatever the order of the joins.
struct forest {
  uint32_t* parents;

  /// Halves the path as it goes.
  [[nodiscard]] STIPPLE_WORKER uint32_t root_of(uint32_t vertex) const {
    for (uint32_t parent = shared_access::load(parents[vertex]); parent != vertex;) {
      const uint32_t above = shared_access::load(parents[parent]);
      if (above != parent) {
        shared_access::store(parents[vertex], above);
      }
      vertex = parent;
      parent = above;
    }
    return vertex;
  }

  STIPPLE_WORKER void join(uint32_t a, uint32_t b) const {
    for (a = root_of(a), b = root_of(b); a != b;) {
      const uint32_t high = larger(a, b);
      b = smaller(a, b);
      const uint32_t seen = shared_access::replace_if(parents[high], high, b);
      a = seen == high ? b : root_of(seen);
    }
  }
};

}  // namespace

template <class Executor>
graph graph_of(Executor& ex, const csr_pattern& a) {
  graph result =
      keep_edges(ex, a, [] STIPPLE_WORKER(int64_t row, int64_t column) { return row != column; });
  const csr_pattern edges = result.pattern;
  const row_order mirrors = order_rows(ex, row_order{edges}, structure::general, true);
  if (same_pattern(ex, edges, mirrors.pattern)) {
    return result;
  }
  const row_order lacking =
      keep_edges(ex, mirrors.pattern, [=] STIPPLE_WORKER(int64_t row, int64_t column) {
        return find_entry(edges, row, column) < 0;
      });
  return side_by_side(ex, edges, lacking.pattern);
}

template <class Executor>
component_labels label_components(Executor& ex, const graph& g) {
  const csr_pattern edges = g.pattern;
  const int64_t count = edges.rows;
  const auto parents = ex.template allocate<uint32_t>(count);
  const forest trees{parents.data()};
  // Starting under a lower neighbour spares most of the joins their atomics.
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t vertex) {
    const int64_t first = edges.starts()[vertex];
    const int64_t other = first < edges.starts()[vertex + 1] ? edges.column(first) : vertex;
    trees.parents[vertex] = static_cast<uint32_t>(smaller(vertex, other));
  });
  for_each_entry(ex, edges, [=] STIPPLE_WORKER(int64_t /*i*/, int64_t row, int64_t column) {
    if (column < row) {
      trees.join(static_cast<uint32_t>(row), static_cast<uint32_t>(column));
    }
  });

  const keep_flags flags = allocate_flags(ex, count);
  std::uint8_t* const is_root = flags.data();
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t vertex) {
    is_root[vertex] = trees.parents[vertex] == vertex ? 1 : 0;
  });
  const selection roots = select(ex, flags, count);
  const selection_view numbered = roots.view();
  component_labels result{ex.allocate_indices(count, false), roots.count};
  const index_writer labels = result.labels.writer();
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t vertex) {
    labels.set(vertex, numbered.rank(trees.root_of(static_cast<uint32_t>(vertex))));
  });
  return result;
}

template <class Executor>
int64_t reach_from_diagonal(Executor& ex, const csr_pattern& a, bool above) {
  return larger<int64_t>(
      0, largest(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) -> int64_t {
        const int64_t first = a.starts()[row];
        const int64_t end = a.starts()[row + 1];
        return first == end ? 0 : above ? a.column(end - 1) - row : row - a.column(first);
      }));
}

template graph graph_of(this_executor&, const csr_pattern&);
template component_labels label_components(this_executor&, const graph&);
template int64_t reach_from_diagonal(this_executor&, const csr_pattern&, bool);

}  // namespace stipple::detail
