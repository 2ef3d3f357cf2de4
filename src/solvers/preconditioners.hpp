#pragma once

#include "solvers/maps.hpp"

namespace stipple::detail {

/// A method, and a preconditioner that is not `automatic`.
template <class T>
struct attempt {
  stipple::method method;
  stipple::preconditioner<T> preconditioner;
  pivot_options pivots;
};

template <class T>
struct ready_preconditioner {
  linear_map<T> apply{};
  /// Empty if it is as quick to make it anew.
  std::function<void(context&, vector_view<const T>)> update_values{};
};

/// `a` is null for an operator.
template <class T>
ready_preconditioner<T> prepare(context& ctx, const any_view<T>* a, const attempt<T>& chosen);

template <class T>
std::string name_of(const preconditioner<T>& kind);

/// Real numbers in a vector of T, with one for each that is zero.
template <class T>
vector<T> without_zeros(context& ctx, const vector<real_t<T>>& numbers);

}  // namespace stipple::detail
