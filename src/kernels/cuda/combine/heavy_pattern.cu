// The columns of heavy rows, a window of columns at a time. They are marked in a bitmap in shared
// memory, or sorted there if they lie so far apart that it would be nearly empty.
#include "exec/parallel.hpp"
#include "kernels/cuda/combine/heavy.cuh"

namespace stipple::detail {
namespace {

constexpr int most_words = 8192;
constexpr int word_bits = 32;
constexpr int bitmap_columns = most_words * word_bits;
/// Sorting costs about as much as that many bitmaps.
constexpr int64_t narrowest_sorted = 16 * bitmap_columns;
constexpr int64_t widest_sorted = UINT32_MAX;
constexpr int batch = 4;

template <class Word, int Threads>
struct window_memory {
  laid_ranges<Word, Threads> ranges;
  /// The lowest column that is yet to be marked, and the row's highest.
  counter lowest;
  counter highest;
  counter task;
};

constexpr counter no_column = ~counter{0};

__device__ inline uint32_t* window_marks() {
  extern __shared__ uint4 heavy_memory[];
  return reinterpret_cast<uint32_t*>(heavy_memory);
}

template <class Word, int Threads>
__device__ void find_span(const factor_rows<Word>& rows, Word first, Word last,
                          window_memory<Word, Threads>& memory) {
  counter lowest = no_column;
  counter highest = 0;
  for (Word i = first + threadIdx.x; i < last; i += Threads) {
    if (const b_range<Word> range = row_of_b(rows, i, last); range.first < range.last) {
      lowest = smaller<counter>(lowest, rows.b.columns[range.first]);
      highest = larger<counter>(highest, rows.b.columns[range.last - 1]);
    }
  }
  for (int step = 1; step < warp_size; step *= 2) {
    lowest = smaller(lowest, from_lane(lowest, lane_in_warp() ^ step));
    highest = larger(highest, from_lane(highest, lane_in_warp() ^ step));
  }
  if (lane_in_warp() == 0) {
    atomicMin(&memory.lowest, lowest);
    atomicMax(&memory.highest, highest);
  }
}

/// Columns from `left` to `right`, both included.
template <class Word>
struct column_window {
  Word left;
  Word right;
  /// Whether the row has others.
  bool clips;
  /// Whether they are listed in place of the bitmap, less `left`.
  bool sorts;
};

__device__ inline void mark(uint32_t column) {
  uint32_t* const word = window_marks() + column / word_bits;
  // Atomics on one word take turns, and loads do not.
  if (const uint32_t bit = 1U << column % word_bits; (*word & bit) == 0) {
    atomicOr(word, bit);
  }
}

/// Marks whole rows of B, a thread each and with no barrier, which suits short ones. Returns false
/// to all threads, with some marked, if any is long.
template <class Word, int Threads>
__device__ bool mark_short_rows(const factor_rows<Word>& rows, Word first, Word last, Word left) {
  constexpr int most_alone = 64;
  bool all_short = true;
  for (Word position = first + threadIdx.x; position < last && all_short;
       position += batch * Threads) {
    b_range<Word> own[batch];
    Word longest = 0;
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      own[i] = row_of_b<Word>(rows, smaller<Word>(position + i * Threads, last - 1), last);
      longest = larger<Word>(longest, own[i].last - own[i].first);
    }
    all_short = longest <= most_alone;
#pragma unroll 1
    for (Word along = 0; along < longest && all_short; along += 2) {
      Word columns[2 * batch];
#pragma unroll
      for (int i = 0; i < 2 * batch; ++i) {
        const Word at = own[i / 2].first + along + i % 2;
        columns[i] = at < own[i / 2].last ? rows.b.columns[at] : -1;
      }
#pragma unroll
      for (const Word column : columns) {
        if (column >= 0) {
          mark(static_cast<uint32_t>(column - left));
        }
      }
    }
  }
  return __syncthreads_and(all_short ? 1 : 0) != 0;
}

/// Returns the window's partial products, up to one more than can be listed. Lowers memory.lowest
/// to the first column past the window.
template <class Word, int Threads>
__device__ int gather_window(const factor_rows<Word>& rows, Word first, Word last,
                             column_window<Word> window, window_memory<Word, Threads>& memory) {
  uint32_t* const marks = window_marks();
  if (rows.b_is_short && !window.clips && !window.sorts &&
      mark_short_rows<Word, Threads>(rows, first, last, window.left)) {
    return most_words + 1;
  }
  counter beyond = no_column;
  int gathered = 0;
  b_range<Word> next = row_of_b<Word>(rows, first + threadIdx.x, last);
  for (Word done = first; done < last && !(window.sorts && gathered > most_words);
       done += Threads) {
    b_range<Word> own = next;
    next = row_of_b<Word>(rows, done + Threads + threadIdx.x, last);
    if (window.clips) {
      const Word end = own.last;
      own = clipped(rows.b, own, window.left, window.right);
      beyond = own.last < end ? smaller<counter>(beyond, rows.b.columns[own.last]) : beyond;
    }
    own.last = window.sorts ? smaller<Word>(own.last, own.first + most_words + 1) : own.last;
    const int total = memory.ranges.lay(own);
    const int wanted = window.sorts && gathered + total > most_words ? 0 : total;
    for (int item = warp_in_block() * batch * warp_size; item < wanted; item += batch * Threads) {
      int ranges[batch];
      Word positions[batch];
      uint32_t columns[batch];
      memory.ranges.locate(item + lane_in_warp(), total, ranges, positions);
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        columns[i] = static_cast<uint32_t>(rows.b.columns[positions[i]] - window.left);
      }
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        if (window.sorts) {
          marks[gathered + smaller(item + i * warp_size + lane_in_warp(), total - 1)] = columns[i];
        } else {
          mark(columns[i]);
        }
      }
    }
    gathered = smaller(gathered + total, most_words + 1);
    __syncthreads();
  }
  if (beyond != no_column) {
    atomicMin(&memory.lowest, beyond);
  }
  return gathered;
}

/// Returns how many of the listed columns are distinct. With `columns`, writes them from `start`
/// on.
template <class Word, int Threads>
__device__ int sort_window(Word left, int count, index_writer columns, int64_t start,
                           window_memory<Word, Threads>& memory) {
  uint32_t* const keys = window_marks();
  const int padded = 1 << bit_width(count - 1);
  cuda_team{}.for_each(padded - count, [&](int i) { keys[count + i] = ~0U; });
  cuda_team{}.sort(keys, padded);
  int distinct = 0;
  for (int done = 0; done < count; done += Threads) {
    const int i = done + static_cast<int>(threadIdx.x);
    const bool is_new = i < count && (i == 0 || keys[i] != keys[i - 1]);
    const auto sums = memory.ranges.scan(is_new ? 1 : 0);
    if (is_new && columns.data != nullptr) {
      columns.set(start + distinct + sums.before, left + int64_t{keys[i]});
    }
    distinct += sums.total;
    __syncthreads();
  }
  return distinct;
}

/// Returns the number of marks. With `columns`, writes them from `start` on.
template <class Word, int Threads>
__device__ int list_window(Word left, int words, index_writer columns, int64_t start,
                           window_memory<Word, Threads>& memory) {
  const uint32_t* const marks = window_marks();
  const int share = ceil_div(words, Threads) * warp_size;
  const int first = warp_in_block() * share;
  const int last = smaller(words, first + share);
  int own = 0;
  for (int word = first + lane_in_warp(); word < last; word += warp_size) {
    own += count_ones(marks[word]);
  }
  const auto sums = memory.ranges.scan(own);
  start += from_lane(sums.before, 0);
  for (int round = first; columns.data != nullptr && round < last; round += warp_size) {
    const int word = round + lane_in_warp();
    uint32_t bits = word < last ? marks[word] : 0;
    const int count = count_ones(bits);
    const int most = warp_largest(count);
    if (most == 0) {
      continue;
    }
    const int running = warp_running_sum(count);
    if (most < 20) {
      for (int64_t at = start + running - count; bits != 0; bits &= bits - 1) {
        columns.set(at++, left + (word * word_bits + first_lane(bits)));
      }
    } else {
      // Full words go out one at a time, a lane for each bit.
      for (uint32_t lanes = lanes_where(count > 0); lanes != 0; lanes &= lanes - 1) {
        const int lane = first_lane(lanes);
        const uint32_t theirs = from_lane(bits, lane);
        const int before = from_lane(running - count, lane) + count_ones(theirs & lanes_below());
        if ((theirs >> lane_in_warp() & 1U) != 0) {
          columns.set(start + before, left + ((round + lane) * word_bits + lane_in_warp()));
        }
      }
    }
    start += from_lane(running, warp_size - 1);
  }
  return sums.total;
}

/// Returns the row's entries.
template <class Word, int Threads>
__device__ Word list_row(const factor_rows<Word>& rows, Word row, index_writer columns,
                         int64_t start, window_memory<Word, Threads>& memory) {
  const Word first = rows.a.starts[row];
  const Word last = rows.a.starts[row + 1];
  const bool is_narrow = rows.b.cols <= bitmap_columns;
  if (threadIdx.x == 0) {
    memory.lowest = is_narrow ? 0 : no_column;
    memory.highest = is_narrow ? rows.b.cols - 1 : 0;
  }
  __syncthreads();
  if (!is_narrow) {
    find_span(rows, first, last, memory);
    __syncthreads();
  }
  const auto highest = static_cast<Word>(memory.highest);
  Word entries = 0;
  // The width that the columns to be sorted are guessed to fill.
  int64_t width = widest_sorted;
  for (counter lowest = memory.lowest; lowest != no_column;) {
    const auto left = static_cast<Word>(lowest);
    const int64_t reach = smaller<int64_t>(highest - left, width - 1);
    const bool sorts = Threads == cuda_team::threads && reach >= narrowest_sorted;
    const Word right = left + (sorts ? static_cast<Word>(reach)
                                     : smaller<Word>(highest - left, bitmap_columns - 1));
    const int words = sorts ? 0 : static_cast<int>(right - left) / word_bits + 1;
    for (int word = static_cast<int>(threadIdx.x); word < words; word += Threads) {
      window_marks()[word] = 0;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
      memory.lowest = no_column;
    }
    const int gathered = gather_window<Word>(
        rows, first, last, {left, right, entries > 0 || right < highest, sorts}, memory);
    if (sorts && gathered > most_words) {
      width = reach / 4;
      continue;
    }
    entries += sorts ? sort_window(left, gathered, columns, start + entries, memory)
                     : list_window(left, words, columns, start + entries, memory);
    width = gathered < most_words / 32 ? smaller(2 * width, widest_sorted) : width;
    __syncthreads();
    lowest = memory.lowest;
  }
  return entries;
}

/// The host does not yet know how many rows are heavy, so a few blocks take them in turn.
template <class Word, int Threads>
__global__ void __launch_bounds__(Threads)
    count_kernel(factor_rows<Word> rows, const Word* heavy_rows, Word* sizes,
                 slicing_rule is_sliced, sliced_row* sliced_rows, product_status* status) {
  __shared__ window_memory<Word, Threads> memory;
  admit_next_kernel();
  await_previous_kernel();
  const counter count = status->heavy_rows;
  for (counter task = blockIdx.x; task < count; task = memory.task) {
    const Word row = heavy_rows[task];
    const Word entries = list_row(rows, row, {}, 0, memory);
    if (threadIdx.x == 0) {
      memory.task = counter{gridDim.x} + atomicAdd(&status->heavy_rows_taken, 1);
      sizes[row] = entries;
      const Word first = rows.a.starts[row];
      if (const Word length = rows.a.starts[row + 1] - first; is_sliced(length, entries)) {
        sliced_rows[atomicAdd(&status->sliced_rows, 1)] = {row, first, length, entries};
      } else {
        atomicAdd(&status->pieces, ceil_div<Word>(entries, piece_entries));
      }
    }
    __syncthreads();
  }
}

template <class Word, int Threads>
__global__ void __launch_bounds__(Threads)
    columns_kernel(factor_rows<Word> rows, const Word* heavy_rows, index_reader offsets,
                   index_writer columns) {
  __shared__ window_memory<Word, Threads> memory;
  admit_next_kernel();
  await_previous_kernel();
  const Word row = heavy_rows[blockIdx.x];
  const int64_t start = offsets[row];
  if (offsets[row + 1] - start < rows.b.cols) {
    list_row(rows, row, columns, start, memory);
    return;
  }
  // A full row needs no search, however many its partial products.
  for (int64_t column = threadIdx.x; column < rows.b.cols; column += Threads) {
    columns.set(start + column, column);
  }
}

constexpr int usual_threads = cuda_team::threads;
constexpr int most_threads = 1024;

launch_shape shape_for(int64_t blocks, bool is_large, const csr_pattern& b) {
  const int64_t words = smaller<int64_t>(ceil_div<int64_t>(b.cols, word_bits), most_words);
  return {.blocks = blocks,
          .threads = is_large ? most_threads : usual_threads,
          .shared_bytes = static_cast<std::size_t>(words) * sizeof(uint32_t),
          .early = true};
}

/// Few rows that are long on average would leave most of the GPU idle.
bool wants_large_blocks(const cuda_executor& ex, const csr_pattern& a, const csr_pattern& b) {
  return b.cols <= narrowest_sorted && a.rows < 64 * ex.multiprocessors && a.stored > 100 * a.rows;
}

}  // namespace

void count_heavy_rows(cuda_executor& ex, const gpu_product& product, const csr_pattern& a,
                      const csr_pattern& b, product_status* status) {
  const bool large = wants_large_blocks(ex, a, b);
  with_product_word(a, b, [&]<class Word>(Word /*word*/) {
    launch(ex, shape_for(smaller<int64_t>(a.rows, (large ? 2 : 6) * ex.multiprocessors), large, b),
           large ? count_kernel<Word, most_threads> : count_kernel<Word, usual_threads>,
           factor_rows<Word>(a, b), reinterpret_cast<const Word*>(product.heavy_rows),
           reinterpret_cast<Word*>(product.sizes), product.is_sliced, product.sliced_rows, status);
  });
}

void write_heavy_columns(cuda_executor& ex, const gpu_product& product, const pattern_triple& p) {
  const bool large = wants_large_blocks(ex, p.a, p.b);
  with_product_word(p.a, p.b, [&]<class Word>(Word /*word*/) {
    launch(ex, shape_for(static_cast<int64_t>(product.found.heavy_rows), large, p.b),
           large ? columns_kernel<Word, most_threads> : columns_kernel<Word, usual_threads>,
           factor_rows<Word>(p.a, p.b), reinterpret_cast<const Word*>(product.heavy_rows),
           p.c.starts(), writer_of(p.c.columns, p.c.base));
  });
}

}  // namespace stipple::detail
