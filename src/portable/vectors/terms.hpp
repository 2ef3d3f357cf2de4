// The terms that dots and 2-norms fold, for any pass that wants one of them.
#pragma once

#include "core/arithmetic.hpp"
#include "exec/fold_rules.hpp"
#include "exec/results.hpp"

namespace stipple::detail {

struct store_number {
  result_slot result;

  template <class R>
  STIPPLE_SHARED void operator()(numbers<1, R> folded) const {
    result.set(folded.at[0]);
  }
};

template <int Count>
STIPPLE_SHARED complex<double> as_complex(const numbers<Count>& parts) {
  return {parts.at[0], Count == 2 ? parts.at[Count - 1] : 0};
}

template <class T>
struct dot_terms {
  using type = numbers<is_complex<T> ? 2 : 1>;

  [[nodiscard]] STIPPLE_SHARED type of(T x, T y) const {
    if constexpr (is_complex<T>) {
      const T term = T{x.real, x.imag * (conjugate_x ? -1.0F : 1.0F)} * y;
      return {{term.real, term.imag}};
    } else {
      return {{x * y}};
    }
  }

  STIPPLE_SHARED void operator()(const type& sums) const {
    result.set(sums.at[0], as_complex(sums).imag);
  }

  result_slot result;
  bool conjugate_x = false;
};

/// Blue's method: the squares of small, ordinary and large parts are summed apart, each at a scale
/// of its own. Parts that began as floats, or as products of two, are all ordinary.
template <class T>
struct square_terms {
  static constexpr bool has_doubles = std::is_same_v<real_t<T>, double>;
  using type = numbers<has_doubles ? 3 : 1>;

  // Squares of numbers between these two bounds are normal, and many of them can be added. Scaled
  // towards one, so are the squares of all others.
  static constexpr double least_squarable = 0x1p-480;
  static constexpr double most_squarable = 0x1p480;
  static constexpr double scale_up = 0x1p600;
  static constexpr double scale_down = 0x1p-600;

  STIPPLE_SHARED static type of(double part) {
    if constexpr (has_doubles) {
      const bool is_large = std::fabs(part) > most_squarable;
      const bool is_small = std::fabs(part) < least_squarable;
      const double ordinary = choose(is_large | is_small, 0.0, part);
      const double small = choose(is_small, part, 0.0) * scale_up;
      const double large = choose(is_large, part, 0.0) * scale_down;
      return {{ordinary * ordinary, small * small, large * large}};
    } else {
      return {{part * part}};
    }
  }

  STIPPLE_SHARED static type of(complex<double> x) {
    type squares = of(x.real);
    join_into<add_up>(squares, of(x.imag));
    return squares;
  }

  STIPPLE_SHARED void operator()(const type& sums) const {
    double root = std::sqrt(sums.at[0]);
    if constexpr (has_doubles) {
      // Beside a large part, the small ones are lost to rounding.
      if (sums.at[2] > 0) {
        root = std::sqrt(sums.at[2] + sums.at[0] * scale_down * scale_down) * scale_up;
      } else if (sums.at[1] > 0) {
        root = magnitude(complex<double>{root, std::sqrt(sums.at[1]) * scale_down});
      }
    }
    result.set(root);
  }

  result_slot result;
};

}  // namespace stipple::detail
