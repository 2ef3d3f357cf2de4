// Vectors with a problem in each lane, and their way from and to the caller's arrays.
#pragma once

#include <array>

#include "exec/cpu/passes.hpp"
#include "portable/banded/faults.hpp"

namespace stipple::detail::banded {

/// As wide as AVX2's registers. The compiler cuts them for narrower ones.
inline constexpr int vector_bytes = 32;

template <class T>
struct vector_traits {
  using part [[gnu::vector_size(vector_bytes)]] = real_t<T>;
  using type = std::conditional_t<is_complex<T>, complex<part>, part>;
};

template <class T>
using lanes_of = typename vector_traits<T>::type;

template <class T>
inline constexpr int lane_count = vector_bytes / sizeof(real_t<T>);

template <class T>
using lane_numbers = std::array<int64_t, lane_count<T>>;

template <class T>
T get_lane(const lanes_of<T>& all, int lane) {
  if constexpr (is_complex<T>) {
    return {all.real[lane], all.imag[lane]};
  } else {
    return all[lane];
  }
}

template <class T>
void set_lane(lanes_of<T>& all, int lane, T value) {
  if constexpr (is_complex<T>) {
    all.real[lane] = value.real;
    all.imag[lane] = value.imag;
  } else {
    all[lane] = value;
  }
}

/// Rows of the caller's array, for some vectors. Their copy has the vectors of a row together.
template <class T>
struct lane_block {
  /// Where each lane of each vector begins. Lanes to spare repeat another.
  const lane_numbers<T>* starts;
  int vectors;
  int64_t row_step;
  int64_t rows;
};

template <class T>
struct lane_mover {
  static void gather(const T* from, const lane_block<T>& block, lanes_of<T>* to);
  static void scatter(const lanes_of<T>* from, const lane_block<T>& block, T* to);
};

/// Calls found(lane, its own watch) for each lane that has seen a bad pivot.
template <class R, class Found>
void for_each_bad_lane(const pivot_watch<R>& watch, const Found& found) {
  const auto words = bits_as<std::array<uint64_t, vector_bytes / 8>>(watch.fine);
  if ((words[0] & words[1] & words[2] & words[3]) == ~uint64_t{0}) [[likely]] {
    return;
  }
  using number = typename pivot_watch<R>::number;
  const pivot_watch<R> copy = watch;
#pragma GCC unroll 1
  for (int lane = 0; lane < lane_count<number>; ++lane) {
    if (copy.fine[lane] == 0) {
      found(lane, pivot_watch<number>{false, static_cast<int>(copy.passed[lane]), copy.size[lane]});
    }
  }
}

}  // namespace stipple::detail::banded
