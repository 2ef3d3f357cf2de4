// What the CPU's scattering products share.
#pragma once

#include "exec/parallel.hpp"
#include "kernels/spmv.hpp"

namespace stipple::detail {

/// Runs add(first, last, target) on ranges of `items` that hold `entries`. Every thread but the
/// first adds to a copy of y, and the copies are summed in order, so the result repeats.
template <class X, class Y, class Add>
void add_to_copies(cpu_executor& ex, int64_t items, int64_t entries, const product<X, Y>& p,
                   const Add& add) {
  // The copies must not cost more than the entries.
  const auto parts =
      static_cast<int>(smaller<int64_t>(ex.parts_for(entries), 1 + entries / (2 * p.y_size)));
  Y* const copies = ex.scratch<Y>(scratch_area::partial_sums, (parts - 1) * p.y_size);
  for_each_part(parts, [&](int part) {
    Y* const target = part == 0 ? p.y : copies + (part - 1) * p.y_size;
    std::fill_n(target, part == 0 ? 0 : p.y_size, Y{});
    add(part_start(items, part, parts), part_start(items, part + 1, parts), target);
  });
  for_each_range(ex, p.y_size, (parts - 1) * p.y_size, [&](int64_t first, int64_t last) {
    for (int part = 1; part < parts; ++part) {
      const Y* const copy = copies + (part - 1) * p.y_size;
      for (int64_t i = first; i < last; ++i) {
        p.y[i] += copy[i];
      }
    }
  });
}

/// The whole transposed product of general CSR.
template <class T>
void scatter_rows(cpu_executor& ex, const csr_pattern& a, const T* values, const product<T, T>& p);

}  // namespace stipple::detail
