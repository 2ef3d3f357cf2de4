// The values of heavy rows. A block sums a piece of one in shared memory: its warps find their
// partial products together, and add them in turn, so that the order never varies.
#include "core/types.hpp"
#include "exec/parallel.hpp"
#include "kernels/cuda/combine/heavy.cuh"

namespace stipple::detail {
namespace {

constexpr int piece_threads = 256;
constexpr int bits_per_word = 32;

/// The columns of a piece: as a bitmap if they span little enough, and else as they are.
template <class Word>
union piece_columns {
  static constexpr int most_words = 2730;

  struct {
    uint32_t marks[most_words];
    /// The place of each word's first column.
    std::uint16_t places[most_words];
  } bitmap;
  Word keys[piece_entries];
};

template <class Word, class T>
struct piece_memory {
  T sums[piece_entries];
  T factors[piece_threads];
  piece_columns<Word> columns;
  laid_ranges<Word, piece_threads> ranges;
};

/// What a block knows of its piece.
template <class Word>
struct piece_span {
  int count;
  Word left;
  Word right;

  [[nodiscard]] __device__ bool has_bitmap() const {
    return right - left < piece_columns<Word>::most_words * bits_per_word;
  }
};

/// A barrier must follow.
template <class Word>
__device__ void index_columns(const csr_pattern& c, int64_t start, piece_span<Word> span,
                              piece_columns<Word>& index) {
  constexpr int rounds = piece_entries / piece_threads;
  Word columns[rounds];
#pragma unroll
  for (int round = 0; round < rounds; ++round) {
    const int place = round * piece_threads + static_cast<int>(threadIdx.x);
    columns[round] = static_cast<Word>(c.column(start + smaller(place, span.count - 1)));
  }
  if (!span.has_bitmap()) {
#pragma unroll
    for (int round = 0; round < rounds; ++round) {
      index.keys[round * piece_threads + threadIdx.x] = columns[round];
    }
    return;
  }
  const int words = static_cast<int>(span.right - span.left) / bits_per_word + 1;
  for (int word = static_cast<int>(threadIdx.x); word < words; word += piece_threads) {
    index.bitmap.marks[word] = 0;
  }
  __syncthreads();
  const auto for_each_column = [&](const auto& visit) {
#pragma unroll
    for (int round = 0; round < rounds; ++round) {
      const auto column = static_cast<uint32_t>(columns[round] - span.left);
      if (const int place = round * piece_threads + static_cast<int>(threadIdx.x);
          place < span.count) {
        visit(place, column / bits_per_word, 1U << column % bits_per_word);
      }
    }
  };
  for_each_column([&](int /*place*/, uint32_t word, uint32_t bit) {
    atomicOr(index.bitmap.marks + word, bit);
  });
  __syncthreads();
  for_each_column([&](int place, uint32_t word, uint32_t bit) {
    if ((index.bitmap.marks[word] & (bit - 1)) == 0) {
      index.bitmap.places[word] = static_cast<std::uint16_t>(place);
    }
  });
}

template <int Batch, class Word>
__device__ void find_in_piece(const piece_columns<Word>& index, piece_span<Word> span,
                              const Word (&columns)[Batch], int (&places)[Batch]) {
  if (!span.has_bitmap()) {
    search_together(index.keys, span.count, columns, places);
    return;
  }
#pragma unroll
  for (int i = 0; i < Batch; ++i) {
    const auto column = static_cast<uint32_t>(columns[i] - span.left);
    places[i] =
        index.bitmap.places[column / bits_per_word] +
        count_ones(low_bits(index.bitmap.marks[column / bits_per_word], column % bits_per_word));
  }
}

/// The lanes that have this one's place, or none if all places differ.
__device__ inline uint32_t peers_of(int place) {
  // Places that ascend, as those of one range do, are distinct.
  const int previous = from_lane_below(place, 1);
  if (!any_lane(lane_in_warp() > 0 && place >= 0 && place <= previous)) {
    return 0;
  }
  return __match_any_sync(whole_warp, place);
}

/// Gives the first lane that has each place the terms of its peers, which lose their place.
template <class T>
__device__ void join_lanes(uint32_t peers, int& place, T& term) {
  const bool leads = place >= 0 && (peers & lanes_below()) == 0;
  const T own = term;
  for (uint32_t rest = leads ? peers & (peers - 1) : 0; any_lane(rest != 0); rest &= rest - 1) {
    const T theirs = from_lane(own, rest != 0 ? first_lane(rest) : 0);
    term = rest != 0 ? term + theirs : term;
  }
  place = leads ? place : -1;
}

/// Adds the partial products of the ranges that have been laid. They go strictly in their order, as
/// a plan's list of terms has them, unless it `joins` those of a warp first.
template <class Word, class T>
__device__ void add_ranges(const word_rows<Word>& b, const T* b_values, piece_span<Word> span,
                           int total, bool joins, piece_memory<Word, T>& memory) {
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
      find_in_piece(memory.columns, span, columns, places);
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        factors[i] = memory.factors[ranges[i]];
        places[i] = first + i * warp_size + lane_in_warp() < total ? places[i] : -1;
        const uint32_t peers = peers_of(places[i]);
        ranks[i] = joins || places[i] < 0 ? 0 : count_ones(peers & lanes_below());
        if (joins && peers != 0) {
          terms[i] = std::exchange(factors[i], T{1}) * terms[i];
          join_lanes(peers, places[i], terms[i]);
        }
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

template <class T>
__device__ void finish(const combined_values<T>& values, T alpha, int64_t position, T sum) {
  values.c[position] = scaled_unless_zero(alpha, conjugate_if(values.conjugate_b, sum));
}

template <class Word, class T>
__global__ void __launch_bounds__(piece_threads, sizeof(T) > 8 ? 3 : 5)
    values_kernel(factor_rows<Word> rows, csr_pattern c, const heavy_piece* pieces,
                  const counter* listed, combined_values<T> values, T* room) {
  extern __shared__ uint4 piece_bytes[];
  auto& memory = *reinterpret_cast<piece_memory<Word, T>*>(piece_bytes);
  admit_next_kernel();
  await_previous_kernel();
  if (blockIdx.x >= *listed) {
    return;
  }
  const heavy_piece piece = pieces[blockIdx.x];
  const int64_t start = c.starts()[piece.row] + piece.first_entry;
  const int64_t rest = c.starts()[piece.row + 1] - start;
  const Word top = rows.a.starts[static_cast<Word>(piece.row)];
  const Word terms = rows.a.starts[static_cast<Word>(piece.row) + 1] - top;
  const Word share = piece.slices == 1 ? terms : ceil_div<Word>(terms, piece.slices);
  const Word first = top + piece.slice * share;
  const Word last = smaller(top + terms, first + share);
  const auto count = static_cast<int>(smaller<int64_t>(rest, piece_entries));
  const piece_span<Word> span{count, static_cast<Word>(c.column(start)),
                              static_cast<Word>(c.column(start + count - 1))};
  for (int place = static_cast<int>(threadIdx.x); place < count; place += piece_threads) {
    memory.sums[place] = T{};
  }
  index_columns(c, start, span, memory.columns);
  for (Word done = first; done < last; done += piece_threads) {
    const Word position = done + threadIdx.x;
    b_range<Word> own = row_of_b<Word>(rows, position, last);
    if (position < last) {
      // The conjugate of a sum of conjugates spares the inner loop.
      memory.factors[threadIdx.x] =
          conjugate_if(values.conjugate_a != values.conjugate_b, values.a[position]);
    }
    if (piece.first_entry > 0 || rest > count) {
      own = clipped(rows.b, own, span.left, span.right);
    }
    add_ranges(rows.b, values.b, span, memory.ranges.lay(own), piece.slices > 1, memory);
  }
  const T alpha = values.alpha.get();
  for (int place = static_cast<int>(threadIdx.x); place < count; place += piece_threads) {
    if (piece.slices == 1) {
      finish(values, alpha, start + place, memory.sums[place]);
    } else {
      room[piece.room + int64_t{piece.slice} * count + place] = memory.sums[place];
    }
  }
}

/// Each slice's block adds up its share of the piece's entries, over all the slices.
template <class T>
__global__ void __launch_bounds__(piece_threads)
    slices_kernel(index_reader offsets, const heavy_piece* pieces, const counter* listed,
                  combined_values<T> values, const T* room) {
  admit_next_kernel();
  await_previous_kernel();
  if (blockIdx.x >= *listed || pieces[blockIdx.x].slices == 1) {
    return;
  }
  const heavy_piece piece = pieces[blockIdx.x];
  const int64_t start = offsets[piece.row] + piece.first_entry;
  const int64_t count = smaller<int64_t>(offsets[piece.row + 1] - start, piece_entries);
  for (int64_t place = int64_t{piece.slice} * piece_threads + threadIdx.x; place < count;
       place += int64_t{piece.slices} * piece_threads) {
    T sum{};
#pragma unroll 8
    for (int slice = 0; slice < piece.slices; ++slice) {
      sum += room[piece.room + slice * count + place];
    }
    finish(values, values.alpha.get(), start + place, sum);
  }
}

}  // namespace

void list_pieces(cuda_executor& ex, gpu_product& product, const csr_pattern& a,
                 const csr_pattern& b) {
  const product_status& found = product.found;
  if (found.pieces == 0) {
    return;
  }
  // Slices are as short as they can be while their sums take no more room than the result's values,
  // or than enough to keep the GPU busy with a small result.
  constexpr counter least_room = 1 << 17;
  const auto units = static_cast<int64_t>(
      larger<counter>(1, ceil_div(found.long_entries, larger(found.entries, least_room))));
  product.room = static_cast<int64_t>(found.long_entries) / units;
  product.most_pieces = static_cast<int64_t>(found.pieces + found.long_pieces / units);
  product.pieces = ex.allocate<heavy_piece>(product.most_pieces);
  const bool wide = !has_narrow_words(a, b);
  const index_reader sizes{{product.sizes, wide}};
  const index_reader heavy_rows{{product.heavy_rows, wide}};
  const index_reader starts = a.starts();
  heavy_piece* const pieces = product.pieces.data();
  counter* const listed = product.listed;
  for_each(ex, static_cast<int64_t>(found.heavy_rows), [=] __device__(int64_t i) {
    const int64_t row = heavy_rows[i];
    const int64_t entries = sizes[row];
    const auto slices = static_cast<int32_t>(
        larger<int64_t>(1, (starts[row + 1] - starts[row]) / slice_unit / units));
    heavy_piece* to =
        pieces + atomicAdd(listed, slices * ceil_div<int64_t>(entries, piece_entries));
    const auto room =
        static_cast<int64_t>(slices > 1 ? atomicAdd(listed + 1, slices * entries) : 0);
    for (int64_t first = 0; first < entries; first += piece_entries) {
      for (int32_t slice = 0; slice < slices; ++slice) {
        *to++ = {row, first, slice, slices, room + first * slices};
      }
    }
  });
}

template <class T>
void write_heavy_values(cuda_executor& ex, const piece_list& pieces, const pattern_triple& p,
                        const combined_values<T>& values, T* room) {
  launch_shape shape{.blocks = pieces.most, .threads = piece_threads, .early = true};
  with_product_word(p.a, p.b, [&]<class Word>(Word /*word*/) {
    shape.shared_bytes = sizeof(piece_memory<Word, T>);
    launch(ex, shape, values_kernel<Word, T>, factor_rows<Word>(p.a, p.b), p.c, pieces.all,
           pieces.listed, values, room);
  });
  if (room != nullptr) {
    shape.shared_bytes = 0;
    launch(ex, shape, slices_kernel<T>, p.c.starts(), pieces.all, pieces.listed, values, room);
  }
}

#define INSTANTIATE(T)                                                                       \
  template void write_heavy_values(cuda_executor&, const piece_list&, const pattern_triple&, \
                                   const combined_values<T>&, std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
