// Sparse vectors beside dense ones. Indices may come in any order. An index outside the vector is a
// fault, and so is a repeated one in a call that writes the dense vector at the indices; elsewhere
// repeats add up. The entry at fault is skipped, and the error names its position: at once on the
// CPU, and on a GPU in the next call that waits.
#pragma once

#include <stipple/multiply.hpp>
#include <stipple/number.hpp>

namespace stipple {

/// T is const unless calls may write the values.
template <class T, index I = std::int32_t>
  requires value<std::remove_const_t<T>>
struct sparse_vector_view {
  using value_type = std::remove_const_t<T>;

  std::int64_t size = 0;
  std::int64_t nnz = 0;
  const I* indices = nullptr;
  T* values = nullptr;
  int base = 0;
  memory space = memory::host;
  /// Whether the indices ascend. Calls that refuse repeats then check that, which costs less.
  bool sorted = false;
};

namespace detail {

template <class V>
inline constexpr bool is_sparse_vector = false;

template <class T, class I>
inline constexpr bool is_sparse_vector<sparse_vector_view<T, I>> = true;

}  // namespace detail

template <class V>
concept sparse_vector = detail::is_sparse_vector<V>;

template <class Factor, sparse_vector X>
detail::scaled_term<Factor, X> scaled(const Factor& alpha, const X& x) {
  return {alpha, x};
}

namespace detail {

/// A sparse vector without its index type.
template <class T>
struct any_sparse_vector {
  std::int64_t size = 0;
  std::int64_t nnz = 0;
  const void* indices = nullptr;
  bool wide_indices = false;
  T* values = nullptr;
  int base = 0;
  memory space = memory::host;
  bool sorted = false;
  /// The dense vector goes on past `size`, for a caller who was not told its length. Only negative
  /// indices are then faults.
  bool is_open_ended = false;

  any_sparse_vector() = default;

  template <class Given, class I>
  any_sparse_vector(const sparse_vector_view<Given, I>& x)
      : size(x.size),
        nnz(x.nnz),
        indices(x.indices),
        wide_indices(sizeof(I) > sizeof(std::int32_t)),
        values(x.values),
        base(x.base),
        space(x.space),
        sorted(x.sorted) {}
};

template <value T>
struct STIPPLE_API sparse_vector_ops {
  using input = any_sparse_vector<const T>;
  using output = any_sparse_vector<T>;

  static void add(context& ctx, const quotient<T>& alpha, const input& x, const scaled_vector<T>& y,
                  vector_view<T> z);
  static std::complex<double> dot(context& ctx, const input& x, vector_view<const T> y,
                                  bool conjugate_x, const result_place& to);
  static void gather(context& ctx, vector_view<const T> y, const output& x);
  static void gather_and_zero(context& ctx, vector_view<T> y, const output& x);
  static void scatter(context& ctx, const input& x, vector_view<T> y);
  static void rotate(context& ctx, const output& x, vector_view<T> y, const quotient<T>& c,
                     const quotient<T>& s);
  static void multiply(context& ctx, const quotient<T>& alpha, const operand& a, const input& x,
                       const scaled_vector<T>& addend, vector_view<T> y);
};

template <class X>
using sparse_ops_for = sparse_vector_ops<typename X::value_type>;

}  // namespace detail

/// z = alpha * x + beta * y, written add(ctx, scaled(alpha, x), scaled(beta, y), z) with either
/// `scaled` optional. If z is y and beta is the value 1, only the elements at x's indices are
/// touched.
template <class Factor, sparse_vector X, detail::vector_term Y, dense_vector Z>
void add(context& ctx, const detail::scaled_term<Factor, X>& x, const Y& y, Z&& z) {
  using T = typename X::value_type;
  detail::sparse_ops_for<X>::add(ctx, detail::quotient_of<T>(x.factor), x.operand,
                                 detail::scaled_vector<T>::from(y), view_of(std::forward<Z>(z)));
}

template <sparse_vector X, detail::vector_term Y, dense_vector Z>
void add(context& ctx, const X& x, const Y& y, Z&& z) {
  add(ctx, scaled(1, x), y, std::forward<Z>(z));
}

/// The sum of x.values[k] * y[x.indices[k]]. `to` is as for dense vectors.
template <sparse_vector X, dense_vector Y, detail::result_target To = detail::returned>
auto dot(context& ctx, const X& x, const Y& y, To&& to = {}) {
  return detail::deliver<typename X::value_type>(ctx, to, [&](const auto& place) {
    return detail::sparse_ops_for<X>::dot(ctx, x, view_of(y), false, place);
  });
}

/// The same with the conjugates of x's values.
template <sparse_vector X, dense_vector Y, detail::result_target To = detail::returned>
auto conjugated_dot(context& ctx, const X& x, const Y& y, To&& to = {}) {
  return detail::deliver<typename X::value_type>(ctx, to, [&](const auto& place) {
    return detail::sparse_ops_for<X>::dot(ctx, x, view_of(y), true, place);
  });
}

/// x.values[k] = y[x.indices[k]].
template <dense_vector Y, value T, index I>
void gather(context& ctx, const Y& y, const sparse_vector_view<T, I>& x) {
  detail::sparse_vector_ops<T>::gather(ctx, view_of(y), x);
}

/// The same, and then y[x.indices[k]] = 0.
template <dense_vector Y, value T, index I>
void gather_and_zero(context& ctx, Y&& y, const sparse_vector_view<T, I>& x) {
  detail::sparse_vector_ops<T>::gather_and_zero(ctx, view_of(std::forward<Y>(y)), x);
}

/// y[x.indices[k]] = x.values[k]. The rest of y stays.
template <sparse_vector X, dense_vector Y>
void scatter(context& ctx, const X& x, Y&& y) {
  detail::sparse_ops_for<X>::scatter(ctx, x, view_of(std::forward<Y>(y)));
}

/// At x's indices, (x, y) becomes (c x + s y, conj(c) y - conj(s) x). c and s are factors.
template <value T, index I, dense_vector Y, class Cosine, class Sine>
void rotate(context& ctx, const sparse_vector_view<T, I>& x, Y&& y, const Cosine& c,
            const Sine& s) {
  detail::sparse_vector_ops<T>::rotate(ctx, x, view_of(std::forward<Y>(y)),
                                       detail::quotient_of<T>(c), detail::quotient_of<T>(s));
}

/// y = alpha * op(A) * x + beta * z for a dense A, under the rules of the product with a dense x.
/// Only the columns of op(A) that x lists are read.
template <detail::matrix_term Matrix, sparse_vector X, detail::vector_term Addend, dense_vector Y>
  requires std::same_as<detail::term_view<Matrix>, dense_view<typename X::value_type>>
void multiply(context& ctx, const Matrix& a, const X& x, const Addend& addend, Y&& y) {
  using T = typename X::value_type;
  const auto term = detail::with_factor(a);
  detail::sparse_ops_for<X>::multiply(ctx, detail::quotient_of<T>(term.factor), term.operand, x,
                                      detail::scaled_vector<T>::from(addend),
                                      view_of(std::forward<Y>(y)));
}

/// y = alpha * op(A) * x. The old contents of y are never read.
template <detail::matrix_term Matrix, sparse_vector X, dense_vector Y>
void multiply(context& ctx, const Matrix& a, const X& x, Y&& y) {
  const auto output = view_of(std::forward<Y>(y));
  multiply(ctx, a, x, scaled(0, output), output);
}

}  // namespace stipple
