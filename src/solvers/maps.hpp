// The operator and the preconditioner of a solve, in one form.
#pragma once

#include <stipple/solve.hpp>

#include "core/scalar.hpp"
#include "ops/checks.hpp"

namespace stipple::detail {

template <class T>
struct map_call {
  vector_view<const T> from;
  vector_view<T> to;
  bool adjoint = false;
  /// One, or the address of a factor that is one until the result is no longer wanted.
  scalar<T> wanted{T{1}};
};

/// Empty for the identity.
template <class T>
using linear_map = std::function<void(context&, const map_call<T>&)>;

template <class T>
linear_map<T> map_of(const linear_operator<T>& given) {
  return [given](context& ctx, const map_call<T>& call) {
    (call.adjoint ? given.apply_adjoint : given.apply)(ctx, call.from, call.to);
  };
}

/// The address of a preconditioner's factors. A rank that has none must still take the same steps.
template <class T>
const T* never_null(const vector<T>& factors) {
  static constexpr T unread{};
  return factors.size() == 0 ? &unread : factors.data();
}

template <class... Kind, class T>
bool is_one_of(const preconditioner<T>& given) {
  return (std::holds_alternative<Kind>(given) || ...);
}

inline bool needs_adjoint(method kind) { return kind == method::bicg || kind == method::lsqr; }

/// These cannot take a system whose rows alone are scaled.
inline bool needs_symmetry(method kind) {
  using enum method;
  return kind == cg || kind == flexible_cg || kind == minres || kind == cocg;
}

}  // namespace stipple::detail
