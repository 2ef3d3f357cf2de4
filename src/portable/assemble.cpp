#include "portable/assemble.hpp"

#include "exec/parallel.hpp"
#include "portable/rows/search.hpp"

namespace stipple::detail {

template <class Executor>
int64_t write_insertions(Executor& ex, const element_list& from, const coo_pattern& to,
                         int64_t known, int* changed) {
  const index_writer rows = writer_of(to.row_indices, to.base);
  const index_writer columns = writer_of(to.columns, to.base);
  return first_where(ex, from.entries, [=] STIPPLE_WORKER(int64_t i) {
    const auto at = from.indices_of(i);
    const int64_t given_row = from.rows[at.row];
    const int64_t given_column = from.columns[at.column];
    const bool skipped = to.has_gaps && smaller(given_row, given_column) < -to.base;
    const int64_t row = skipped ? -1 - to.base : given_row;
    const int64_t column = skipped ? 0 : given_column;
    if (!skipped && !(is_inside(row, 0, to.rows) && is_inside(column, 0, to.cols))) {
      return true;
    }
    if (i >= known || to.row(i) != row || to.column(i) != column) {
      if (i < known) {
        raise_flag(*changed);
      }
      rows.set(i, row);
      columns.set(i, column);
    }
    return false;
  });
}

template <class Executor>
located_insertions locate_insertions(Executor& ex, const csr_pattern& frozen,
                                     const coo_pattern& insertions) {
  located_insertions result{
      ex.indices_up_to(larger(frozen.stored, insertions.stored), insertions.stored)};
  const index_writer entries = result.entries.writer();
  result.first_missing = first_where(ex, insertions.stored, [=] STIPPLE_WORKER(int64_t i) {
    if (insertions.row(i) < 0) {
      entries.set(i, frozen.stored);
      return false;
    }
    const int64_t row = frozen.by_columns ? insertions.column(i) : insertions.row(i);
    const int64_t column = frozen.by_columns ? insertions.row(i) : insertions.column(i);
    const int64_t at = find_entry(frozen, row, column);
    entries.set(i, at);
    return at < 0;
  });
  return result;
}

template <class Executor>
row_order group_insertions(Executor& ex, const located_insertions& located, int64_t entries) {
  // This is the transpose of a matrix that has one entry in the row of each insertion.
  const int64_t count = located.first_missing;
  const index_buffer offsets = ex.allocate_indices(count + 1, located.entries.wide);
  const index_writer to = offsets.writer();
  for_each(ex, count + 1, [=] STIPPLE_WORKER(int64_t i) { to.set(i, i); });
  return order_rows(
      ex, csr_pattern{{count, entries + 1, count}, offsets.array(), located.entries.array()}, true);
}

template <class Executor>
index_buffer last_columns(Executor& ex, const csr_pattern& a) {
  index_buffer result = ex.indices_up_to(a.cols, a.rows);
  const index_writer to = result.writer();
  for_each(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) {
    const int64_t end = a.starts()[row + 1];
    to.set(row, end > a.starts()[row] ? a.column(end - 1) : -1);
  });
  return result;
}

template <class Executor>
int64_t first_crowded_row(Executor& ex, const csr_pattern& a) {
  return first_where(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) {
    return a.starts()[row + 1] - a.starts()[row] > 1;
  });
}

template int64_t write_insertions(this_executor&, const element_list&, const coo_pattern&, int64_t,
                                  int*);
template located_insertions locate_insertions(this_executor&, const csr_pattern&,
                                              const coo_pattern&);
template row_order group_insertions(this_executor&, const located_insertions&, int64_t);
template index_buffer last_columns(this_executor&, const csr_pattern&);
template int64_t first_crowded_row(this_executor&, const csr_pattern&);

}  // namespace stipple::detail
