#include "portable/pack/slicing.hpp"

#include "exec/parallel.hpp"

namespace stipple::detail::packed {
namespace {

constexpr int place_bits = 10;
static_assert(window_rows == 1 << place_bits);
/// Longer than any row that is left whole.
constexpr int longest_counted = 2047;
constexpr int widest_group_bits = 5;
/// What starting and ending a slice costs, in slots.
constexpr int slice_overhead = 2;

/// The rows of a window in some order.
struct ordered_rows {
  /// From the top: the stretch of rows that are sorted together, the length negated, the row.
  uint32_t keys[window_rows];

  STIPPLE_WORKER void set(int place, int row, int64_t length, int sorted_together = 1) {
    const auto brevity =
        longest_counted - static_cast<int>(smaller<int64_t>(length, longest_counted));
    keys[place] = ((row / sorted_together * (longest_counted + 1) + brevity) << place_bits) + row;
  }
  [[nodiscard]] STIPPLE_WORKER int row(int place) const {
    return static_cast<int>(keys[place] % window_rows);
  }
  [[nodiscard]] STIPPLE_WORKER int length(int place) const {
    return longest_counted - static_cast<int>((keys[place] >> place_bits) % (longest_counted + 1));
  }
};

struct window {
  index_reader offsets;
  int64_t first_row;
  int rows;

  STIPPLE_WORKER window(const csr_pattern& a, int64_t number)
      : offsets{a.offsets},
        first_row(number * window_rows),
        rows(static_cast<int>(smaller<int64_t>(window_rows, a.rows - first_row))) {}

  [[nodiscard]] STIPPLE_WORKER int64_t length(int row) const {
    return row < rows ? offsets[first_row + row + 1] - offsets[first_row + row] : 0;
  }
};

/// The slice with the most rows from `place` on that is neither too long nor mostly holes.
STIPPLE_WORKER slice_plan next_slice(const ordered_rows& order, int place, int rows,
                                     const shape& sizes) {
  slice_plan best{};
  int taken = 0;
  int longest = 0;
  int entries = 0;
  for (int bits = widest_group_bits; bits >= 0; --bits) {
    for (; taken < smaller(lanes >> bits, rows - place); ++taken) {
      longest = larger(longest, order.length(place + taken));
      entries += order.length(place + taken);
    }
    const int slots = (longest + (1 << bits) - 1) >> bits;
    if (bits == widest_group_bits ||
        (slots <= sizes.slice_slots && (slots - slice_overhead) * lanes <= 2 * entries)) {
      best = {0, 0, static_cast<std::uint8_t>(taken), static_cast<std::uint8_t>(slots),
              static_cast<std::uint8_t>(bits)};
    } else if (slots > sizes.slice_slots) {
      break;
    }
  }
  return best;
}

/// Calls emit(slice, piece, pieces) in order; `pieces` is zero unless the slice's row is cut.
template <class Emit>
STIPPLE_WORKER void cut_window(const window& rows, const ordered_rows& order, const shape& sizes,
                               const Emit& emit) {
  const int64_t piece_entries = int64_t{sizes.piece_slots} * lanes;
  for (int place = 0; place < rows.rows;) {
    const auto first_place = static_cast<uint32_t>(rows.first_row + place);
    if (order.length(place) <= piece_entries) {
      slice_plan plan = next_slice(order, place, rows.rows, sizes);
      plan.first_place = first_place;
      emit(plan, 0, 0);
      place += plan.row_count;
      continue;
    }
    const int64_t length = rows.length(order.row(place++));
    const int64_t pieces = ceil_div(length, piece_entries);
    for (int64_t piece = 0; piece < pieces; ++piece) {
      const int64_t entries = smaller(piece_entries, length - piece * piece_entries);
      const auto slots = static_cast<std::uint8_t>(ceil_div<int64_t>(entries, lanes));
      emit(slice_plan{first_place, 0, 1, slots, widest_group_bits}, piece, pieces);
    }
  }
}

struct window_tally {
  int64_t slices;
  int64_t pieces;
  int64_t slots;

  [[nodiscard]] STIPPLE_WORKER int64_t work() const { return slots + slice_overhead * slices; }
};

struct order_contest {
  static constexpr int orders = 3;

  ordered_rows order[orders];
  window_tally tally[orders];
};

/// Tries the rows as they are, sorted in quarters, and sorted as a whole. Sorting removes holes
/// but separates neighbours, whose columns are alike. Returns the winner.
STIPPLE_WORKER int choose_order(const this_team& team, order_contest& contest, const window& rows,
                                const shape& sizes) {
  const auto count = [&](int candidate) {
    window_tally tally{};
    cut_window(rows, contest.order[candidate], sizes,
               [&](const slice_plan& plan, int64_t /*piece*/, int64_t pieces) {
                 ++tally.slices;
                 tally.pieces += pieces > 0 ? 1 : 0;
                 tally.slots += plan.slots;
               });
    contest.tally[candidate] = tally;
  };
  team.for_each(window_rows, [&](int row) {
    const int64_t length = rows.length(row);
    contest.order[0].set(row, row, length);
    contest.order[1].set(row, row, length, window_rows / 4);
    contest.order[2].set(row, row, length, window_rows);
  });
  team.for_each(1, [&](int /*only*/) { count(0); });
  const int64_t entries = rows.offsets[rows.first_row + rows.rows] - rows.offsets[rows.first_row];
  if (100 * entries > sizes.sorted_percent * contest.tally[0].slots * lanes) {
    return 0;
  }
  team.sort(contest.order[1].keys, window_rows);
  team.sort(contest.order[2].keys, window_rows);
  team.for_each(2, [&](int sorted) { count(sorted + 1); });
  int winner = 0;
  for (int candidate = 1; candidate < order_contest::orders; ++candidate) {
    if (100 * contest.tally[candidate].work() <=
        sizes.sorted_percent * contest.tally[winner].work()) {
      winner = candidate;
    }
  }
  return winner;
}

/// Returns the number of slices.
int64_t slice_rows(this_executor& ex, const csr_pattern& a, const shape& sizes, slicing& result) {
  const int64_t windows = ceil_div<int64_t>(a.rows, window_rows);
  const auto counts = ex.allocate<int64_t>(3 * (windows + 1));
  int64_t* const first_slices = counts.data();
  int64_t* const first_pieces = first_slices + windows + 1;
  int64_t* const slots = first_pieces + windows + 1;
  result.order = ex.allocate<std::uint16_t>(a.rows);
  std::uint16_t* const order = result.order.data();
  for_each_team<order_contest>(
      ex, windows,
      [=] STIPPLE_WORKER(const this_team& team, order_contest& contest, int64_t number) {
        const window rows(a, number);
        const int winner = choose_order(team, contest, rows, sizes);
        team.for_each(rows.rows, [&](int place) {
          order[rows.first_row + place] =
              static_cast<std::uint16_t>(contest.order[winner].row(place));
        });
        team.for_each(1, [&](int /*only*/) {
          first_slices[number] = contest.tally[winner].slices;
          first_pieces[number] = contest.tally[winner].pieces;
          slots[number] = contest.tally[winner].slots;
        });
      });

  const int64_t slice_count = sizes_to_offsets(ex, first_slices, windows);
  result.piece_count = sizes_to_offsets(ex, first_pieces, windows);
  result.slot_count = sizes_to_offsets(ex, slots, windows);
  result.slices = ex.allocate<slice_plan>(slice_count);
  result.pieces = ex.allocate<piece_range>(result.piece_count);
  slice_plan* const slices = result.slices.data();
  piece_range* const ranges = result.pieces.data();
  for_each_team<ordered_rows>(
      ex, windows, [=] STIPPLE_WORKER(const this_team& team, ordered_rows& chosen, int64_t number) {
        const window rows(a, number);
        team.for_each(rows.rows, [&](int place) {
          const int row = order[rows.first_row + place];
          chosen.set(place, row, rows.length(row));
        });
        team.for_each(1, [&](int /*only*/) {
          slice_plan* next = slices + first_slices[number];
          int64_t pieces_before = first_pieces[number];
          cut_window(rows, chosen, sizes, [&](slice_plan plan, int64_t piece, int64_t pieces) {
            if (pieces > 0) {
              ranges[pieces_before] = {static_cast<uint32_t>(pieces_before - piece),
                                       static_cast<uint32_t>(pieces)};
              plan.piece = static_cast<uint32_t>(++pieces_before);
            }
            *next++ = plan;
          });
        });
      });
  return slice_count;
}

/// Slices are grouped into tiles one after another, within runs that are taken in parallel.
constexpr int run_slices = 1024;

struct slice_run {
  std::uint8_t slots[run_slices];
};

/// Calls emit(run, tile in the run, its first slice), in order within each run.
template <class Emit>
void group_slices(this_executor& ex, const slice_plan* slices, int64_t slice_count,
                  const shape& sizes, Emit emit) {
  const auto most_slices = static_cast<int>(smaller<int64_t>(
      most_tile_slices,
      round_up<int64_t>(ceil_div<int64_t>(slice_count, sizes.spread_over), sizes.tile_step)));
  for_each_team<slice_run>(
      ex, ceil_div<int64_t>(slice_count, run_slices),
      [=] STIPPLE_WORKER(const this_team& team, slice_run& run, int64_t number) {
        const int64_t first = number * run_slices;
        const auto count = static_cast<int>(smaller<int64_t>(run_slices, slice_count - first));
        team.for_each(count, [&](int i) { run.slots[i] = slices[first + i].slots; });
        team.for_each(1, [&](int /*only*/) {
          for (int start = 0, tile = 0; start < count; ++tile) {
            emit(number, tile, first + start);
            int taken = 1;
            for (int slots = run.slots[start]; taken < smaller(most_slices, count - start);
                 ++taken) {
              slots += run.slots[start + taken];
              if (slots > sizes.tile_slots) {
                break;
              }
            }
            start += taken < sizes.tile_step ? taken : taken - taken % sizes.tile_step;
          }
        });
      });
}

void tile_slices(this_executor& ex, int64_t slice_count, const shape& sizes, slicing& result) {
  const int64_t runs = ceil_div<int64_t>(slice_count, run_slices);
  const auto counts = ex.allocate<int64_t>(runs + 1);
  int64_t* const first_tiles = counts.data();
  group_slices(ex, result.slices.data(), slice_count, sizes,
               [=] STIPPLE_WORKER(int64_t run, int tile, int64_t /*first_slice*/) {
                 first_tiles[run] = tile + 1;
               });
  const int64_t tile_count = sizes_to_offsets(ex, first_tiles, runs);
  result.tile_count = tile_count;
  result.first_slices = ex.allocate<int64_t>(tile_count + 1);
  int64_t* const first_slices = result.first_slices.data();
  group_slices(ex, result.slices.data(), slice_count, sizes,
               [=] STIPPLE_WORKER(int64_t run, int tile, int64_t first_slice) {
                 first_slices[first_tiles[run] + tile] = first_slice;
               });
  for_each(ex, 1, [=] STIPPLE_WORKER(int64_t /*only*/) { first_slices[tile_count] = slice_count; });
}

}  // namespace

template <class Executor>
slicing plan_slices(Executor& ex, const csr_pattern& a, const shape& sizes) {
  slicing result;
  tile_slices(ex, slice_rows(ex, a, sizes, result), sizes, result);
  return result;
}

template slicing plan_slices(this_executor&, const csr_pattern&, const shape&);

}  // namespace stipple::detail::packed
