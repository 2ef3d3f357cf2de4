// Products that add each entry's share to y.
#include "kernels/cpu/scatter.hpp"

#include "core/packed_lane.hpp"
#include "core/types.hpp"
#include "portable/entries.hpp"

namespace stipple::detail {
namespace {

/// Runs visit(first, last, add(row, column, value)) on ranges of `items` that hold `entries`.
template <class X, class Y, class Visit>
void scatter_ranges(cpu_executor& ex, int64_t items, int64_t entries, orientation form,
                    const product<X, Y>& p, const Visit& visit) {
  add_to_copies(ex, items, entries, p, [&](int64_t first, int64_t last, Y* target) {
    const auto add = [target, alpha = p.alpha.get(), x = p.x, conjugate = p.conjugate](
                         int64_t to, auto value, int64_t from) {
      target[to] += alpha * multiply_add(Y{}, conjugate_if(conjugate, value), x[from]);
    };
    if (form.kind == structure::general && form.transposed) {
      visit(first, last, [=](int64_t row, int64_t column, auto value) { add(column, value, row); });
    } else {
      visit(first, last,
            [=](int64_t row, int64_t column, auto value) { form.spread(row, column, value, add); });
    }
  });
}

// For each format: how many items it is shared out by, and the entries of a range of them.

int64_t items_of(const layout& a) { return a.stored; }
int64_t items_of(const ell_pattern& a) { return a.rows; }
int64_t items_of(const block_pattern& a) { return a.blocks; }
int64_t items_of(const diagonal_pattern& a) { return a.count; }
int64_t items_of(const dense_pattern& a) { return a.rows; }

template <class A, class Add>
void visit_range(const csr_pattern& a, const A* values, int64_t first, int64_t last,
                 const Add& add) {
  with_typed(a.columns, [&](const auto* columns) {
    walk_rows(a.starts(), a.rows, first, last, [=, base = a.base](int64_t row, int64_t position) {
      add(row, columns[position] - base, values[position]);
    });
  });
}

template <class A, class Add>
void visit_range(const coo_pattern a, const A* values, int64_t first, int64_t last, const Add add) {
  for (int64_t position = first; position < last; ++position) {
    add(a.row(position), a.column(position), values[position]);
  }
}

template <class A, class Add>
void visit_range(const ell_pattern a, const A* values, int64_t first, int64_t last, const Add add) {
  with_typed(a.columns, [&](const auto* columns) {
    for (int64_t row = first; row < last; ++row) {
      const strided_run slots = a.candidates_of(row);
      for (int64_t n = 0; n < slots.count && is_inside(columns[slots[n]], a.base, a.cols); ++n) {
        add(row, columns[slots[n]] - a.base, values[slots[n]]);
      }
    }
  });
}

template <class A, class Add>
void visit_range(const block_pattern a, const A* values, int64_t first, int64_t last,
                 const Add add) {
  walk_rows(scaled_starts<block_pattern>{a}, a.block_rows(), first, last,
            [&](int64_t block_row, int64_t block) {
              const placed_block at = a.block_at(block_row, block);
              for (int64_t down = 0; down < at.height; ++down) {
                const A* const row = values + at.position + down * a.row_step;
                for (int64_t across = 0; across < at.breadth; ++across) {
                  add(at.top + down, at.left + across, row[across * a.column_step]);
                }
              }
            });
}

template <class A, class Add>
void visit_range(const diagonal_pattern a, const A* values, int64_t first, int64_t last,
                 const Add add) {
  walk_rows(
      scaled_starts<diagonal_pattern>{a}, a.slices(), first, last, [&](int64_t slice, int64_t k) {
        const int64_t shift = index_reader{a.diagonals}[k];
        const int64_t end = smaller(smaller((slice + 1) * a.slice_rows, a.rows), a.cols - shift);
        for (int64_t row = larger(slice * a.slice_rows, -shift); row < end; ++row) {
          add(row, row + shift, values[(k - slice) * a.slice_rows + row]);
        }
      });
}

template <class A, class Add>
void visit_range(const dense_pattern a, const A* values, int64_t first, int64_t last,
                 const Add add) {
  for (int64_t row = first; row < last; ++row) {
    for (int64_t column = 0; column < a.cols; ++column) {
      add(row, column, values[row * a.pitch + column]);
    }
  }
}

template <class Format, class A, class X, class Y>
void scatter_entries(cpu_executor& ex, const Format& a, bool transposed, const A* values,
                     const product<X, Y>& p) {
  scatter_ranges(ex, a.stored == 0 ? 0 : items_of(a), a.stored, {a.structure, transposed}, p,
                 [&](int64_t first, int64_t last, const auto& add) {
                   visit_range(a, values, first, last, add);
                 });
}

template <class A, class X, class Y>
void scatter_entries(cpu_executor& ex, const hybrid_pattern& a, bool transposed, const A* values,
                     const product<X, Y>& p) {
  scatter_entries(ex, a.regular, transposed, values, p);
  scatter_entries(ex, a.overflow, transposed, values + a.regular.stored, p);
}

}  // namespace

template <class X, class Y>
void start_rows(cpu_executor& ex, const product<X, Y>& p) {
  for_each(ex, p.y_size, [ending = p.ending()](int64_t row) { ending.start(row); });
}

template <class A, class X, class Y>
void scatter(cpu_executor& ex, const pattern& a, bool transposed, const A* values,
             const product<X, Y>& p) {
  if (const auto* const csr = std::get_if<csr_pattern>(&a);
      csr != nullptr && transposed && csr->structure == structure::general) {
    scatter_rows(ex, *csr, values, p);
    return;
  }
  start_rows(ex, p);
  std::visit([&](const auto& format) { scatter_entries(ex, format, transposed, values, p); }, a);
}

template <class A, class X, class Y>
void scatter_transposed(cpu_executor& ex, const packed::matrix<A>& a, const product<X, Y>& p) {
  start_rows(ex, p);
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
