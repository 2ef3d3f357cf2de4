// The values of a multigrid level. Patterns are as in aggregates.hpp.
#pragma once

#include "portable/precondition/aggregates.hpp"
#include "portable/rows/rows.hpp"

namespace stipple::detail {

/// Takes each entry's magnitude over the geometric mean of its two diagonals'. A row whose diagonal
/// far outweighs the rest gets no links. `diagonal` and `sums` are those of summarise_rows.
template <class Executor, class T>
void measure_links(Executor& ex, const csr_pattern& a, const T* values, const T* diagonal,
                   const T* sums, link_strength* links);

/// I - W A, for a diagonal W. Every row of `a` stores its diagonal.
template <class Executor, class T>
void write_jacobi_step(Executor& ex, const csr_pattern& a, const T* values, const T* weights,
                       T* to);

/// The diagonal and the strong links, with the positions that they had. Waits.
template <class Executor>
row_order strong_entries(Executor& ex, const csr_pattern& a, const link_strength* links);

/// Their values, with those of the other entries added to the diagonal.
template <class Executor, class T>
void lump_weak_entries(Executor& ex, const csr_pattern& a, const link_strength* links,
                       const T* values, const csr_pattern& strong, T* to);

/// The pattern that maps aggregates to their nodes' unknowns. An aggregate has `modes` unknowns,
/// and each row an entry for all of them, or with no modes for the one like its own. Waits.
template <class Executor>
row_order tentative_pattern(Executor& ex, const aggregation& groups, int block_size, int modes);

/// Gives that pattern an orthonormal basis of each aggregate's part of the modes, and writes the
/// coarse modes that it maps to them. Modes lie one after another.
template <class Executor, class T>
void fit_modes(Executor& ex, const aggregation& groups, const csr_pattern& tentative, int modes,
               const T* fine, T* values, T* coarse);

/// The terms of P^T A P, if none were added on the way. Waits.
template <class Executor>
double galerkin_terms(Executor& ex, const csr_pattern& a, const csr_pattern& p);

/// Conjugates each value if asked, multiplies it by its row's factor and divides it by its column's
/// divisor.
template <class Executor, class T>
void rescale_entries(Executor& ex, const csr_pattern& a, bool conjugate, const T* factors,
                     const T* divisors, T* values);

}  // namespace stipple::detail
