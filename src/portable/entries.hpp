// for_each_entry(ex, a, body(position, row, column)) visits the stored entries of any format, in
// parallel, with rows and columns counted from zero.
#pragma once

#include "exec/parallel.hpp"

namespace stipple::detail {

template <class Body>
void for_each_entry(this_executor& ex, const csr_pattern& a, Body body) {
  const index_reader columns{a.columns, a.base};
  for_each_in_rows(ex, {a.offsets, a.base}, a.rows, a.stored,
                   [=] STIPPLE_WORKER(int64_t row, int64_t position) {
                     body(position, row, columns[position]);
                   });
}

template <class Body>
void for_each_entry(this_executor& ex, const coo_pattern& a, Body body) {
  const index_reader rows{a.row_indices, a.base};
  const index_reader columns{a.columns, a.base};
  for_each(ex, a.stored, [=] STIPPLE_WORKER(int64_t position) {
    body(position, rows[position], columns[position]);
  });
}

template <class Body>
void for_each_entry(this_executor& ex, const ell_pattern& a, Body body) {
  const index_reader columns{a.columns, a.base};
  for_each(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) {
    for (int64_t position = row; position < a.stored && is_inside(columns[position], 0, a.cols);
         position += a.rows) {
      body(position, row, columns[position]);
    }
  });
}

}  // namespace stipple::detail
