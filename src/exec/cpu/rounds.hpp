// exec/rounds.hpp on OpenMP.
#pragma once

#include <omp.h>

#include "exec/cpu/parallel.hpp"
#include "exec/gang.hpp"

namespace stipple::detail {

struct shared_access {
  static constexpr auto relaxed = std::memory_order_relaxed;

  static uint32_t load(uint32_t& word) { return std::atomic_ref(word).load(relaxed); }
  static void store(uint32_t& word, uint32_t value) { std::atomic_ref(word).store(value, relaxed); }
  static uint32_t decrement(uint32_t& word) { return std::atomic_ref(word).fetch_sub(1, relaxed); }

  /// Returns the old value.
  static uint32_t replace_if(uint32_t& word, uint32_t expected, uint32_t value) {
    std::atomic_ref(word).compare_exchange_strong(expected, value, relaxed);
    return expected;
  }

  static void set_bits(uint32_t& word, uint32_t bits) {
    if ((load(word) & bits) != bits) {
      std::atomic_ref(word).fetch_or(bits, relaxed);
    }
  }

  static void lower_to(uint32_t& word, uint32_t value) {
    for (uint32_t seen = load(word);
         value < seen && !std::atomic_ref(word).compare_exchange_weak(seen, value, relaxed);) {
    }
  }
};

/// The threads of the enclosing parallel region.
class thread_gang {
 public:
  using access = shared_access;
  static constexpr int most_steps = 2048;

  /// Has room for two numbers from each member.
  explicit thread_gang(int64_t* numbers) : numbers_(numbers) {}

  [[nodiscard]] int64_t capacity() const { return int64_t{most_steps} * size_; }

  [[nodiscard]] step_range share_of(int64_t steps) const {
    return {part_start(steps, rank_, size_), part_start(steps, rank_ + 1, size_)};
  }

  running_sum sum(int64_t number) {
    // Some members may still be reading the other half.
    half_ = size_ - half_;
    numbers_[half_ + rank_] = number;
    meet();
    running_sum result;
    for (int member = 0; member < size_; ++member) {
      result.before = member == rank_ ? result.total : result.before;
      result.total += numbers_[half_ + member];
    }
    return result;
  }

  static void meet() {
#pragma omp barrier
  }

 private:
  int64_t* numbers_;
  int rank_ = omp_get_thread_num();
  int size_ = omp_get_num_threads();
  int half_ = 0;
};

template <class State, class Round>
State run_rounds(cpu_executor& ex, State state, const Round& round) {
  // Sharing costs barriers and atomics, which few steps do not repay.
  constexpr int64_t steps_worth_sharing = 2048;
  const int threads = team_for(ex.threads);
  const int64_t most_alone =
      threads == 1 ? std::numeric_limits<int64_t>::max() : steps_worth_sharing;
  const auto numbers = ex.allocate<int64_t>(2 * int64_t{threads});
  for (run_alone(state, round, most_alone); state.steps() > 0;
       run_alone(state, round, most_alone)) {
    State own = state;
#pragma omp parallel num_threads(threads) firstprivate(own)
    {
      for (thread_gang gang(numbers.data()); own.steps() > most_alone;) {
        round(gang, own);
      }
#pragma omp masked
      state = own;
    }
  }
  return state;
}

}  // namespace stipple::detail
