#include "portable/triangular/blocks.hpp"

#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "portable/triangular/schedule.hpp"

namespace stipple::detail {
namespace {

/// Finds values within blocks. An upper triangle lists each block from its last column.
class block_finder {
 public:
  block_finder(const block_steps& steps, bool upper)
      : steps_(steps),
        by_height_(steps.height),
        by_breadth_(steps.breadth),
        first_step_(upper ? (steps.breadth - 1) * steps.column_step : 0),
        slot_step_(upper ? -steps.column_step : steps.column_step) {}

  [[nodiscard]] STIPPLE_SHARED int64_t top_of(int64_t row) const {
    return by_height_(row) * steps_.height;
  }

  [[nodiscard]] STIPPLE_SHARED int64_t block_of(int64_t slot) const { return by_breadth_(slot); }

  [[nodiscard]] STIPPLE_SHARED int64_t within_block(int64_t slot) const {
    return slot - block_of(slot) * steps_.breadth;
  }

  /// A value lies these two steps from the start of its block.
  [[nodiscard]] STIPPLE_SHARED int64_t step_to_row(int64_t row) const {
    return first_step_ + (row - top_of(row)) * steps_.row_step;
  }
  [[nodiscard]] STIPPLE_SHARED int64_t step_to_slot(int64_t slot) const {
    return within_block(slot) * slot_step_;
  }

  /// From `slot` on. A thread that has a whole row need not divide for each value.
  template <class T>
  void copy_row(const T* row, index_reader positions, int64_t slot, T* to, const T* end) const {
    int64_t block = block_of(slot);
    for (int64_t within = within_block(slot); to != end; within = 0) {
      const int64_t start = positions[block++];
      do {
        *to++ = row[start + within * slot_step_];
      } while (++within < steps_.breadth && to != end);
    }
  }

 private:
  block_steps steps_;
  divider by_height_;
  divider by_breadth_;
  int64_t first_step_;
  int64_t slot_step_;
};

/// A row's entries and its diagonal, after the slots of any columns that lie beyond the matrix.
struct listed_row {
  int64_t skipped;
  strided_run entries;
};

/// A place as it finds its values.
struct block_row_reader {
  int64_t slot_shift;
  int64_t row_step;
};

}  // namespace

template <class Executor>
void share_blocks(Executor& ex, const row_order& rows, const triangle_pattern& a,
                  const int32_t* places, solve_schedule& schedule) {
  shared_blocks& blocks = schedule.blocks;
  const block_finder finder(blocks.steps, a.upper);
  const int64_t count = schedule.order.count;
  const int32_t* const row_at = schedule.order.rows;
  const int64_t height = blocks.steps.height;
  const int64_t breadth = blocks.steps.breadth;
  const int64_t diagonals = schedule.unit ? 0 : 1;
  const auto leader_of = [=] STIPPLE_WORKER(int64_t row) -> int64_t {
    return a.upper ? finder.top_of(row) : smaller(finder.top_of(row) + height, count) - 1;
  };
  const auto list_of = [=] STIPPLE_WORKER(int64_t row) -> listed_row {
    strided_run entries = a.entries_of(row);
    entries.count += diagonals;
    const bool skips = a.upper && entries.count > 0;
    return {skips ? breadth - 1 - finder.within_block(a.rows.column(entries[0])) : 0, entries};
  };

  // Lists lie in the order of their leaders' places, and so about in the order of their use.
  const run_starts lists = lay_out(ex, count, [=] STIPPLE_WORKER(int64_t place) -> int64_t {
    if (leader_of(row_at[place]) != row_at[place]) {
      return 0;
    }
    const listed_row list = list_of(row_at[place]);
    return round_up(list.skipped + list.entries.count, breadth);
  });
  blocks.starts = ex.indices_up_to(lists.total, count);
  blocks.positions = ex.allocate_indices(lists.total / breadth, rows.map.sources.wide);
  schedule.needs = ex.template allocate<int32_t>(lists.total);
  const index_reader list_starts = lists.offsets.reader();
  const index_writer starts = blocks.starts.writer();
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t place) {
    const int64_t leader = leader_of(row_at[place]);
    starts.set(place, list_starts[places[leader]] + list_of(leader).skipped);
  });

  int32_t* const needs = schedule.needs.data();
  const index_writer positions = blocks.positions.writer();
  const index_reader sources{rows.map.sources};
  for_each_in_rows(ex, list_starts, count, lists.total,
                   [=] STIPPLE_WORKER(int64_t place, int64_t slot) {
                     const listed_row list = list_of(row_at[place]);
                     const int64_t k = slot - list_starts[place] - list.skipped;
                     if (k < 0 || k >= list.entries.count) {
                       return;
                     }
                     const auto row = static_cast<int32_t>(a.rows.column(list.entries[k]));
                     needs[slot] = this_executor::is_serial ? row : places[row];
                     if (k == 0 || finder.within_block(slot) == 0) {
                       positions.set(finder.block_of(slot), sources[list.entries[k]] -
                                                                finder.step_to_row(row_at[place]) -
                                                                finder.step_to_slot(slot));
                     }
                   });
  schedule.order.need_starts = blocks.starts.reader();
}

template <class Executor, class T>
void lay_out_blocks(Executor& ex, const solve_schedule& schedule, const T* from, T* to) {
  const solve_order order = schedule.order;
  const block_finder finder(schedule.blocks.steps, schedule.upper);
  const index_reader positions = schedule.blocks.positions.reader();
  const auto open = [=] STIPPLE_WORKER(int64_t place) -> block_row_reader {
    return {order.need_starts[place] - order.offsets[place], finder.step_to_row(order.rows[place])};
  };
  const auto value_at = [=] STIPPLE_WORKER(block_row_reader row, int64_t entry) -> T {
    const int64_t slot = entry + row.slot_shift;
    return from[positions[finder.block_of(slot)] + row.row_step + finder.step_to_slot(slot)];
  };
  [[maybe_unused]] const auto store = [=] STIPPLE_WORKER(block_row_reader row, int64_t entry) {
    to[entry] = value_at(row, entry);
  };
  if constexpr (Executor::is_serial) {
    for_each_chunk(ex, order.count, order.entries, [=](int64_t first, int64_t last) {
      for (int64_t place = first; place < last; ++place) {
        finder.copy_row(from + finder.step_to_row(order.rows[place]), positions,
                        order.need_starts[place], to + order.offsets[place],
                        to + order.offsets[place + 1]);
      }
    });
  } else {
    for_each_in_rows(ex, order.offsets, order.count, order.entries, per_row{open, store});
  }
  for_each(ex, schedule.value_count() - order.entries, [=] STIPPLE_WORKER(int64_t place) {
    to[order.entries + place] = value_at(open(place), order.offsets[place + 1]);
  });
}

template void share_blocks(this_executor&, const row_order&, const triangle_pattern&,
                           const int32_t*, solve_schedule&);
#define INSTANTIATE(T)                                                          \
  template void lay_out_blocks(this_executor&, const solve_schedule&, const T*, \
                               std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
