// for_each_entry(ex, a, body(position, row, column)) visits the stored entries of any format but
// ELL, in parallel, with rows and columns counted from zero.
#pragma once

#include "exec/parallel.hpp"

namespace stipple::detail {

/// Offsets of block rows or slices, counted in parts of blocks or diagonals.
template <class Format>
struct scaled_starts {
  Format format;
  int64_t scale = 1;

  STIPPLE_WORKER int64_t operator[](int64_t group) const { return format.start_of(group) * scale; }
};

template <class Body>
void for_each_entry(this_executor& ex, const csr_pattern& a, Body body) {
  for_each_in_rows(ex, a.starts(), a.rows, a.stored,
                   [=] STIPPLE_WORKER(int64_t row, int64_t position) {
                     body(position, row, a.column(position));
                   });
}

template <class Body>
void for_each_entry(this_executor& ex, const coo_pattern& a, Body body) {
  for_each(ex, a.stored, [=] STIPPLE_WORKER(int64_t position) {
    body(position, a.row(position), a.column(position));
  });
}

template <class Body>
void for_each_entry(this_executor& ex, const block_pattern& a, Body body) {
  const int64_t size = a.height * a.breadth;
  for_each_in_rows(ex, scaled_starts<block_pattern>{a, size}, a.block_rows(), a.blocks * size,
                   [=] STIPPLE_WORKER(int64_t block_row, int64_t element) {
                     const placed_block at = a.block_at(block_row, element / size);
                     const int64_t down = element % size / a.breadth;
                     const int64_t across = element % size % a.breadth;
                     if (down < at.height && across < at.breadth) {
                       body(at.position + down * a.row_step + across * a.column_step, at.top + down,
                            at.left + across);
                     }
                   });
}

template <class Body>
void for_each_entry(this_executor& ex, const diagonal_pattern& a, Body body) {
  for_each_in_rows(ex, scaled_starts<diagonal_pattern>{a, a.slice_rows}, a.slices(), a.stored,
                   [=] STIPPLE_WORKER(int64_t slice, int64_t position) {
                     const int64_t k = position / a.slice_rows;
                     const int64_t row = (slice - k) * a.slice_rows + position;
                     const int64_t column = row + index_reader{a.diagonals}[k];
                     if (row < a.rows && is_inside(column, 0, a.cols)) {
                       body(position, row, column);
                     }
                   });
}

template <class Body>
void for_each_entry(this_executor& ex, const dense_pattern& a, Body body) {
  for_each(ex, a.rows * a.cols, [=] STIPPLE_WORKER(int64_t i) {
    body(i / a.cols * a.pitch + i % a.cols, i / a.cols, i % a.cols);
  });
}

}  // namespace stipple::detail
