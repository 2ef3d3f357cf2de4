// What every incomplete factorisation does with a row's pivot, and how it tells of bad rows.
#pragma once

#include "core/arithmetic.hpp"
#include "core/pivot_fault.hpp"
#include "exec/parallel.hpp"
#include "portable/factor/job.hpp"

namespace stipple::detail {

template <class T>
STIPPLE_SHARED real_t<T> real_part(T x) {
  if constexpr (is_complex<T>) {
    return x.real;
  } else {
    return x;
  }
}

template <class T>
STIPPLE_SHARED real_t<T> squared_magnitude(T x) {
  return real_part(x * conjugate_if(true, x));
}

/// x / y, for a y that is real.
template <class T>
STIPPLE_SHARED T over_real(T x, real_t<T> y) {
  if constexpr (is_complex<T>) {
    return {x.real / y, x.imag / y};
  } else {
    return x / y;
  }
}

/// Judges the rows of one factorisation. A bad row is recorded and then used as it is: only later
/// rows can suffer from it, so the first one is the same in any order of work.
template <class T>
struct row_judge {
  using R = real_t<T>;

  pivot_rule<T> rule;
  pivot_tally* tally = nullptr;

  [[nodiscard]] STIPPLE_SHARED T shifted(T diagonal) const {
    if (rule.shift == 0 && rule.absolute_shift == 0) {
      return diagonal;
    }
    return diagonal + T{rule.shift} * diagonal + T{rule.absolute_shift};
  }

  /// Before any term is taken from it. IC ignores the imaginary part of a diagonal.
  [[nodiscard]] STIPPLE_SHARED T starting_pivot(T diagonal) const {
    return shifted(rule.cholesky ? T{real_part(diagonal)} : diagonal);
  }

  [[nodiscard]] STIPPLE_SHARED bool needs_boost(T pivot) const {
    return rule.boosts && (rule.cholesky ? real_part(pivot) : magnitude(pivot)) <= rule.boost_below;
  }

  [[nodiscard]] STIPPLE_SHARED T boosted(T pivot) const {
    return needs_boost(pivot) && is_finite(pivot) ? rule.boost : pivot;
  }

  /// The factor's diagonal element.
  [[nodiscard]] STIPPLE_SHARED T diagonal_for(T pivot) const {
    return rule.cholesky ? T{std::sqrt(real_part(boosted(pivot)))} : boosted(pivot);
  }

  /// Apart from diagonal_for, since other rows are waiting for that.
  STIPPLE_WORKER void examine(int64_t row, T pivot, T diagonal) const {
    if (!is_finite(pivot)) {
      refuse(row, pivot_problem::not_finite);
    } else if (needs_boost(pivot)) {
      count_one(tally->boosted);
    } else if (is_zero(pivot)) {
      refuse(row, pivot_problem::zero);
    } else if (rule.cholesky && real_part(pivot) < 0) {
      refuse(row, pivot_problem::negative);
    }
    if (magnitude(diagonal) <= rule.near_zero) {
      raise_to(tally->near_zero, ~static_cast<uint64_t>(row));
    }
  }

  STIPPLE_WORKER void refuse(int64_t row, pivot_problem problem) const {
    raise_to(tally->fault, ~(static_cast<uint64_t>(row) * pivot_tally::problems +
                             static_cast<uint64_t>(problem)));
  }

 private:
  STIPPLE_WORKER static void count_one(uint64_t& count) {
#ifdef __CUDACC__
    atomicAdd(reinterpret_cast<unsigned long long*>(&count), 1ULL);
#else
    std::atomic_ref(count).fetch_add(1, std::memory_order_relaxed);
#endif
  }
};

}  // namespace stipple::detail
