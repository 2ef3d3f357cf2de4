// Choosing and renumbering the entries of rows without runs. Every result owns its arrays.
#pragma once

#include "portable/rows/rows.hpp"

namespace stipple::detail {

/// Bounds on column less row, and on the column. All are included.
struct region {
  static constexpr int64_t unbounded = std::numeric_limits<int64_t>::max();

  int64_t lowest_diagonal = -unbounded;
  int64_t highest_diagonal = unbounded;
  int64_t first_column = 0;
  int64_t last_column = unbounded;
};

/// The entries in a region, with columns counted from its first. Waits.
template <class Executor>
row_order keep_region(Executor& ex, const row_order& rows, region wanted);

/// Listed rows, or without an array consecutive ones.
struct row_list {
  int64_t count = 0;
  index_reader listed;
  int64_t first = 0;

  STIPPLE_SHARED int64_t operator[](int64_t i) const {
    return listed.array.data == nullptr ? first + i : listed[i];
  }
};

/// Waits.
template <class Executor>
row_order take_rows(Executor& ex, const row_order& rows, row_list list);

struct inverse_list {
  /// For each row that is listed, the first position that names it.
  index_buffer positions;
  /// The first position that names a row again, or the length of the list.
  int64_t first_repeat = 0;
};

/// The list's rows are below its count. Waits.
template <class Executor>
inverse_list invert(Executor& ex, row_list list);

/// Rows and columns in the order of a permutation. The columns are left unsorted. Waits.
template <class Executor>
row_order renumber(Executor& ex, const row_order& rows, row_list permutation, index_reader inverse);

}  // namespace stipple::detail
