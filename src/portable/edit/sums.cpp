#include "portable/edit/sums.hpp"

#include "exec/parallel.hpp"
#include "portable/rows/rows.hpp"

namespace stipple::detail {
namespace {

constexpr int64_t piece_terms = 32;

template <class T>
STIPPLE_SHARED T sum_of_piece(const value_source<T>& terms, int64_t first, int64_t row_end) {
  T sum{};
  for (int64_t i = first; i < smaller(first + piece_terms, row_end); ++i) {
    sum += terms[i];
  }
  return sum;
}

run_starts cut_into_pieces(this_executor& ex, index_reader starts, int64_t rows) {
  return lay_out(ex, rows, [=] STIPPLE_WORKER(int64_t row) {
    return ceil_div(starts[row + 1] - starts[row], piece_terms);
  });
}

}  // namespace

template <class Executor, class T>
// NOLINTNEXTLINE(misc-no-recursion): a level for each five bits of the longest row
void sum_rows(Executor& ex, index_reader starts, int64_t rows, value_source<T> terms, T* sums) {
  if (longest_row(ex, csr_pattern{{rows}, starts.array}) <= piece_terms) {
    for_each(ex, rows, [=] STIPPLE_WORKER(int64_t row) {
      sums[row] = sum_of_piece(terms, starts[row], starts[row + 1]);
    });
    ex.synchronize();
    return;
  }
  const run_starts pieces = cut_into_pieces(ex, starts, rows);
  const index_reader first_piece = pieces.offsets.reader();
  const auto partial_sums = ex.template allocate<T>(pieces.total);
  T* const partial = partial_sums.data();
  for_each_in_rows(ex, first_piece, rows, pieces.total, [=] STIPPLE_WORKER(int64_t row, int64_t i) {
    partial[i] =
        sum_of_piece(terms, starts[row] + (i - first_piece[row]) * piece_terms, starts[row + 1]);
  });
  sum_rows(ex, first_piece, rows, value_source<T>{partial}, sums);
}

#define INSTANTIATE(T)                                                           \
  template void sum_rows(this_executor&, index_reader, int64_t, value_source<T>, \
                         std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
