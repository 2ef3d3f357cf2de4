// Any valid matrix as CSR, from the indices alone: the form in which all formats meet. Everything
// here describes the stored arrays, and leaves `by_columns` to its callers.
#pragma once

#include "portable/movers.hpp"
#include "portable/selection.hpp"

namespace stipple::detail {

/// A general CSR pattern, and where its entries find their values. The arrays may be the source's.
struct row_order {
  csr_pattern pattern;
  value_map map;
  index_buffer offsets;
  index_buffer columns;
  index_buffer sources;
  /// If repeats are to be added, the runs of `map` that do.
  index_buffer runs;

  template <class T>
  [[nodiscard]] summed_source<T> values_from(const T* values) const {
    return {{values, map}, runs.array()};
  }

  /// Gives a result its own arrays, unwritten, and base 0.
  void allocate(executor& ex, const layout& shape, int64_t largest_source) {
    columns = ex.indices_up_to(shape.cols, shape.stored);
    offsets = ex.indices_up_to(larger(shape.cols, shape.stored), shape.rows + 1);
    sources = ex.indices_up_to(largest_source, shape.stored);
    pattern = {
        {shape.rows, shape.cols, shape.stored, 0, ex.space()}, offsets.array(), columns.array()};
    map.sources = sources.array();
  }
};

// rows/gather.cpp

/// The stored entries, whatever the structure says, in their order within each row. COO that is not
/// known to be sorted gets sorted. Waits.
template <class Executor>
row_order as_rows(Executor& ex, const pattern& a);

/// The same for the transpose of blocks, which are sorted in place of their entries. Waits.
template <class Executor>
row_order as_columns(Executor& ex, const block_pattern& a);

/// The stored entries whose value is not zero, in their order within each row. Waits.
template <class Executor, class T>
row_order as_rows_without_zeros(Executor& ex, const pattern& a, const T* values);

/// The entries that are flagged, of rows without runs. Waits.
template <class Executor>
row_order keep_entries(Executor& ex, const row_order& rows, const keep_flags& flags);

/// Makes `outer`, whose sources are entries of `inner`, refer to the values that those do.
template <class Executor>
void compose(Executor& ex, row_order& outer, const value_map& inner);

// rows/sort.cpp

/// The matrix or its transpose with ascending columns, and whole if it is given by a triangle.
/// Repeats stay apart, in their stored order. Waits.
template <class Executor>
row_order order_rows(Executor& ex, const pattern& a, bool transposed);

/// The same for rows without runs, taken to have the given structure. Waits.
template <class Executor>
row_order order_rows(Executor& ex, row_order rows, structure kind, bool transposed);

// rows/transpose.cpp

/// Fills the arrays of `to` with the transpose of `a`, whose columns then ascend. Waits.
template <class Executor, class Mover>
void transpose(Executor& ex, const csr_pattern& a, const csr_pattern& to, Mover mover);

// rows/repeats.cpp

/// The first entry that has the row and column of the one before it, or a.stored. Waits.
template <class Executor>
int64_t first_repeat(Executor& ex, const csr_pattern& a);

/// Leaves one entry for each run of repeats in sorted rows: their sum, or else the last. Waits.
template <class Executor>
row_order merge_repeats(Executor& ex, row_order rows, bool add);

// rows/survey.cpp

/// Whether each column exceeds the one before it in its row, or at least equals it. Waits.
template <class Executor>
bool columns_ascend(Executor& ex, const csr_pattern& a, bool strictly = false);

/// Waits.
template <class Executor>
int64_t longest_row(Executor& ex, const csr_pattern& a);

/// The length of each row, or nothing unless both the entries and the padding outweigh it. Waits.
template <class Executor>
index_buffer lengths_if_ragged(Executor& ex, const ell_pattern& a);

/// Whether two matrices store the same positions in the same order. Waits.
template <class Executor>
bool same_pattern(Executor& ex, const csr_pattern& a, const csr_pattern& b);

/// Whether the values agree to the bit, those of `b` conjugated if asked. The sign of a zero
/// imaginary part does not count, as a real number is its own conjugate. Waits.
template <class Executor, class T>
bool same_values(Executor& ex, value_source<T> a, value_source<T> b, int64_t count, bool conjugate);

// rows/offsets.cpp

/// The rows + 1 offsets of sorted row indices. Records any index out of order or range.
template <class Executor>
void write_offsets(Executor& ex, const coo_pattern& a, index_writer offsets);

/// The row of each of `count` entries. Records any offset that breaks CSR's rules.
template <class Executor>
void write_row_indices(Executor& ex, index_reader offsets, int64_t rows, int64_t count,
                       index_writer row_indices);

}  // namespace stipple::detail
