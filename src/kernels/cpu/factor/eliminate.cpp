// ILU(0) and IC(0) on the CPU. Each thread spreads its row over a dense window of columns, so that
// the inner loops need neither a test nor a search.
#include <thread>

#include "kernels/factor.hpp"
#include "portable/factor/pivots.hpp"

namespace stipple::detail {
namespace {

/// Which rows are finished.
class row_flags {
 public:
  explicit row_flags(std::uint8_t* flags) : flags_(flags) {}

  void raise(int64_t row) const {
    std::atomic_ref(flags_[row]).store(1, std::memory_order_release);
  }

  void await(int64_t row) const {
    if (!is_raised(row)) [[unlikely]] {
      wait(row);
    }
  }

 private:
  [[nodiscard]] bool is_raised(int64_t row) const {
    return std::atomic_ref(flags_[row]).load(std::memory_order_acquire) != 0;
  }

  /// Looks seldom, which lets the other thread get ahead and keep its cache lines. That thread may
  /// also need this core.
  [[gnu::noinline]] void wait(int64_t row) const {
    do {
      std::this_thread::yield();
    } while (!is_raised(row));
  }

  std::uint8_t* flags_;
};

template <class T, class I>
class row_worker {
  using R = real_t<T>;

 public:
  row_worker(const factor_job<T>& job, const I* columns, T* window, int64_t width, row_flags done)
      : starts_(job.lower.rows.starts()),
        splits_(job.lower.splits),
        columns_(columns),
        base_(job.lower.rows.base),
        values_(job.values),
        factors_(job.factors),
        window_(window),
        wrap_(static_cast<uint32_t>(width - 1)),
        judge_{job.rule, job.tally},
        compensation_(job.compensation),
        done_(done) {}

  template <bool Modified>
  [[gnu::noinline]] static void lu_rows(const row_worker self, int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      self.lu_row<Modified>(row, first);
    }
  }

  [[gnu::noinline]] static void cholesky_rows(const row_worker self, int64_t first, int64_t last) {
    for (int64_t row = first; row < last; ++row) {
      self.cholesky_row(row, first);
    }
  }

 private:
  /// A row this many times longer than the own one is searched, and not walked.
  static constexpr int64_t search_ratio = 32;

  [[nodiscard]] T& at(int64_t position) const {
    return window_[static_cast<uint32_t>(columns_[position]) & wrap_];
  }

  /// Calls meet(position) for the entries in [first, last) whose columns are also in [own,
  /// own_end), in their order, and perhaps for the others.
  template <class Meet>
  [[gnu::always_inline]] void walk(int64_t first, int64_t last, int64_t own, int64_t own_end,
                                   const Meet& meet) const {
    if (last - first <= search_ratio * (own_end - own + 1)) [[likely]] {
      for (; first < last; ++first) {
        meet(first);
      }
      return;
    }
    for (; own < own_end && first < last; ++own) {
      first = partition_point(first, last, [&](int64_t p) { return columns_[p] < columns_[own]; });
      if (first < last && columns_[first] == columns_[own]) {
        meet(first);
      }
    }
  }

  /// Columns outside the row's pattern gather terms too, which nothing reads.
  template <bool Modified>
  [[gnu::always_inline]] void lu_row(int64_t row, int64_t first_own) const {
    const int64_t start = starts_[row];
    const int64_t end = starts_[row + 1];
    const int64_t diagonal = start + splits_[row] / 2;
    for (int64_t p = start; p < end; ++p) {
      at(p) = values_[p];
    }
    at(diagonal) = judge_.shifted(values_[diagonal]);
    // Stays zero for as long as every entry is finite.
    T poison{};
    T row_sum{};
    for (int64_t p = start; Modified && p < end; ++p) {
      row_sum += at(p);
    }
    for (int64_t p = start; p < diagonal; ++p) {
      const int64_t other = columns_[p] - base_;
      if (other < first_own) {
        done_.await(other);
      }
      const int64_t pivot = starts_[other] + splits_[other] / 2;
      const T multiple = divided(at(p), factors_[pivot]);
      factors_[p] = multiple;
      poison += multiple - multiple;
      walk(pivot + 1, starts_[other + 1], p + 1, end,
           [&](int64_t q) { at(q) = at(q) - multiple * factors_[q]; });
      if constexpr (Modified) {
        row_sum = row_sum - multiple * upper_sums[other];
      }
    }
    T rest{};
    for (int64_t p = diagonal + 1; p < end; ++p) {
      const T entry = at(p);
      factors_[p] = entry;
      poison += entry - entry;
      if constexpr (Modified) {
        rest += entry;
      }
    }
    T pivot = at(diagonal);
    if constexpr (Modified) {
      // With all of it, the row of L U has the sum that A's has.
      pivot += T{compensation_} * (row_sum - rest - pivot);
      upper_sums[row] = rest + judge_.diagonal_for(pivot);
    }
    finish(row, diagonal, pivot, is_zero(poison));
  }

  /// The window is zero outside the row's finished entries.
  [[gnu::always_inline]] void cholesky_row(int64_t row, int64_t first_own) const {
    const int64_t start = starts_[row];
    const int64_t diagonal = start + splits_[row] / 2;
    R squares = 0;
    for (int64_t p = start; p < diagonal; ++p) {
      const int64_t other = columns_[p] - base_;
      if (other < first_own) {
        done_.await(other);
      }
      const int64_t first = starts_[other];
      const int64_t pivot = first + splits_[other] / 2;
      T sum{};
      if (p > start) {
        walk(first, pivot, start, p,
             [&](int64_t q) { sum += at(q) * conjugate_if(true, factors_[q]); });
      }
      const T entry = over_real(values_[p] - sum, real_part(factors_[pivot]));
      at(p) = factors_[p] = entry;
      squares += squared_magnitude(entry);
    }
    for (int64_t p = start; p < diagonal; ++p) {
      at(p) = T{};
    }
    for (int64_t p = diagonal + 1, end = starts_[row + 1]; p < end; ++p) {
      factors_[p] = values_[p];
    }
    // An entry that is not finite has reached the pivot.
    finish(row, diagonal, judge_.shifted(T{real_part(values_[diagonal])}) - T{squares}, true);
  }

  [[gnu::always_inline]] void finish(int64_t row, int64_t position, T pivot, bool finite) const {
    const T diagonal = judge_.diagonal_for(pivot);
    factors_[position] = diagonal;
    done_.raise(row);
    judge_.examine(row, pivot, diagonal);
    if (!finite) [[unlikely]] {
      judge_.refuse(row, pivot_problem::beside_not_finite);
    }
  }

  index_reader starts_;
  const uint32_t* splits_;
  const I* columns_;
  int base_;
  const T* values_;
  T* factors_;
  T* window_;
  uint32_t wrap_;
  row_judge<T> judge_;
  R compensation_;
  row_flags done_;

 public:
  /// For modified ILU, the sum of each finished row of U.
  T* upper_sums = nullptr;
};

}  // namespace

template <class T>
void eliminate(cpu_executor& ex, const row_schedule& schedule, const factor_job<T>& job,
               T* /*spare*/) {
  const int64_t rows = job.lower.rows.rows;
  const auto parts = static_cast<int>(smaller<int64_t>(ex.threads, schedule.tasks));
  // Apart by a cache line, however narrow they are.
  const int64_t pitch = schedule.width + cache_line;
  const auto windows = ex.allocate<T>(parts * pitch);
  const auto upper_sums = ex.allocate<T>(job.compensation != 0 ? rows : 0);
  const auto flags = ex.allocate<std::uint8_t>(rows);
  ex.clear(flags.data(), rows);
  const int32_t* const cuts = schedule.rows.data();
  std::atomic<int64_t> tickets = 0;
  with_typed(job.lower.rows.columns, [&]<class I>(const I* columns) {
    using worker = row_worker<T, I>;
    const auto work = job.rule.cholesky       ? worker::cholesky_rows
                      : job.compensation != 0 ? worker::template lu_rows<true>
                                              : worker::template lu_rows<false>;
    for_each_part(parts, [&](int part) {
      T* const window = windows.data() + part * pitch;
      std::fill_n(window, schedule.width, T{});
      worker own(job, columns, window, schedule.width, row_flags(flags.data()));
      own.upper_sums = upper_sums.data();
      for (int64_t task = tickets++; task < schedule.tasks; task = tickets++) {
        work(own, cuts[task], cuts[task + 1]);
      }
    });
  });
}

#define INSTANTIATE(T)                                                              \
  template void eliminate(cpu_executor&, const row_schedule&, const factor_job<T>&, \
                          std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
