// A wave through a graph: each round visits the edges of the vertices that the one before reached.
// Vertices are queued in pieces of a few edges, so a hub is shared out like any other work.
#pragma once

#include "exec/rounds.hpp"
#include "portable/entries.hpp"
#include "portable/reorder/reorder.hpp"

namespace stipple::detail {

inline int32_t* narrow(const index_buffer& indices) {
  return static_cast<int32_t*>(indices.writer().data);
}

/// The entries for which keep(row, column) holds, with their own arrays and no map. Waits.
template <class Keep>
row_order keep_edges(this_executor& ex, const csr_pattern& a, Keep keep) {
#ifdef __CUDACC__
  const keep_flags flags = allocate_flags(ex, a.stored);
  std::uint8_t* const kept = flags.data();
  for_each_entry(ex, a, [=] __device__(int64_t i, int64_t row, int64_t column) {
    kept[i] = keep(row, column) ? 1 : 0;
  });
  row_order result = keep_entries(ex, row_order{a}, flags);
#else
  // A thread that has whole rows needs neither flags nor ranks.
  const run_starts starts = lay_out(ex, a.rows, [=](int64_t row) {
    int64_t count = 0;
    for (int64_t i = a.starts()[row], end = a.starts()[row + 1]; i < end; ++i) {
      count += keep(row, a.column(i)) ? 1 : 0;
    }
    return count;
  });
  row_order result;
  result.allocate(ex, {a.rows, a.cols, starts.total}, 0);
  const index_reader from = starts.offsets.reader();
  const index_writer offsets = result.offsets.writer();
  int32_t* const columns = narrow(result.columns);
  offsets.set(0, 0);
  for_each(ex, a.rows, [=](int64_t row) {
    const int64_t end = from[row + 1];
    offsets.set(row + 1, end);
    for (int64_t i = a.starts()[row], to = from[row]; to < end; ++i) {
      const int64_t column = a.column(i);
      columns[to] = static_cast<int32_t>(column);
      to += keep(row, column) ? 1 : 0;
    }
  });
#endif
  result.sources = {};
  result.map = {};
  return result;
}

struct alignas(16) piece {
  static constexpr int most_edges = 8;

  int64_t first_edge;
  int32_t vertex;
  std::int16_t edges;
  /// Whether it is its vertex's first. A vertex without edges has one too.
  bool leads;
  /// A piece is loaded whole, so every byte is written.
  std::uint8_t padding = 0;
};

/// The pieces of the current round.
struct wave {
  int64_t first = 0;
  int64_t end = 0;
  int64_t round = 0;

  [[nodiscard]] STIPPLE_SHARED int64_t steps() const { return end - first; }
};

/// Has room for each vertex once.
struct wave_queue {
  index_reader starts;
  const int32_t* neighbours;
  piece* pieces;

  static int64_t room_for(const csr_pattern& edges) {
    return edges.rows + edges.stored / piece::most_edges;
  }

  [[nodiscard]] STIPPLE_SHARED int64_t pieces_of(int64_t vertex) const {
    return ceil_div<uint64_t>(larger<int64_t>(starts[vertex + 1] - starts[vertex], 1),
                              piece::most_edges);
  }

  /// Returns the next free place.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  STIPPLE_SHARED int64_t append(int64_t at, int32_t vertex) const {
    const int64_t first = starts[vertex];
    const int64_t end = starts[vertex + 1];
    int64_t edge = first;
    do {
      const auto edges = static_cast<std::int16_t>(smaller<int64_t>(end - edge, piece::most_edges));
      pieces[at++] = {edge, vertex, edges, edge == first};
      edge += piece::most_edges;
    } while (edge < end);
    return at;
  }

  /// Calls use(neighbour, probe(neighbour)) for a piece's edges, in order.
  template <class Gang, class Probe, class Use>
  STIPPLE_WORKER void probe_edges(const piece& from, const Probe& probe, const Use& use) const {
    const int32_t* const listed = neighbours + from.first_edge;
    if constexpr (this_executor::is_serial || std::is_same_v<Gang, lone_gang>) {
      for (int k = 0; k < from.edges; ++k) {
        use(listed[k], probe(listed[k]));
      }
    } else {
      // Stage by stage, so that the loads and atomics of all the edges are under way together.
      int32_t neighbour[piece::most_edges];
      uint32_t answer[piece::most_edges];
      for (int k = 0; k < piece::most_edges; ++k) {
        neighbour[k] = k < from.edges ? listed[k] : 0;
      }
      for (int k = 0; k < piece::most_edges; ++k) {
        answer[k] = k < from.edges ? probe(neighbour[k]) : 0;
      }
      for (int k = 0; k < piece::most_edges; ++k) {
        if (k < from.edges) {
          use(neighbour[k], answer[k]);
        }
      }
    }
  }

  /// Ends a round. visit(place, piece, reach) calls reach(neighbour) for those that join the next,
  /// which are queued in the order of the places and the calls.
  template <class Gang, class Visit>
  STIPPLE_WORKER void advance(Gang& gang, wave& front, const Visit& visit) const {
    int64_t next = front.end;
    for (int64_t tile = front.first; tile < front.end; tile += gang.capacity()) {
      const step_range own = gang.share_of(smaller(front.end - tile, gang.capacity()));
      int32_t reached[Gang::most_steps * piece::most_edges];
      int count = 0;
      for (int64_t place = tile + own.first; place < tile + own.last; ++place) {
        visit(place, piece(pieces[place]), [&](int32_t vertex) { reached[count++] = vertex; });
      }
      if constexpr (std::is_same_v<Gang, lone_gang>) {
        for (int i = 0; i < count; ++i) {
          next = append(next, reached[i]);
        }
      } else {
        int64_t needed = 0;
        for (int i = 0; i < count; ++i) {
          needed += pieces_of(reached[i]);
        }
        const running_sum places = gang.sum(needed);
        int64_t at = next + places.before;
        for (int i = 0; i < count; ++i) {
          at = append(at, reached[i]);
        }
        next += places.total;
      }
    }
    gang.meet();
    front = {front.end, next, front.round + 1};
  }
};

/// Queues seed(i) for each i below `count`, unless it is negative. Waits.
template <class Seed>
wave start_wave(this_executor& ex, wave_queue queue, int64_t count, Seed seed) {
  const run_starts places = lay_out(ex, count, [=] STIPPLE_WORKER(int64_t i) -> int64_t {
    return seed(i) < 0 ? 0 : queue.pieces_of(seed(i));
  });
  const index_reader starts = places.offsets.reader();
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) {
    if (starts[i] < starts[i + 1]) {
      queue.append(starts[i], seed(i));
    }
  });
  return {0, places.total};
}

/// The numbers below `count`, in 32 bits, in the order of keys of up to `most`, and then their own.
struct sorted_numbers {
  index_buffer keys;
  index_buffer numbers;
};

template <class Key>
sorted_numbers sort_numbers(this_executor& ex, int64_t count, int64_t most, Key key_of) {
  sorted_numbers result{ex.allocate_indices(count, false), ex.allocate_indices(count, false)};
  int32_t* const keys = narrow(result.keys);
  int32_t* const numbers = narrow(result.numbers);
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) {
    keys[i] = static_cast<int32_t>(key_of(i));
    numbers[i] = static_cast<int32_t>(i);
  });
  if (most > 0) {
    sort_by_key(ex, result.keys, result.numbers, count, bit_width(static_cast<uint32_t>(most)));
  }
  return result;
}

}  // namespace stipple::detail
