// ILU(0) and IC(0) on the CPU. Each thread spreads its row over a dense window of columns, so that
// the inner loops need neither a test nor a search.
#include "kernels/cpu/factor/row_flags.hpp"
#include "kernels/factor.hpp"
#include "portable/factor/pivots.hpp"

namespace stipple::detail {
namespace {

template <class O>
struct typed_starts {
  const O* offsets;
  int64_t base;

  int64_t operator[](int64_t row) const { return offsets[row] - base; }
};

template <class T, class I, class O>
class row_worker {
  using R = real_t<T>;

 public:
  row_worker(const factor_job<T>& job, const O* offsets, const I* columns, T* window, int64_t width,
             T* upper_sums, row_flags done)
      : starts_{offsets, job.lower.rows.base},
        splits_(job.lower.splits),
        columns_(columns),
        base_(job.lower.rows.base),
        values_(job.values),
        factors_(job.factors),
        window_(window),
        wrap_(static_cast<uint32_t>(width - 1)),
        judge_{job.rule, job.tally},
        shifts_(job.rule.shift != 0 || job.rule.absolute_shift != 0),
        ordinary_(2 * std::max({job.rule.boost_below, job.rule.near_zero,
                                job.rule.near_zero * job.rule.near_zero})),
        compensation_(job.compensation),
        upper_sums_(upper_sums),
        done_(done) {}

  template <bool Modified>
  [[gnu::noinline]] static void lu_rows(const row_worker self, int64_t first, int64_t last) {
    finished_row previous;
    for (int64_t row = first; row < last; ++row) {
      previous = {row, self.lu_row<Modified>(row, previous)};
    }
  }

  [[gnu::noinline]] static void cholesky_rows(const row_worker self, int64_t first, int64_t last) {
    finished_row previous;
    for (int64_t row = first; row < last; ++row) {
      previous = {row, self.cholesky_row(row, previous)};
    }
  }

 private:
  /// Where each row needs the one before, the time is that of a chain from pivot to pivot. A
  /// register shortens it.
  struct finished_row {
    int64_t row = -1;
    T diagonal{};
  };

  /// A row that is many times longer than the own one is searched, and not walked.
  static bool is_searched(int64_t length, int64_t own_length) {
    return length > 32 * (own_length + 1);
  }

  static constexpr int64_t least_paired = 8;

  [[nodiscard]] T& at(int64_t position) const {
    return window_[static_cast<uint32_t>(columns_[position]) & wrap_];
  }

  /// Calls meet(position), in order, for the entries from `first` up to `last` whose columns the
  /// own ones also have, and perhaps for the others.
  template <class Meet>
  [[gnu::always_inline]] void walk(int64_t first, int64_t last, int64_t own, int64_t own_end,
                                   const Meet& meet) const {
    if (!is_searched(last - first, own_end - own)) [[likely]] {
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
  [[gnu::always_inline]] T lu_row(int64_t row, finished_row previous) const {
    const int64_t start = starts_[row];
    const int64_t end = starts_[row + 1];
    const int64_t diagonal = start + splits_[row] / 2;
    for (int64_t p = start; p < end; ++p) {
      at(p) = values_[p];
    }
    if (shifts_) {
      at(diagonal) = judge_.shifted(values_[diagonal]);
    }
    // Stays zero for as long as every entry is finite.
    T poison{};
    T row_sum{};
    for (int64_t p = start; Modified && p < end; ++p) {
      row_sum += at(p);
    }
    for (int64_t p = start; p < diagonal; ++p) {
      const int64_t other = columns_[p] - base_;
      done_.await(other);
      const int64_t pivot = starts_[other] + splits_[other] / 2;
      const T multiple =
          divided(at(p), other == previous.row ? previous.diagonal : factors_[pivot]);
      factors_[p] = multiple;
      poison += multiple * T{};
      walk(pivot + 1, starts_[other + 1], p + 1, end,
           [&](int64_t q) { at(q) = at(q) - multiple * factors_[q]; });
      if constexpr (Modified) {
        row_sum = row_sum - multiple * upper_sums_[other];
      }
    }
    T rest{};
    for (int64_t p = diagonal + 1; p < end; ++p) {
      const T entry = at(p);
      factors_[p] = entry;
      poison += entry * T{};
      if constexpr (Modified) {
        rest += entry;
      }
    }
    T pivot = at(diagonal);
    if constexpr (Modified) {
      // With all of it, the row of L U has the sum that A's has.
      pivot += T{compensation_} * (row_sum - rest - pivot);
      upper_sums_[row] = rest + judge_.diagonal_for(pivot);
    }
    return finish<false>(row, diagonal, pivot, is_zero(poison));
  }

  /// The window is zero outside the row's finished entries.
  [[gnu::always_inline]] T cholesky_row(int64_t row, finished_row previous) const {
    const int64_t start = starts_[row];
    const int64_t diagonal = start + splits_[row] / 2;
    R squares = 0;
    struct product {
      int64_t next;
      int64_t pivot;
      T sum{};
    };
    const auto open = [&](int64_t p) -> product {
      const int64_t other = columns_[p] - base_;
      done_.await(other);
      return {starts_[other], starts_[other] + splits_[other] / 2};
    };
    const auto term = [&](int64_t q) { return at(q) * conjugate_if(true, factors_[q]); };
    const auto close = [&](int64_t p, product found) {
      if (p > start) {
        walk(found.next, found.pivot, start, p, [&](int64_t q) { found.sum += term(q); });
      }
      const T entry =
          over_real(values_[p] - found.sum,
                    real_part(columns_[p] - base_ == previous.row ? previous.diagonal
                                                                  : factors_[found.pivot]));
      at(p) = factors_[p] = entry;
      squares += squared_magnitude(entry);
    };
    int64_t step = start;
    // A long sum is bound by the latency of its additions, so two go side by side for as long as
    // the second does not need the first.
    for (; diagonal - start >= least_paired && step + 1 < diagonal; step += 2) {
      product first = open(step);
      product second = open(step + 1);
      if (step > start && !is_searched(first.pivot - first.next, step - start)) {
        for (const I limit = columns_[step];
             first.next < first.pivot && columns_[second.next] < limit;) {
          first.sum += term(first.next++);
          second.sum += term(second.next++);
        }
      }
      close(step, first);
      close(step + 1, second);
    }
    for (; step < diagonal; ++step) {
      close(step, open(step));
    }
    for (int64_t p = start; p < diagonal; ++p) {
      at(p) = T{};
    }
    for (int64_t p = diagonal + 1, end = starts_[row + 1]; p < end; ++p) {
      factors_[p] = values_[p];
    }
    // An entry that is not finite has reached the pivot.
    return finish<true>(row, diagonal, judge_.shifted(T{real_part(values_[diagonal])}) - T{squares},
                        true);
  }

  /// Returns the diagonal element.
  template <bool Cholesky>
  [[gnu::always_inline]] T finish(int64_t row, int64_t position, T pivot, bool finite) const {
    T diagonal = Cholesky ? T{std::sqrt(real_part(pivot))} : pivot;
    const R size = Cholesky ? real_part(pivot) : std::abs(real_part(pivot));
    if (!(finite && size > ordinary_ && is_finite(pivot))) [[unlikely]] {
      diagonal = judged(judge_, row, pivot, finite);
    }
    factors_[position] = diagonal;
    done_.raise(row);
    return diagonal;
  }

  [[gnu::noinline]] static T judged(const row_judge<T>& judge, int64_t row, T pivot, bool finite) {
    const T diagonal = judge.diagonal_for(pivot);
    judge.examine(row, pivot, diagonal);
    if (!finite) {
      judge.refuse(row, pivot_problem::beside_not_finite);
    }
    return diagonal;
  }

  typed_starts<O> starts_;
  const uint32_t* splits_;
  const I* columns_;
  int base_;
  const T* values_;
  T* factors_;
  T* window_;
  uint32_t wrap_;
  row_judge<T> judge_;
  bool shifts_;
  /// A finite pivot above this is neither boosted nor reported.
  R ordinary_;
  R compensation_;
  /// For modified ILU, the sum of each finished row of U.
  T* upper_sums_;
  row_flags done_;
};

}  // namespace

template <class T>
void eliminate(cpu_executor& ex, const row_schedule& schedule, const factor_job<T>& job) {
  const int64_t rows = job.lower.rows.rows;
  // However many threads there are, their windows stay in proportion to the matrix.
  const int64_t most_windows = 2 + 2 * job.lower.rows.stored / schedule.width;
  const auto parts =
      static_cast<int>(std::min<int64_t>({ex.threads, schedule.tasks, most_windows}));
  // Apart by a cache line, however narrow they are.
  const int64_t pitch = schedule.width + cache_line;
  const auto windows = ex.allocate<T>(parts * pitch);
  const auto upper_sums = ex.allocate<T>(job.compensation != 0 ? rows : 0);
  const auto flags = ex.allocate<std::uint8_t>(rows);
  ex.clear(flags.data(), rows);
  const int32_t* const cuts = schedule.rows.data();
  std::atomic<int64_t> tickets = 0;
  with_typed(job.lower.rows, [&]<class O, class I>(const O* offsets, const I* columns) {
    using worker = row_worker<T, I, O>;
    auto* work = job.rule.cholesky ? worker::cholesky_rows : worker::template lu_rows<false>;
    if (job.compensation != 0) {
      work = worker::template lu_rows<true>;
    }
    for_each_part(parts, [&](int part) {
      T* const window = windows.data() + part * pitch;
      std::fill_n(window, schedule.width, T{});
      for (int64_t task = tickets++; task < schedule.tasks; task = tickets++) {
        const int64_t first = cuts[task];
        const int64_t last = cuts[task + 1];
        const row_flags done(flags.data(), first, (last - first) / 2 / parts);
        work({job, offsets, columns, window, schedule.width, upper_sums.data(), done}, first, last);
      }
    });
  });
}

#define INSTANTIATE(T) \
  template void eliminate(cpu_executor&, const row_schedule&, const factor_job<T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
