// Triangular systems, and the backward error of their solutions in extended precision.
#pragma once

#include <stipple/triangular.hpp>

#include "support/backends.hpp"
#include "support/forms.hpp"

/// The leading square of a pattern, with one more diagonal entry at the end of each row.
sparsity with_diagonal(const sparsity& a);

/// Sorted and without repeats: a chain, lines that end within a warp, an arrow, a full square...
const std::vector<sparsity>& dependent_shapes();

struct triangle_choice {
  st::triangle part = st::triangle::lower;
  st::diagonal diagonal = st::diagonal::stored;
  operation op{};

  template <st::sparse_matrix M>
  [[nodiscard]] auto of(const M& a) const {
    auto result = part == st::triangle::lower ? st::lower(a, diagonal) : st::upper(a, diagonal);
    result = op.transposed ? st::transposed(result) : result;
    return op.conjugated ? st::conjugated(result) : result;
  }

  [[nodiscard]] std::string name() const;
};

const std::vector<triangle_choice>& every_triangle();

/// Random, and such that no solution grows, with a unit diagonal or the stored one.
template <class T>
std::vector<T> tame_values(const sparsity& a, std::uint64_t seed) {
  std::vector<real_of<T>> degrees(a.rows);
  for (const auto [row, column] : a.entries) {
    ++degrees[row];
    ++degrees[column];
  }
  auto values = random_values<T>(a.nnz(), seed);
  for (int64_t i = 0; i < a.nnz(); ++i) {
    const auto [row, column] = a.entries[i];
    values[i] = row == column ? values[i] + real_of<T>{3}
                              : values[i] / std::max(degrees[row], degrees[column]);
  }
  return values;
}

using exact_number = std::complex<long double>;

inline long double size_of(exact_number z) { return std::abs(z.real()) + std::abs(z.imag()); }

/// Calls add(row, column, value) for each entry of the chosen triangle, once op is applied.
void for_each_chosen(const sparsity& a, const std::vector<exact_number>& values,
                     const triangle_choice& choice,
                     const std::function<void(int64_t, int64_t, exact_number)>& add);

/// Allows each row the rounding error of a substitution, and no more.
testing::AssertionResult is_backward_stable(const sparsity& a,
                                            const std::vector<exact_number>& values,
                                            const triangle_choice& choice,
                                            const std::vector<exact_number>& b,
                                            const std::vector<exact_number>& x, double epsilon);

template <class T>
testing::AssertionResult solves(const sparsity& a, const std::vector<T>& values,
                                const triangle_choice& choice, const std::vector<T>& b,
                                const std::vector<T>& x, T alpha = 1) {
  std::vector<exact_number> scaled_b(b.begin(), b.end());
  for (exact_number& each : scaled_b) {
    each *= exact_number(alpha);
  }
  return is_backward_stable(a, {values.begin(), values.end()}, choice, scaled_b,
                            {x.begin(), x.end()}, std::numeric_limits<real_of<T>>::epsilon());
}

template <class T, class Triangle>
std::vector<T> solution_of(st::context& ctx, const Triangle& a, const std::vector<T>& b,
                           T alpha = 1) {
  const st::vector<T> right(ctx, b);
  st::vector<T> x(ctx, right.size(), not_a_number<T>);
  st::solve_triangular(ctx, a, st::scaled(alpha, right), x);
  return st::to_host(ctx, x);
}
