// Searches for the first breach of a format's rules. Each returns the length of the array that it
// searched if there is none, and waits.
#pragma once

#include "core/value_source.hpp"
#include "exec/executor.hpp"

namespace stipple::detail {

/// Offsets that are to rise from zero to `total` in multiples of `step`.
struct offset_rule {
  index_reader offsets;
  int64_t groups = 0;
  int64_t total = 0;
  int64_t step = 1;
};

/// Searches the groups + 1 offsets.
template <class Executor>
int64_t first_bad_offset(Executor& ex, const offset_rule& rule);

/// Whether the offsets are right and every column is inside, in one pass.
template <class Executor>
bool is_valid(Executor& ex, const csr_pattern& a);

/// With `padded`, an index may also be that of padding.
template <class Executor>
int64_t first_outside(Executor& ex, index_reader indices, int64_t count, int64_t limit,
                      bool padded = false);

/// The first index that does not exceed the one before it.
template <class Executor>
int64_t first_without_rise(Executor& ex, index_reader indices, int64_t count);

struct entry_survey {
  /// The first entry outside the matrix, or a.stored.
  int64_t outside;
  /// If there is none, the first in an earlier row than the one before it, or a.stored.
  int64_t unsorted;
};

template <class Executor>
entry_survey survey_entries(Executor& ex, const coo_pattern& a);

/// The first row whose length, or whose slot of the diagonal, cannot be.
template <class Executor>
int64_t first_bad_length(Executor& ex, const ell_pattern& a);

/// The first slot of a row that holds neither a column nor padding, or a column after padding.
template <class Executor>
int64_t first_bad_slot(Executor& ex, const ell_pattern& a);

/// The first diagonal outside the matrix, or not past the one before it in its slice.
template <class Executor>
int64_t first_bad_diagonal(Executor& ex, const diagonal_pattern& a);

/// The first value that is infinite or NaN, as twice its position, plus one if it is NaN.
template <class Executor, class T>
int64_t first_not_finite(Executor& ex, value_source<T> values, int64_t count);

}  // namespace stipple::detail
