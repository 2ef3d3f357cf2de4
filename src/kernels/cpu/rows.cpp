// The products of CSR and of sorted COO, row by row.
#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/cpu/pieces.hpp"
#include "kernels/cpu/ragged.hpp"
#include "kernels/cpu/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/rows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

/// Streams are matrices that do not stay in a cache. Columns lie `Step` apart.
template <bool Streams, class T, class I, int Step = 1>
struct entry_arrays {
  /// Wider vectors cost more to assemble than they save.
  using vector = values_of<T, 4>;

  const I* columns;
  const T* values;
  /// Less the base.
  const T* x;
  bool conjugate;

  HWY_INLINE void add_products(vector& sums, int64_t position) const {
    if constexpr (Streams) {
      constexpr int ahead = 512;
      __builtin_prefetch(values + position + ahead);
      __builtin_prefetch(columns + (position + ahead) * Step);
    }
    sums.add_product(vector::load(values + position).conjugated_if(conjugate),
                     vector::template gather<Step>(x, columns + position * Step));
  }

  [[nodiscard]] HWY_INLINE T add_product(T sum, int64_t position) const {
    return multiply_add(sum, conjugate_if(conjugate, values[position]),
                        x[columns[position * Step]]);
  }

  [[nodiscard]] HWY_INLINE T dot(int64_t position, int64_t end) const {
    T sum{};
    if (end - position >= vector::size) {
      vector sums = vector::zero();
      for (; end - position >= vector::size; position += vector::size) {
        add_products(sums, position);
      }
      sum = sums.total();
    }
    if (((end - position) & 2) != 0) {
      sum = add_product(add_product(sum, position), position + 1);
    }
    return ((end - position) & 1) != 0 ? add_product(sum, end - 1) : sum;
  }

  HWY_INLINE void form_products(int64_t position, int64_t end, T* products) const {
    for (; end - position >= vector::size; position += vector::size, products += vector::size) {
      vector product = vector::zero();
      add_products(product, position);
      product.store(products);
    }
    for (; position < end; ++position) {
      *products++ = add_product(T{}, position);
    }
  }
};

constexpr int block_rows = 128;
constexpr int most_ragged_entries = 16 * block_rows;

/// Whether rows are short and of such changing lengths that a loop over each would mispredict.
template <class O>
HWY_INLINE bool is_ragged(const O* offsets) {
  if (offsets[block_rows] - offsets[0] > most_ragged_entries) {
    return false;
  }
  // Among mostly empty rows, a loop over each would also keep the loads of x apart.
  if (offsets[block_rows] - offsets[0] < block_rows) {
    return true;
  }
  return lengths_change(offsets, 0, block_rows);
}

/// Sums a vector of rows side by side, so that no branch depends on the length of a single one.
/// `products` starts at position `origin`; a row is read as far as the longest.
template <class Vector, class T, class O>
HWY_INLINE Vector sum_rows(const T* products, O origin, const O* offsets) {
  constexpr hn::RebindToSigned<typename Vector::tag> places;
  Vector sums[Vector::size];
  O longest = 0;
  HWY_UNROLL(8)
  for (int i = 0; i < Vector::size; ++i) {
    sums[i] = Vector::zero();
    longest = larger(longest, offsets[i + 1] - offsets[i]);
  }
  auto place = hn::Iota(places, 0);
  for (O step = 0; step < longest; step += Vector::size) {
    HWY_UNROLL(8)
    for (int i = 0; i < Vector::size; ++i) {
      const auto inside = place < hn::Set(places, static_cast<int>(offsets[i + 1] - offsets[i]));
      sums[i] += Vector::load(products + (offsets[i] - origin) + step)
                     .only(hn::RebindMask(Vector::d, inside));
    }
    place += hn::Set(places, Vector::size);
  }
  HWY_UNROLL(4)
  for (int left = Vector::size / 2; left > 0; left /= 2) {
    HWY_UNROLL(4)
    for (int i = 0; i < left; ++i) {
      sums[i] = Vector::pair_sums(sums[2 * i], sums[2 * i + 1]);
    }
  }
  return sums[0];
}

template <class Entries, class T, class O>
HWY_NOINLINE void sum_ragged_block(const Entries entries, const O* offsets, int base, T* sums) {
  using vector = values_of<T, 8>;
  HWY_ALIGN T products[2 * most_ragged_entries + vector::size];
  entries.form_products(offsets[0] - base, offsets[block_rows] - base, products);
  for (int first = 0; first < block_rows; first += vector::size) {
    sum_rows<vector>(products, offsets[0], offsets + first).store(sums + first);
  }
}

constexpr int longest_even = 4;

/// The length that all the rows have, if that is so short that a loop over each is mostly overhead;
/// else -1.
template <class O>
HWY_INLINE int even_length(const O* offsets) {
  const O length = offsets[1] - offsets[0];
  if (length > longest_even || offsets[block_rows] - offsets[0] != length * block_rows) {
    return -1;
  }
  O differences = 0;
  for (int i = 1; i < block_rows; ++i) {
    differences |= (offsets[i + 1] - offsets[i]) ^ length;
  }
  return differences == 0 ? static_cast<int>(length) : -1;
}

template <std::ptrdiff_t Length, class T>
HWY_NOINLINE void sum_even_rows(const T* __restrict products, T* __restrict sums) {
  for (std::ptrdiff_t i = 0; i < block_rows; ++i) {
    T sum = products[Length * i];
    for (std::ptrdiff_t k = 1; k < Length; ++k) {
      sum += products[Length * i + k];
    }
    sums[i] = sum;
  }
}

template <class Entries, class T>
HWY_NOINLINE void sum_even_block(const Entries entries, int64_t position, int length, T* sums) {
  HWY_ALIGN T products[longest_even * block_rows];
  entries.form_products(position, position + int64_t{length} * block_rows,
                        length == 1 ? sums : products);
  if (length == 0) {
    std::fill_n(sums, block_rows, T{});
  } else if (length == 2) {
    sum_even_rows<2>(products, sums);
  } else if (length == 3) {
    sum_even_rows<3>(products, sums);
  } else if (length == longest_even) {
    sum_even_rows<longest_even>(products, sums);
  }
}

template <class Entries, class T, class O>
HWY_NOINLINE void sum_block(const Entries entries, const O* offsets, int base, int rows, T* sums) {
  int64_t position = offsets[0] - base;
  for (int i = 0; i < rows; ++i) {
    const int64_t end = offsets[i + 1] - base;
    sums[i] = entries.dot(std::exchange(position, end), end);
  }
}

/// The mean length of the pieces in which long rows take turns.
constexpr int64_t turn_entries = 2048;

/// Long rows advance together, so that they find in the cache what the others have read of x.
template <class Entries, class T, class O>
HWY_NOINLINE void sum_long_block(const Entries entries, const O* offsets, int base, int rows,
                                 int64_t turns, T* sums) {
  std::fill_n(sums, rows, T{});
  for (int64_t turn = 0; turn < turns; ++turn) {
    for (int i = 0; i < rows; ++i) {
      const int64_t length = offsets[i + 1] - offsets[i];
      const int64_t step = ceil_div(length, turns);
      const int64_t start = offsets[i] - base;
      sums[i] += entries.dot(start + smaller(turn * step, length),
                             start + smaller((turn + 1) * step, length));
    }
  }
}

/// Up to a block of rows, in the way that suits their lengths.
template <class Entries, class T, class O>
HWY_INLINE void sum_any_block(const Entries& entries, const O* offsets, int base, int rows,
                              int64_t rows_of_thread, T* sums) {
  if (const int length = rows == block_rows ? even_length(offsets) : -1; length >= 0) {
    sum_even_block(entries, offsets[0] - base, length, sums);
  } else if (rows == block_rows && rows_of_thread > learnt_rows && is_ragged(offsets)) {
    sum_ragged_block(entries, offsets, base, sums);
  } else if (const int64_t count = offsets[rows] - offsets[0]; count >= 4 * turn_entries * rows) {
    sum_long_block(entries, offsets, base, rows, count / (turn_entries * rows), sums);
  } else {
    sum_block(entries, offsets, base, rows, sums);
  }
}

template <bool Streams, class T, class I, class O>
void csr_tile(const O* offsets, const I* columns, const T* values, int base, tile_start from,
              tile_start to, const product<T, T>& p, row_piece<T>* pieces) {
  const entry_arrays<Streams, T, I> entries{columns, values, p.x - base, p.conjugate};
  int64_t row = from.row;
  pieces[0] = pieces[1] = {};
  if (from.cuts_row() && row < to.row) {
    pieces[0] = {row, entries.dot(from.position(), offsets[row + 1] - base)};
    ++row;
  }
  for (; row < to.row; row += block_rows) {
    const auto rows = static_cast<int>(smaller<int64_t>(block_rows, to.row - row));
    HWY_ALIGN T sums[block_rows];
    sum_any_block(entries, offsets + row, base, rows, to.row - from.row, sums);
    finish_rows(p.ending(), row, rows, sums);
  }
  if (to.cuts_row()) {
    pieces[1] = {to.row, entries.dot(larger<int64_t>(from.position(), offsets[to.row] - base),
                                     to.position())};
  }
}

constexpr int most_index_lanes = 16;

/// For each byte, the numbers of its bits that are set. Before AVX-512, Highway's Compress copies
/// its like table at every call.
template <class I>
alignas(64) inline constexpr auto set_bits = [] {
  std::array<std::array<I, 8>, 256> table{};
  for (uint32_t byte = 0; byte < table.size(); ++byte) {
    for (uint32_t left = byte, n = 0; left != 0; left &= left - 1) {
      table[byte][n++] = std::countr_zero(left);
    }
  }
  return table;
}();

/// Lists where rows end, from `position` on, until there are `block_rows` such ends or `end` is the
/// last. Returns how many there are, up to that. `ends` has room for a vector more.
template <int Step, class I>
HWY_INLINE int find_row_ends(const I* row_indices, I position, I end, I* ends) {
  constexpr bool compresses = HWY_ARCH_X86 != 0 && HWY_TARGET <= HWY_AVX3;
  constexpr hn::CappedTag<I, compresses ? most_index_lanes : 8> d;
  constexpr auto lanes = static_cast<I>(hn::MaxLanes(d));
  constexpr int ahead = 512;
  std::size_t count = 0;
  for (; Step == 1 && count < block_rows && position + lanes <= end; position += lanes) {
    __builtin_prefetch(row_indices + position + ahead);
    const auto changes =
        hn::LoadU(d, row_indices + position) != hn::LoadU(d, row_indices + position + 1);
    if constexpr (compresses) {
      hn::StoreU(hn::Compress(hn::Iota(d, 1) + hn::Set(d, position), changes), d, ends + count);
      count += hn::CountTrue(d, changes);
    } else {
      uint8_t bits[8];
      hn::StoreMaskBits(d, changes, bits);
      hn::StoreU(hn::Load(d, set_bits<I>[bits[0]].data()) + hn::Set(d, position + 1), d,
                 ends + count);
      count += std::popcount(bits[0]);
    }
  }
  for (; count < block_rows && position < end; ++position) {
    ends[count] = position + 1;
    const I* const own = row_indices + int64_t{position} * Step;
    count += own[0] != own[Step] ? 1 : 0;
  }
  return static_cast<int>(smaller<std::size_t>(count, block_rows));
}

/// Takes the entries from `first` up to `last`, at most 2^30, and the empty rows before each of
/// their rows. Blocks of rows are given offsets, and summed as CSR.
template <bool Streams, int Step, class T, class I>
void coo_range(const I* row_indices, const I* columns, const T* values, int base, int64_t first,
               int64_t last, const product<T, T>& p, row_piece<T>* pieces) {
  const entry_arrays<Streams, T, I, Step> entries{columns + first * Step, values + first,
                                                  p.x - base, p.conjugate};
  const I* const own_rows = row_indices + first * Step;
  const auto row_at = [=](int64_t position) { return int64_t{own_rows[position * Step]} - base; };
  const epilogue<T> ending = p.ending();
  int64_t next_row = first == 0 ? 0 : row_at(-1) + 1;
  const auto reach = [&, writes = !ending.keeps_empty_rows()](int64_t row) {
    for (int64_t empty = next_row; writes && empty < row; ++empty) {
      ending.start(empty);
    }
    next_row = row + 1;
    return row;
  };
  pieces[0] = pieces[1] = {};
  const auto count = static_cast<I>(last - first);
  if (count == 0) {
    return;
  }
  const auto sum_between = [&](I from, I to) HWY_ATTR {
    const I offsets[] = {from, to};
    T sum;
    sum_block(entries, offsets, 0, 1, &sum);
    return sum;
  };
  const int64_t first_row = row_at(0);
  const int64_t last_row = row_at(count - 1);
  I position = partition_point<I>(0, count, [&](I i) { return row_at(i) == first_row; });
  const I end = partition_point<I>(position, count, [&](I i) { return row_at(i) < last_row; });
  pieces[0] = {reach(first_row), sum_between(0, position)};
  while (position < end) {
    I offsets[1 + block_rows + most_index_lanes];
    HWY_ALIGN T sums[block_rows];
    offsets[0] = position;
    const int rows = find_row_ends<Step>(own_rows, position, end, offsets + 1);
    if constexpr (Step == 1) {
      sum_any_block(entries, offsets, 0, rows, last_row - first_row, sums);
    } else {
      sum_block(entries, offsets, 0, rows, sums);
    }
    if (const int64_t row = row_at(position); row_at(offsets[rows - 1]) - row == rows - 1) {
      finish_rows(ending, reach(row), rows, sums);
      next_row = row + rows;
    } else {
      for (int i = 0; i < rows; ++i) {
        ending.finish(reach(row_at(offsets[i])), sums[i]);
      }
    }
    position = offsets[rows];
  }
  if (end < count) {
    pieces[1] = {reach(last_row), sum_between(end, count)};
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
    const auto multiply_tile = a.stored * (sizeof(A) + sizeof(I)) > cached_bytes
                                   ? STIPPLE_BEST_BUILD(csr_tile<true, A, I, O>)
                                   : STIPPLE_BEST_BUILD(csr_tile<false, A, I, O>);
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
  const int parts = larger(ex.parts_for(a.stored), static_cast<int>(a.stored >> 30U) + 1);
  const auto pieces = reserve_pieces<Y>(ex, int64_t{2} * parts);
  with_typed(a.columns, [&]<class I>(const I* columns) {
    const auto multiply_range = a.step != 1 ? STIPPLE_BEST_BUILD(coo_range<true, 2, A, I>)
                                : a.stored * (sizeof(A) + 2 * sizeof(I)) > cached_bytes
                                    ? STIPPLE_BEST_BUILD(coo_range<true, 1, A, I>)
                                    : STIPPLE_BEST_BUILD(coo_range<false, 1, A, I>);
    for_each_part(parts, [&](int part) {
      multiply_range(static_cast<const I*>(a.row_indices.data), columns, values, a.base,
                     part_start(a.stored, part, parts), part_start(a.stored, part + 1, parts), p,
                     &pieces[2 * static_cast<std::size_t>(part)]);
    });
  });
  const epilogue<Y> ending = p.ending();
  finish_pieces(pieces, ending);
  const int64_t first_empty = ending.keeps_empty_rows() ? a.rows : a.row(a.stored - 1) + 1;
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
