// Writing the results of edits into the caller's arrays.
#pragma once

#include "portable/rows/rows.hpp"

namespace stipple::detail {

/// Writes the indices of `sorted`, and where each entry came from. `to` may lack rows, and its
/// columns may be those of `sorted`.
template <class Executor>
void write_sorted(Executor& ex, const row_order& sorted, const coo_pattern& to,
                  index_writer permutation);

/// The `count` elements of the diagonal at an offset, with repeats added.
/// A thread reads each row whole, or else a first pass over all entries finds where rows hold it.
template <class Executor, class T>
void write_diagonal(Executor& ex, const row_order& rows, int64_t offset, int64_t count,
                    bool reads_whole_rows, const T* values, T* to);

/// For the rows and columns as they are stored. One of the two may be null.
template <class T>
struct scale_factors {
  const T* of_rows = nullptr;
  const T* of_columns = nullptr;
};

/// Waits.
template <class Executor, class T>
void scale_entries(Executor& ex, const pattern& a, scale_factors<T> factors, T* values);

/// The first of the blocks at the end of the diagonal of square BSR, or a.blocks. Waits.
template <class Executor>
int64_t first_corner_block(Executor& ex, const block_pattern& a);

/// Gives that block's overhanging diagonal a value, and that of its repeats zero.
template <class Executor, class T>
void pad_corner_blocks(Executor& ex, const block_pattern& a, int64_t first, T diagonal, T* values);

}  // namespace stipple::detail
