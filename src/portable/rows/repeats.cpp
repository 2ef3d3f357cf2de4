// Entries that share a row and a column.
#include "exec/parallel.hpp"
#include "portable/rows/rows.hpp"

namespace stipple::detail {
namespace {

/// Flags the first entry of each run of repeats.
keep_flags flag_runs(this_executor& ex, const csr_pattern& a) {
  keep_flags flags = allocate_flags(ex, a.stored);
  std::uint8_t* const starts_run = flags.data();
  for_each(ex, a.stored, [=] STIPPLE_WORKER(int64_t i) {
    starts_run[i] = a.column(i) != a.column(i == 0 ? 0 : i - 1) ? 1 : 0;
  });
  for_each(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) {
    if (a.starts()[row] < a.starts()[row + 1]) {
      starts_run[a.starts()[row]] = 1;
    }
  });
  return flags;
}

}  // namespace

template <class Executor>
int64_t first_repeat(Executor& ex, const csr_pattern& a) {
  const keep_flags flags = flag_runs(ex, a);
  const std::uint8_t* const starts_run = flags.data();
  return first_where(ex, a.stored, [=] STIPPLE_WORKER(int64_t i) { return starts_run[i] == 0; });
}

template <class Executor>
row_order merge_repeats(Executor& ex, row_order rows, bool add) {
  const csr_pattern a = rows.pattern;
  const selection firsts = select(ex, flag_runs(ex, a), a.stored);
  if (firsts.count == a.stored) {
    return rows;
  }
  row_order result;
  result.allocate(ex, {a.rows, a.cols, firsts.count}, a.stored);
  if (add) {
    result.runs = ex.indices_up_to(a.stored, firsts.count + 1);
    result.map = rows.map;
    result.sources = std::move(rows.sources);
  }
  const selection_view kept = firsts.view();
  const index_writer offsets = result.offsets.writer();
  const index_writer columns = result.columns.writer();
  const index_writer marks = add ? result.runs.writer() : result.sources.writer();
  for_each(ex, a.rows + 1,
           [=] STIPPLE_WORKER(int64_t row) { offsets.set(row, kept.rank(a.starts()[row])); });
  for_each(ex, a.stored + 1, [=] STIPPLE_WORKER(int64_t i) {
    if (i < a.stored && !kept.has(i)) {
      return;
    }
    const int64_t run = kept.rank(i);
    if (i < a.stored) {
      columns.set(run, a.column(i));
    }
    // Where a run begins, the one before it has just had its last entry.
    if (add || run > 0) {
      marks.set(add ? run : run - 1, add ? i : i - 1);
    }
  });
  if (!add) {
    compose(ex, result, rows.map);
  }
  return result;
}

template int64_t first_repeat(this_executor&, const csr_pattern&);
template row_order merge_repeats(this_executor&, row_order, bool);

}  // namespace stipple::detail
