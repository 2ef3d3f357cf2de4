#include "portable/edit/parts.hpp"

#include "portable/convert/targets.hpp"
#include "portable/entries.hpp"

namespace stipple::detail {

template <class Executor>
row_order keep_region(Executor& ex, const row_order& rows, region wanted) {
  const keep_flags flags = allocate_flags(ex, rows.pattern.stored);
  std::uint8_t* const keep = flags.data();
  for_each_entry(ex, rows.pattern, [=] STIPPLE_WORKER(int64_t i, int64_t row, int64_t column) {
    const bool in_band =
        wanted.lowest_diagonal <= column - row && column - row <= wanted.highest_diagonal;
    keep[i] = in_band && wanted.first_column <= column && column <= wanted.last_column ? 1 : 0;
  });
  row_order result = keep_entries(ex, rows, flags);
  const csr_pattern kept = result.pattern;
  if (wanted.first_column > 0) {
    const index_writer columns = result.columns.writer();
    for_each(ex, kept.stored, [=] STIPPLE_WORKER(int64_t i) {
      columns.set(i, kept.column(i) - wanted.first_column);
    });
  }
  result.pattern.cols = smaller(kept.cols - 1, wanted.last_column) + 1 - wanted.first_column;
  return result;
}

template <class Executor>
row_order take_rows(Executor& ex, const row_order& rows, row_list list) {
  const csr_pattern a = rows.pattern;
  const run_starts taken = lay_out(ex, list.count, [=] STIPPLE_WORKER(int64_t i) {
    return a.starts()[list[i] + 1] - a.starts()[list[i]];
  });
  row_order result;
  result.allocate(ex, {list.count, a.cols, taken.total}, a.stored);
  const index_reader starts = taken.offsets.reader();
  const index_writer columns = result.columns.writer();
  const index_writer sources = result.sources.writer();
  copy_indices(ex, starts, list.count + 1, result.offsets.writer());
  for_each_in_rows(ex, starts, list.count, taken.total, [=] STIPPLE_WORKER(int64_t row, int64_t i) {
    const int64_t from = a.starts()[list[row]] + i - starts[row];
    columns.set(i, a.column(from));
    sources.set(i, from);
  });
  compose(ex, result, rows.map);
  return result;
}

template <class Executor>
inverse_list invert(Executor& ex, row_list list) {
  const int64_t count = list.count;
  index_buffer positions = ex.allocate_indices(count, true);
  auto* const marks = static_cast<uint64_t*>(positions.writer().data);
  ex.clear(marks, positions.storage.bytes());
  // Counted from the end, the first position is the largest.
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) { raise_to(marks[list[i]], count - i); });
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t row) { marks[row] = count - marks[row]; });
  const int64_t first_repeat = first_where(ex, count, [=] STIPPLE_WORKER(int64_t i) {
    return marks[list[i]] != static_cast<uint64_t>(i);
  });
  return {std::move(positions), first_repeat};
}

template <class Executor>
row_order renumber(Executor& ex, const row_order& rows, row_list permutation,
                   index_reader inverse) {
  row_order result = take_rows(ex, rows, permutation);
  const csr_pattern taken = result.pattern;
  const index_writer columns = result.columns.writer();
  for_each(ex, taken.stored,
           [=] STIPPLE_WORKER(int64_t i) { columns.set(i, inverse[taken.column(i)]); });
  return result;
}

template row_order keep_region(this_executor&, const row_order&, region);
template row_order take_rows(this_executor&, const row_order&, row_list);
template inverse_list invert(this_executor&, row_list);
template row_order renumber(this_executor&, const row_order&, row_list, index_reader);

}  // namespace stipple::detail
