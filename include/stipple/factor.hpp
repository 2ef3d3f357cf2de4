// Incomplete factors that own everything they need, to be applied as a preconditioner.
#pragma once

#include <stipple/factor_plan.hpp>
#include <stipple/triangular.hpp>

namespace stipple {

/// What every kind of factors takes.
struct factor_options {
  pivot_options pivots{};
  /// Whether to prepare apply_transpose, and apply_adjoint. For real values they are one.
  bool transpose = false;
  bool adjoint = false;
};

/// ILU(k). Fill is found on the host, and a modified ILU is also factored there.
struct ilu {
  /// The level of fill that is kept: zero keeps A's pattern.
  int level = 0;
  /// The share, from 0 to 1, of the dropped terms that goes to the diagonal. With 1, each row of
  /// L U has the sum of A's.
  double modified = 0;
};

/// ILUT, on the host.
struct ilut {
  /// Drops what is no larger than this times the largest magnitude in its row of A. An entry of L
  /// counts before it is divided by its pivot.
  double threshold = 1e-3;
  /// Of the rest, each row keeps this many of the largest on each side of the diagonal.
  std::int64_t fill = 30;
};

/// IC(0), from the lower triangle or from the one that the matrix is given by.
struct ic0 {};

/// ILU(0) by fixed-point sweeps.
struct iterative_ilu0 {
  fixed_point_options sweeps{};
};

using incomplete_method = std::variant<ilu, ilut, ic0, iterative_ilu0>;

namespace detail {

template <value T>
struct factor_state;

enum class applied : std::uint8_t { plain, transposed, adjoint };

/// In the order of their solves.
template <value T>
struct triangle_pair {
  optimized_triangle<T> first;
  optimized_triangle<T> second;
};

}  // namespace detail

/// M = L U, or L L^H. The source's arrays may go. Several contexts of one device may apply it at
/// once.
template <value T>
class STIPPLE_API incomplete_factors {
 public:
  using value_type = T;

  incomplete_factors(context& ctx, const any_view<T>& a, const incomplete_method& method,
                     const factor_options& options);
  incomplete_factors(incomplete_factors&&) noexcept;
  incomplete_factors& operator=(incomplete_factors&&) noexcept;
  incomplete_factors(const incomplete_factors&) = delete;
  incomplete_factors& operator=(const incomplete_factors&) = delete;
  ~incomplete_factors();

  [[nodiscard]] std::int64_t rows() const;
  /// The entries of L and U, with one diagonal; in IC, those of L.
  [[nodiscard]] std::int64_t nnz() const;
  [[nodiscard]] std::size_t bytes() const;
  /// Of the values that it holds. Only `iterative_ilu0` has sweeps.
  [[nodiscard]] const pivot_report& pivots() const;
  [[nodiscard]] const fixed_point_report& sweeps() const;

  /// Copies in CSR, with sorted rows, their diagonals and the source's base. Indices have 32 bits
  /// where those suffice. Waits.
  [[nodiscard]] any_matrix<T> lower(context& ctx) const;
  [[nodiscard]] any_matrix<T> upper(context& ctx) const;

  /// Factors new values, in the order of the source's, on the pattern that the factors have. Waits;
  /// if it throws, the old factors stay. Captured graphs see the new ones.
  template <dense_vector V>
    requires std::same_as<element_t<V>, T>
  void update_values(context& ctx, const V& values) {
    update(ctx, view_of(values));
  }

  /// Solves M x = b under the rules of solve_triangular: for vectors or dense matrices, in place or
  /// not, and with b `scaled` or not.
  template <class B, class X>
  void apply(context& ctx, const B& b, X&& x) const {
    solve(ctx, detail::applied::plain, b, std::forward<X>(x));
  }

  template <class B, class X>
  void apply_transpose(context& ctx, const B& b, X&& x) const {
    solve(ctx, detail::applied::transposed, b, std::forward<X>(x));
  }

  template <class B, class X>
  void apply_adjoint(context& ctx, const B& b, X&& x) const {
    solve(ctx, detail::applied::adjoint, b, std::forward<X>(x));
  }

 private:
  template <class B, class X>
  // NOLINTNEXTLINE(cppcoreguidelines-missing-std-forward): a view may be a temporary
  void solve(context& ctx, detail::applied way, const B& b, X&& x) const {
    const detail::triangle_pair<T>& pair = triangles(way);
    solve_triangular(ctx, pair.first, b, x);
    solve_triangular(ctx, pair.second, x, x);
  }

  [[nodiscard]] const detail::triangle_pair<T>& triangles(detail::applied way) const;
  void update(context& ctx, vector_view<const T> values);
  [[nodiscard]] detail::factor_state<T>& state() const;

  std::unique_ptr<detail::factor_state<T>> state_;
};

/// Validates a square matrix in any format, of up to 2^31 - 1 rows, and factors it. Throws
/// errc::bad_pivot for the first bad row. Waits.
template <sparse_matrix M, value T = typename M::value_type>
incomplete_factors<T> factor_incompletely(context& ctx, const M& a,
                                          const incomplete_method& method = ilu{},
                                          const factor_options& options = {}) {
  return {ctx, as_any(a), method, options};
}

}  // namespace stipple
