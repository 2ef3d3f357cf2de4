#include "portable/factor/results.hpp"

#include "exec/parallel.hpp"

namespace stipple::detail {

template <class Executor, class T>
void put_back(Executor& ex, const row_order& listed, const factor_job<T>& job, T* to) {
  const csr_pattern a = listed.pattern;
  const T* const factors = job.factors;
  const uint64_t* const fault = &job.tally->fault;
  const value_map map = listed.map;
  const index_reader runs = listed.runs.reader();
  if (runs.array.data == nullptr) {
    for_each(ex, job.value_count(), [=] STIPPLE_WORKER(int64_t i) {
      if (*fault == 0) {
        to[map.position_of(i)] = factors[i];
      }
    });
    return;
  }
  const bool lower_only = job.rule.cholesky;
  for_each_in_rows(ex, a.starts(), a.rows, a.stored, [=] STIPPLE_WORKER(int64_t row, int64_t i) {
    if (*fault == 0 && !(lower_only && a.column(i) > row)) {
      for (int64_t term = runs[i]; term < runs[i + 1]; ++term) {
        to[map.position_of(term)] = term == runs[i] ? factors[i] : T{};
      }
    }
  });
}

template <class Executor>
void close_tally(Executor& ex, pivot_tally* tally, pivot_call call, int base, pivot_report* report,
                 fault_log log) {
  for_each(ex, 1, [=] STIPPLE_WORKER(int64_t /*only*/) {
    const pivot_tally found = *tally;
    *tally = {};
    const int64_t bad_row =
        found.fault == 0 ? -1 : static_cast<int64_t>(~found.fault / pivot_tally::problems) + base;
    if (report != nullptr) {
      *report = {bad_row, found.near_zero == 0 ? -1 : static_cast<int64_t>(~found.near_zero) + base,
                 static_cast<int64_t>(found.boosted)};
    }
    if (found.fault != 0 && log.word != nullptr) {
      record(log,
             pivot_fault(call, static_cast<pivot_problem>(~found.fault % pivot_tally::problems)),
             bad_row);
    }
  });
}

template <class Executor>
bool is_upper_only(Executor& ex, const csr_pattern& a, int64_t side) {
  constexpr int64_t only_right = 1;
  constexpr int64_t some_left = 2;
  const auto sides_of_last = [&](int64_t rows) {
    return largest(ex, rows, [=] STIPPLE_WORKER(int64_t from_end) -> int64_t {
      const int64_t row = a.rows - 1 - from_end;
      const int64_t start = a.starts()[row];
      const int64_t end = a.starts()[row + 1];
      const int64_t left = side == 1 ? row : row - row % side;
      if (start == end) {
        return 0;
      }
      return a.column(start) < left ? some_left : a.column(end - 1) >= left + side ? only_right : 0;
    });
  };
  // The last few rows nearly always decide.
  return sides_of_last(smaller<int64_t>(a.rows, 256)) != some_left &&
         sides_of_last(a.rows) == only_right;
}

template <class Executor, class T>
void end_rows_with_one(Executor& ex, index_reader starts, int64_t rows, T* values) {
  for_each(ex, rows, [=] STIPPLE_WORKER(int64_t row) { values[starts[row + 1] - 1] = T{1}; });
}

#define INSTANTIATE(T)                                                                           \
  template void end_rows_with_one(this_executor&, index_reader, int64_t, std::add_pointer_t<T>); \
  template void put_back(this_executor&, const row_order&, const factor_job<T>&,                 \
                         std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)
template bool is_upper_only(this_executor&, const csr_pattern&, int64_t);
template void close_tally(this_executor&, pivot_tally*, pivot_call, int, pivot_report*, fault_log);

}  // namespace stipple::detail
