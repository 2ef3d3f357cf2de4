// Moving entries between a rank's own block of a distributed matrix and the list of its others.
#pragma once

#include "core/any_value.hpp"
#include "exec/executor.hpp"

namespace stipple::detail {

struct listed_entry {
  int64_t row;
  int64_t column;
  any_value value;
};

/// Some of a matrix's entries, in the executor's memory.
struct entry_choice {
  /// Where each row's begin among them, and then their number.
  index_buffer starts;
  int64_t count = 0;
};

/// Those from a column on. Waits.
template <class Executor>
entry_choice choose_columns(Executor& ex, const csr_pattern& a, int64_t first_column);

/// Lists those, and gives the others to `own`, which has just the columns before them.
template <class Executor, class T>
void split_entries(Executor& ex, const csr_pattern& a, const T* values, const entry_choice& chosen,
                   listed_entry* list, const csr_pattern& own, T* own_values);

/// Those of some rows. Waits.
template <class Executor>
entry_choice choose_rows(Executor& ex, const csr_pattern& a, const int64_t* rows, int64_t count);

/// Each has its place in `rows` for a row.
template <class Executor, class T>
void list_entries(Executor& ex, const csr_pattern& a, const T* values, const int64_t* rows,
                  int64_t count, const entry_choice& chosen, listed_entry* list);

/// Each row of `to` gets that of `own`, if it has one, and then its part of the list.
template <class Executor, class T>
void join_entries(Executor& ex, const csr_pattern& own, const T* values, const int64_t* list_starts,
                  const listed_entry* list, const csr_pattern& to, T* to_values);

/// Without places, it copies.
template <class Executor, class T>
void take_at(Executor& ex, int64_t count, const int32_t* places, const T* from, T* to);

/// The places are distinct.
template <class Executor, class T>
void add_at(Executor& ex, int64_t count, const int32_t* places, const T* from, T* to);

}  // namespace stipple::detail
