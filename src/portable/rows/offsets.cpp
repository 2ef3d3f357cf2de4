// Between sorted row indices and offsets.
#include "exec/parallel.hpp"
#include "portable/batches.hpp"
#include "portable/rows/rows.hpp"

namespace stipple::detail {
namespace {

/// Whoever finds the start of a row also writes the offsets of the empty rows before it, except
/// for whole bands of them, which have steps of their own.
constexpr int64_t band_rows = 256;

struct offset_filler {
  index_writer offsets;

  STIPPLE_WORKER void fill(int64_t first_row, int64_t last_row, int64_t position) const {
    for (int64_t row = first_row; row < last_row; ++row) {
      offsets.set(row, position);
    }
  }

  STIPPLE_WORKER void fill_around_bands(int64_t first_row, int64_t last_row,
                                        int64_t position) const {
    for (int64_t row = first_row; row < last_row; ++row) {
      if ((row & (band_rows - 1)) == 0 && last_row - row > band_rows) {
        row = (last_row - 1) & -band_rows;
      }
      offsets.set(row, position);
    }
  }
};

template <class I>
STIPPLE_WORKER void fill_band_if_empty(const coo_pattern& a, const I* indices, int64_t band,
                                       offset_filler out) {
  const int64_t first_row = band * band_rows;
  int64_t first = 0;
  int64_t last = a.stored;
  // The first probes go by the mean length of a row. One within the band ends the search.
  constexpr int guesses = 2;
  // Later ones go side by side, since each round waits for memory.
  constexpr int ways = 8;
  constexpr int64_t half_band = band_rows / 2;
  const double mean_length = static_cast<double>(a.stored) / static_cast<double>(a.rows);
  const auto row_at = [&](int64_t position) {
    return larger<int64_t>(
        -1, smaller(index_reader{erase(indices), a.base}[position * a.step], a.rows));
  };
  int64_t probe = 0;
  int64_t row = 0;
  for (int step = 0; step < guesses && first < last; ++step) {
    const double guess =
        static_cast<double>(probe) + static_cast<double>(first_row + half_band - row) * mean_length;
    probe = static_cast<int64_t>(
        larger(static_cast<double>(first), smaller(guess, static_cast<double>(last - 1))));
    row = row_at(probe);
    if (is_inside(row - first_row, 0, band_rows)) {
      return;
    }
    (row < first_row ? first : last) = probe + (row < first_row ? 1 : 0);
  }
  while (first < last) {
    const int64_t stretch = (last - first) / ways + 1;
    int before = 0;
    bool is_occupied = false;
    for (int way = 1; way < ways; ++way) {
      row = row_at(smaller(first + way * stretch, last) - 1);
      before += row < first_row ? 1 : 0;
      is_occupied |= is_inside(row - first_row, 0, band_rows);
    }
    if (is_occupied) {
      return;
    }
    first = smaller(first + before * stretch, last);
    last = smaller(first + stretch - 1, last);
  }
  out.fill(first_row, first_row + band_rows, first);
}

template <int Batch, class I>
void write_offsets_of(this_executor& ex, const coo_pattern& a, const I* indices,
                      offset_filler out) {
  // Between the indices of a step. A warp's lanes then write the offsets of short rows side by
  // side.
  constexpr int64_t spacing = this_executor::is_serial ? 1 : 32;
  const fault_log log = ex.faults();
  const int64_t bands = a.rows / band_rows;
  const int64_t first_batch = round_up(bands, spacing);
  // One place past the entries stands for the row past the last.
  const int64_t batches = (a.stored / (Batch * spacing) + 1) * spacing;
  const index_bounds<I> inside(a.base, a.rows);
  const bool in_batches = a.step == 1 && reinterpret_cast<std::uintptr_t>(indices) % 16 == 0;
  for_each(ex, first_batch + batches, [=] STIPPLE_WORKER(int64_t step) {
    if (step < first_batch) {
      if (step < bands) {
        fill_band_if_empty(a, indices, step, out);
      }
      return;
    }
    const int64_t first = ((step - first_batch) & -spacing) * Batch + (step & (spacing - 1));
    const auto row_at = [&](int64_t position) {
      return position < a.stored ? index_reader{erase(indices), a.base}[position * a.step] : a.rows;
    };
    const auto begin_row = [&](int64_t previous, int64_t row, int64_t position) {
      if (row < previous || (position < a.stored && !is_inside(row, 0, a.rows))) {
        record(log, fault_kind::row_index, position);
      } else if (previous >= -1) {
        out.fill_around_bands(previous + 1, row + 1, position);
      }
    };
    // Where there is a change of row, the first index of all counting as one.
    uint32_t changes = first == 0 ? 1 : 0;
    if (spacing > 1 && in_batches && first > 0 && first + Batch * spacing <= a.stored) {
      I previous[Batch];
      I own[Batch];
      for (int i = 0; i < Batch; ++i) {
        previous[i] = indices[first + i * spacing - 1];
        own[i] = indices[first + i * spacing];
      }
      for (int i = 0; i < Batch; ++i) {
        // Most rows follow one that has entries.
        if (inside.has(own[i]) && own[i] - 1 == previous[i]) {
          out.offsets.set(own[i] - a.base, first + i * spacing);
        } else if (own[i] != previous[i]) {
          changes |= 1U << i;
        }
      }
    } else if (spacing == 1 && in_batches && first + Batch <= a.stored) {
      const auto own = *reinterpret_cast<const index_batch<I, Batch>*>(indices + first);
      changes |= own.at[0] != indices[first == 0 ? 0 : first - 1] ? 1 : 0;
      for (int i = 1; i < Batch; ++i) {
        changes |= own.at[i] != own.at[i - 1] ? 1U << i : 0;
      }
    } else {
      changes = low_bits(~0U, smaller<int64_t>(Batch, (a.stored + spacing - first) / spacing));
    }
    for (; changes != 0; changes &= changes - 1) {
      const int64_t position = first + (bit_width(changes & -changes) - 1) * spacing;
      begin_row(position == 0 ? -1 : row_at(position - 1), row_at(position), position);
    }
  });
}

/// Where most rows are empty, a GPU must write their offsets side by side. So each searches for its
/// own, between two that were found first.
template <class Word>
void search_offsets(this_executor& ex, const coo_pattern& a, index_writer offsets) {
  constexpr Word stride = 32;
  const fault_log log = ex.faults();
  const auto rows = static_cast<Word>(a.rows);
  const auto entries = static_cast<Word>(a.stored);
  const auto spacing = static_cast<Word>(a.step);
  const word_reader<Word> indices{{a.row_indices, a.base}};
  const auto search = [=] STIPPLE_SHARED(Word row, Word first, Word last) {
    offsets.set(row, partition_point<Word>(first, last,
                                           [&](Word i) { return indices[i * spacing] < row; }));
  };
  const Word marks = ceil_div(rows, stride) + 1;
  for_each(ex, marks + a.stored, [=] STIPPLE_WORKER(int64_t step) {
    if (const int64_t i = step - marks; i < 0) {
      search(smaller(static_cast<Word>(step) * stride, rows), 0, entries);
    } else if (!is_inside(a.row(i), 0, a.rows) || a.row(i) < a.row(i > 0 ? i - 1 : i)) {
      record(log, fault_kind::row_index, i);
    }
  });
  const word_reader<Word> found{{{offsets.data, offsets.wide}, offsets.base}};
  for_each(ex, rows, [=] STIPPLE_WORKER(int64_t step) {
    const auto row = static_cast<Word>(step);
    if (const Word mark = row & -stride; mark != row) {
      search(row, found[mark], found[smaller(mark + stride, rows)]);
    }
  });
}

}  // namespace

template <class Executor>
void write_offsets(Executor& ex, const coo_pattern& a, index_writer offsets) {
  with_typed(a.row_indices, [&](const auto* indices) {
    if constexpr (Executor::is_serial) {
      write_offsets_of<16>(ex, a, indices, {offsets});
    } else if (a.rows > larger<int64_t>(a.stored, 1 << 16)) {
      with_word(a.rows * a.step,
                [&]<class Word>(Word /*word*/) { search_offsets<Word>(ex, a, offsets); });
    } else if (a.stored < int64_t{ex.multiprocessors} << 13U) {
      // In one wave of threads, the time is that of the thread with the most rows.
      write_offsets_of<4>(ex, a, indices, {offsets});
    } else {
      write_offsets_of<8>(ex, a, indices, {offsets});
    }
  });
}

template <class Executor>
void write_row_indices(Executor& ex, index_reader offsets, int64_t rows, int64_t count,
                       index_writer row_indices) {
  const fault_log log = ex.faults();
  const auto check = [=] STIPPLE_WORKER(int64_t i) {
    const int64_t offset = offsets[i];
    if ((i == 0 ? offset != 0 : offset < offsets[i - 1]) || (i == rows && offset != count)) {
      record(log, fault_kind::offset, i);
    }
  };
  spread_rows(ex, offsets, rows, count, row_indices, check);
}

template void write_offsets(this_executor&, const coo_pattern&, index_writer);
template void write_row_indices(this_executor&, index_reader, int64_t, int64_t, index_writer);

}  // namespace stipple::detail
