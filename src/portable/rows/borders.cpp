#include "portable/rows/borders.hpp"

#include "core/types.hpp"
#include "exec/whole_rows.hpp"

namespace stipple::detail {

template <class Executor>
entry_choice choose_columns(Executor& ex, const csr_pattern& a, int64_t first_column) {
  run_starts runs = lay_out(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) {
    int64_t count = 0;
    for (int64_t k = a.starts()[row], last = a.starts()[row + 1]; k < last; ++k) {
      count += a.column(k) >= first_column ? 1 : 0;
    }
    return count;
  });
  return {std::move(runs.offsets), runs.total};
}

template <class Executor, class T>
void split_entries(Executor& ex, const csr_pattern& a, const T* values, const entry_choice& chosen,
                   listed_entry* list, const csr_pattern& own, T* own_values) {
  const index_reader listed = chosen.starts.reader();
  const index_writer offsets = writer_of(own.offsets);
  const index_writer columns = writer_of(own.columns);
  for_each(ex, a.rows + 1,
           [=] STIPPLE_WORKER(int64_t row) { offsets.set(row, a.starts()[row] - listed[row]); });
  for_each_row(ex, a, [=] STIPPLE_WORKER(int64_t row, int64_t first, int64_t last) {
    for (int64_t k = first, before = listed[row]; k < last; ++k) {
      const int64_t column = a.column(k);
      if (column < own.cols) {
        columns.set(k - before, column);
        own_values[k - before] = values[k];
      } else {
        list[before++] = {row, column, as_any_value(values[k])};
      }
    }
  });
}

template <class Executor>
entry_choice choose_rows(Executor& ex, const csr_pattern& a, const int64_t* rows, int64_t count) {
  run_starts runs = lay_out(ex, count, [=] STIPPLE_WORKER(int64_t i) {
    return a.starts()[rows[i] + 1] - a.starts()[rows[i]];
  });
  return {std::move(runs.offsets), runs.total};
}

template <class Executor, class T>
void list_entries(Executor& ex, const csr_pattern& a, const T* values, const int64_t* rows,
                  int64_t count, const entry_choice& chosen, listed_entry* list) {
  const index_reader starts = chosen.starts.reader();
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) {
    for (int64_t to = starts[i], k = a.starts()[rows[i]]; to < starts[i + 1]; ++to, ++k) {
      list[to] = {i, a.column(k), as_any_value(values[k])};
    }
  });
}

template <class Executor, class T>
void join_entries(Executor& ex, const csr_pattern& own, const T* values, const int64_t* list_starts,
                  const listed_entry* list, const csr_pattern& to, T* to_values) {
  const index_writer offsets = writer_of(to.offsets);
  const index_writer columns = writer_of(to.columns);
  for_each(ex, to.rows + 1, [=] STIPPLE_WORKER(int64_t row) {
    offsets.set(row, own.starts()[smaller(row, own.rows)] + list_starts[row]);
  });
  for_each_row(ex, to, [=] STIPPLE_WORKER(int64_t row, int64_t first, int64_t last) {
    const int64_t before = list_starts[row];
    const int64_t middle = last - (list_starts[row + 1] - before);
    for (int64_t k = first; k < middle; ++k) {
      columns.set(k, own.column(k - before));
      to_values[k] = values[k - before];
    }
    for (int64_t k = middle; k < last; ++k) {
      columns.set(k, list[before + k - middle].column);
      to_values[k] = rounded_to<T>(list[before + k - middle].value);
    }
  });
}

template <class Executor, class T>
void take_at(Executor& ex, int64_t count, const int32_t* places, const T* from, T* to) {
  for_each(ex, count,
           [=] STIPPLE_WORKER(int64_t i) { to[i] = from[places == nullptr ? i : places[i]]; });
}

template <class Executor, class T>
void add_at(Executor& ex, int64_t count, const int32_t* places, const T* from, T* to) {
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) { to[places[i]] += from[i]; });
}

template entry_choice choose_columns(this_executor&, const csr_pattern&, int64_t);
template entry_choice choose_rows(this_executor&, const csr_pattern&, const int64_t*, int64_t);

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE(T)                                                                           \
  template void split_entries(this_executor&, const csr_pattern&, const T*, const entry_choice&, \
                              listed_entry*, const csr_pattern&, T*);                            \
  template void list_entries(this_executor&, const csr_pattern&, const T*, const int64_t*,       \
                             int64_t, const entry_choice&, listed_entry*);                       \
  template void join_entries(this_executor&, const csr_pattern&, const T*, const int64_t*,       \
                             const listed_entry*, const csr_pattern&, T*);                       \
  template void take_at(this_executor&, int64_t, const int32_t*, const T*, T*);                  \
  template void add_at(this_executor&, int64_t, const int32_t*, const T*, T*);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
