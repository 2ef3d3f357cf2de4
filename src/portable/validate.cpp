#include "portable/validate.hpp"

#include "exec/parallel.hpp"

namespace stipple::detail {

template <class Executor>
int64_t first_outside(Executor& ex, index_reader indices, int64_t count, int64_t limit) {
  return first_where(ex, count,
                     [=] STIPPLE_WORKER(int64_t i) { return !is_inside(indices[i], 0, limit); });
}

template <class Executor>
int64_t first_descent(Executor& ex, index_reader indices, int64_t count) {
  return first_where(
      ex, count, [=] STIPPLE_WORKER(int64_t i) { return i > 0 && indices[i] < indices[i - 1]; });
}

template <class Executor>
int64_t first_bad_slot(Executor& ex, const ell_pattern& a) {
  const index_reader columns{a.columns};
  return first_where(ex, a.stored, [=] STIPPLE_WORKER(int64_t i) {
    return columns[i] != ell_padding && (!is_inside(columns[i], a.base, a.cols) ||
                                         (i >= a.rows && columns[i - a.rows] == ell_padding));
  });
}

template int64_t first_outside(this_executor&, index_reader, int64_t, int64_t);
template int64_t first_descent(this_executor&, index_reader, int64_t);
template int64_t first_bad_slot(this_executor&, const ell_pattern&);

}  // namespace stipple::detail
