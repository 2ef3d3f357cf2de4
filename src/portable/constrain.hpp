// Finding and changing the entries in the rows and columns of constrained unknowns.
#pragma once

#include "portable/rows/rows.hpp"

namespace stipple::detail {

/// Positions are those of a matrix's values.
struct constrained_entries {
  int64_t count = 0;
  /// For each listed unknown: its row, or -1 if it is listed again, and the position of its
  /// diagonal.
  index_buffer rows;
  index_buffer diagonals;
  /// The first of the list without a stored diagonal, or `count`.
  int64_t first_without_diagonal = 0;
  /// All the entries in the unknowns' rows and columns.
  row_order cleared;
};

struct constraint_analysis {
  constrained_entries entries;
  /// The unknowns' columns without their rows. Its columns are places in the list.
  row_order coupling;
};

/// `whole` is square with ascending columns, and the unknowns lie within it. Waits.
template <class Executor>
constraint_analysis analyse_constraints(Executor& ex, const row_order& whole, index_reader unknowns,
                                        int64_t count);

template <class Executor, class T>
void fix_unknowns(Executor& ex, const constrained_entries& entries, T* values, const T* prescribed,
                  T* right_side, T diagonal);

}  // namespace stipple::detail
