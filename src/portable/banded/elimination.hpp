// One step of Gaussian elimination. Here and in the files that build on it, V is a value, or on the
// CPU a vector of values with a problem in each lane; so nothing branches on a V.
#pragma once

#include <cmath>
#include <limits>
#include <utility>

#include "core/scalar.hpp"

#if defined(__CUDA_ARCH__)
#define STIPPLE_UNROLLED _Pragma("unroll")
#elif defined(__CUDACC__)
#define STIPPLE_UNROLLED
#else
#define STIPPLE_UNROLLED _Pragma("GCC unroll 8")
#endif

namespace stipple::detail::banded {

/// The result of a comparison.
template <class R>
using mask_of = decltype(std::declval<R>() < std::declval<R>());

template <class R>
struct lane_traits {
  using number = std::remove_cvref_t<decltype(std::declval<R>()[0])>;
  using counter = mask_of<R>;
  using bits = mask_of<R>;
};

template <class R>
  requires std::is_floating_point_v<R>
struct lane_traits<R> {
  using number = R;
  using counter = int;
  using bits = std::make_signed_t<bits_of<R>>;
};

template <class V>
STIPPLE_SHARED V one() {
  return V{real_t<V>{} + 1};
}

template <class V>
STIPPLE_SHARED V pick(mask_of<real_t<V>> first, V a, V b) {
  if constexpr (is_complex<V>) {
    return {pick(first, a.real, b.real), pick(first, a.imag, b.imag)};
  } else {
    return first ? a : b;
  }
}

/// What pivots are compared by: as in LAPACK, the sum of the parts' magnitudes.
template <class V>
STIPPLE_SHARED real_t<V> size_of(V x) {
  if constexpr (is_complex<V>) {
    return size_of(x.real) + size_of(x.imag);
  } else if constexpr (std::is_floating_point_v<V>) {
    return std::fabs(x);
  } else {
    using bits = mask_of<V>;
    return reinterpret_cast<V>(reinterpret_cast<bits>(x) & ~reinterpret_cast<bits>(-V{}));
  }
}

/// For a number that is normal, and whose reciprocal is.
template <class V>
STIPPLE_SHARED V reciprocal(V x) {
  if constexpr (is_complex<V>) {
    const auto scale = reciprocal(size_of(x));
    const V unit{x.real * scale, x.imag * scale};
    const auto factor = scale * reciprocal(unit.real * unit.real + unit.imag * unit.imag);
    return {unit.real * factor, -unit.imag * factor};
  } else {
#ifdef __CUDA_ARCH__
    // A division would also call a routine for the numbers that are ruled out here.
    V guess;
    if constexpr (sizeof(V) == sizeof(float)) {
      asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(guess) : "f"(x));
      return std::fma(guess, std::fma(-x, guess, V{1}), guess);
    } else {
      asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
      const V miss = std::fma(-x, guess, V{1});
      return std::fma(guess, std::fma(miss, miss, miss), guess);
    }
#else
    return 1 / x;
#endif
  }
}

/// from - a * x, spelled so that compilers fuse every step.
template <class V>
STIPPLE_SHARED V minus_product(V from, V a, V x) {
  if constexpr (is_complex<V>) {
    return {from.real - a.real * x.real + a.imag * x.imag,
            from.imag - a.real * x.imag - a.imag * x.real};
  } else {
    return from - a * x;
  }
}

/// Finds the first of a run of pivots that has no `reciprocal`.
template <class R>
struct pivot_watch {
  using number = typename lane_traits<R>::number;
  static constexpr number least = std::numeric_limits<number>::min();

  mask_of<R> fine = R{} == 0;
  /// How many came before the bad one, and its size.
  typename lane_traits<R>::counter passed{};
  R size{};

  STIPPLE_SHARED void see(R next) {
    size = pick(fine, next, size);
    fine = (size >= least) & (size <= 1 / least);
    passed += fine & 1;
  }
};

template <class V>
using watch_for = pivot_watch<real_t<V>>;

/// Coefficients, and then the right-hand side.
template <class V, int Size>
struct equation {
  V at[Size];
};

/// Eliminates the first unknown. Returns the pivot's equation, divided by the pivot and without it,
/// and leaves the other equations in `rest`.
template <bool Pivots, class V, int Size, int Count>
STIPPLE_SHARED equation<V, Size - 1> eliminate(equation<V, Size> (&all)[Count],
                                               equation<V, Size - 1>* rest, watch_for<V>& watch) {
  equation<V, Size>& top = all[0];
  if constexpr (Pivots) {
    STIPPLE_UNROLLED
    for (int other = 1; other < Count; ++other) {
      const auto size = size_of(all[other].at[0]);
      // NOLINTNEXTLINE(misc-redundant-expression): NaN wins, lest a zero beside it get the blame
      const mask_of<real_t<V>> exchanged = (size > size_of(top.at[0])) | (size != size);
      STIPPLE_UNROLLED
      for (int i = 0; i < Size; ++i) {
        const V kept = top.at[i];
        top.at[i] = pick(exchanged, all[other].at[i], kept);
        all[other].at[i] = pick(exchanged, kept, all[other].at[i]);
      }
    }
  }
  watch.see(size_of(top.at[0]));
  const V inverse = reciprocal(top.at[0]);
  equation<V, Size - 1> solved;
  STIPPLE_UNROLLED
  for (int i = 1; i < Size; ++i) {
    solved.at[i - 1] = top.at[i] * inverse;
    STIPPLE_UNROLLED
    for (int other = 1; other < Count; ++other) {
      rest[other - 1].at[i - 1] =
          minus_product(all[other].at[i], all[other].at[0], solved.at[i - 1]);
    }
  }
  return solved;
}

/// The unknown that `eliminate` solved for, from the others. The first is taken last, since it is
/// the latest to be known.
template <class V, int Size>
STIPPLE_SHARED V substitute(const equation<V, Size>& solved, const V (&known)[Size - 1]) {
  V result = solved.at[Size - 1];
  STIPPLE_UNROLLED
  for (int i = Size - 2; i >= 0; --i) {
    result = minus_product(result, solved.at[i], known[i]);
  }
  return result;
}

/// A row of a matrix with Reach diagonals on each side, and its right-hand side.
template <class V, int Reach>
using band_row = equation<V, 2 * Reach + 2>;

/// Scales an equation by the power of two that brings its coefficients near one. Pivots are chosen
/// among such equations: a large one would otherwise swamp a small one, such as a boundary's.
template <class V, int Size>
STIPPLE_SHARED equation<V, Size> balanced(equation<V, Size> given) {
  using R = real_t<V>;
  using number = typename lane_traits<R>::number;
  using word = typename lane_traits<number>::bits;
  constexpr word exponent_step = word{1} << (std::numeric_limits<number>::digits - 1);
  constexpr word exponent_of_one = (std::numeric_limits<number>::max_exponent - 1) * exponent_step;
  R size = size_of(given.at[0]);
  STIPPLE_UNROLLED
  for (int i = 1; i < Size - 1; ++i) {
    size += size_of(given.at[i]);
  }
  // The scale stays normal, whatever the row holds.
  const R limit = R{} + 1 / pivot_watch<R>::least;
  const auto bits = bits_as<typename lane_traits<R>::bits>(pick(size < limit, size, limit));
  const R scale = bits_as<R>(2 * exponent_of_one - (bits & -exponent_step));
  STIPPLE_UNROLLED
  for (int i = 0; i < Size; ++i) {
    if constexpr (is_complex<V>) {
      given.at[i] = {given.at[i].real * scale, given.at[i].imag * scale};
    } else {
      given.at[i] *= scale;
    }
  }
  return given;
}

/// Clears what lies outside the matrix. Rows past the last become those of the identity.
template <class V, int Size>
STIPPLE_SHARED void trim(equation<V, Size>& given, int64_t row, int64_t rows) {
  constexpr int reach = Size / 2 - 1;
  STIPPLE_UNROLLED
  for (int i = 0; i < Size; ++i) {
    const int64_t column = i < Size - 1 ? row + i - reach : row;
    if (row >= rows || column < 0 || column >= rows) {
      given.at[i] = i == reach ? one<V>() : V{};
    }
  }
}

}  // namespace stipple::detail::banded
