// The values of heavy rows. A block sums a piece of one in shared memory, strictly in the order of
// A, as a plan's list of terms has it.
#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/cuda/combine/piece.cuh"

namespace stipple::detail {
namespace {

constexpr int piece_threads = piece_entries / thread_entries;
/// From this mean length on, rows of B are added one at a time.
constexpr int long_range = 64;

template <class Word, class T>
struct piece_memory {
  T sums[piece_entries];
  T factors[piece_threads];
  int64_t index[piece_entries];
  laid_ranges<Word, piece_threads> ranges;
};

/// The warps find their partial products together, and add them in turn.
template <class Word, class T>
__device__ void add_by_warps(const word_rows<Word>& b, const T* b_values,
                             const piece_index<Word>& index, int total,
                             piece_memory<Word, T>& memory) {
  constexpr int batch = 4;
  constexpr int warp_items = batch * warp_size;
  for (int done = 0; done < total; done += batch * piece_threads) {
    const int first = done + warp_in_block() * warp_items;
    int places[batch];
    T terms[batch];
    T factors[batch];
    int ranks[batch];
    int last_rank = 0;
    if (first < total) {
      int ranges[batch];
      Word positions[batch];
      Word columns[batch];
      memory.ranges.locate(first + lane_in_warp(), total, ranges, positions);
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        columns[i] = b.columns[positions[i]];
        terms[i] = b_values[positions[i]];
      }
      index.find(columns, places);
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        factors[i] = memory.factors[ranges[i]];
        places[i] = first + i * warp_size + lane_in_warp() < total ? places[i] : -1;
        ranks[i] = count_ones(peers_of(places[i]) & lanes_below());
        last_rank = larger(last_rank, ranks[i]);
      }
      last_rank = warp_largest(last_rank);
    }
    for (int turn = done; turn < smaller(total, done + batch * piece_threads); turn += warp_items) {
      if (turn == first) {
#pragma unroll
        for (int i = 0; i < batch; ++i) {
#pragma unroll 1
          for (int rank = 0; rank <= last_rank; ++rank) {
            if (places[i] >= 0 && ranks[i] == rank) {
              memory.sums[places[i]] = add_term(memory.sums[places[i]], factors[i], terms[i]);
            }
            __syncwarp();
          }
        }
      }
      __syncthreads();
    }
  }
}

/// The columns of one range differ, so the whole block can add its partial products at once.
template <class Word, class T>
__device__ void add_by_ranges(const word_rows<Word>& b, const T* b_values,
                              const piece_index<Word>& index, int total,
                              piece_memory<Word, T>& memory) {
  constexpr int batch = 4;
  int range = -1;
  int end = 0;
  for (int done = 0; done < total;) {
    int ranges[batch];
    Word columns[batch];
    T terms[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      while (end == done && done < total) {
        end = memory.ranges.ends[++range];
      }
      const int item = done + static_cast<int>(threadIdx.x);
      const Word position = memory.ranges.shifts[range] + smaller(item, end - 1);
      columns[i] = b.columns[position];
      terms[i] = b_values[position];
      ranges[i] = item < end ? range : -1;
      done = smaller(end, done + piece_threads);
    }
    int places[batch];
    index.find(columns, places);
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (ranges[i] >= 0) {
        T& sum = memory.sums[places[i]];
        sum = add_term(sum, memory.factors[ranges[i]], terms[i]);
      }
      __syncthreads();
    }
  }
}

template <class Word, class T>
__global__ void __launch_bounds__(piece_threads, sizeof(T) > 8 ? 3 : 5)
    values_kernel(factor_rows<Word> rows, csr_pattern c, const heavy_piece* pieces,
                  combined_values<T> values) {
  extern __shared__ uint4 piece_bytes[];
  auto& memory = *reinterpret_cast<piece_memory<Word, T>*>(piece_bytes);
  admit_next_kernel();
  await_previous_kernel();
  const heavy_piece piece = pieces[blockIdx.x];
  const int64_t start = c.starts()[piece.row] + piece.first_entry;
  const int64_t rest = c.starts()[piece.row + 1] - start;
  const Word first = rows.a.starts[static_cast<Word>(piece.row)];
  const Word last = rows.a.starts[static_cast<Word>(piece.row) + 1];
  const auto count = static_cast<int>(smaller<int64_t>(rest, piece_entries));
  for (int place = static_cast<int>(threadIdx.x); place < count; place += piece_threads) {
    memory.sums[place] = T{};
  }
  const piece_index<Word> index(c, start, count, memory.index, sizeof memory.index, piece_threads);
  for (Word done = first; done < last; done += piece_threads) {
    const Word position = done + threadIdx.x;
    b_range<Word> own = row_of_b<Word>(rows, position, last);
    if (position < last) {
      memory.factors[threadIdx.x] = factor_at(values, position);
    }
    if (piece.first_entry > 0 || rest > count) {
      own = clipped(rows.b, own, index.left, index.right);
    }
    const int total = memory.ranges.lay(own);
    if (total >= long_range * __syncthreads_count(own.first < own.last ? 1 : 0)) {
      add_by_ranges(rows.b, values.b, index, total, memory);
    } else {
      add_by_warps(rows.b, values.b, index, total, memory);
    }
  }
  const T alpha = values.alpha.get();
  for (int place = static_cast<int>(threadIdx.x); place < count; place += piece_threads) {
    write_sum(values, alpha, start + place, memory.sums[place]);
  }
}

}  // namespace

void list_pieces(cuda_executor& ex, gpu_product& product, const csr_pattern& a,
                 const csr_pattern& b) {
  if (product.found.pieces == 0) {
    return;
  }
  product.pieces = ex.allocate<heavy_piece>(product.piece_count());
  const bool wide = !has_narrow_words(a, b);
  const index_reader sizes{{product.sizes, wide}};
  const index_reader heavy_rows{{product.heavy_rows, wide}};
  const index_reader starts = a.starts();
  const slicing_rule is_sliced = product.is_sliced;
  heavy_piece* const pieces = product.pieces.data();
  counter* const listed = product.listed;
  for_each(ex, static_cast<int64_t>(product.found.heavy_rows), [=] __device__(int64_t i) {
    const int64_t row = heavy_rows[i];
    const int64_t entries = sizes[row];
    if (is_sliced(starts[row + 1] - starts[row], entries)) {
      return;
    }
    heavy_piece* to = pieces + atomicAdd(listed, ceil_div<int64_t>(entries, piece_entries));
    for (int64_t first = 0; first < entries; first += piece_entries) {
      *to++ = {row, first};
    }
  });
}

template <class T>
void write_heavy_values(cuda_executor& ex, const gpu_product& product, const pattern_triple& p,
                        const combined_values<T>& values) {
  with_product_word(p.a, p.b, [&]<class Word>(Word /*word*/) {
    launch(ex,
           {.blocks = product.piece_count(),
            .threads = piece_threads,
            .shared_bytes = sizeof(piece_memory<Word, T>),
            .early = true},
           values_kernel<Word, T>, factor_rows<Word>(p.a, p.b), p.c, product.pieces.data(), values);
  });
}

#define INSTANTIATE(T)                                                                        \
  template void write_heavy_values(cuda_executor&, const gpu_product&, const pattern_triple&, \
                                   const combined_values<T>&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
