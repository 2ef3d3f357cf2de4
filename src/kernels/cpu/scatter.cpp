// Products that add each entry's share to y. Every thread but the first adds to a copy of its own,
// and the copies are summed in order, so the result repeats.
#include "core/packed_lane.hpp"
#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/spmv.hpp"

namespace stipple::detail {
namespace {

/// Runs visit(first, last, add(row, column, value)) on ranges of `items` that hold `entries`.
template <class X, class Y, class Visit>
void scatter_ranges(cpu_executor& ex, int64_t items, int64_t entries, orientation form,
                    const product<X, Y>& p, const Visit& visit) {
  start_rows(ex, p);
  // The copies must not cost more than the entries.
  const auto parts =
      static_cast<int>(smaller<int64_t>(ex.parts_for(entries), 1 + entries / (2 * p.y_size)));
  Y* const copies = ex.scratch<Y>(scratch_area::partial_sums, (parts - 1) * p.y_size);
  for_each_part(parts, [&](int part) {
    Y* const target = part == 0 ? p.y : copies + (part - 1) * p.y_size;
    std::fill_n(target, part == 0 ? 0 : p.y_size, Y{});
    const auto add = [target, alpha = p.alpha.get(), x = p.x, conjugate = p.conjugate](
                         int64_t to, auto value, int64_t from) {
      target[to] += alpha * multiply_add(Y{}, conjugate_if(conjugate, value), x[from]);
    };
    const int64_t first = part_start(items, part, parts);
    const int64_t last = part_start(items, part + 1, parts);
    if (form.kind == structure::general && form.transposed) {
      visit(first, last, [=](int64_t row, int64_t column, auto value) { add(column, value, row); });
    } else {
      visit(first, last,
            [=](int64_t row, int64_t column, auto value) { form.spread(row, column, value, add); });
    }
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

int64_t items_of(const layout& a) { return a.stored; }
int64_t items_of(const ell_pattern& a) { return a.rows; }

template <class A, class I, class Add>
void visit_range(const csr_pattern& a, const I* columns, const A* values, int64_t first,
                 int64_t last, const Add& add) {
  walk_rows({a.offsets, a.base}, a.rows, first, last,
            [&, base = a.base](int64_t row, int64_t position) {
              add(row, columns[position] - base, values[position]);
            });
}

template <class A, class I, class Add>
void visit_range(const coo_pattern& a, const I* columns, const A* values, int64_t first,
                 int64_t last, const Add& add) {
  const auto* const rows = static_cast<const I*>(a.row_indices.data);
  for (int64_t position = first; position < last; ++position) {
    add(rows[position] - a.base, columns[position] - a.base, values[position]);
  }
}

template <class A, class I, class Add>
void visit_range(const ell_pattern& a, const I* columns, const A* values, int64_t first,
                 int64_t last, const Add& add) {
  for (int64_t row = first; row < last; ++row) {
    for (int64_t position = row;
         position < a.stored && is_inside(columns[position], a.base, a.cols); position += a.rows) {
      add(row, columns[position] - a.base, values[position]);
    }
  }
}

}  // namespace

template <class X, class Y>
void start_rows(cpu_executor& ex, const product<X, Y>& p) {
  for_each(ex, p.y_size, [ending = p.ending()](int64_t row) { ending.start(row); });
}

template <class A, class X, class Y>
void scatter(cpu_executor& ex, const pattern& a, bool transposed, const A* values,
             const product<X, Y>& p) {
  std::visit(
      [&](const auto& format) {
        scatter_ranges(ex, items_of(format), format.stored, {format.structure, transposed}, p,
                       [&](int64_t first, int64_t last, const auto& add) {
                         with_typed(format.columns, [&](const auto* columns) {
                           visit_range(format, columns, values, first, last, add);
                         });
                       });
      },
      a);
}

template <class A, class X, class Y>
void scatter_transposed(cpu_executor& ex, const packed::matrix<A>& a, const product<X, Y>& p) {
  scatter_ranges(ex, a.tile_count, a.slot_count * packed::lanes, {structure::general, true}, p,
                 [&](int64_t first, int64_t last, const auto& add) {
                   for (int64_t tile = first; tile < last; ++tile) {
                     const auto& indices = a.pattern.template at<packed::pattern_tile>(tile);
                     const auto& values = a.values.template at<packed::value_tile>(tile);
                     for (int i = 0; i < indices.slice_count * packed::lanes; ++i) {
                       packed::for_each_in_lane<A, packed::code_layout::side_by_side>(
                           indices, values, indices.slices()[i / packed::lanes], i % packed::lanes,
                           add);
                     }
                   }
                 });
}

#define INSTANTIATE(T)                                                                        \
  template void start_rows(cpu_executor&, const product<T, T>&);                              \
  template void scatter(cpu_executor&, const pattern&, bool, const T*, const product<T, T>&); \
  template void scatter_transposed(cpu_executor&, const packed::matrix<T>&, const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
