#include "portable/triangular/schedule.hpp"

#include "core/types.hpp"
#include "exec/chains.hpp"
#include "exec/parallel.hpp"
#include "portable/convert/targets.hpp"
#include "portable/triangular/ranges.hpp"

namespace stipple::detail {
namespace {

constexpr bool on_cpu = this_executor::is_serial;

/// Rows of a level are grouped by length: on the CPU so that its loops end predictably, and on a
/// GPU by the lanes that they take, which are two to the power of their class.
constexpr int class_bits = on_cpu ? 4 : 3;

STIPPLE_SHARED int64_t class_of(int64_t entries) {
  if (on_cpu) {
    return smaller<int64_t>(entries, (1 << class_bits) - 1);
  }
  const int64_t lanes = smaller<int64_t>(ceil_div<int64_t>(entries, entries_per_lane), 32);
  return lanes <= 1 ? 0 : bit_width(static_cast<uint32_t>(lanes - 1));
}

/// Sorts the rows by range, level and class. Returns those keys.
index_buffer place_rows(this_executor& ex, const triangle_pattern& a, solve_schedule& schedule) {
  const int64_t count = a.rows.rows;
  const auto chains = ex.allocate<uint32_t>(count);
  const uint32_t* const lengths = chains.data();
  schedule.order.depth = measure_chains(ex, a, chains.data());
  const int64_t range_places = on_cpu ? range_places_for({lengths, static_cast<std::size_t>(count)},
                                                         schedule.order.depth, ex.threads)
                                      : count;
  const int range_shift = bit_width(static_cast<uint32_t>(schedule.order.depth - 1)) + class_bits;
  const int key_bits = range_shift + bit_width(static_cast<uint32_t>((count - 1) / range_places));
  index_buffer keys = ex.allocate_indices(count, key_bits >= 32);
  schedule.rows = ex.allocate_indices(count, false);
  const index_writer to_keys = keys.writer();
  const index_writer to_rows = schedule.rows.writer();
  const divider by_range(range_places);
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t turn) {
    const int64_t row = a.turn(turn);
    to_keys.set(turn, by_range(turn) << range_shift | int64_t{lengths[turn] - 1} << class_bits |
                          class_of(a.entries_of(row).count));
    to_rows.set(turn, row);
  });
  sort_by_key(ex, keys, schedule.rows, count, key_bits);
  schedule.order.count = count;
  schedule.order.rows = static_cast<const int32_t*>(schedule.rows.array().data);
  schedule.order.range_places = range_places;
  return keys;
}

[[maybe_unused]] void cut_into_steps(this_executor& ex, index_reader keys,
                                     solve_schedule& schedule) {
  const int64_t count = schedule.order.count;
  const int level_bits = bit_width(static_cast<uint32_t>(schedule.order.depth - 1));
  const int64_t places = step_places_for(schedule.order.range_places);
  schedule.steps = ex.allocate<thread_step>(ceil_div(count, places));
  thread_step* const steps = schedule.steps.data();
  for_each(ex, ceil_div(count, places), [=] STIPPLE_WORKER(int64_t step) {
    const auto level_at = [&](int64_t place) {
      const auto bits = static_cast<uint32_t>(keys[smaller(place, count - 1)] >> class_bits);
      return static_cast<int32_t>(low_bits(bits, level_bits));
    };
    steps[step] = {level_at(step * places), level_at((step + 1) * places - 1)};
  });
  schedule.order.steps = steps;
  schedule.order.step_places = places;
}

STIPPLE_SHARED int64_t rows_per_slice(int64_t group) {
  return larger(1, 32 >> (group % (1 << class_bits)));
}

/// A group is the rows of one key.
[[maybe_unused]] void cut_into_slices(this_executor& ex, const index_buffer& keys,
                                      solve_schedule& schedule) {
  const int64_t count = schedule.order.count;
  const int64_t groups = schedule.order.depth << class_bits;
  const index_buffer group_offsets = ex.allocate_indices(groups + 1, keys.wide);
  write_offsets(ex, coo_pattern{{groups, 1, count}, keys.array()}, group_offsets.writer());
  const index_reader places = group_offsets.reader();
  const run_starts counted = lay_out(ex, groups, [=] STIPPLE_WORKER(int64_t group) {
    return ceil_div(places[group + 1] - places[group], rows_per_slice(group));
  });
  const index_reader starts = counted.offsets.reader();
  const int64_t total = counted.total;
  const auto quartet_count = ceil_div<int64_t>(total, 4);
  schedule.slices = ex.allocate<slice_quartet>(quartet_count);
  slice_quartet* const quartets = schedule.slices.data();
  // Warps that poll for all their needs long before the front reaches them would slow it. Where
  // levels are thin, the front crosses several in the time that a gate takes to be seen.
  constexpr int64_t gate_levels = 3;
  constexpr int64_t gate_slices = 6;
  for_each_in_rows(ex, starts, groups, total, [=] STIPPLE_WORKER(int64_t group, int64_t slice) {
    const int64_t level = group >> class_bits;
    const auto start_of = [&](int64_t of_level) { return starts[of_level << class_bits]; };
    int64_t gate = -4;
    if (level >= gate_levels) {
      const int64_t back = start_of(level) - start_of(level - gate_levels);
      gate = smaller(slice - larger(back, gate_slices), start_of(level - gate_levels + 1) - 1);
    }
    const int64_t first = places[group] + (slice - starts[group]) * rows_per_slice(group);
    slice_quartet& own = quartets[slice / 4];
    // Each slice has a byte to itself.
    reinterpret_cast<std::uint8_t*>(&own.sizes)[slice % 4] =
        static_cast<std::uint8_t>(smaller(rows_per_slice(group), places[group + 1] - first));
    for (int64_t rest = total; slice + 1 == total && rest % 4 != 0; ++rest) {
      reinterpret_cast<std::uint8_t*>(&own.sizes)[rest % 4] = 0;
    }
    if (slice % 4 == 0) {
      own.first_place = static_cast<int32_t>(first);
      own.gate_distance = static_cast<uint32_t>(slice - gate);
    }
  });
  schedule.order.slices = quartets;
  schedule.order.slice_count = total;
}

/// Runs body(position among the needs, position among the values) for each entry.
template <class T, class Body>
void for_each_entry(this_executor& ex, const solve_order& order, const solve_values<T>& values,
                    const Body& body) {
  const index_reader offsets = order.offsets;
  for_each_in_rows(
      ex, offsets, order.count, order.entries,
      per_row{[=] STIPPLE_WORKER(int64_t place) -> strided_run {
                const int64_t first = offsets[place];
                const strided_run run = values.run_of(place, first, offsets[place + 1] - first);
                return {run[-first], run.step};
              },
              [=] STIPPLE_WORKER(strided_run run, int64_t entry) { body(entry, run[entry]); }});
}

/// Writes the offsets, and the anchors and each row's place if there is room for them.
void count_entries(this_executor& ex, const triangle_pattern& a, int32_t* places,
                   solve_schedule& schedule) {
  solve_order& order = schedule.order;
  const int64_t count = order.count;
  const int32_t* const rows = order.rows;
  const index_writer anchors = schedule.anchors.writer();
  const run_starts counted = lay_out(ex, count, [=] STIPPLE_WORKER(int64_t place) {
    const strided_run entries = a.entries_of(rows[place]);
    if (anchors.data != nullptr) {
      anchors.set(place, entries[entries.count]);
    }
    if (places != nullptr) {
      places[rows[place]] = static_cast<int32_t>(place);
    }
    return entries.count;
  });
  schedule.offsets = ex.indices_up_to(counted.total, count + 1);
  copy_indices(ex, counted.offsets.reader(), count + 1, schedule.offsets.writer());
  order.offsets = schedule.offsets.reader();
  order.entries = counted.total;
}

void list_needs(this_executor& ex, const csr_pattern& listed, const int32_t* places,
                solve_schedule& schedule) {
  schedule.needs = ex.allocate<int32_t>(schedule.order.entries);
  schedule.order.need_starts = schedule.order.offsets;
  int32_t* const needs = schedule.needs.data();
  for_each_entry(ex, schedule.order, schedule.values_from<float>(nullptr, false),
                 [=] STIPPLE_WORKER(int64_t entry, int64_t position) {
                   const auto row = static_cast<int32_t>(listed.column(position));
                   needs[entry] = on_cpu ? row : places[row];
                 });
}

/// Runs body(position when laid out, position among the anchored values) for each value.
template <class Body>
void for_each_value(this_executor& ex, const solve_schedule& schedule, const Body& body) {
  const int64_t entries = schedule.order.entries;
  const index_reader anchors = schedule.anchors.reader();
  for_each_entry(ex, schedule.order, schedule.values_from<float>(nullptr, false), body);
  for_each(ex, schedule.value_count() - entries,
           [=] STIPPLE_WORKER(int64_t place) { body(entries + place, anchors[place]); });
}

void replace_anchors(this_executor& ex, const row_order& rows, solve_schedule& schedule) {
  index_buffer placed = ex.indices_up_to(rows.pattern.stored, schedule.value_count());
  const index_writer to = placed.writer();
  for_each_value(ex, schedule,
                 [=] STIPPLE_WORKER(int64_t slot, int64_t position) { to.set(slot, position); });
  schedule.gather = plan_gather(ex, rows, std::move(placed), schedule.value_count());
  schedule.anchors = {};
}

}  // namespace

template <class Executor>
solve_schedule schedule_solve(Executor& ex, const row_order& rows, const triangle_pattern& a,
                              bool unit, const block_steps& blocks) {
  solve_schedule schedule{.upper = a.upper, .unit = unit, .blocks = {blocks}};
  {
    const index_buffer keys = place_rows(ex, a, schedule);
    if constexpr (on_cpu) {
      cut_into_steps(ex, keys.reader(), schedule);
    } else {
      cut_into_slices(ex, keys, schedule);
    }
  }
  const bool is_mapped = rows.map.sources.data != nullptr;
  const bool has_runs = rows.runs.array().data != nullptr;
  const bool shares = blocks.height * blocks.breadth > 1 && is_mapped && !has_runs;
  const auto places = ex.template allocate<int32_t>(on_cpu && !shares ? 0 : a.rows.rows);
  if (!shares) {
    schedule.anchors = ex.indices_up_to(a.rows.stored, a.rows.rows);
    schedule.order.row_pitch = larger<int64_t>(ceil_div(a.rows.stored, a.rows.rows), 1);
  }
  count_entries(ex, a, places.data(), schedule);
  if (shares) {
    share_blocks(ex, rows, a, places.data(), schedule);
  } else {
    list_needs(ex, a.rows, places.data(), schedule);
    if (is_mapped || has_runs) {
      replace_anchors(ex, rows, schedule);
    }
  }
  schedule.order.needs = schedule.needs.data();
  return schedule;
}

template <class Executor, class T>
void lay_out_values(Executor& ex, const solve_schedule& schedule, const T* from, T* to) {
  if (schedule.is_anchored()) {
    for_each_value(ex, schedule, [=] STIPPLE_WORKER(int64_t slot, int64_t position) {
      to[slot] = from[position];
    });
  } else if (schedule.shares_blocks()) {
    lay_out_blocks(ex, schedule, from, to);
  } else {
    gather_values(ex, schedule.gather, from, to);
  }
}

template <class Executor, class T>
void examine_diagonal(Executor& ex, const solve_order& order, const solve_values<T>& values) {
  const fault_log log = ex.faults();
  for_each(ex, values.unit ? 0 : order.count, [=] STIPPLE_WORKER(int64_t place) {
    if (const T diagonal = values[values.diagonal_of(order, place)]; !is_sound(diagonal)) {
      record(log, diagonal_fault(diagonal), int64_t{order.rows[place]} + order.base);
    }
  });
}

template solve_schedule schedule_solve(this_executor&, const row_order&, const triangle_pattern&,
                                       bool, const block_steps&);
#define INSTANTIATE(T)                                                          \
  template void lay_out_values(this_executor&, const solve_schedule&, const T*, \
                               std::add_pointer_t<T>);                          \
  template void examine_diagonal(this_executor&, const solve_order&, const solve_values<T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
