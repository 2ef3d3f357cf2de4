// The sparse matrix-vector product.
#pragma once

#include <stipple/modifiers.hpp>

namespace stipple {

namespace detail {

template <value T>
STIPPLE_API void multiply(context& ctx, const scaled_operand<T>& a, vector_view<const T> x,
                          const scaled_vector<T>& addend, vector_view<T> y);

template <class Term>
auto with_factor(const Term& term) {
  if constexpr (requires { term.factor; }) {
    return term;
  } else {
    return scaled(1, term);
  }
}

}  // namespace detail

/// y = alpha * op(A) * x + beta * z, written multiply(ctx, scaled(alpha, a), x, scaled(beta, z), y)
/// with either `scaled` optional. z may be y itself; otherwise y may overlap no operand.
/// beta == 0 never reads z, and alpha == 0 never reads A or x. On a GPU the work is queued on the
/// context's stream and the call does not wait.
template <class Matrix, dense_vector X, class Addend, dense_vector Y>
void multiply(context& ctx, const Matrix& a, const X& x, const Addend& addend, Y&& y) {
  using T = typename Matrix::value_type;
  static_assert(std::same_as<element_t<X>, T> && std::same_as<element_t<Y>, T>,
                "x and y must hold the matrix's value type");
  detail::multiply<T>(ctx, detail::with_factor(a), view_of(x), detail::with_factor(addend),
                      view_of(std::forward<Y>(y)));
}

/// y = alpha * op(A) * x. The old contents of y are never read.
template <class Matrix, dense_vector X, dense_vector Y>
void multiply(context& ctx, const Matrix& a, const X& x, Y&& y) {
  const auto output = view_of(std::forward<Y>(y));
  multiply(ctx, a, x, scaled(0, output), output);
}

}  // namespace stipple
