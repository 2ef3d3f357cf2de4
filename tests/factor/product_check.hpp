// The defining property of incomplete factors, in extended precision.
#pragma once

#include <stipple/factor.hpp>

#include "support/layouts.hpp"
#include "triangular/systems.hpp"

struct element {
  int64_t column;
  exact_number value;
};

/// Sorted, with repeats added and stored zeros kept.
using exact_rows = std::vector<std::vector<element>>;

exact_rows rows_of(st::context& ctx, const st::any_pattern& a,
                   const std::vector<exact_number>& values);

/// The stored entries of `a` with other values, whatever its structure says.
template <class T>
exact_rows rows_of(st::context& ctx, const st::any_pattern& a, const std::vector<T>& values) {
  return rows_of(ctx, a, std::vector<exact_number>(values.begin(), values.end()));
}

template <st::sparse_matrix M>
exact_rows rows_of(st::context& ctx, const M& a) {
  return rows_of(ctx, st::as_any(a), values_of(ctx, st::as_any(a)));
}

exact_rows adjoint_of(const exact_rows& a);

struct factor_pair {
  exact_rows lower;
  exact_rows upper;
};

/// Of factors that share one matrix.
factor_pair split_factors(const exact_rows& both, bool cholesky);

template <class T>
factor_pair factors_of(st::context& ctx, const st::incomplete_factors<T>& m) {
  return {rows_of(ctx, m.lower(ctx)), rows_of(ctx, m.upper(ctx))};
}

template <class T>
inline constexpr double epsilon_of = std::numeric_limits<real_of<T>>::epsilon();

struct product_terms {
  double epsilon = epsilon_of<double>;
  /// Only the lower triangle and the real part of the diagonal count.
  bool cholesky = false;
  double shift = 0;
  bool skips_diagonal = false;
};

/// Whether L U is A, but for rounding, wherever L or U has an entry.
testing::AssertionResult product_is(const exact_rows& a, const factor_pair& factors,
                                    const product_terms& terms = {});

std::vector<exact_number> times(const exact_rows& a, const std::vector<exact_number>& x);

/// Small matrices, whose zeros are not stored.
st::csr_matrix<double> small_matrix(st::context& ctx, const std::vector<std::vector<double>>& rows,
                                    int base = 0);
