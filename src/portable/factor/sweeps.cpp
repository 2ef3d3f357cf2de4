#include "portable/factor/sweeps.hpp"

#include "portable/factor/pivots.hpp"

namespace stipple::detail {
namespace {

// In an asynchronous sweep, other threads write what this one reads.

template <class T>
STIPPLE_WORKER T load_racing(const T* entry) {
#ifdef __CUDACC__
  return *entry;
#else
  if constexpr (is_complex<T>) {
    return {load_racing(&entry->real), load_racing(&entry->imag)};
  } else {
    T value;
    __atomic_load(entry, &value, __ATOMIC_RELAXED);
    return value;
  }
#endif
}

template <class T>
STIPPLE_WORKER void store_racing(T* entry, T value) {
#ifdef __CUDACC__
  *entry = value;
#else
  if constexpr (is_complex<T>) {
    store_racing(&entry->real, value.real);
    store_racing(&entry->imag, value.imag);
  } else {
    __atomic_store(entry, &value, __ATOMIC_RELAXED);
  }
#endif
}

/// The bits of magnitudes are in the order of their numbers, with NaN above all.
STIPPLE_SHARED inline uint64_t ordered_bits(double size) {
  return bits_as<uint64_t>(size) & (~uint64_t{0} >> 1U);
}

/// The first position after `at`, or `end`, whose column is at least `wanted`. It gallops, so that
/// a short row never walks a long one.
STIPPLE_SHARED inline int64_t skip_to(const csr_pattern& a, int64_t at, int64_t end,
                                      int64_t wanted) {
  if (++at == end || a.column(at) >= wanted) {
    return at;
  }
  return partition_point_near(at, end, at, [&](int64_t p) { return a.column(p) < wanted; });
}

}  // namespace

template <class Executor, class T>
void guess_factors(Executor& ex, const factor_job<T>& job, uint64_t* scales) {
  const csr_pattern a = job.lower.rows;
  const row_judge<T> judge{job.rule};
  ex.clear(scales, a.rows * sizeof *scales);
  for_each_in_rows(ex, a.starts(), a.rows, a.stored, [=] STIPPLE_WORKER(int64_t row, int64_t at) {
    const int64_t column = a.column(at);
    const T value = column == row ? judge.shifted(job.values[at]) : job.values[at];
    raise_to(scales[row], ordered_bits(magnitude(value)));
    const T pivot = judge.boosted(judge.shifted(job.values[job.lower.diagonal_of(column)]));
    job.factors[at] = column > row ? value : column == row ? pivot : divided(value, pivot);
  });
}

template <class Executor, class T>
void sweep_factors(Executor& ex, const factor_job<T>& job, const row_order& columns,
                   const uint64_t* scales, const T* old) {
  const csr_pattern a = job.lower.rows;
  const csr_pattern turned = columns.pattern;
  const value_map positions = columns.map;
  const row_judge<T> judge{job.rule, job.tally};
  ex.clear(job.tally, sizeof *job.tally);
  for_each_in_rows(ex, a.starts(), a.rows, a.stored, [=] STIPPLE_WORKER(int64_t row, int64_t at) {
    const int64_t column = a.column(at);
    const int64_t limit = smaller(row, column);
    T rest = column == row ? judge.shifted(job.values[at]) : job.values[at];
    // The row and the column each hold `limit` itself, which stops the walk.
    int64_t left = a.starts()[row];
    int64_t above = turned.starts()[column];
    const int64_t left_end = a.starts()[row + 1];
    const int64_t above_end = turned.starts()[column + 1];
    for (int64_t k = a.column(left), j = turned.column(above); k < limit && j < limit;
         k = a.column(left), j = turned.column(above)) {
      if (k == j) {
        rest = rest - load_racing(old + left++) * load_racing(old + positions.position_of(above++));
      } else if (k < j) {
        left = skip_to(a, left, left_end, j);
      } else {
        above = skip_to(turned, above, above_end, k);
      }
    }
    T value = column == row ? judge.diagonal_for(rest) : rest;
    T error = value - load_racing(old + at);
    if (column < row) {
      const T pivot = load_racing(old + job.lower.diagonal_of(column));
      value = divided(rest, pivot);
      error = (value - load_racing(old + at)) * pivot;
    }
    store_racing(job.factors + at, value);
    if (column == row) {
      judge.examine(row, rest, value);
    } else if (!is_finite(value)) {
      judge.refuse(row, pivot_problem::beside_not_finite);
    }
    if (!is_zero(error)) {
      raise_to(job.tally->residual, ordered_bits(magnitude(error) / bits_as<double>(scales[row])));
    }
  });
}

#define INSTANTIATE(T)                                                                \
  template void guess_factors(this_executor&, const factor_job<T>&, uint64_t*);       \
  template void sweep_factors(this_executor&, const factor_job<T>&, const row_order&, \
                              const uint64_t*, const T*);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
