// Questions about rows that one pass answers.
#include "exec/parallel.hpp"
#include "portable/batches.hpp"
#include "portable/rows/ascent.hpp"
#include "portable/rows/rows.hpp"
#include "portable/validate.hpp"

namespace stipple::detail {
namespace {

template <class R>
STIPPLE_SHARED bool same_bits(R a, R b) {
  return bits_as<bits_of<R>>(a) == bits_as<bits_of<R>>(b);
}

/// Columns that ascend are inside the matrix if the first and the last of each row are.
template <class I>
STIPPLE_SHARED bool has_valid_ends(const csr_pattern& a, const I* columns, int64_t row,
                                   int64_t first, int64_t last) {
  return is_inside(first, 0, row == 0 ? 1 : a.stored + 1) && last <= a.stored &&
         last >= (row + 1 == a.rows ? a.stored : first) &&
         (first == last ||
          (columns[first] >= a.base && is_inside(columns[last - 1], a.base, a.cols)));
}

template <class I>
STIPPLE_SHARED int fall(I from, I to, int if_level) {
  return to < from ? 1 : to == from ? if_level : 0;
}

/// If it `validates`, the arrays may hold anything, and a fault makes it false.
template <class I>
bool ascend_within_rows(this_executor& ex, const csr_pattern& a, const I* columns, bool strictly,
                        bool validates) {
  const index_reader offsets = a.starts();
  const int64_t count = a.stored;
  const auto batches = ceil_div<int64_t>(count, batch_size);
  const int level = strictly ? 1 : 0;
  // Counting every fall, less those from one row to the next, needs no entry to know its row.
  const auto falls_in_batch = [=] STIPPLE_WORKER(int64_t i) -> int64_t {
    const int64_t first = i * batch_size;
    const auto present = static_cast<int>(smaller<int64_t>(count - first, batch_size));
    I previous = columns[i == 0 ? 0 : first - 1];
    const index_batch<I> own = load_batch(columns, first, count);
    int falls = i == 0 ? -level : 0;
    for (int k = 0; k < batch_size; ++k) {
      falls += k < present ? fall(previous, own.at[k], level) : 0;
      previous = own.at[k];
    }
    return falls;
  };
  const auto excused_by_row = [=] STIPPLE_WORKER(int64_t row) -> int64_t {
    const int64_t first = offsets[row];
    const int64_t last = offsets[row + 1];
    if (validates && !has_valid_ends(a, columns, row, first, last)) {
      // Outweighs what the other rows can excuse.
      return -a.rows;
    }
    return first > 0 && first < last ? fall(columns[first - 1], columns[first], level) : 0;
  };
#ifdef __CUDACC__
  // One launch and one wait.
  return total(ex, batches + a.rows, [=] STIPPLE_WORKER(int64_t i) {
           return i < batches ? falls_in_batch(i) : -excused_by_row(i - batches);
         }) == 0;
#else
  return total(ex, batches, falls_in_batch) == total(ex, a.rows, excused_by_row);
#endif
}

}  // namespace

template <class Executor>
bool columns_ascend(Executor& ex, const csr_pattern& a, bool strictly) {
  bool ascend = true;
  if (a.stored > 1) {
    with_typed(a.columns, [&]<class I>(const I* columns) {
      ascend = ascend_within_rows<I>(ex, a, columns, strictly, false);
    });
  }
  return ascend;
}

template <class Executor>
bool is_valid_and_ascends(Executor& ex, const csr_pattern& a) {
  if (a.stored == 0 || !is_inside(a.rows, 1, narrow_max)) {
    return is_valid(ex, a) && columns_ascend(ex, a, true);
  }
  bool holds = false;
  with_typed(a.columns,
             [&](const auto* columns) { holds = ascend_within_rows(ex, a, columns, true, true); });
  return holds;
}

template <class Executor>
int64_t longest_row(Executor& ex, const csr_pattern& a) {
  const index_reader offsets{a.offsets};
  return larger<int64_t>(0, largest(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) {
                           return offsets[row + 1] - offsets[row];
                         }));
}

template <class Executor>
index_buffer lengths_if_ragged(Executor& ex, const ell_pattern& a) {
  index_buffer lengths = ex.indices_up_to(a.stored, a.rows);
  const index_writer to = lengths.writer();
  for_each(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) { to.set(row, a.entries_of(row).count); });
  const index_reader found = lengths.reader();
  const int64_t entries = total(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) { return found[row]; });
  const bool pays = smaller(entries / 2, a.stored - entries) > larger(entries / 8, 2 * a.rows);
  return pays ? std::move(lengths) : index_buffer{};
}

template <class Executor>
bool same_pattern(Executor& ex, const csr_pattern& a, const csr_pattern& b) {
  if (a.rows != b.rows || a.cols != b.cols || a.stored != b.stored) {
    return false;
  }
  const index_reader a_offsets{a.offsets, a.base};
  const index_reader b_offsets{b.offsets, b.base};
  const index_reader a_columns{a.columns, a.base};
  const index_reader b_columns{b.columns, b.base};
  return none(ex, a.rows, [=] STIPPLE_WORKER(int64_t i) { return a_offsets[i] != b_offsets[i]; }) &&
         none(ex, a.stored, [=] STIPPLE_WORKER(int64_t i) { return a_columns[i] != b_columns[i]; });
}

template <class Executor, class T>
bool same_values(Executor& ex, value_source<T> a, value_source<T> b, int64_t count,
                 bool conjugate) {
  return none(ex, count, [=] STIPPLE_WORKER(int64_t i) {
    const T first = a[i];
    const T second = conjugate_if(conjugate, b[i]);
    if constexpr (is_complex<T>) {
      const bool both_real = first.imag == 0 && second.imag == 0;
      return !same_bits(first.real, second.real) ||
             !(both_real || same_bits(first.imag, second.imag));
    } else {
      return !same_bits(first, second);
    }
  });
}

template bool columns_ascend(this_executor&, const csr_pattern&, bool);
template bool is_valid_and_ascends(this_executor&, const csr_pattern&);
template int64_t longest_row(this_executor&, const csr_pattern&);
template index_buffer lengths_if_ragged(this_executor&, const ell_pattern&);
template bool same_pattern(this_executor&, const csr_pattern&, const csr_pattern&);
#define INSTANTIATE(T) \
  template bool same_values(this_executor&, value_source<T>, value_source<T>, int64_t, bool);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
