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

/// Finds the position of (column, row). In a regular pattern it lies as far from the end of its row
/// as (row, column) does from the start of its own.
template <class O, class I>
struct mirror_finder {
  const O* offsets;
  const I* columns;
  int base;

  struct guessed {
    I column;
    O position;
    /// The column at that position, or -1 if the entry does not follow a smaller one.
    I found;
  };

  __device__ guessed guess(int64_t row, int64_t position) const {
    const I column = columns[position];
    const O depth = static_cast<O>(position) - (offsets[row] - base);
    const I earlier = columns[position - (depth > 0 ? 1 : 0)];
    const O first = offsets[column - base] - base;
    const O last = offsets[column - base + 1] - base;
    const O at = larger<O>(smaller(larger(first, last - 1 - depth), last - 1), 0);
    const I found = columns[at];
    return {column, at, first == last || (depth > 0 && earlier >= column) ? -1 : found};
  }

  /// -1 if there is none.
  __device__ O confirm(int64_t row, guessed tried) const {
    const auto wanted = static_cast<I>(row + base);
    if (tried.found == wanted || tried.found < 0) {
      return tried.found < 0 ? -1 : tried.position;
    }
    const O last = offsets[tried.column - base + 1] - base;
    const O at = partition_point<O>(
        tried.found < wanted ? tried.position + 1 : offsets[tried.column - base] - base,
        tried.found < wanted ? last : tried.position, [&](O i) { return columns[i] < wanted; });
    return at < last && columns[at] == wanted ? at : -1;
  }
};

template <class Guess, class Item>
struct guessed_item {
  Guess guess;
  Item item;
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
        return mirror_of.confirm(row, mirror_of.guess(row, i * stride)) < 0;
      })) {
    return false;
  }
  const index_writer offsets = writer_of(to.offsets, to.base);
  const index_writer row_indices = writer_of(to.columns, to.base - a.base);
  const auto unsymmetric = ex.allocate<int>(1);
  int* const flag = unsymmetric.data();
  ex.clear(flag, sizeof *flag);
  for_each(ex, rows + 1, [=] __device__(int64_t row) { offsets.set(row, starts[row]); });
  using attempt = guessed_item<typename mirror_finder<O, I>::guessed, decltype(mover.padding())>;
  for_each_in_rows(ex, starts, rows, a.stored,
                   staged{[=] __device__(int64_t row, int64_t position) -> attempt {
                            const auto guess = mirror_of.guess(row, position);
                            return {guess, mover.load(guess.position)};
                          },
                          [=] __device__(int64_t row, int64_t position, attempt tried) {
                            if (const O mirror = mirror_of.confirm(row, tried.guess); mirror < 0) {
                              raise_flag(*flag);
                            } else {
                              mover.store(position, mirror == tried.guess.position
                                                        ? tried.item
                                                        : mover.load(mirror));
                              row_indices.set(position, tried.guess.column);
                            }
                          }});
  return ex.read(flag) == 0;
}

/// Sorts the positions by column, and writes the transpose's indices. With scratch `to_spare`, rows
/// ride along above the bits that are sorted, which saves gathering them.
index_buffer sort_by_column(cuda_executor& ex, const csr_pattern& a, const csr_pattern& to,
                            bool to_spare) {
  const auto column_bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(a.cols - 1) | 1U));
  const bool shared = to_spare && column_bits + std::bit_width(static_cast<uint64_t>(a.rows)) < 64;
  index_buffer positions = ex.indices_up_to(a.stored, a.stored);
  index_buffer key_buffer =
      ex.allocate_indices(a.stored, shared || larger(a.stored, a.cols) >= narrow_max);
  const index_reader starts = a.starts();
  {
    const index_writer keys = key_buffer.writer();
    const index_writer items = positions.writer();
    for_each_in_rows(
        ex, starts, a.rows, a.stored,
        staged{[=] __device__(int64_t /*row*/, int64_t i) -> int64_t { return a.column(i); },
               [=] __device__(int64_t row, int64_t i, int64_t column) {
                 keys.set(i, (shared ? row << column_bits : 0) + column);
                 items.set(i, i);
               }});
  }
  sort_by_key(ex, key_buffer, positions, a.stored, column_bits);
  const index_buffer sorted_columns = ex.indices_up_to(a.cols, a.stored);
  const index_reader keys = key_buffer.reader();
  const index_reader items = positions.reader();
  const index_writer columns = sorted_columns.writer();
  const index_writer row_indices = writer_of(to.columns, to.base);
  const index_buffer rows = ex.indices_up_to(a.rows, shared ? 0 : a.stored);
  if (!shared) {
    write_row_indices(ex, starts, a.rows, a.stored, rows.writer());
  }
  const index_reader row_of = rows.reader();
  for_each(ex, a.stored,
           staged{[=] __device__(int64_t i) -> int64_t {
                    return shared ? keys[i] >> column_bits : row_of[items[i]];
                  },
                  [=] __device__(int64_t i, int64_t row) {
                    columns.set(i, keys[i] & ((int64_t{1} << column_bits) - 1));
                    row_indices.set(i, row);
                  }});
  write_offsets(ex, coo_pattern{{a.cols, a.rows, a.stored}, sorted_columns.array()},
                writer_of(to.offsets, to.base));
  return positions;
}

template <class Mover>
void transpose_by_sorting(cuda_executor& ex, const csr_pattern& a, const csr_pattern& to,
                          Mover mover) {
  using item = decltype(mover.padding());
  const index_buffer positions =
      sort_by_column(ex, a, to, !std::is_integral_v<item> && sizeof(item) >= 8);
  const index_reader items = positions.reader();
  for_each(ex, a.stored,
           staged{[=] __device__(int64_t i) -> item { return mover.load(items[i]); },
                  [=] __device__(int64_t i, item loaded) { mover.store(i, loaded); }});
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
