// The passes of Jacobi sweeps on a triangle, besides its product. Those that return something wait.
#pragma once

#include "core/pivot_fault.hpp"
#include "core/product.hpp"
#include "exec/results.hpp"
#include "portable/rows/rows.hpp"

namespace stipple::detail {

/// The caller's values, as the rows of the whole of op(A) list them.
template <class T>
struct triangle_source {
  summed_source<T> entries;
  bool conjugate = false;

  STIPPLE_SHARED T operator[](int64_t i) const { return conjugate_if(conjugate, entries[i]); }
};

struct bad_pivot {
  /// From zero; the number of rows if there is none.
  int64_t row = 0;
  pivot_problem problem = pivot_problem::zero;
};

/// `diagonal` has the diagonal entries of the source, and maps to them.
template <class Executor, class T>
bad_pivot first_bad_pivot(Executor& ex, const row_order& diagonal, const triangle_source<T>& from);

/// Writes D and D^-1 N, where `rest` maps to N. Null pivots stand for ones.
template <class Executor, class T>
void divide_by_diagonal(Executor& ex, const row_order& diagonal, const row_order& rest,
                        const triangle_source<T>& from, T* pivots, T* scaled_rest);

/// Writes alpha * D^-1 b, which is also the first sweep from zero, and the factor of the products
/// that follow: -1, or zero if alpha is.
template <class Executor, class T>
void start_sweeps(Executor& ex, int64_t rows, factor<T> alpha, const T* b, const T* pivots,
                  T* first, T* product_factor);

/// A null `before` stands for zeros, and null weights for ones.
template <class Executor, class T>
void fold_largest_change(Executor& ex, int64_t rows, const T* before, const T* after,
                         const T* weights, result_slot to);

/// Whether a sweep shows that the solution itself is not finite: in the order of a substitution, it
/// changed no row before one that it left infinite or NaN.
template <class Executor, class T>
bool has_lasting_overflow(Executor& ex, int64_t rows, bool lower, const T* before, const T* after);

}  // namespace stipple::detail
