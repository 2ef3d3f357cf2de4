#include "portable/constrain.hpp"

#include "portable/entries.hpp"
#include "portable/rows/search.hpp"

namespace stipple::detail {
namespace {

/// `marks` has one more than each unknown's place in the list, and zero for the free ones.
row_order entries_touching(this_executor& ex, const row_order& whole, const uint64_t* marks,
                           bool with_rows) {
  const keep_flags flags = allocate_flags(ex, whole.pattern.stored);
  std::uint8_t* const keep = flags.data();
  for_each_entry(ex, whole.pattern, [=] STIPPLE_WORKER(int64_t i, int64_t row, int64_t column) {
    keep[i] = (marks[row] != 0 ? with_rows : marks[column] != 0) ? 1 : 0;
  });
  return keep_entries(ex, whole, flags);
}

}  // namespace

template <class Executor>
constraint_analysis analyse_constraints(Executor& ex, const row_order& whole, index_reader unknowns,
                                        int64_t count) {
  const csr_pattern a = whole.pattern;
  const auto mark_buffer = ex.template allocate<uint64_t>(a.rows);
  uint64_t* const marks = mark_buffer.data();
  ex.clear(marks, mark_buffer.bytes());
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) { raise_to(marks[unknowns[i]], i + 1); });

  // Without the inner type's name, g++ destroys its members twice if the last call throws.
  constraint_analysis result{
      constrained_entries{count, ex.indices_up_to(a.rows, count), ex.allocate_indices(count, true),
                          0, entries_touching(ex, whole, marks, true)},
      entries_touching(ex, whole, marks, false)};
  const index_writer rows = result.entries.rows.writer();
  const index_writer diagonals = result.entries.diagonals.writer();
  const value_map map = whole.map;
  result.entries.first_without_diagonal = first_where(ex, count, [=] STIPPLE_WORKER(int64_t i) {
    const int64_t row = unknowns[i];
    const int64_t at = find_entry(a, row, row);
    if (at < 0) {
      return true;
    }
    rows.set(i, marks[row] == static_cast<uint64_t>(i) + 1 ? row : -1);
    diagonals.set(i, map.position_of(at));
    return false;
  });

  const csr_pattern coupling = result.coupling.pattern;
  const index_writer places = result.coupling.columns.writer();
  for_each(ex, coupling.stored, [=] STIPPLE_WORKER(int64_t i) {
    places.set(i, static_cast<int64_t>(marks[coupling.column(i)]) - 1);
  });
  result.coupling.pattern.cols = count;
  ex.synchronize();
  return result;
}

template <class Executor, class T>
void fix_unknowns(Executor& ex, const constrained_entries& entries, T* values, const T* prescribed,
                  T* right_side, T diagonal) {
  const value_map cleared = entries.cleared.map;
  for_each(ex, entries.cleared.pattern.stored,
           [=] STIPPLE_WORKER(int64_t i) { values[cleared.position_of(i)] = T{}; });
  const index_reader rows = entries.rows.reader();
  const index_reader diagonals = entries.diagonals.reader();
  for_each(ex, entries.count, [=] STIPPLE_WORKER(int64_t i) {
    if (rows[i] >= 0) {
      values[diagonals[i]] = diagonal;
      right_side[rows[i]] = diagonal * prescribed[i];
    }
  });
}

template constraint_analysis analyse_constraints(this_executor&, const row_order&, index_reader,
                                                 int64_t);
#define INSTANTIATE(T)                                                                          \
  template void fix_unknowns(this_executor&, const constrained_entries&, std::add_pointer_t<T>, \
                             const T*, std::add_pointer_t<T>, T);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
