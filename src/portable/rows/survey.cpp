// Questions about CSR that one pass answers.
#include "exec/parallel.hpp"
#include "portable/batches.hpp"
#include "portable/rows/rows.hpp"

namespace stipple::detail {
namespace {

template <class R>
STIPPLE_SHARED bool same_bits(R a, R b) {
  return bits_as<bits_of<R>>(a) == bits_as<bits_of<R>>(b);
}

template <class I>
bool ascend_within_rows(this_executor& ex, const csr_pattern& a, const I* columns, I least_rise) {
  const index_reader offsets = a.starts();
  const int64_t count = a.stored;
  const auto batches = ceil_div<int64_t>(count, batch_size);
  // Counting every fall, less those from one row to the next, needs no entry to know its row.
  return total(ex, batches + a.rows, [=] STIPPLE_WORKER(int64_t i) {
           if (i >= batches) {
             const int64_t first = offsets[i - batches];
             const bool follows = first > 0 && first < offsets[i - batches + 1];
             return follows && columns[first] - columns[first - 1] < least_rise ? -1 : 0;
           }
           const int64_t first = i * batch_size;
           const auto present = static_cast<int>(smaller<int64_t>(count - first, batch_size));
           I previous = columns[i == 0 ? 0 : first - 1];
           const index_batch<I> own = load_batch(columns, first, count);
           int falls = i == 0 ? -static_cast<int>(least_rise) : 0;
           for (int k = 0; k < batch_size; ++k) {
             falls += k < present && own.at[k] - previous < least_rise ? 1 : 0;
             previous = own.at[k];
           }
           return falls;
         }) == 0;
}

}  // namespace

template <class Executor>
bool columns_ascend(Executor& ex, const csr_pattern& a, bool strictly) {
  bool ascend = true;
  if (a.stored > 1) {
    with_typed(a.columns, [&]<class I>(const I* columns) {
      ascend = ascend_within_rows<I>(ex, a, columns, strictly ? 1 : 0);
    });
  }
  return ascend;
}

template <class Executor>
int64_t longest_row(Executor& ex, const csr_pattern& a) {
  const index_reader offsets{a.offsets};
  return larger<int64_t>(0, largest(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) {
                           return offsets[row + 1] - offsets[row];
                         }));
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
template int64_t longest_row(this_executor&, const csr_pattern&);
template bool same_pattern(this_executor&, const csr_pattern&, const csr_pattern&);
#define INSTANTIATE(T) \
  template bool same_values(this_executor&, value_source<T>, value_source<T>, int64_t, bool);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
