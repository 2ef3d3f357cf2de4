// Reverse Cuthill-McKee, on all components at once. Each is searched from a vertex of least degree,
// and then, after George and Liu, from the far end of the last search; it keeps the narrowest.
#include "portable/edit/parts.hpp"
#include "portable/reorder/wave.hpp"

namespace stipple::detail {
namespace {

constexpr uint32_t unclaimed = ~0U;

/// A level of a breadth-first search. A vertex belongs to the first piece that names it, so the
/// queue is in the order of a serial search.
struct search_round {
  wave_queue queue;
  /// For each vertex, one more than the place of that piece; zero for a start.
  uint32_t* claims;
  /// For each place.
  int32_t* levels;

  template <class Gang>
  STIPPLE_WORKER void claim(int64_t place, const piece& from) const {
    queue.probe_edges<Gang>(
        from,
        [&](int32_t vertex) {
          Gang::access::lower_to(claims[vertex], static_cast<uint32_t>(place + 1));
          return 0U;
        },
        [](int32_t /*vertex*/, uint32_t /*nothing*/) {});
  }

  template <class Gang>
  STIPPLE_WORKER void operator()(Gang& gang, wave& front) const {
    constexpr bool is_alone = std::is_same_v<Gang, lone_gang>;
    if constexpr (!is_alone) {
      for (int64_t tile = front.first; tile < front.end; tile += gang.capacity()) {
        const step_range own = gang.share_of(smaller(front.end - tile, gang.capacity()));
        for (int64_t place = tile + own.first; place < tile + own.last; ++place) {
          claim<Gang>(place, piece(queue.pieces[place]));
        }
      }
      gang.meet();
    }
    const auto level = static_cast<int32_t>(front.round);
    queue.advance(gang, front, [&](int64_t place, const piece& from, const auto& reach) {
      const auto own = static_cast<uint32_t>(place + 1);
      levels[place] = level;
      queue.probe_edges<Gang>(
          from, [&](int32_t vertex) { return claims[vertex]; },
          [&](int32_t vertex, uint32_t claimed) {
            if (claimed >= own && (is_alone || claimed == own)) {
              if (is_alone) {
                claims[vertex] = own;
              }
              reach(vertex);
            }
          });
    });
  }
};

/// What the searches have shown of a component.
struct findings {
  /// Of the last search. The far end is its deepest level, and then the complement of the lowest
  /// rank by degree in that.
  uint64_t far_end;
  uint64_t bandwidth;
  /// Of those before.
  uint32_t depth;
  uint32_t least_bandwidth;

  STIPPLE_SHARED static uint64_t end_at(int32_t level, int32_t rank) {
    return static_cast<uint64_t>(level) << 32U | ~static_cast<uint32_t>(rank);
  }
  [[nodiscard]] STIPPLE_SHARED uint32_t far_level() const { return far_end >> 32U; }
  [[nodiscard]] STIPPLE_SHARED uint32_t far_rank() const { return ~static_cast<uint32_t>(far_end); }
};

/// What all the searches share.
struct search_plan {
  search_round round;
  int64_t vertices;
  int64_t components;
  const int32_t* labels;
  /// The vertices by degree, and each one's rank in that.
  const int32_t* by_degree;
  const int32_t* ranks;
  findings* found;
};

/// Puts each row's neighbours in the order of `by_degree`, by transposing the rows in that order.
graph with_neighbours_in(this_executor& ex, graph g, const index_buffer& by_degree) {
  g = take_rows(ex, g, {g.pattern.rows, by_degree.reader()});
  g.map = {};
  g = order_rows(ex, std::move(g), structure::general, true);
  g.sources = {};
  int32_t* const neighbours = narrow(g.columns);
  const int32_t* const vertex_of = narrow(by_degree);
  for_each(ex, g.pattern.stored,
           [=] STIPPLE_WORKER(int64_t i) { neighbours[i] = vertex_of[neighbours[i]]; });
  return g;
}

/// Searches each component from its far end, and returns the places of the vertices' first pieces.
buffer<uint32_t> search(this_executor& ex, const search_plan& plan) {
  const search_round round = plan.round;
  const auto start_of = [=] STIPPLE_WORKER(int64_t component) -> int32_t {
    return plan.by_degree[plan.found[component].far_rank()];
  };
  for_each(ex, plan.vertices, [=] STIPPLE_WORKER(int64_t v) { round.claims[v] = unclaimed; });
  const wave first = start_wave(ex, round.queue, plan.components, start_of);
  for_each(ex, plan.components, [=] STIPPLE_WORKER(int64_t component) {
    round.claims[start_of(component)] = 0;
    findings& found = plan.found[component];
    found = {0, 0, found.far_level(), found.least_bandwidth};
  });
  const int64_t places = run_rounds(ex, first, round).end;

  const keep_flags flags = allocate_flags(ex, places);
  std::uint8_t* const leads = flags.data();
  for_each(ex, places,
           [=] STIPPLE_WORKER(int64_t i) { leads[i] = round.queue.pieces[i].leads ? 1 : 0; });
  const selection chosen = select(ex, flags, places);
  const selection_view leaders = chosen.view();
  auto result = ex.allocate<uint32_t>(plan.vertices);
  uint32_t* const listed = result.data();
  for_each(ex, places, [=] STIPPLE_WORKER(int64_t place) {
    if (leaders.has(place)) {
      listed[leaders.rank(place)] = static_cast<uint32_t>(place);
    }
  });
  return result;
}

/// Measures a search, and writes the components for which it is the narrowest yet.
void keep_if_narrower(this_executor& ex, const search_plan& plan, const uint32_t* places,
                      index_writer permutation) {
  const piece* const pieces = plan.round.queue.pieces;
  const int64_t last = plan.vertices - 1;
  const sorted_numbers reversed = sort_numbers(
      ex, plan.vertices, plan.components - 1, [=] STIPPLE_WORKER(int64_t i) -> int64_t {
        return plan.components == 1 ? 0 : plan.labels[pieces[places[last - i]].vertex];
      });
  const int32_t* const components = narrow(reversed.keys);
  const int32_t* const from_end = narrow(reversed.numbers);
  const auto position_buffer = ex.allocate<int32_t>(plan.vertices);
  int32_t* const positions = position_buffer.data();
  for_each(ex, plan.vertices, [=] STIPPLE_WORKER(int64_t i) {
    positions[pieces[places[last - from_end[i]]].vertex] = static_cast<int32_t>(i);
  });
  for_each(ex, plan.vertices, [=] STIPPLE_WORKER(int64_t i) {
    const uint32_t place = places[last - from_end[i]];
    const int32_t vertex = pieces[place].vertex;
    const int32_t level = plan.round.levels[place];
    findings& found = plan.found[components[i]];
    raise_to(found.far_end, findings::end_at(level, plan.ranks[vertex]));
    // No neighbour is farther on than the one that claimed it.
    if (level > 0) {
      raise_to(found.bandwidth, positions[pieces[plan.round.claims[vertex] - 1].vertex] - i);
    }
  });
  for_each(ex, plan.vertices, [=] STIPPLE_WORKER(int64_t i) {
    // A later search has more levels, and so wins a tie.
    if (const findings& found = plan.found[components[i]];
        found.bandwidth <= found.least_bandwidth) {
      permutation.set(i, pieces[places[last - from_end[i]]].vertex);
    }
  });
}

/// Returns whether any component has proved deeper than before.
bool conclude(this_executor& ex, const search_plan& plan) {
  findings* const found = plan.found;
  for_each(ex, plan.components, [=] STIPPLE_WORKER(int64_t i) {
    found[i].least_bandwidth =
        smaller(found[i].least_bandwidth, static_cast<uint32_t>(found[i].bandwidth));
  });
  return !none(ex, plan.components,
               [=] STIPPLE_WORKER(int64_t i) { return found[i].far_level() > found[i].depth; });
}

}  // namespace

template <class Executor>
void order_by_reverse_cuthill_mckee(Executor& ex, graph g, index_writer permutation) {
  constexpr int most_searches = 4;
  const int64_t vertices = g.pattern.rows;
  const int64_t places = wave_queue::room_for(g.pattern);
  if (places >= unclaimed) {
    throw error(errc::over_limit,
                "reverse Cuthill-McKee takes fewer than 2^32 rows and eighths of entries together");
  }
  const component_labels components = label_components(ex, g);
  const index_reader starts = g.pattern.starts();
  const index_buffer by_degree =
      sort_numbers(ex, vertices, longest_row(ex, g.pattern),
                   [=] STIPPLE_WORKER(int64_t v) -> int64_t { return starts[v + 1] - starts[v]; })
          .numbers;
  g = with_neighbours_in(ex, std::move(g), by_degree);

  const auto pieces = ex.template allocate<piece>(places);
  const auto levels = ex.template allocate<int32_t>(places);
  const auto claims = ex.template allocate<uint32_t>(vertices);
  const auto rank_buffer = ex.template allocate<int32_t>(vertices);
  const auto found = ex.template allocate<findings>(components.count);
  int32_t* const ranks = rank_buffer.data();
  const search_plan plan{
      {{g.pattern.starts(), narrow(g.columns), pieces.data()}, claims.data(), levels.data()},
      vertices,
      components.count,
      narrow(components.labels),
      narrow(by_degree),
      ranks,
      found.data()};
  for_each(ex, plan.components, [=] STIPPLE_WORKER(int64_t i) { plan.found[i] = {0, 0, 0, ~0U}; });
  for_each(ex, vertices, [=] STIPPLE_WORKER(int64_t i) {
    const auto rank = static_cast<int32_t>(i);
    ranks[plan.by_degree[i]] = rank;
    raise_to(plan.found[plan.labels[plan.by_degree[i]]].far_end, findings::end_at(0, rank));
  });
  int searches = 0;
  do {
    keep_if_narrower(ex, plan, search(ex, plan).data(), permutation);
  } while (++searches < most_searches && conclude(ex, plan));
}

template void order_by_reverse_cuthill_mckee(this_executor&, graph, index_writer);

}  // namespace stipple::detail
