// What the gangs of exec/rounds.hpp have in common, and the gang of one.
#pragma once

#include "core/portability.hpp"

namespace stipple::detail {

struct step_range {
  int64_t first = 0;
  int64_t last = 0;
};

struct running_sum {
  int64_t before = 0;
  int64_t total = 0;
};

/// Updates of words that nobody else touches meanwhile. Each back end's shared_access has the same
/// ones as relaxed atomics.
struct sole_access {
  /// Returns the old value.
  STIPPLE_SHARED static uint32_t decrement(uint32_t& word) { return word--; }
  STIPPLE_SHARED static void set_bits(uint32_t& word, uint32_t bits) { word |= bits; }
  STIPPLE_SHARED static void lower_to(uint32_t& word, uint32_t value) {
    word = smaller(word, value);
  }
};

struct lone_gang {
  using access = sole_access;
  static constexpr int most_steps = 1;

  STIPPLE_SHARED static int64_t capacity() { return most_steps; }
  STIPPLE_SHARED static step_range share_of(int64_t steps) { return {0, steps}; }
  STIPPLE_SHARED static running_sum sum(int64_t number) { return {0, number}; }
  STIPPLE_SHARED static void meet() {}
};

/// Runs rounds on the calling thread for as long as they have no more than `most` steps.
template <class State, class Round>
STIPPLE_WORKER void run_alone(State& state, const Round& round, int64_t most) {
  for (lone_gang gang; state.steps() > 0 && state.steps() <= most;) {
    round(gang, state);
  }
}

}  // namespace stipple::detail
