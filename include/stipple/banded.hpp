// Tridiagonal and pentadiagonal systems: single, with many right-hand sides, or in batches.
#pragma once

#include <array>
#include <stipple/multiply.hpp>

namespace stipple {

enum class pivoting : std::uint8_t {
  /// Rows are scaled alike and exchanged, which suits any nonsingular matrix.
  partial,
  /// Faster, for a matrix that is diagonally dominant or positive definite.
  none
};

/// The caller's diagonals, from the lowest to the highest. Element i of each lies in row i, so the
/// first elements of a lower diagonal and the last of an upper one are outside the matrix. They are
/// ignored, whatever they hold.
template <value T>
struct banded_view {
  /// Diagonals on each side of the main one: 1 or 2.
  int reach = 1;
  std::array<vector_view<const T>, 5> diagonals{};
};

template <dense_vector Lower, dense_vector Main, dense_vector Upper>
banded_view<element_t<Main>> tridiagonal(const Lower& lower, const Main& diagonal,
                                         const Upper& upper) {
  return {1, {view_of(lower), view_of(diagonal), view_of(upper)}};
}

template <dense_vector SecondLower, dense_vector Lower, dense_vector Main, dense_vector Upper,
          dense_vector SecondUpper>
banded_view<element_t<Main>> pentadiagonal(const SecondLower& second_lower, const Lower& lower,
                                           const Main& diagonal, const Upper& upper,
                                           const SecondUpper& second_upper) {
  return {2,
          {view_of(second_lower), view_of(lower), view_of(diagonal), view_of(upper),
           view_of(second_upper)}};
}

// A view would outlive a temporary owner.
template <class... V>
  requires(detail::temporary_owner<V> || ...)
void tridiagonal(V&&... diagonals) = delete;
template <class... V>
  requires(detail::temporary_owner<V> || ...)
void pentadiagonal(V&&... diagonals) = delete;

struct batch_shape {
  /// Of each system.
  std::int64_t rows = 0;
  std::int64_t systems = 0;
  /// Zero means no gaps.
  std::int64_t stride = 0;
};

/// Systems of one size, each with its own matrix. The diagonals, b and x are laid out alike.
template <value T>
struct banded_batch {
  banded_view<T> arrays;
  batch_shape shape;
  bool interleaved = false;
};

/// Row i of system s is element s * stride + i of each array.
template <value T>
banded_batch<T> strided_batch(const banded_view<T>& arrays, const batch_shape& shape) {
  return {arrays, shape, false};
}

/// Row i of system s is element i * stride + s of each array.
template <value T>
banded_batch<T> interleaved_batch(const banded_view<T>& arrays, const batch_shape& shape) {
  return {arrays, shape, true};
}

namespace detail {

template <value T>
struct STIPPLE_API banded_solver {
  static void solve(context& ctx, const banded_view<T>& a, vector_view<const T> b, vector_view<T> x,
                    pivoting rule);
  static void solve(context& ctx, const banded_view<T>& a, const operand& b, const operand& x,
                    pivoting rule);
  static void solve(context& ctx, const banded_batch<T>& a, vector_view<const T> b,
                    vector_view<T> x, pivoting rule);
};

}  // namespace detail

/// Solves A x = b. x may be b itself; otherwise it may overlap no operand. A pivot that is zero,
/// infinite or NaN is errc::bad_pivot. On a GPU the call does not wait, so that error is thrown by
/// the next call that does.
template <value T, dense_vector B, dense_vector X>
void solve_banded(context& ctx, const banded_view<T>& a, const B& b, X&& x,
                  pivoting rule = pivoting::partial) {
  detail::banded_solver<T>::solve(ctx, a, view_of(b), view_of(std::forward<X>(x)), rule);
}

/// Solves A X = B, under the same rules. B is dense, and may be `transposed`. X is a dense_span or
/// a dense_matrix.
template <value T, matrix_operand B, detail::dense_result X>
// NOLINTNEXTLINE(cppcoreguidelines-missing-std-forward): a span may be a temporary
void solve_banded(context& ctx, const banded_view<T>& a, const B& b, X&& x,
                  pivoting rule = pivoting::partial) {
  static_assert(std::same_as<detail::term_view<B>, dense_view<T>>,
                "B must be dense, and hold the type of the matrix");
  const detail::dense_output<T> output = detail::output_of(x);
  detail::banded_solver<T>::solve(ctx, a, detail::operand_of(b), output, rule);
}

/// Solves each system of a batch, under the same rules. Gaps are neither read nor written, and a
/// bad pivot spoils only its own system.
template <value T, dense_vector B, dense_vector X>
void solve_banded(context& ctx, const banded_batch<T>& a, const B& b, X&& x,
                  pivoting rule = pivoting::partial) {
  detail::banded_solver<T>::solve(ctx, a, view_of(b), view_of(std::forward<X>(x)), rule);
}

}  // namespace stipple
