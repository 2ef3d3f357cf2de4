// Inverses of small dense parts of a square matrix, which is general and has strictly ascending
// columns.
#pragma once

#include "portable/rows/rows.hpp"

namespace stipple::detail {

inline constexpr int largest_inverted_block = 64;

/// Inverts the blocks along the diagonal, and writes them one after another, each by row. The last
/// is completed by the identity. Returns the first row whose pivot was negligible, or a.rows; such
/// a pivot is replaced, so that a semidefinite block gets a definite inverse. Waits.
template <class Executor, class T>
int64_t invert_blocks(Executor& ex, const csr_pattern& a, const T* values, int size, bool definite,
                      T* to);

/// Writes 0, 1, 2 and so on: the offsets and the columns of such a diagonal of blocks.
template <class Executor>
void count_up(Executor& ex, int64_t count, index_writer to);

/// Both permutations count from zero.
template <class Executor>
index_buffer invert_permutation(Executor& ex, index_reader permutation, int64_t count);

/// Each row's diagonal, after its nearest entries to the left: up to 32 in all. Waits.
template <class Executor>
row_order near_lower_entries(Executor& ex, const csr_pattern& a);

/// Values on that pattern for L and for the transpose of U, such that L A and A U are diagonal
/// where L and U have entries, and L A U has ones on its diagonal. Returns as invert_blocks does.
template <class Executor, class T>
int64_t invert_on_pattern(Executor& ex, const csr_pattern& a, const T* values,
                          const csr_pattern& lower, bool definite, T* of_l, T* of_u);

}  // namespace stipple::detail
