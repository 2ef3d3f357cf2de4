// Collecting the insertions of an assembly, and finding them in a frozen pattern.
#pragma once

#include "portable/rows/rows.hpp"

namespace stipple::detail {

/// Dense elements of one shape. Entry n of them is the one that has value n.
struct element_list {
  index_reader rows;
  index_reader columns;
  int64_t height = 1;
  int64_t breadth = 1;
  bool by_row = true;
  int64_t entries = 0;

  struct index_places {
    int64_t row;
    int64_t column;
  };

  [[nodiscard]] STIPPLE_SHARED index_places indices_of(int64_t entry) const {
    if (height * breadth == 1) {
      return {entry, entry};
    }
    const int64_t element = entry / (height * breadth);
    const auto within = static_cast<int>(entry - element * height * breadth);
    const auto line = static_cast<int>(by_row ? breadth : height);
    return {element * height + (by_row ? within / line : within % line),
            element * breadth + (by_row ? within % line : within / line)};
  }
};

/// Writes the indices of `from` to the arrays of `to`, which has gaps if negative ones are to be
/// skipped. `changed` is raised when that alters one of the first `known`.
/// Returns the first entry outside the matrix, or their number. Waits.
template <class Executor>
int64_t write_insertions(Executor& ex, const element_list& from, const coo_pattern& to,
                         int64_t known, int* changed);

/// The entry of a frozen pattern that each insertion falls on, or the one past the last for a gap.
struct located_insertions {
  index_buffer entries;
  /// The first insertion that falls on none, or their number.
  int64_t first_missing = 0;
};

/// The columns of `frozen` ascend strictly. Waits.
template <class Executor>
located_insertions locate_insertions(Executor& ex, const csr_pattern& frozen,
                                     const coo_pattern& insertions);

/// For each of `entries` entries and then for the gaps, a row whose columns are the insertions that
/// fall on it. Waits.
template <class Executor>
row_order group_insertions(Executor& ex, const located_insertions& located, int64_t entries);

/// The last column of each row, or -1.
template <class Executor>
index_buffer last_columns(Executor& ex, const csr_pattern& a);

/// The first row with more than one entry, or a.rows. Waits.
template <class Executor>
int64_t first_crowded_row(Executor& ex, const csr_pattern& a);

}  // namespace stipple::detail
