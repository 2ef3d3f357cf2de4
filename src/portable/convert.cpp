#include "portable/convert.hpp"

#include "core/types.hpp"
#include "exec/parallel.hpp"

namespace stipple::detail {

template <class Executor>
int64_t longest_row(Executor& ex, const csr_pattern& a) {
  const index_reader offsets{a.offsets};
  return larger<int64_t>(0, largest(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) {
                           return offsets[row + 1] - offsets[row];
                         }));
}

template <class Executor>
void write_row_indices(Executor& ex, const csr_pattern& a, index_writer row_indices) {
  const int base = a.base;
  for_each_in_rows(
      ex, {a.offsets, base}, a.rows, a.stored,
      [=] STIPPLE_WORKER(int64_t row, int64_t position) { row_indices.set(position, row + base); });
}

template <class Executor, class T>
void write_ell(Executor& ex, const csr_pattern& a, const T* values, int64_t width,
               index_writer ell_columns, T* ell_values) {
  const index_reader offsets{a.offsets, a.base};
  const index_reader columns{a.columns};
  const int64_t rows = a.rows;
  // A few slots a step use up the cache lines of a row, and still leave long rows parallel.
  constexpr int64_t step_slots = 8;
  for_each(ex, rows * ceil_div(width, step_slots), [=] STIPPLE_WORKER(int64_t step) {
    const int64_t row = step % rows;
    const int64_t first_slot = step / rows * step_slots;
    const int64_t start = offsets[row];
    const int64_t length = offsets[row + 1] - start;
    for (int64_t slot = first_slot; slot < smaller(width, first_slot + step_slots); ++slot) {
      ell_columns.set(slot * rows + row, slot < length ? columns[start + slot] : ell_padding);
      ell_values[slot * rows + row] = slot < length ? values[start + slot] : T{};
    }
  });
}

template int64_t longest_row(this_executor&, const csr_pattern&);
template void write_row_indices(this_executor&, const csr_pattern&, index_writer);
#define INSTANTIATE(T)                                                                         \
  template void write_ell(this_executor&, const csr_pattern&, const T*, int64_t, index_writer, \
                          std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
