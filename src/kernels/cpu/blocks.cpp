// The products of block formats. A few rows of a block row are summed at a time, in vectors that
// run the way the blocks are stored.
#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/cpu/targets.hpp"
#include "kernels/spmv.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/blocks.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/vectors-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace stipple::detail::HWY_NAMESPACE {

/// Some rows of one block row.
template <class T, class I>
struct strip {
  const block_pattern& a;
  const I* columns;
  const T* values;
  const T* x;
  bool conjugate;
  block_pattern::row_of_blocks blocks;
  int rows;

  /// Calls whole(values, x) for each block where vectors may overrun it by so many values and
  /// columns. The others, at the ends of the arrays, are added to `sums` entry by entry.
  template <class Whole>
  HWY_INLINE void for_each_block(int64_t reach, int64_t x_reach, T* sums,
                                 const Whole& whole) const {
    const int64_t breadth = a.breadth;
    const int64_t last_position = a.stored - reach;
    const auto safe_columns = static_cast<uint64_t>(larger<int64_t>(a.cols - x_reach + 1, 0));
    const I* column = columns + blocks.columns.first;
    int64_t position = blocks.values.first;
    for (int64_t left = blocks.columns.count; left > 0;
         --left, column += blocks.columns.step, position += blocks.values.step) {
      const int64_t first = (int64_t{*column} - a.base) * breadth;
      if (HWY_LIKELY(static_cast<uint64_t>(first) < safe_columns && position <= last_position)) {
        constexpr int ahead = 2048 / sizeof(T);
        __builtin_prefetch(values + position + ahead);
        whole(values + position, x + first);
      } else if (first >= 0) {
        add_entries(position, first, sums);
      }
    }
  }

  HWY_NOINLINE void add_entries(int64_t position, int64_t first, T* sums) const {
    for (int row = 0; row < rows; ++row) {
      for (int64_t j = 0; j < smaller(a.breadth, a.cols - first); ++j) {
        const T value = values[position + row * a.row_step + j * a.column_step];
        sums[row] = multiply_add(sums[row], conjugate_if(conjugate, value), x[first + j]);
      }
    }
  }
};

/// For blocks that are stored by row.
template <int Rows, int Lanes, class T, class I>
HWY_INLINE void sum_along_rows(const strip<T, I>& s, T* sums) {
  using vector = values_of<T, Lanes>;
  const int64_t row_step = s.a.row_step;
  const int64_t whole = (s.a.breadth - 1) / vector::size * vector::size;
  const auto last_lanes = hn::FirstN(vector::d, static_cast<std::size_t>(s.a.breadth - whole));
  vector totals[Rows];
  std::fill_n(totals, Rows, vector::zero());
  s.for_each_block(
      (Rows - 1) * row_step + whole + vector::size, whole + vector::size, sums,
      [&](const T* block, const T* x) HWY_ATTR {
        const auto add = [&](int64_t j, const auto& keep) HWY_ATTR {
          const vector factors = keep(vector::load(x + j));
          HWY_UNROLL(4)
          for (int row = 0; row < Rows; ++row) {
            totals[row].add_product(
                keep(vector::load(block + row * row_step + j)).conjugated_if(s.conjugate), factors);
          }
        };
        for (int64_t j = 0; j < whole; j += vector::size) {
          add(j, [](const vector& all) HWY_ATTR { return all; });
        }
        add(whole, [&](const vector& all) HWY_ATTR { return all.only(last_lanes); });
      });
  HWY_UNROLL(4)
  for (int row = 0; row < Rows; ++row) {
    sums[row] += totals[row].total();
  }
}

/// For blocks that are stored by column. Lanes past the strip's rows sum what is never used.
template <int Lanes, class T, class I>
HWY_INLINE void sum_along_columns(const strip<T, I>& s, T* sums) {
  using vector = values_of<T, Lanes>;
  const int64_t breadth = s.a.breadth;
  const int64_t column_step = s.a.column_step;
  vector even = vector::zero();
  vector odd = vector::zero();
  s.for_each_block((breadth - 1) * column_step + vector::size, breadth, sums,
                   [&](const T* block, const T* x) HWY_ATTR {
                     for (int64_t j = 0; j < breadth; ++j) {
                       even.add_product(
                           vector::load(block + j * column_step).conjugated_if(s.conjugate),
                           vector::broadcast(x[j]));
                       std::swap(even, odd);
                     }
                   });
  even += odd;
  even += vector::load(sums);
  even.store(sums);
}

template <int Lanes, class T, class I>
void block_range(const block_pattern& a, const I* columns, const T* values, int64_t first,
                 int64_t last, const product<T, T>& p) {
  constexpr int size = values_of<T, Lanes>::size;
  const epilogue<T> ending = p.ending();
  const bool by_row = a.column_step == 1 && (a.breadth > 1 || a.row_step != 1);
  const int strip_rows = by_row ? 4 : size;
  for (int64_t n = first; n < last; ++n) {
    const int64_t block_row = a.active_row(n);
    const int64_t top = block_row * a.height;
    const int64_t height = smaller(a.height, a.rows - top);
    strip<T, I> s{a, columns, values, p.x, p.conjugate, a.blocks_of(block_row), 0};
    for (int64_t down = 0; down < height; down += strip_rows) {
      s.rows = static_cast<int>(smaller<int64_t>(strip_rows, height - down));
      T sums[larger(size, 4)]{};
      if (!by_row) {
        sum_along_columns<Lanes>(s, sums);
      } else if (s.rows > 2) {
        s.rows == 4 ? sum_along_rows<4, Lanes>(s, sums) : sum_along_rows<3, Lanes>(s, sums);
      } else {
        s.rows == 2 ? sum_along_rows<2, Lanes>(s, sums) : sum_along_rows<1, Lanes>(s, sums);
      }
      for (int row = 0; row < s.rows; ++row) {
        ending.finish(top + down + row, sums[row]);
      }
      s.blocks.values.first += strip_rows * a.row_step;
    }
  }
}

}  // namespace stipple::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stipple::detail {

template <class A, class X, class Y>
void multiply_blocks(cpu_executor& ex, const block_pattern& a, const A* values,
                     const product<X, Y>& p) {
  const int64_t count = a.active_count();
  if (const epilogue<Y> ending = p.ending(); ending.skips_matrix()) {
    for_each(ex, count * a.height, [&](int64_t i) {
      if (const int64_t row = a.active_row(i / a.height) * a.height + i % a.height; row < a.rows) {
        ending.start(row);
      }
    });
    return;
  }
  with_typed(a.columns, [&]<class I>(const I* columns) {
    const bool narrow = (a.column_step == 1 && a.breadth > 1 ? a.breadth : a.height) <= 4;
    const auto multiply_range = narrow ? STIPPLE_BEST_BUILD(block_range<4, A, I>)
                                       : STIPPLE_BEST_BUILD(block_range<8, A, I>);
    for_each_chunk(
        ex, count, a.stored / a.block_rows() * count + count,
        [&](int64_t first, int64_t last) { multiply_range(a, columns, values, first, last, p); });
  });
}

#define INSTANTIATE(T)                                                         \
  template void multiply_blocks(cpu_executor&, const block_pattern&, const T*, \
                                const product<T, T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
#endif
