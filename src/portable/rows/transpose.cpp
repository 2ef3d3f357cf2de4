// Transposing CSR. A few threads count entries by column; many look each entry up in its mirror
// image if the pattern is symmetric, and else sort.
#include <numeric>

#include "exec/parallel.hpp"
#include "portable/rows/rows.hpp"

namespace stipple::detail {
namespace {

#ifndef __CUDACC__

template <class Count, class I, class Mover>
void transpose_by_counting(cpu_executor& ex, const csr_pattern& a, const I* columns,
                           const csr_pattern& to, Mover mover) {
  // Each part has a count for every column, and those must not outweigh the entries.
  const auto parts =
      static_cast<int>(smaller<int64_t>(ex.parts_for(a.stored), 1 + 2 * a.stored / a.cols));
  const auto counts = ex.allocate<Count>(parts * a.cols);
  const auto counts_of = [&](int part) { return counts.data() + part * a.cols; };
  const auto start_of = [&](int part) { return part_start(a.stored, part, parts); };
  for_each_part(parts, [&, base = a.base](int part) {
    Count* const own = counts_of(part);
    std::fill_n(own, a.cols, 0);
    std::for_each(columns + start_of(part), columns + start_of(part + 1),
                  [=](I column) { ++own[column - base]; });
  });

  std::vector<int64_t> before(static_cast<std::size_t>(parts) + 1);
  const auto first_column = [&](int share) { return part_start(a.cols, share, parts); };
  for_each_part(parts, [&](int share) {
    for (int part = 0; part < parts; ++part) {
      before[share + 1] += std::reduce(counts_of(part) + first_column(share),
                                       counts_of(part) + first_column(share + 1), int64_t{0});
    }
  });
  std::partial_sum(before.begin(), before.end(), before.begin());
  const index_writer offsets = writer_of(to.offsets, to.base);
  for_each_part(parts, [&](int share) {
    auto next = static_cast<Count>(before[share]);
    for (int64_t column = first_column(share), last = first_column(share + 1); column < last;
         ++column) {
      offsets.set(column, next);
      for (int part = 0; part < parts; ++part) {
        next += std::exchange(counts_of(part)[column], next);
      }
    }
  });
  offsets.set(a.cols, a.stored);

  for_each_part(parts, [&](int part) {
    walk_rows(a.starts(), a.rows, start_of(part), start_of(part + 1),
              [=, next = counts_of(part), base = a.base,
               row_indices = writer_of(to.columns, to.base)](int64_t row, int64_t position) {
                const int64_t at = next[columns[position] - base]++;
                row_indices.set(at, row);
                mover.store(at, mover.load(position));
              });
  });
}

template <class Mover>
void transpose_entries(cpu_executor& ex, const csr_pattern& a, const csr_pattern& to, Mover mover) {
  with_typed(a, [&]<class O, class I>(const O* /*offsets*/, const I* columns) {
    transpose_by_counting<O>(ex, a, columns, to, mover);
  });
}

#else

/// The position of (column, row), or -1. In a regular pattern it lies as far from the end of its
/// row as (row, column) does from the start of its own.
template <class O, class I>
struct mirror_finder {
  const O* offsets;
  const I* columns;
  int base;

  __device__ int64_t operator()(int64_t row, int64_t position) const {
    const I column = columns[position];
    const int64_t depth = position - (offsets[row] - base);
    const int64_t first = offsets[column - base] - base;
    const int64_t last = offsets[column - base + 1] - base;
    if (first == last || (depth > 0 && columns[position - 1] >= column)) {
      return -1;
    }
    const int64_t guess = larger(first, last - 1 - depth);
    if (columns[guess] == row + base) {
      return guess;
    }
    const int64_t found = partition_point_near(first, last, guess,
                                               [&](int64_t i) { return columns[i] < row + base; });
    return found < last && columns[found] == row + base ? found : -1;
  }
};

/// Returns whether the pattern proved to be symmetric, with strictly ascending columns.
template <class O, class I, class Mover>
bool transpose_by_mirror(cuda_executor& ex, const csr_pattern& a, mirror_finder<O, I> mirror_of,
                         const csr_pattern& to, Mover mover) {
  // A sample spares most unsymmetric patterns the attempt.
  constexpr int64_t samples = 256;
  const index_reader starts = a.starts();
  const int64_t rows = a.rows;
  const int64_t stride = a.stored / samples;
  if (!none(ex, samples, [=] __device__(int64_t i) {
        const int64_t row =
            partition_point(0, rows, [&](int64_t r) { return starts[r + 1] <= i * stride; });
        return mirror_of(row, i * stride) < 0;
      })) {
    return false;
  }
  const index_writer offsets = writer_of(to.offsets, to.base);
  const index_writer row_indices = writer_of(to.columns, to.base - a.base);
  const auto unsymmetric = ex.allocate<int>(1);
  int* const flag = unsymmetric.data();
  ex.clear(flag, sizeof *flag);
  for_each(ex, rows + 1, [=] __device__(int64_t row) { offsets.set(row, starts[row]); });
  for_each_in_rows(ex, starts, rows, a.stored, [=] __device__(int64_t row, int64_t position) {
    const I column = mirror_of.columns[position];
    if (const int64_t mirror = mirror_of(row, position); mirror < 0) {
      raise_flag(*flag);
    } else {
      mover.store(position, mover.load(mirror));
      row_indices.set(position, column);
    }
  });
  return ex.read(flag) == 0;
}

template <class Mover>
void transpose_by_sorting(cuda_executor& ex, const csr_pattern& a, const csr_pattern& to,
                          Mover mover) {
  index_buffer positions = ex.indices_up_to(a.stored, a.stored);
  index_buffer columns = ex.indices_up_to(larger(a.stored, a.cols), a.stored);
  const index_buffer rows = ex.indices_up_to(a.rows, a.stored);
  {
    const index_writer keys = columns.writer();
    const index_writer items = positions.writer();
    const index_writer row_of = rows.writer();
    for_each_in_rows(ex, a.starts(), a.rows, a.stored, [=] __device__(int64_t row, int64_t i) {
      keys.set(i, a.column(i));
      items.set(i, i);
      row_of.set(i, row);
    });
  }
  sort_by_key(ex, columns, positions, a.stored,
              static_cast<int>(std::bit_width(static_cast<uint64_t>(a.cols - 1) | 1U)));
  write_offsets(ex, coo_pattern{{a.cols, a.rows, a.stored}, columns.array()},
                writer_of(to.offsets, to.base));
  const index_reader items = positions.reader();
  const index_reader row_of = rows.reader();
  const index_writer row_indices = writer_of(to.columns, to.base);
  for_each(ex, a.stored, [=] __device__(int64_t i) {
    const int64_t row = row_of[items[i]];
    mover.store(i, mover.load(items[i]));
    row_indices.set(i, row);
  });
}

template <class Mover>
void transpose_entries(cuda_executor& ex, const csr_pattern& a, const csr_pattern& to,
                       Mover mover) {
  bool done = false;
  if (a.rows == a.cols) {
    with_typed(a, [&]<class O, class I>(const O* offsets, const I* columns) {
      done = transpose_by_mirror(ex, a, mirror_finder<O, I>{offsets, columns, a.base}, to, mover);
    });
  }
  if (!done) {
    transpose_by_sorting(ex, a, to, mover);
  }
}

#endif

}  // namespace

template <class Executor, class Mover>
void transpose(Executor& ex, const csr_pattern& a, const csr_pattern& to, Mover mover) {
  if (a.stored > 0) {
    transpose_entries(ex, a, to, mover);
  } else {
    write_offsets(ex, coo_pattern{{a.cols, a.rows}}, writer_of(to.offsets, to.base));
  }
}

#define INSTANTIATE(Mover) \
  template void transpose(this_executor&, const csr_pattern&, const csr_pattern&, Mover);
STIPPLE_FOR_EACH_MOVER(INSTANTIATE)

}  // namespace stipple::detail
