#include "portable/sweeps.hpp"

#include "exec/passes.hpp"
#include "portable/vectors/factors.hpp"
#include "portable/vectors/terms.hpp"

namespace stipple::detail {
namespace {

/// `count` if there is none.
template <class T>
STIPPLE_SHARED pivot_problem problem_of(const csr_pattern& diagonal, value_map map,
                                        const triangle_source<T>& from, int64_t row) {
  const int64_t at = diagonal.starts()[row];
  if (at == diagonal.starts()[row + 1]) {
    return pivot_problem::missing;
  }
  const T pivot = from[map.position_of(at)];
  return divisor_problem(pivot);
}

}  // namespace

template <class Executor, class T>
bad_pivot first_bad_pivot(Executor& ex, const row_order& diagonal, const triangle_source<T>& from) {
  constexpr auto problems = static_cast<int64_t>(pivot_problem::count);
  const csr_pattern entries = diagonal.pattern;
  const value_map map = diagonal.map;
  const int64_t from_end = largest(ex, entries.rows, [=] STIPPLE_WORKER(int64_t row) -> int64_t {
    const auto problem = static_cast<int64_t>(problem_of(entries, map, from, row));
    return problem == problems ? -1 : (entries.rows - 1 - row) * problems + problem;
  });
  if (from_end < 0) {
    return {entries.rows};
  }
  return {entries.rows - 1 - from_end / problems, static_cast<pivot_problem>(from_end % problems)};
}

template <class Executor, class T>
void divide_by_diagonal(Executor& ex, const row_order& diagonal, const row_order& rest,
                        const triangle_source<T>& from, T* pivots, T* scaled_rest) {
  const value_map of_diagonal = diagonal.map;
  const value_map of_rest = rest.map;
  const csr_pattern& entries = rest.pattern;
  for_each(ex, pivots == nullptr ? 0 : entries.rows,
           [=] STIPPLE_WORKER(int64_t row) { pivots[row] = from[of_diagonal.position_of(row)]; });
  for_each_in_rows(ex, entries.starts(), entries.rows, entries.stored,
                   [=] STIPPLE_WORKER(int64_t row, int64_t i) {
                     const T value = from[of_rest.position_of(i)];
                     scaled_rest[i] = pivots == nullptr ? value : divided(value, pivots[row]);
                   });
}

template <class Executor, class T>
void start_sweeps(Executor& ex, int64_t rows, factor<T> alpha, const T* b, const T* pivots,
                  T* first, T* product_factor) {
  for_each(ex, rows, [=] STIPPLE_WORKER(int64_t row) {
    const T known = alpha.get();
    if (row == 0) {
      *product_factor = is_zero(known) ? T{} : T{-1};
    }
    const T term = is_zero(known) ? T{} : known == T{1} ? T(b[row]) : known * b[row];
    first[row] = pivots == nullptr ? term : divided(term, pivots[row]);
  });
}

template <class Executor, class T>
void fold_largest_change(Executor& ex, int64_t rows, const T* before, const T* after,
                         const T* weights, result_slot to) {
  const auto open = [=] STIPPLE_WORKER() {
    return staged{[=](int64_t i) {
                    return two_values<T>{before == nullptr ? after[i] : after[i] - before[i],
                                         weights == nullptr ? T{} : weights[i]};
                  },
                  [=](int64_t /*i*/, two_values<T> loaded) {
                    return numbers<1, real_t<T>>{
                        {magnitude(weights == nullptr ? loaded.x : loaded.x * loaded.y)}};
                  }};
  };
  fold<keep_largest>(ex, rows, open, store_number{to});
}

template <class Executor, class T>
bool has_lasting_overflow(Executor& ex, int64_t rows, bool lower, const T* before, const T* after) {
  const int64_t first_unsettled = largest(ex, rows, [=] STIPPLE_WORKER(int64_t row) -> int64_t {
    const int64_t from_end = lower ? rows - 1 - row : row;
    const T element = after[row];
    return !is_finite(element) ? 2 * from_end + 1 : element == before[row] ? -1 : 2 * from_end;
  });
  return first_unsettled % 2 == 1;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define INSTANTIATE(T)                                                                             \
  template bad_pivot first_bad_pivot(this_executor&, const row_order&, const triangle_source<T>&); \
  template void divide_by_diagonal(this_executor&, const row_order&, const row_order&,             \
                                   const triangle_source<T>&, T*, T*);                             \
  template void start_sweeps(this_executor&, int64_t, factor<T>, const T*, const T*, T*, T*);      \
  template bool has_lasting_overflow(this_executor&, int64_t, bool, const T*, const T*);           \
  template void fold_largest_change(this_executor&, int64_t, const T*, const T*, const T*,         \
                                    result_slot);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
