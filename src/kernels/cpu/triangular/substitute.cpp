// A thread copies a range's right sides into x, and solves its rows there level by level. The
// thread of the next range follows a few levels behind.
//
// Ranges are taken by ticket, so all that one waits for has started.
#include <atomic>
#include <thread>

#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/cpu/triangular/row.hpp"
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

/// Where the values of a row lie.
enum class reading : std::uint8_t { laid_out, up_to_anchor, down_to_anchor };

/// Solves some places for Width neighbouring columns.
template <int Width, reading Reading, class T, class Pitch>
void solve_places(const solve_order order, const solve_values<T> a, int64_t first, int64_t last,
                  T* x, Pitch pitch, fault_log faults) {
  constexpr int64_t step = Reading == reading::down_to_anchor ? -1 : 1;
  constexpr int64_t places_ahead = 12;
  constexpr int64_t line = cache_line / sizeof(T);
  const int64_t neighbour = round_up(2 * line, order.row_pitch);
  constexpr int64_t entries_in_cache = (4 << 20) / sizeof(T);
  const index_reader offsets{order.offsets.array};
  const index_reader need_starts{order.need_starts.array};
  const index_reader anchors{a.anchors};
  int64_t offset = offsets[first];
  T latest{};
  for (int64_t place = first; place < last; ++place) {
    const int64_t count = offsets[place + 1] - offset;
    const int32_t* const needs = order.needs + need_starts[place];
    const T* values = a.values + offset;
    int64_t diagonal_position = order.entries + place;
    if constexpr (Reading != reading::laid_out) {
      diagonal_position = anchors[place];
      values = a.values + (diagonal_position - step * count);
      // Rows of a level lie apart in the matrix. In a mesh, their neighbours come in the next
      // levels.
      if (order.entries > entries_in_cache) {
        for (int64_t k = 0; k <= count; k += line) {
          __builtin_prefetch(values + step * (neighbour + k));
        }
        __builtin_prefetch(a.values + anchors[smaller(place + places_ahead, order.count - 1)] -
                           step * count / 2);
      }
    }
    offset += count;
    const T* diagonal = a.unit ? nullptr : a.values + diagonal_position;
    if (!a.unit && !is_sound(*diagonal)) [[unlikely]] {
      record(faults, diagonal_fault(*diagonal), int64_t{order.rows[place]} + order.base);
      diagonal = nullptr;
    }
    T* const own = x + order.rows[place] * pitch;
    const auto value = [&](int64_t k) { return values[step * k]; };
    const auto unknown = [&](int64_t k) -> const T* { return x + needs[k] * pitch; };
    if constexpr (Width == 1 && !is_complex<T>) {
      // In a chain, the unknown that was just found need not pass through memory.
      if (place > first && count > 0 && count < least_paired_terms &&
          needs[count - 1] == order.rows[place - 1]) {
        const T rest = rest_of(*own, count - 1, value, unknown) - value(count - 1) * latest;
        *own = latest = diagonal == nullptr ? rest : rest / *diagonal;
        continue;
      }
    }
    solve_row<Width>(own, count, value, unknown, diagonal, a.conjugated);
    latest = *own;
  }
}

template <reading Reading, class T>
void solve_step(const solve_order& order, const solve_values<T>& values, int64_t first,
                int64_t last, const solve_sides<T>& sides, fault_log faults) {
  for_each_column_group(sides, [&]<int Width>(T* x, auto pitch) {
    solve_places<Width, Reading>(order, values, first, last, x, pitch, faults);
  });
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
  const auto solve = values.anchors.data == nullptr ? solve_step<reading::laid_out, T>
                     : values.upper                 ? solve_step<reading::down_to_anchor, T>
                                                    : solve_step<reading::up_to_anchor, T>;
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
      const thread_step* step = order.steps + first / order.step_places;
      for (int64_t place = first; place < last && !is_zero(alpha);
           place += order.step_places, ++step) {
        earlier.announce(step->first_level);
        earlier.await_below(step->last_level);
        solve(order, values, place, smaller(last, place + order.step_places), sides, faults);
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
