// Greedy colouring in an order of priority, after Jones and Plassmann: a vertex takes the lowest
// colour that its earlier neighbours left, in the round after the last of them.
#include <optional>

#include "portable/reorder/wave.hpp"

namespace stipple::detail {
namespace {

constexpr uint32_t word_bits = 32;

struct alignas(8) vertex_state {
  /// Earlier neighbours without a colour yet.
  uint32_t pending;
  /// A bit for each of the first colours.
  uint32_t taken;
};

struct colouring_round {
  /// Its edges lead only to later neighbours.
  wave_queue queue;
  /// Of all the edges. A vertex has a word of `further_taken` for each 32 of its own, which with
  /// its state's word makes more bits than it has neighbours.
  index_reader starts;
  vertex_state* states;
  uint32_t* further_taken;
  int32_t* colours;
  bool may_give_up;

  [[nodiscard]] STIPPLE_SHARED uint32_t lowest_free(int32_t vertex) const {
    uint32_t taken = states[vertex].taken;
    uint32_t word = 0;
    for (; taken == ~0U; ++word) {
      taken = further_taken[starts[vertex] / word_bits + word];
    }
    return word * word_bits + count_ones(taken & ~(taken + 1));
  }

  template <class Access>
  STIPPLE_WORKER void forbid(int32_t vertex, uint32_t colour) const {
    const uint32_t word = colour / word_bits;
    const uint32_t bit = 1U << (colour % word_bits);
    if (word == 0) {
      Access::set_bits(states[vertex].taken, bit);
    } else if (const int64_t first = starts[vertex]; colour < starts[vertex + 1] - first) {
      Access::set_bits(further_taken[first / word_bits + word - 1], bit);
    }
  }

  template <class Gang>
  STIPPLE_WORKER void operator()(Gang& gang, wave& front) const {
    using access = typename Gang::access;
    queue.advance(gang, front, [&](int64_t /*place*/, const piece& from, const auto& reach) {
      const uint32_t colour = lowest_free(from.vertex);
      if (from.leads) {
        colours[from.vertex] = static_cast<int32_t>(colour);
      }
      queue.probe_edges<Gang>(
          from,
          [&](int32_t later) {
            forbid<access>(later, colour);
            return access::decrement(states[later].pending);
          },
          [&](int32_t later, uint32_t pending) {
            if (pending == 1) {
              reach(later);
            }
          });
    });
    // A wave through a grid grows at least with the square of its rounds; along a chain it does
    // not.
    constexpr int64_t trial_rounds = 2048;
    constexpr int64_t slowest_growth = 16;
    if (may_give_up && front.steps() > 0 && front.round >= trial_rounds &&
        front.round * front.round > slowest_growth * front.end) {
      front = {.round = -1};
    }
  }
};

/// Neighbours have unequal priorities, and the higher goes first. Empty if it gave up.
std::optional<index_buffer> colour_by_priority(this_executor& ex, const graph& g,
                                               const uint64_t* priorities, bool may_give_up) {
  const csr_pattern edges = g.pattern;
  const row_order later = keep_edges(ex, edges, [=] STIPPLE_WORKER(int64_t row, int64_t column) {
    return priorities[column] < priorities[row];
  });

  const int64_t count = edges.rows;
  const auto pieces = ex.allocate<piece>(wave_queue::room_for(later.pattern));
  const auto states = ex.allocate<vertex_state>(count);
  const auto further_taken = ex.allocate<uint32_t>(edges.stored / word_bits + 1);
  index_buffer colours = ex.allocate_indices(count, false);
  const colouring_round round{{later.pattern.starts(), narrow(later.columns), pieces.data()},
                              edges.starts(),
                              states.data(),
                              further_taken.data(),
                              narrow(colours),
                              may_give_up};
  ex.clear(further_taken.data(), further_taken.bytes());
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t vertex) {
    const auto earlier_before = [&](int64_t v) { return round.starts[v] - round.queue.starts[v]; };
    round.states[vertex] = {
        static_cast<uint32_t>(earlier_before(vertex + 1) - earlier_before(vertex)), 0};
  });
  const wave first = start_wave(ex, round.queue, count, [=] STIPPLE_WORKER(int64_t v) -> int32_t {
    return round.states[v].pending == 0 ? static_cast<int32_t>(v) : -1;
  });
  if (run_rounds(ex, first, round).round < 0) {
    return std::nullopt;
  }
  return colours;
}

/// One to one.
STIPPLE_SHARED uint32_t scrambled(uint32_t number) {
  for (int turn = 0; turn < 2; ++turn) {
    number = (number ^ (number >> 16U)) * 0x9e3779b1U;
  }
  return number ^ (number >> 16U);
}

/// Hubs go first, by the logarithm of their degree. Ties go by number, or else by a hash of it.
void rank_by_degree(this_executor& ex, const csr_pattern& edges, bool scramble,
                    uint64_t* priorities) {
  const auto hub_degree = static_cast<uint32_t>(
      smaller(narrow_max, 2 * ceil_div(larger<int64_t>(edges.stored, 1), edges.rows) + 1));
  for_each(ex, edges.rows, [=] STIPPLE_WORKER(int64_t vertex) {
    const auto degree = static_cast<uint32_t>(edges.starts()[vertex + 1] - edges.starts()[vertex]);
    const auto number = static_cast<uint32_t>(vertex);
    priorities[vertex] = static_cast<uint64_t>(bit_width(degree / hub_degree)) << 32U |
                         (scramble ? scrambled(number) : ~number);
  });
}

/// The given order finds the best colouring of a regular grid, so it is tried first. A scrambled
/// one takes few rounds on any graph, but more colours; going over it again by colour, from the
/// last to the first, wins some back and can add none.
index_buffer colour_vertices(this_executor& ex, const graph& g) {
  constexpr int recolourings = 2;
  const auto priority_buffer = ex.allocate<uint64_t>(g.pattern.rows);
  uint64_t* const priorities = priority_buffer.data();
  rank_by_degree(ex, g.pattern, false, priorities);
  if (auto colours = colour_by_priority(ex, g, priorities, true)) {
    return std::move(*colours);
  }
  rank_by_degree(ex, g.pattern, true, priorities);
  index_buffer colours = *colour_by_priority(ex, g, priorities, false);
  for (int pass = 0; pass < recolourings; ++pass) {
    const int32_t* const before = narrow(colours);
    for_each(ex, g.pattern.rows, [=] STIPPLE_WORKER(int64_t v) { priorities[v] = before[v]; });
    colours = *colour_by_priority(ex, g, priorities, false);
  }
  return colours;
}

}  // namespace

template <class Executor>
colour_classes colour_graph(Executor& ex, const graph& g) {
  const int64_t vertices = g.pattern.rows;
  colour_classes result{.colours = vertices == 0 ? index_buffer{} : colour_vertices(ex, g)};
  const int32_t* const colours = narrow(result.colours);
  const auto colour_of = [=] STIPPLE_WORKER(int64_t vertex) -> int64_t { return colours[vertex]; };
  result.count = largest(ex, vertices, colour_of) + 1;
  sorted_numbers classes = sort_numbers(ex, vertices, result.count - 1, colour_of);
  result.members = std::move(classes.numbers);
  result.starts = ex.allocate_indices(result.count + 1, false);
  write_offsets(ex, coo_pattern{{result.count, vertices, vertices}, classes.keys.array()},
                result.starts.writer());
  return result;
}

template colour_classes colour_graph(this_executor&, const graph&);

}  // namespace stipple::detail
