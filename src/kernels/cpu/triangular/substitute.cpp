// A thread copies a range's right sides into x, and solves its rows there level by level. The
// thread of the next range follows a few levels behind.
//
// Ranges are taken by ticket, so all that one waits for has started.
#include <atomic>
#include <thread>

#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/triangular.hpp"

namespace stipple::detail {
namespace {

/// Of a range, the level below which its rows are solved.
struct alignas(cache_line) range_progress {
  int32_t level;
};

constexpr int32_t finished = std::numeric_limits<int32_t>::max();

/// What a thread knows of the ranges before its own.
class earlier_ranges {
 public:
  explicit earlier_ranges(range_progress* all) : all_(all) {}

  void begin(int64_t range) {
    own_ = range;
    solved_below_ = 0;
  }

  void await_below(int32_t level) {
    constexpr int patience = 1 << 12;
    for (int looks = 0; solved_below_ < level; looks = smaller(looks + 1, patience)) {
      if (looks == patience) {
        std::this_thread::yield();
      }
      solved_below_ = finished;
      for (int64_t range = first_unfinished_; range < own_; ++range) {
        const int32_t reached = std::atomic_ref(all_[range].level).load(std::memory_order_acquire);
        solved_below_ = smaller(solved_below_, reached);
        first_unfinished_ = solved_below_ == finished ? range + 1 : first_unfinished_;
      }
    }
  }

  void announce(int32_t level) const {
    std::atomic_ref(all_[own_].level).store(level, std::memory_order_release);
  }

 private:
  range_progress* all_;
  int64_t own_ = 0;
  int64_t first_unfinished_ = 0;
  int32_t solved_below_ = 0;
};

/// Solves some places for Width neighbouring columns, whose rows are `pitch` apart.
template <int Width, bool Anchored, class T>
void solve_places(const solve_order order, const solve_values<T> a, int64_t first, int64_t last,
                  T* x, int64_t pitch, fault_log faults) {
  constexpr int64_t places_ahead = 12;
  int64_t offset = order.offsets[first];
  for (int64_t place = first; place < last; ++place) {
    const int64_t count = order.offsets[place + 1] - offset;
    const int32_t* const needs = order.needs + offset;
    strided_run run{offset, 1, count};
    int64_t diagonal_position = order.entries + place;
    if constexpr (Anchored) {
      run = a.run_of(place, offset, count);
      diagonal_position = run[count];
      const int64_t ahead = index_reader{a.anchors}[smaller(place + places_ahead, order.count - 1)];
      for (int64_t k = 0; k <= count; k += cache_line / sizeof(T)) {
        __builtin_prefetch(a.values + ahead - k * run.step);
      }
    }
    offset += count;
    T* const own = x + order.rows[place] * pitch;
    // Two chains of additions, since a long row is bound by their latency.
    T sums[2][Width]{};
    const auto add = [&](T* to, int64_t k) {
      const T value = a[run[k]];
      const T* const unknowns = x + needs[k] * pitch;
      for (int c = 0; c < Width; ++c) {
        to[c] = multiply_add(to[c], value, unknowns[c]);
      }
    };
    int64_t k = 0;
    for (; k + 1 < count; k += 2) {
      add(sums[0], k);
      add(sums[1], k + 1);
    }
    if (k < count) {
      add(sums[0], k);
    }
    T rests[Width];
    for (int c = 0; c < Width; ++c) {
      rests[c] = own[c] - (sums[0][c] + sums[1][c]);
    }
    if (a.unit) {
      std::copy_n(rests, Width, own);
    } else if (const T diagonal = a[diagonal_position]; is_zero(diagonal)) [[unlikely]] {
      record(faults, zero_diagonal_fault(), int64_t{order.rows[place]} + order.base);
      std::copy_n(rests, Width, own);
    } else {
      for (int c = 0; c < Width; ++c) {
        own[c] = divided(rests[c], diagonal);
      }
    }
  }
}

template <bool Anchored, class T>
void solve_step(const solve_order& order, const solve_values<T>& values, int64_t first,
                int64_t last, const solve_sides<T>& sides, fault_log faults) {
  constexpr int wide = cache_line / sizeof(T) / 2;
  int64_t column = 0;
  for (; sides.steps.column == 1 && column + wide <= sides.width; column += wide) {
    solve_places<wide, Anchored>(order, values, first, last, sides.x + column, sides.steps.row,
                                 faults);
  }
  for (; column < sides.width; ++column) {
    solve_places<1, Anchored>(order, values, first, last, sides.x + sides.steps(0, 0, column),
                              sides.steps.row, faults);
  }
}

template <class T>
void copy_right_sides(const solve_sides<T> sides, T alpha, int64_t first_row, int64_t last_row) {
  const auto copy = [&](int64_t row, int64_t column) {
    sides.x[sides.steps(0, row, column)] = sides.right_side(alpha, row, column);
  };
  if (sides.steps.row == 1 || sides.width == 1) {
    for (int64_t column = 0; column < sides.width; ++column) {
      for (int64_t row = first_row; row < last_row; ++row) {
        copy(row, column);
      }
    }
    return;
  }
  for (int64_t row = first_row; row < last_row; ++row) {
    for (int64_t column = 0; column < sides.width; ++column) {
      copy(row, column);
    }
  }
}

int64_t ranges_of(const solve_order& order) { return ceil_div(order.count, order.range_places); }

}  // namespace

void reserve_substitution(cpu_executor& ex, const solve_order& order, std::size_t /*value_bytes*/) {
  ex.scratch<range_progress>(scratch_area::second_factor, ranges_of(order));
}

template <class T>
void substitute(cpu_executor& ex, const solve_order& order, const solve_values<T>& values,
                const solve_sides<T>& sides) {
  const T alpha = sides.alpha.get();
  const int64_t ranges = ranges_of(order);
  auto* const progress = ex.scratch<range_progress>(scratch_area::second_factor, ranges);
  std::fill_n(progress, ranges, range_progress{0});
  const fault_log faults = ex.faults();
  const auto solve = values.anchors.data != nullptr ? solve_step<true, T> : solve_step<false, T>;
  std::atomic<int64_t> tickets = 0;
  const int parts = ex.parts_for((order.count + order.entries) * sides.width / 4);
  for_each_part(static_cast<int>(smaller<int64_t>(parts, ranges)), [&](int /*part*/) {
    earlier_ranges earlier(progress);
    for (int64_t range = tickets++; range < ranges; range = tickets++) {
      const int64_t first = range * order.range_places;
      const int64_t last = smaller(order.count, first + order.range_places);
      copy_right_sides(sides, alpha, values.upper ? order.count - last : first,
                       values.upper ? order.count - first : last);
      earlier.begin(range);
      for (int64_t place = first; place < last && !is_zero(alpha); place += thread_step::places) {
        const thread_step step = order.steps[place / thread_step::places];
        earlier.announce(step.first_level);
        earlier.await_below(step.last_level);
        solve(order, values, place, smaller(last, place + thread_step::places), sides, faults);
      }
      earlier.announce(finished);
    }
  });
  ex.synchronize();
}

#define INSTANTIATE(T)                                                                \
  template void substitute(cpu_executor&, const solve_order&, const solve_values<T>&, \
                           const solve_sides<T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
