// The products of CSR and of sorted COO, row by row.
#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/cpu/pieces.hpp"
#include "kernels/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/rows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

template <class T, class I>
struct entry_arrays {
  const I* columns;
  const T* values;
  /// Less the base.
  const T* x;
  int64_t count;
  bool conjugate;

  /// A row's last vector is read whole and masked. That leaves few counts of steps to mispredict.
  [[nodiscard]] HWY_INLINE T dot(int64_t position, int64_t end) const {
    using vector = values_of<T, 4>;
    constexpr int size = vector::size;
    constexpr int ahead = 256;
    if (HWY_UNLIKELY(end + size > count)) {
      T sum{};
      for (; position < end; ++position) {
        sum = multiply_add(sum, conjugate_if(conjugate, values[position]), x[columns[position]]);
      }
      return sum;
    }
    const auto value_at = [&](int64_t at) HWY_ATTR {
      __builtin_prefetch(values + at + ahead);
      __builtin_prefetch(columns + at + ahead);
      return vector::load(values + at).conjugated_if(conjugate);
    };
    vector sums = vector::zero();
    for (; end - position > size; position += size) {
      sums.add_product(value_at(position), vector::gather(x, columns + position));
    }
    const auto inside = hn::FirstN(vector::d, static_cast<std::size_t>(end - position));
    sums.add_product(value_at(position).only(inside),
                     vector::gather(x, columns + position).only(inside));
    return sums.total();
  }
};

template <class T, class I, class O>
void csr_tile(const O* offsets, const I* columns, const T* values, int base, tile_start from,
              tile_start to, const product<T, T>& p, row_piece<T>* pieces) {
  const entry_arrays<T, I> entries{columns, values, p.x - base, to.position, p.conjugate};
  const epilogue<T> ending = p.ending();
  int64_t position = from.position;
  int64_t row = from.row;
  pieces[0] = pieces[1] = {};
  if (from.cuts_row && row < to.row) {
    const int64_t end = offsets[row + 1] - base;
    pieces[0] = {row++, entries.dot(position, end)};
    position = end;
  }
  for (; row < to.row; ++row) {
    const int64_t end = offsets[row + 1] - base;
    ending.finish(row, entries.dot(position, end));
    position = end;
  }
  if (to.cuts_row) {
    pieces[1] = {row, entries.dot(position, to.position)};
  }
}

/// Takes the entries from `first` up to `last`, and the empty rows before each of their rows.
template <class T, class I>
void coo_range(const I* row_indices, const I* columns, const T* values, int base, int64_t first,
               int64_t last, const product<T, T>& p, row_piece<T>* pieces) {
  const entry_arrays<T, I> entries{columns, values, p.x - base, last, p.conjugate};
  const epilogue<T> ending = p.ending();
  pieces[0] = pieces[1] = {};
  int64_t next_row = first == 0 ? 0 : int64_t{row_indices[first - 1]} - base + 1;
  for (int64_t position = first, end = first; position < last; position = end) {
    while (end < last && row_indices[end] == row_indices[position]) {
      ++end;
    }
    const int64_t row = row_indices[position] - base;
    for (; next_row < row; ++next_row) {
      ending.start(next_row);
    }
    next_row = row + 1;
    const T sum = entries.dot(position, end);
    if (position == first || end == last) {
      pieces[position == first ? 0 : 1] = {row, sum};
    } else {
      ending.finish(row, sum);
    }
  }
}

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stipple::detail {

csr_tiles plan_tiles(cpu_executor& /*ex*/, const csr_pattern& /*a*/, std::size_t /*sum_bytes*/) {
  return {};
}

template <class A, class X, class Y>
void multiply_csr(cpu_executor& ex, const csr_pattern& a, const csr_tiles* /*tiles*/,
                  const A* values, const product<X, Y>& p) {
  const int parts = ex.parts_for(a.stored + a.rows);
  const row_tiling tiling{
      .stride = ceil_div(row_tiling::path(a.rows, a.stored), row_tiling::entry_weight * parts),
      .slack = 1024};
  const auto pieces = reserve_pieces<Y>(ex, int64_t{2} * parts);
  with_typed(a, [&]<class O, class I>(const O* offsets, const I* columns) {
    const auto multiply_tile = STIPPLE_BEST_BUILD(csr_tile<A, I, O>);
    const auto start_of = [&](int part) {
      return tiling.start_of(part, {a.offsets, a.base}, a.rows);
    };
    for_each_part(parts, [&](int part) {
      multiply_tile(offsets, columns, values, a.base, start_of(part), start_of(part + 1), p,
                    &pieces[2 * static_cast<std::size_t>(part)]);
    });
  });
  finish_pieces(pieces, p.ending());
}

template <class A, class X, class Y>
void multiply_sorted_coo(cpu_executor& ex, const coo_pattern& a, const A* values,
                         const product<X, Y>& p) {
  const int parts = ex.parts_for(a.stored);
  const auto pieces = reserve_pieces<Y>(ex, int64_t{2} * parts);
  with_typed(a.columns, [&]<class I>(const I* columns) {
    const auto multiply_range = STIPPLE_BEST_BUILD(coo_range<A, I>);
    for_each_part(parts, [&](int part) {
      multiply_range(static_cast<const I*>(a.row_indices.data), columns, values, a.base,
                     part_start(a.stored, part, parts), part_start(a.stored, part + 1, parts), p,
                     &pieces[2 * static_cast<std::size_t>(part)]);
    });
  });
  const epilogue<Y> ending = p.ending();
  finish_pieces(pieces, ending);
  const int64_t first_empty = index_reader{a.row_indices, a.base}[a.stored - 1] + 1;
  for_each(ex, a.rows - first_empty, [&](int64_t i) { ending.start(first_empty + i); });
}

#define INSTANTIATE(T)                                                                      \
  template void multiply_csr(cpu_executor&, const csr_pattern&, const csr_tiles*, const T*, \
                             const product<T, T>&);                                         \
  template void multiply_sorted_coo(cpu_executor&, const coo_pattern&, const T*,            \
                                    const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
#endif
