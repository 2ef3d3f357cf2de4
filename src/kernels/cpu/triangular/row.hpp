// The arithmetic of a row, which gives the same bits in whatever order rows are solved.
#pragma once

#include <algorithm>
#include <cstring>

#include "core/substitution.hpp"
#include "exec/cpu/executor.hpp"

namespace stipple::detail {

/// Fewer terms are subtracted one by one.
inline constexpr int64_t least_paired_terms = 4;

/// What is left of a real right side after a row's terms. A row's time goes to the latency of its
/// additions, so they go in four chains, and those of the nearest unknowns last.
template <class T, class Value, class Unknown>
[[gnu::always_inline]] inline T rest_of(T rest, int64_t count, Value value, Unknown unknown) {
  using pair [[gnu::vector_size(2 * sizeof(T))]] = T;
  const auto terms = [&](int64_t i) {
    return pair{value(i), value(i + 1)} * pair{*unknown(i), *unknown(i + 1)};
  };
  int64_t k = 0;
  if (count >= least_paired_terms) {
    pair first = terms(0);
    pair second = terms(2);
    for (k = 4; k + 4 <= count; k += 4) {
      first += terms(k);
      second += terms(k + 2);
    }
    first += second;
    rest -= first[0] + first[1];
  }
  if ((count & 2) != 0) {
    rest -= value(k) * *unknown(k);
    rest -= value(k + 1) * *unknown(k + 1);
  }
  return (count & 1) != 0 ? rest - value(count - 1) * *unknown(count - 1) : rest;
}

/// The same for any Width neighbouring columns, in two chains each.
template <int Width, class T, class Value, class Unknowns>
[[gnu::always_inline]] inline void find_rests(const T* sides, int64_t count, Value value,
                                              Unknowns unknowns, T (&rests)[Width]) {
  T sums[2][Width]{};
  const auto add = [&](T* to, int64_t k) {
    const T factor = value(k);
    const T* const given = unknowns(k);
    for (int c = 0; c < Width; ++c) {
      to[c] = multiply_add(to[c], factor, given[c]);
    }
  };
  int64_t k = 0;
  for (; k + 1 < count; k += 2) {
    add(sums[0], k);
    add(sums[1], k + 1);
  }
  if (k < count) {
    add(sums[0], k);
  }
  for (int c = 0; c < Width; ++c) {
    rests[c] = sides[c] - (sums[0][c] + sums[1][c]);
  }
}

/// Replaces Width right sides by their unknowns. Terms go from the farthest to the nearest, and a
/// null diagonal counts as one.
template <int Width, class T, class Value, class Unknowns>
[[gnu::always_inline]] inline void solve_row(T* own, int64_t count, Value value, Unknowns unknowns,
                                             const T* diagonal, bool conjugated) {
  const auto factor = [&](int64_t k) { return conjugate_if(conjugated, value(k)); };
  T rests[Width];
  if constexpr (Width == 1 && !is_complex<T>) {
    rests[0] = rest_of(*own, count, factor, unknowns);
  } else {
    find_rests(own, count, factor, unknowns, rests);
  }
  if (diagonal == nullptr) {
    std::copy_n(rests, Width, own);
    return;
  }
  const T divisor = conjugate_if(conjugated, *diagonal);
  for (int c = 0; c < Width; ++c) {
    own[c] = divided(rests[c], divisor);
  }
}

/// Calls solve<Width>(x, pitch) for each group of columns that are solved together.
template <class T, class Solve>
void for_each_column_group(const solve_sides<T>& sides, const Solve& solve) {
  constexpr int wide = cache_line / sizeof(T) / 2;
  int64_t column = 0;
  for (; sides.steps.column == 1 && column + wide <= sides.width; column += wide) {
    solve.template operator()<wide>(sides.x + column, sides.steps.row);
  }
  for (; column < sides.width; ++column) {
    T* const x = sides.x + sides.steps(0, 0, column);
    if (sides.steps.row == 1) {
      solve.template operator()<1>(x, std::integral_constant<int, 1>{});
    } else {
      solve.template operator()<1>(x, sides.steps.row);
    }
  }
}

template <class T>
void copy_right_sides(const solve_sides<T> sides, T alpha, int64_t first_row, int64_t last_row) {
  const auto copy = [&](int64_t row, int64_t column) {
    sides.x[sides.steps(0, row, column)] = sides.right_side(alpha, row, column);
  };
  const auto* const b = static_cast<const T*>(sides.b.data);
  if (sides.width == 1 && sides.steps.row == 1 && sides.b.steps.row == 1 && alpha == T{1} &&
      !sides.b.conjugated) {
    std::memmove(sides.x + first_row, b + first_row, (last_row - first_row) * sizeof(T));
    return;
  }
  if (sides.steps.row == 1 || sides.width == 1) {
    for (int64_t column = 0; column < sides.width; ++column) {
      for (int64_t row = first_row; row < last_row; ++row) {
        copy(row, column);
      }
    }
    return;
  }
  for (int64_t row = first_row; row < last_row; ++row) {
    for (int64_t column = 0; column < sides.width; ++column) {
      copy(row, column);
    }
  }
}

}  // namespace stipple::detail
