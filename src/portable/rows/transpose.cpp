// Transposing CSR. A few threads count entries by column; many look each entry up in its mirror
// image if the pattern is symmetric, and else sort.
#include <numeric>

#include "exec/parallel.hpp"
#include "portable/rows/rows.hpp"

namespace stipple::detail {
namespace {

#ifndef __CUDACC__

/// Whether most rows store columns near those of the row before, by a sample.
bool is_banded(const csr_pattern& a) {
  constexpr int samples = 64;
  constexpr int64_t near = 1024;
  const index_reader starts = a.starts();
  const auto middle_of = [&](int64_t row) {
    return a.column(std::midpoint(starts[row], starts[row + 1] - 1));
  };
  int found = 0;
  for (int sample = 0; sample < samples; ++sample) {
    const int64_t position = part_start(a.stored, sample, samples);
    const int64_t row =
        partition_point(0, a.rows, [&](int64_t r) { return starts[r + 1] <= position; });
    const bool follows = row > 0 && starts[row - 1] < starts[row];
    found += follows && std::abs(middle_of(row) - middle_of(row - 1)) < near ? 1 : 0;
  }
  return 2 * found > samples;
}

/// Replaces each part's count of the columns from `first` up to `last` by the place of its first
/// entry there, and writes their offsets. `next` is the first place.
template <class O, class Offset>
void turn_into_places(O* counts, int parts, int64_t cols, int64_t first, int64_t last, int64_t next,
                      Offset* offsets, int base) {
  for (int64_t column = first; column < last; ++column) {
    offsets[column] = static_cast<Offset>(next + base);
    for (int part = 0; part < parts; ++part) {
      next += std::exchange(counts[part * cols + column], static_cast<O>(next));
    }
  }
}

void prefetch(position_mover mover, int64_t at) {
  __builtin_prefetch(static_cast<char*>(mover.to.data) + at * index_bytes(mover.to.wide), 1);
}

template <class T>
void prefetch(value_mover<T> mover, int64_t at) {
  __builtin_prefetch(mover.to + at, 1);
}

/// Moves the entries from `first` up to `last`, each to the place that `next` holds for its column.
/// It is kept apart from its caller so that the loop has every register.
///
/// A band's stores step through the result by the length of a column, in too many streams for the
/// hardware to foresee. `LooksAhead` fetches for them, taking columns to be as long as rows.
template <bool LooksAhead, class O, class I, class Row, class Mover>
[[gnu::noinline]] void place_entries(const csr_pattern& a, const O* offsets, const I* columns,
                                     int64_t first, int64_t last, O* next, Row* row_indices,
                                     int row_base, Mover mover) {
  constexpr int64_t columns_ahead = 4;
  const int64_t base = a.base;
  const int64_t last_place = a.stored - 1;
  int64_t row =
      partition_point(0, a.rows, [&](int64_t r) { return offsets[r + 1] - base <= first; });
  for (int64_t position = first; position < last; ++row) {
    const int64_t end = smaller(last, offsets[row + 1] - base);
    const int64_t ahead = columns_ahead * (end - position);
    const auto row_index = static_cast<Row>(row + row_base);
    for (; position < end; ++position) {
      const auto item = mover.load(position);
      const int64_t at = next[columns[position] - base]++;
      if constexpr (LooksAhead) {
        const int64_t later = smaller(at + ahead, last_place);
        __builtin_prefetch(row_indices + later, 1);
        prefetch(mover, later);
      }
      row_indices[at] = row_index;
      mover.store(at, item);
    }
  }
}

template <class O, class I, class Mover>
void transpose_by_counting(cpu_executor& ex, const csr_pattern& a, const O* starts,
                           const I* columns, const csr_pattern& to, Mover mover) {
  // Each part has a count for every column, and those must not outweigh the entries.
  const auto parts =
      static_cast<int>(smaller<int64_t>(ex.parts_for(a.stored), 1 + 2 * a.stored / a.cols));
  const auto counts = ex.allocate<O>(parts * a.cols);
  const auto counts_of = [&](int part) { return counts.data() + part * a.cols; };
  const auto start_of = [&](int part) { return part_start(a.stored, part, parts); };
  for_each_part(parts, [&](int part) {
    O* const own = counts_of(part);
    std::fill_n(own, a.cols, 0);
    const int64_t base = a.base;
    const int64_t last = start_of(part + 1);
#pragma GCC unroll 8
    for (int64_t position = start_of(part); position < last; ++position) {
      ++own[columns[position] - base];
    }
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
  with_typed(to.offsets, [&]<class Offset>(const Offset* offsets) {
    for_each_part(parts, [&](int share) {
      turn_into_places(counts.data(), parts, a.cols, first_column(share), first_column(share + 1),
                       before[share], const_cast<Offset*>(offsets), to.base);
    });
  });
  writer_of(to.offsets, to.base).set(a.cols, a.stored);

  const bool looks_ahead =
      a.stored * (sizeof(I) + sizeof mover.padding()) > cached_bytes && is_banded(a);
  with_typed(to.columns, [&]<class Row>(const Row* row_indices) {
    const auto place = looks_ahead ? place_entries<true, O, I, Row, Mover>
                                   : place_entries<false, O, I, Row, Mover>;
    for_each_part(parts, [&](int part) {
      place(a, starts, columns, start_of(part), start_of(part + 1), counts_of(part),
            const_cast<Row*>(row_indices), to.base, mover);
    });
  });
}

template <class Mover>
void transpose_entries(cpu_executor& ex, const csr_pattern& a, const csr_pattern& to, Mover mover) {
  with_typed(a, [&]<class O, class I>(const O* offsets, const I* columns) {
    transpose_by_counting(ex, a, offsets, columns, to, mover);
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
        // Even steps could meet the same place in every row.
        const int64_t position = i * stride + (stride > 0 ? i * (i + 1) / 2 % stride : 0);
        const int64_t row =
            partition_point(0, rows, [&](int64_t r) { return starts[r + 1] <= position; });
        return mirror_of.confirm(row, mirror_of.guess(row, position)) < 0;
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
#ifndef __CUDACC__
INSTANTIATE(value_mover<int32_t>)
#endif

}  // namespace stipple::detail
