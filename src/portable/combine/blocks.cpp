#include "portable/combine/blocks.hpp"

#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "portable/rows/search.hpp"

namespace stipple::detail {
namespace {

constexpr bool is_serial = this_executor::is_serial;

/// Runs step(block, row, column) on each value of `count` blocks. A CPU takes a block at a time,
/// and calls open(block) once for it; the step gets the result in place of the block.
template <class Open, class Step>
STIPPLE_WORKER void for_each_value(this_team team, int64_t count, const block_grid& grid,
                                   const Open& open, const Step& step) {
  if constexpr (is_serial) {
    for (int64_t block = 0; block < count; ++block) {
      const auto opened = open(block);
      for (int row = 0; row < grid.height; ++row) {
        for (int column = 0; column < grid.breadth; ++column) {
          step(opened, row, column);
        }
      }
    }
  } else {
    const int most = static_cast<int>(narrow_max / 2 + 1) / grid.size();
    for (int64_t first = 0; first < count; first += most) {
      team.for_each(
          static_cast<int>(smaller<int64_t>(most, count - first)) * grid.size(), [&](int i) {
            const int line = i / grid.breadth;
            const int block = line / grid.height;
            step(open(first + block), line - block * grid.height, i - line * grid.breadth);
          });
    }
  }
}

/// The rows or columns of a block that lie within the matrix.
STIPPLE_SHARED inline int part_inside(int64_t size, int64_t block, int extent) {
  return static_cast<int>(smaller<int64_t>(extent, size - block * extent));
}

struct block_term {
  int64_t in_b;
  int64_t in_c;
  int breadth;
};

/// A block of a merger, and where its operands have it.
struct merged_block {
  int64_t in_a;
  int64_t in_b;
  int64_t in_c;
  int height;
  int breadth;
};

/// A row of one block times a column of another.
template <int Size, class T>
STIPPLE_WORKER T block_dot(const T* a, int a_step, const T* b, int b_step, int depth,
                           const combined_values<T>& values) {
  T sum{};
  const auto add = [&](int64_t n) {
    sum = multiply_add(sum, conjugate_if(values.conjugate_a, a[n * a_step]),
                       conjugate_if(values.conjugate_b, b[n * b_step]));
  };
  if (depth == Size) {
    for (int n = 0; n < Size; ++n) {
      add(n);
    }
  } else {
    STIPPLE_NO_UNROLLING
    for (int n = 0; n < depth; ++n) {
      add(n);
    }
  }
  return sum;
}

/// c += a * b for whole square blocks, which a CPU keeps in registers.
template <int Size, class T>
STIPPLE_WORKER void add_block_product(const T (&a)[Size * Size], const T* b, bool conjugate_b,
                                      T* c) {
  T right[Size * Size];
  for (int i = 0; i < Size * Size; ++i) {
    right[i] = conjugate_if(conjugate_b, b[i]);
  }
  for (int i = 0; i < Size; ++i) {
    for (int j = 0; j < Size; ++j) {
      T sum = c[i * Size + j];
      for (int n = 0; n < Size; ++n) {
        sum = multiply_add(sum, a[i * Size + n], right[n * Size + j]);
      }
      c[i * Size + j] = sum;
    }
  }
}

/// With a Size, all blocks are such squares and lie by row, which lets the compiler unroll.
template <int Size>
STIPPLE_SHARED block_grid fixed(block_grid grid) {
  return Size == 0 ? grid : block_grid{grid.rows, grid.cols, Size, Size, Size, 1};
}

/// Adds the products of the row's blocks of A in their order.
template <int Size, class T>
STIPPLE_WORKER void multiply_block_row(this_team team, const pattern_triple p,
                                       const grid_triple given, const combined_values<T> values,
                                       int64_t row) {
  const grid_triple grids{fixed<Size>(given.a), fixed<Size>(given.b), fixed<Size>(given.c)};
  const int64_t first = p.c.starts()[row];
  const int64_t last = p.c.starts()[row + 1];
  const int height = part_inside(grids.c.rows, row, grids.c.height);
  const T alpha = values.alpha.get();
  for_each_value(
      team, last - first, grids.c, [&](int64_t block) { return first + block; },
      [&](int64_t block, int i, int j) { values.c[grids.c.position(block, i, j)] = T{}; });
  if (alpha == T{}) {
    return;
  }
  for (int64_t in_a = p.a.starts()[row], end = p.a.starts()[row + 1]; in_a < end; ++in_a) {
    const int64_t k = p.a.column(in_a);
    const int64_t start = p.b.starts()[k];
    const int depth = part_inside(grids.a.cols, k, grids.a.breadth);
    int64_t next = first;
    const auto find = [&](int64_t block) -> block_term {
      const int64_t column = p.b.column(start + block);
      const auto before = [&](int64_t i) { return p.c.column(i) < column; };
      const int64_t in_c = !is_serial     ? partition_point(first, last, before)
                           : before(next) ? partition_point_near(next, last, next, before)
                                          : next;
      next = in_c + 1;
      return {start + block, in_c, part_inside(grids.c.cols, column, grids.c.breadth)};
    };
    const int64_t count = p.b.starts()[k + 1] - start;
    if constexpr (is_serial && Size > 0) {
      // Only the last block of a row can overhang it.
      if (height == Size && depth == Size && count > 0 &&
          (p.b.column(start + count - 1) + 1) * Size <= grids.c.cols) {
        T left[Size * Size];
        for (int i = 0; i < Size * Size; ++i) {
          left[i] = alpha * conjugate_if(values.conjugate_a, values.a[in_a * Size * Size + i]);
        }
        for (int64_t block = 0; block < count; ++block) {
          const block_term term = find(block);
          add_block_product<Size>(left, values.b + term.in_b * Size * Size, values.conjugate_b,
                                  values.c + term.in_c * Size * Size);
        }
        continue;
      }
    }
    for_each_value(team, count, grids.c, find, [&](block_term term, int i, int j) {
      if (i < height && j < term.breadth) {
        values.c[grids.c.position(term.in_c, i, j)] +=
            alpha * block_dot<Size>(values.a + grids.a.position(in_a, i, 0), grids.a.column_step,
                                    values.b + grids.b.position(term.in_b, 0, j), grids.b.row_step,
                                    depth, values);
      }
    });
  }
}

template <int Size, class T>
void multiply_block_rows(this_executor& ex, const pattern_triple& p, const grid_triple& grids,
                         const combined_values<T>& values) {
  for_each_team<char>(ex, p.c.rows,
                      [=] STIPPLE_WORKER(this_team team, char& /*memory*/, int64_t row) {
                        multiply_block_row<Size>(team, p, grids, values, row);
                      });
}

}  // namespace

template <class Executor, class T>
void multiply_block_values(Executor& ex, const pattern_triple& p, const grid_triple& grids,
                           const combined_values<T>& values) {
  const auto are_all = [&](int size) {
    const auto is_one = [&](const block_grid& grid) {
      return grid.height == size && grid.breadth == size && grid.column_step == 1;
    };
    return is_one(grids.a) && is_one(grids.b) && is_one(grids.c);
  };
  const auto multiply = are_all(2)   ? multiply_block_rows<2, T>
                        : are_all(3) ? multiply_block_rows<3, T>
                        : are_all(4) ? multiply_block_rows<4, T>
                                     : multiply_block_rows<0, T>;
  multiply(ex, p, grids, values);
}

template <class Executor, class T>
void merge_block_values(Executor& ex, const pattern_triple& p, const grid_triple& grids,
                        const combined_values<T>& values, bool intersects) {
  constexpr int most_blocks = 256;
  constexpr int team_values = 4096;
  using found_blocks = std::array<merged_block, most_blocks>;
  const int share = larger(1, smaller(most_blocks, team_values / grids.c.size()));
  for_each_team<found_blocks>(
      ex, ceil_div<int64_t>(p.c.stored, share),
      [=] STIPPLE_WORKER(this_team team, found_blocks & found, int64_t n) {
        const int64_t first = n * share;
        const auto count = static_cast<int>(smaller<int64_t>(share, p.c.stored - first));
        int64_t row = 0;
        team.for_each(count, [&](int i) {
          const auto before = [&](int64_t r) { return p.c.starts()[r + 1] <= first + i; };
          row = is_serial ? partition_point_near(row, p.c.rows, row, before)
                          : partition_point(0, p.c.rows, before);
          const int64_t column = p.c.column(first + i);
          found[i] = {find_entry(p.a, row, column), find_entry(p.b, row, column), first + i,
                      part_inside(grids.c.rows, row, grids.c.height),
                      part_inside(grids.c.cols, column, grids.c.breadth)};
        });
        const entry_rule<T> rule(values);
        for_each_value(
            team, count, grids.c, [&](int64_t block) { return found[block]; },
            [&](const merged_block& block, int i, int j) {
              const bool inside = i < block.height && j < block.breadth;
              const bool has_a = inside && block.in_a >= 0;
              const bool has_b = inside && block.in_b >= 0;
              const T a = has_a ? values.a[grids.a.position(block.in_a, i, j)] : T{};
              const T b = has_b ? values.b[grids.b.position(block.in_b, i, j)] : T{};
              values.c[grids.c.position(block.in_c, i, j)] =
                  intersects && inside ? rule.product(a, b) : rule.sum(has_a, a, has_b, b);
            });
      });
}

#define INSTANTIATE(T)                                                                           \
  template void multiply_block_values(this_executor&, const pattern_triple&, const grid_triple&, \
                                      const combined_values<T>&);                                \
  template void merge_block_values(this_executor&, const pattern_triple&, const grid_triple&,    \
                                   const combined_values<T>&, bool);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
