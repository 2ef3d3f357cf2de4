// Tridiagonal and pentadiagonal systems.
#include <stipple/banded.hpp>

#include "c_api/logging.hpp"
#include "c_api/operands.hpp"

namespace stipple::detail::c_api {
namespace {

struct three_diagonals {
  using parts = sequence<array, array, array>;
  array each[3];
};

struct five_diagonals {
  using parts = sequence<array, array, array, array, array>;
  array each[5];
};

void need_diagonals(checks& c, std::span<const array> diagonals, int64_t length) {
  for (const array diagonal : diagonals) {
    c.need(diagonal, length);
  }
}

template <class T>
banded_view<T> band_of(const call& c, std::span<const array> diagonals, int64_t length) {
  banded_view<T> a{static_cast<int>(diagonals.size() / 2)};
  for (std::size_t i = 0; i < diagonals.size(); ++i) {
    a.diagonals[i] = {static_cast<const T*>(diagonals[i].data), length, c.space()};
  }
  return a;
}

void log_band_bench(const call& c, const char* family, pivoting rule) {
  if (c.handle().logs(stipple_layer_mode_log_bench)) {
    log_bench(c, formatted("{}/{}pivoting", family, rule == pivoting::none ? "no-" : ""), c.type());
  }
}

struct single_system {
  using parts = sequence<size, size, three_diagonals, column_array>;

  size m;
  size n;
  three_diagonals diagonals;
  column_array sides;

  stored check(call& c) const {
    need_diagonals(c, diagonals.each, m);
    return by_columns(c, {m, n}, sides);
  }
};

void gtsv_buffer_size(call& c, single_system given, std::size_t& bytes) {
  given.check(c);
  c.answer_buffer_size(bytes);
}

template <pivoting Rule>
void solve_single(call& c, single_system given, unused /*buffer*/) {
  const operand sides = given.check(c).under();
  log_band_bench(c, "tridiagonal-columns", Rule);
  with_value(c.type(), [&]<class T> {
    banded_solver<T>::solve(c.ready(), band_of<T>(c, given.diagonals.each, given.m), sides, sides,
                            Rule);
  });
}

constexpr auto gtsv = solve_single<pivoting::partial>;
constexpr auto gtsv_no_pivot = solve_single<pivoting::none>;
constexpr auto gtsv_no_pivot_buffer_size = gtsv_buffer_size;

template <class Diagonals, bool Interleaved>
struct system_batch {
  using parts = sequence<size, Diagonals, array, size, size>;

  size m;
  Diagonals diagonals;
  array x;
  size count;
  size stride;

  /// Returns the length of each array.
  int64_t check(call& c) const {
    const auto [run, runs] = Interleaved ? std::pair{count, m} : std::pair{m, count};
    const int64_t length = run == 0 || runs == 0 ? 0 : (runs - 1) * stride + run;
    c.need_at_least(stride, run);
    need_diagonals(c, diagonals.each, length);
    c.need(x, length);
    return length;
  }

  void solve(call& c, pivoting rule) const {
    const int64_t length = check(c);
    log_band_bench(c, std::size(diagonals.each) == 3 ? "tridiagonal" : "pentadiagonal", rule);
    with_value(c.type(), [&]<class T> {
      const vector_view sides{static_cast<T*>(x.data), length, c.space()};
      const banded_batch<T> a{
          band_of<T>(c, diagonals.each, length), {m, count, stride}, Interleaved};
      banded_solver<T>::solve(c.ready(), a, sides, sides, rule);
    });
  }
};

void gtsv_no_pivot_strided_batch_buffer_size(call& c, system_batch<three_diagonals, false> given,
                                             std::size_t& bytes) {
  given.check(c);
  c.answer_buffer_size(bytes);
}

void gtsv_no_pivot_strided_batch(call& c, system_batch<three_diagonals, false> given,
                                 unused /*buffer*/) {
  given.solve(c, pivoting::none);
}

template <class Algorithm, class Diagonals>
void interleaved_buffer_size(call& c, Algorithm /*alg*/, system_batch<Diagonals, true> given,
                             std::size_t& bytes) {
  given.check(c);
  c.answer_buffer_size(bytes);
}

constexpr auto gtsv_interleaved_batch_buffer_size =
    interleaved_buffer_size<stipple_gtsv_interleaved_alg, three_diagonals>;
constexpr auto gpsv_interleaved_batch_buffer_size =
    interleaved_buffer_size<stipple_gpsv_interleaved_alg, five_diagonals>;

void gtsv_interleaved_batch(call& c, stipple_gtsv_interleaved_alg alg,
                            system_batch<three_diagonals, true> given, unused /*buffer*/) {
  given.solve(c, alg == stipple_gtsv_interleaved_alg_thomas ? pivoting::none : pivoting::partial);
}

void gpsv_interleaved_batch(call& c, stipple_gpsv_interleaved_alg /*alg*/,
                            system_batch<five_diagonals, true> given, unused /*buffer*/) {
  given.solve(c, pivoting::partial);
}

}  // namespace
}  // namespace stipple::detail::c_api

#include "c_api/banded_entries.inc"
