// Substitution without an analysis: one thread takes the rows of CSR as they come.
#pragma once

#include "core/substitution.hpp"
#include "exec/cpu/executor.hpp"

namespace stipple::detail {

/// Of a square matrix with entries, and up to 2^31 - 1 rows.
template <class T>
struct plain_triangle {
  csr_pattern rows;
  const T* values = nullptr;
  bool upper = false;
  bool unit = false;
  bool conjugated = false;
  /// For each row, its entries in the triangle, without the diagonal.
  buffer<int32_t> terms;
};

/// Sets a.terms. The indices may be any numbers. Returns whether they are valid, with strictly
/// ascending columns, and every pivot is sound.
template <class T>
bool count_terms(cpu_executor& ex, plain_triangle<T>& a);

/// Gives the bits of `substitute`.
template <class T>
void substitute_in_turn(const plain_triangle<T>& a, const solve_sides<T>& sides);

}  // namespace stipple::detail
