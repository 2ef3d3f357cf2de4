// Reductions of vectors that are spread over some ranks, or whole if those are null.
#pragma once

#include <stipple/vector_ops.hpp>

#include "core/any_value.hpp"
#include "solvers/spread/team.hpp"

namespace stipple::detail {

/// Waits.
double two_norm_across(context& ctx, team* ranks, const dense_vector auto& x) {
  const double own = two_norm(ctx, x);
  if (ranks == nullptr) {
    return own;
  }
  // Squares could overflow.
  const double unit = ranks->largest(own);
  return unit == 0 || std::isinf(unit) ? ranks->sum(own)
                                       : unit * std::sqrt(ranks->sum(own / unit * (own / unit)));
}

/// Waits.
double infinity_norm_across(context& ctx, team* ranks, const dense_vector auto& x) {
  const double own = infinity_norm(ctx, x);
  return ranks == nullptr ? own : ranks->largest(own);
}

template <value T>
T sum_of_values(team& ranks, T own) {
  std::array<double, 2> parts{std::real(own), std::imag(own)};
  ranks.sum(parts);
  return rounded_to<T>({parts[0], parts[1]});
}

/// Waits if there are ranks.
template <value T>
void conjugated_dot_across(context& ctx, team* ranks, const auto& x, const auto& y, number<T>& to) {
  if (ranks == nullptr) {
    conjugated_dot(ctx, x, y, to);
  } else {
    fill(ctx, sum_of_values(*ranks, conjugated_dot(ctx, x, y)), to);
  }
}

}  // namespace stipple::detail
