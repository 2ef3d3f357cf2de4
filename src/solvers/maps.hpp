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

inline bool needs_adjoint(method kind) { return kind == method::bicg || kind == method::lsqr; }

/// These cannot take a system whose rows alone are scaled.
inline bool needs_symmetry(method kind) {
  using enum method;
  return kind == cg || kind == flexible_cg || kind == minres || kind == cocg;
}

}  // namespace stipple::detail
