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

template <class T>
STIPPLE_WORKER void judge_entry(const row_judge<T>& judge, int64_t row, int64_t column, T unboosted,
                                T entry) {
  if (column == row) {
    judge.examine(row, unboosted, entry);
  } else if (!is_finite(entry)) {
    judge.refuse(row, pivot_problem::beside_not_finite);
  }
}

/// The factors of symmetric Gauss-Seidel. `scales` gets the largest magnitude in each row.
template <class T>
void guess_factors(this_executor& ex, const factor_job<T>& job, uint64_t* scales) {
  const csr_pattern a = job.lower.rows;
  const row_judge<T> judge{job.rule, job.tally};
  ex.clear(job.tally, sizeof *job.tally);
  ex.clear(scales, a.rows * sizeof *scales);
  for_each_in_rows(ex, a.starts(), a.rows, a.stored, [=] STIPPLE_WORKER(int64_t row, int64_t at) {
    const int64_t column = a.column(at);
    const T value = column == row ? judge.shifted(job.values[at]) : job.values[at];
    raise_to(scales[row], ordered_bits(magnitude(value)));
    const T pivot = judge.boosted(judge.shifted(job.values[job.lower.diagonal_of(column)]));
    const T entry = column > row ? value : column == row ? pivot : divided(value, pivot);
    job.factors[at] = entry;
    judge_entry(judge, row, column, value, entry);
  });
}

/// Solves each entry's equation with the others taken from `old`, which may be the job's factors.
/// The tally gets the residual of `old`, and the verdict on the new values.
template <class T>
void sweep_factors(this_executor& ex, const factor_job<T>& job, const row_order& columns,
                   const uint64_t* scales, double tolerance, const T* old) {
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
    const T before = load_racing(old + at);
    T value = column == row ? judge.diagonal_for(rest) : rest;
    T error = value - before;
    if (column < row) {
      const T pivot = load_racing(old + job.lower.diagonal_of(column));
      value = divided(rest, pivot);
      error = (value - before) * pivot;
    }
    store_racing(job.factors + at, value);
    judge_entry(judge, row, column, rest, value);
    const double residual = is_zero(error) ? 0 : magnitude(error) / bits_as<double>(scales[row]);
    raise_to(job.tally->residual, ordered_bits(residual));
    if (!(residual <= tolerance) && (is_finite(value) || is_finite(before))) {
      raise_to(job.tally->unsettled, ~static_cast<uint64_t>(row));
    }
  });
}

/// Whether further sweeps would not mend the first bad row.
bool is_lasting_fault(const pivot_tally& found) {
  return found.fault != 0 && ~found.fault / pivot_tally::problems < ~found.unsettled;
}

template <class T>
struct iterate {
  T* factors;
  pivot_tally verdict;
  int sweeps;
};

}  // namespace

// Sweeps can grow far out of bounds before they converge, so the best iterate is kept.
template <class Executor, class T>
fixed_point_report seek_fixed_point(Executor& ex, const factor_job<T>& job,
                                    const row_order& columns, const fixed_point_options& options) {
  const int64_t count = job.value_count();
  const auto scales = ex.template allocate<uint64_t>(job.lower.rows.rows);
  const auto room = ex.template allocate<T>(2 * count);
  const auto copy = [&](const T* from, T* to) {
    if (from != to && count > 0) {
      ex.copy({from, count * sizeof(T), ex.space()}, to, ex.space());
    }
  };
  guess_factors(ex, job, scales.data());
  iterate<T> latest{job.factors, ex.read(job.tally), 0};
  iterate<T> best = latest;
  double least = std::numeric_limits<double>::infinity();
  fixed_point_report report;
  for (bool goes_on = true; goes_on;) {
    factor_job<T> next = job;
    for (T* const spare : {room.data(), room.data() + count}) {
      next.factors =
          next.factors == latest.factors || next.factors == best.factors ? spare : next.factors;
    }
    if (options.asynchronous) {
      copy(latest.factors, next.factors);
    }
    sweep_factors(ex, next, columns, scales.data(), options.tolerance,
                  options.asynchronous ? next.factors : latest.factors);
    const pivot_tally found = ex.read(job.tally);
    const double residual = report.residuals.emplace_back(bits_as<double>(found.residual));
    const bool improves = residual < least && latest.verdict.fault == 0;
    if (improves) {
      least = residual;
      best = latest;
    }
    latest = {next.factors, found, latest.sweeps + 1};
    report.converged = residual <= options.tolerance;
    const bool is_final = report.converged || is_lasting_fault(found);
    goes_on = !is_final && latest.sweeps < options.max_sweeps;
    // The last iterate has no residual of its own. It is trusted if the one before it was the best.
    if (is_final || (!goes_on && improves && found.fault == 0)) {
      best = latest;
    }
  }
  report.kept_sweep = best.sweeps;
  copy(best.factors, job.factors);
  ex.copy({&best.verdict, sizeof best.verdict, memory::host}, job.tally, ex.space());
  return report;
}

#define INSTANTIATE(T)                                                               \
  template fixed_point_report seek_fixed_point(this_executor&, const factor_job<T>&, \
                                               const row_order&, const fixed_point_options&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
