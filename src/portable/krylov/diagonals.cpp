#include "portable/krylov/diagonals.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/types.hpp"
#include "exec/passes.hpp"
#include "exec/whole_rows.hpp"
#include "portable/factor/pivots.hpp"

namespace stipple::detail {
namespace {

/// What a row's diagonal and sum do not show.
struct row_remarks {
  bool is_empty;
  bool lacks_diagonal;
};

enum class answer : std::uint8_t { no, yes, none };

using row_extremes = numbers<7>;

STIPPLE_WORKER uint64_t scrambled(int64_t number) {
  constexpr uint64_t golden = 0x9e3779b97f4a7c15U;
  const uint64_t mixed = static_cast<uint64_t>(number + 1) * golden;
  return (mixed ^ mixed >> 32U) * golden;
}

}  // namespace

template <class Executor, class T>
row_summary summarise_rows(Executor& ex, const csr_pattern& a, const T* values, T* diagonal,
                           T* sums, bool adds_to_sums) {
  const int64_t rows = a.rows;
  const auto remarks = ex.template allocate<row_remarks>(rows);
  const auto folded = ex.template allocate<row_extremes>(1);
  row_remarks* const remark = remarks.data();
  row_extremes* const result = folded.data();
  for_each_row(ex, a, [=] STIPPLE_WORKER(int64_t row, int64_t first, int64_t last) {
    T own{};
    real_t<T> size = adds_to_sums ? real_part(sums[row]) : 0;
    for (int64_t k = first; k < last; ++k) {
      own = a.column(k) == row ? values[k] : own;
      size += magnitude(values[k]);
    }
    diagonal[row] = is_zero(own) ? T{1} : own;
    sums[row] = T{size == 0 ? 1 : size};
    remark[row] = {size == 0, is_zero(own)};
  });
  const auto extremes_of = [=] STIPPLE_WORKER(int64_t row, row_remarks found) {
    const auto from_end = static_cast<double>(rows - row);
    const double size = found.is_empty ? 0 : real_part(sums[row]);
    const double sign = found.lacks_diagonal ? 0 : real_part(diagonal[row]);
    return row_extremes{{found.is_empty ? from_end : 0, found.lacks_diagonal ? from_end : 0,
                         sign > 0 ? 0.0 : 1.0, sign < 0 ? 0.0 : 1.0, size, size == 0 ? 0 : 1 / size,
                         size / magnitude(diagonal[row])}};
  };
  const auto remark_of = [=] STIPPLE_WORKER(int64_t row) { return remark[row]; };
  fold<keep_largest>(
      ex, rows, [=] STIPPLE_WORKER() { return staged{remark_of, extremes_of}; },
      [=] STIPPLE_WORKER(const row_extremes& all) { *result = all; });
  const auto [empty, no_diagonal, not_positive, not_negative, largest_sum, inverse_sum, radius] =
      ex.read(result).at;
  return {.first_empty = rows - static_cast<int64_t>(empty),
          .first_without_diagonal = rows - static_cast<int64_t>(no_diagonal),
          .full_diagonal = no_diagonal == 0,
          .all_positive = not_positive == 0,
          .all_negative = not_negative == 0,
          .largest_sum = largest_sum,
          .least_sum = 1 / inverse_sum,
          .radius = radius};
}

template <class Executor, class T>
row_sample sample_rows(Executor& ex, const csr_pattern& a, const T* values, const T* diagonal,
                       const T* sums) {
  constexpr int samples = 256;
  constexpr int64_t longest_row = 1024;
  constexpr int sizes = node_size_count;
  using answers = std::array<answer, std::size_t{samples} * (sizes + 1)>;
  const auto found = ex.template allocate<answers>(1);
  auto* const given = reinterpret_cast<answer*>(found.data());
  for_each(ex, samples * (sizes + 1), [=] STIPPLE_WORKER(int64_t i) {
    const auto row = static_cast<int64_t>((scrambled(i % samples) >> 1U) % a.rows);
    if (i / samples == sizes) {
      given[i] = 3 * magnitude(diagonal[row]) >= real_part(sums[row]) ? answer::yes : answer::no;
      return;
    }
    T sum{};
    real_t<T> whole = 0;
    const int64_t first = a.starts()[row];
    for (int64_t k = first; k < smaller(a.starts()[row + 1], first + longest_row); ++k) {
      const T term = a.column(k) % node_size(i / samples) == 0 ? values[k] : T{};
      sum += term;
      whole += magnitude(term);
    }
    // Jacobi's iterations run into hundreds from about here.
    given[i] = whole == 0 ? answer::none : 300 * magnitude(sum) < whole ? answer::yes : answer::no;
  });
  const answers all = ex.read(found.data());
  const auto share = [&](std::ptrdiff_t question) {
    const auto* const first = all.data() + question * samples;
    const auto count = [&](answer kind) {
      return static_cast<double>(std::count(first, first + samples, kind));
    };
    return count(answer::yes) / larger(samples - count(answer::none), 1.0);
  };
  row_sample result{share(sizes)};
  for (int number = 0; number < sizes; ++number) {
    result.balanced[number] = share(number);
  }
  return result;
}

template <class Executor, class T>
void fill_with_noise(Executor& ex, int64_t first, int64_t size, const T* squares, T* to) {
  for_each(ex, size, [=] STIPPLE_WORKER(int64_t i) {
    const double part = static_cast<double>(static_cast<int64_t>(scrambled(first + i))) * 0x1p-63;
    const auto noise = static_cast<real_t<T>>(part + std::copysign(1.0, part));
    to[i] = T{squares == nullptr ? noise : noise * std::sqrt(magnitude(squares[i]))};
  });
}

#define INSTANTIATE(T)                                                                     \
  template row_summary summarise_rows(this_executor&, const csr_pattern&, const T*,        \
                                      std::add_pointer_t<T>, std::add_pointer_t<T>, bool); \
  template row_sample sample_rows(this_executor&, const csr_pattern&, const T*, const T*,  \
                                  const T*);                                               \
  template void fill_with_noise(this_executor&, int64_t, int64_t, const T*, std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
