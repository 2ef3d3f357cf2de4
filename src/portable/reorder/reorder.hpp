// Orderings of a square matrix's rows. Each depends only on the graph: not on the format, the order
// of entries, the back end or its threads. Everything here waits.
#pragma once

#include "portable/rows/rows.hpp"

namespace stipple::detail {

/// A symmetric pattern without diagonal or repeats. It owns its arrays, has base 0 and 32-bit
/// columns, and its rows are in any order.
using graph = row_order;

// graph.cpp

/// The pattern of A + A^T, from rows whose columns strictly ascend and are fewer than 2^31 - 1.
template <class Executor>
graph graph_of(Executor& ex, const csr_pattern& a);

/// Each vertex's connected component, in 32 bits. They are numbered by their lowest vertices.
struct component_labels {
  index_buffer labels;
  int64_t count = 0;
};

template <class Executor>
component_labels label_components(Executor& ex, const graph& g);

/// The most that any entry of sorted rows lies above the diagonal, or below it, and at least zero.
template <class Executor>
int64_t reach_from_diagonal(Executor& ex, const csr_pattern& a, bool above);

// colour.cpp

/// All in 32 bits, from zero.
struct colour_classes {
  index_buffer colours;
  /// The vertices by colour, and then by number.
  index_buffer members;
  index_buffer starts;
  int64_t count = 0;
};

template <class Executor>
colour_classes colour_graph(Executor& ex, const graph& g);

// cuthill_mckee.cpp

template <class Executor>
void order_by_reverse_cuthill_mckee(Executor& ex, graph g, index_writer permutation);

}  // namespace stipple::detail
