// The values of sliced rows. A block keeps as many copies of its piece's sums as shared memory
// holds, so that few of its threads contend for one. Those that do go in an order that never
// varies.
#include "core/types.hpp"
#include "kernels/cuda/combine/piece.cuh"
#include "kernels/cuda/combine/turns.cuh"

namespace stipple::detail {
namespace {

constexpr int slice_warps = slice_threads / warp_size;
constexpr int merging_threads = 512;

/// A team of warps shares `width` copies, whose sums for one place are neighbours.
struct sum_copies {
  int teams;
  int width;

  /// Powers of two.
  __device__ explicit sum_copies(int most) {
    const int copies = 1 << (bit_width(most) - 1);
    teams = smaller(copies, slice_warps);
    width = smaller(larger(copies / slice_warps, 1), warp_size);
  }
};

/// The lanes' bits together. No two have the same.
__device__ inline uint32_t joined_bits(uint32_t bits) {
#if __CUDA_ARCH__ >= 800
  return __reduce_or_sync(whole_warp, bits);
#else
  return group_sum(bits);
#endif
}

/// A warp's entries of A, one for each lane at a time. Both of the loads that lead to their rows of
/// B are started a turn ahead.
template <class Word, class T>
struct factor_stream {
  __device__ factor_stream(const factor_rows<Word>& rows, const combined_values<T>& values,
                           const row_slice& slice)
      : last(static_cast<Word>(slice.last)) {
    // Every warp gets some of a short slice.
    const auto lanes = static_cast<int>(
        smaller<int64_t>(ceil_div<int64_t>(slice.last - slice.first, slice_warps), warp_size));
    ahead = lane_in_warp() < lanes ? static_cast<Word>(slice.last - slice.first) -
                                         warp_in_block() * lanes - lane_in_warp()
                                   : 0;
    column = ahead > 0 ? rows.a.columns[last - ahead] : 0;
    advance(rows, values);
  }

  __device__ void advance(const factor_rows<Word>& rows, const combined_values<T>& values) {
    has_more = any_lane(ahead > 0);
    range = {};
    if (ahead > 0) {
      range = {rows.b.starts[column], rows.b.starts[column + 1]};
      factor = factor_at(values, last - ahead);
    }
    ahead -= slice_threads;
    column = ahead > 0 ? rows.a.columns[last - ahead] : 0;
  }

  Word last;
  /// How far before `last` the entry with `column` is.
  Word ahead;
  Word column;
  b_range<Word> range;
  T factor{};
  /// Whether any lane's range and factor are those of an entry.
  bool has_more;
};

/// A range of B from each lane, laid end to end.
template <class Word, class T>
struct warp_ranges {
  __device__ void lay(b_range<Word> own, T own_factor) {
    const auto length = static_cast<int>(own.last - own.first);
    end = warp_running_sum(length);
    shift = own.last - end;
    factor = own_factor;
    total = from_lane(end, warp_size - 1);
    done = 0;
    passed = 0;
    // Ranges are found by counting their ends, so empty ones must make way.
    if (const uint32_t kept = lanes_where(length > 0); kept != whole_warp) {
      const int lane = nth_lane(kept, lane_in_warp());
      end = from_lane(end, lane);
      shift = from_lane(shift, lane);
      factor = from_lane(factor, lane);
      end = lane_in_warp() < count_ones(kept) ? end : 0;
    }
  }

  /// Gives each lane one of the next items, and returns the lane that has its range.
  __device__ int take() {
    const auto last = static_cast<uint32_t>(end - 1 - done);
    const uint32_t ends = joined_bits(last < warp_size ? 1U << last : 0);
    const int lane = passed + count_ones(ends & lanes_below());
    passed += count_ones(ends);
    done += warp_size;
    return lane;
  }

  int end = 0;
  Word shift = 0;
  T factor{};
  int total = 0;
  int done = 0;
  int passed = 0;
};

/// Gives the first lane that has each place the terms of its peers, which lose their place.
template <int Batch, class T>
__device__ void join_lanes(int steps, int (&places)[Batch], T (&terms)[Batch]) {
  // Each lane's next peer, and then ever further ones.
  int next[Batch];
  int any_next = -1;
#pragma unroll
  for (int i = 0; i < Batch; ++i) {
    const uint32_t peers = i < steps ? peers_of(places[i]) : 0;
    next[i] = first_lane(peers & ~(2 * lanes_below() + 1));
    places[i] = (peers & lanes_below()) == 0 ? places[i] : -1;
    any_next &= next[i];
  }
  while (any_lane(any_next >= 0)) {
    any_next = -1;
#pragma unroll
    for (int i = 0; i < Batch; ++i) {
      const T theirs = from_lane(terms[i], next[i]);
      const int further = from_lane(next[i], next[i]);
      if (next[i] >= 0) {
        terms[i] += theirs;
        next[i] = further;
      }
      any_next &= next[i];
    }
  }
}

/// The next partial products of a warp, and their places. Returns how many steps have any.
template <int Batch, class Word, class T>
__device__ int take_terms(const word_rows<Word>& b, const T* b_values,
                          const piece_index<Word>& index, warp_ranges<Word, T>& ranges,
                          int (&places)[Batch], T (&terms)[Batch]) {
  const int left = ranges.total - ranges.done;
  int lanes[Batch];
  Word columns[Batch];
#pragma unroll
  for (int i = 0; i < Batch; ++i) {
    const int item = ranges.done + lane_in_warp();
    lanes[i] = ranges.take();
    const Word position = from_lane(ranges.shift, lanes[i]) + item;
    columns[i] = item < ranges.total ? b.columns[position] : index.left;
    terms[i] = item < ranges.total ? b_values[position] : T{};
  }
  index.find(columns, places);
#pragma unroll
  for (int i = 0; i < Batch; ++i) {
    terms[i] = from_lane(ranges.factor, lanes[i]) * terms[i];
    places[i] = i * warp_size + lane_in_warp() < left ? places[i] : -1;
  }
  return ceil_div(left, warp_size);
}

template <class Word, class T>
__global__ void __launch_bounds__(slice_threads)
    slice_kernel(factor_rows<Word> rows, csr_pattern c, const row_slice* slices, int shared_bytes,
                 int index_bytes, combined_values<T> values, T* room) {
  // As many as fit in the registers.
  constexpr int batch = sizeof(T) > 8 ? 2 : sizeof(Word) > 4 ? 4 : 6;
  extern __shared__ uint4 slice_memory[];
  admit_next_kernel();
  const row_slice slice = slices[blockIdx.x];
  const int64_t start = c.starts()[slice.row] + slice.first_entry;
  factor_stream<Word, T> factors(rows, values, slice);
  const piece_index<Word> index(c, start, slice.entries, slice_memory, index_bytes, slice_threads);
  const int index_units = ceil_div<int>(index.bytes(), sizeof(uint4));
  T* const all_sums = reinterpret_cast<T*>(slice_memory + index_units);
  const sum_copies copies(
      static_cast<int>((shared_bytes - index_units * sizeof(uint4)) / sizeof(T)) / slice.entries);
  const int team_sums = slice.entries * copies.width;
  for (int i = static_cast<int>(threadIdx.x); i < copies.teams * team_sums; i += slice_threads) {
    all_sums[i] = T{};
  }
  const int team_warps = slice_warps / copies.teams;
  warp_turns<slice_warps> turns(team_warps);
  __syncthreads();

  T* const sums = all_sums + warp_in_block() / team_warps * team_sums;
  warp_ranges<Word, T> ranges;
  for (bool goes_on = true; goes_on;) {
    if (ranges.done >= ranges.total && factors.has_more) {
      ranges.lay(
          slice.clips ? clipped(rows.b, factors.range, index.left, index.right) : factors.range,
          factors.factor);
      factors.advance(rows, values);
    }
    int places[batch];
    T terms[batch];
    const bool has_terms = ranges.done < ranges.total;
    if (has_terms) {
      const int steps = take_terms(rows.b, values.b, index, ranges, places, terms);
#pragma unroll
      for (int& place : places) {
        place = place < 0 ? -1 : place * copies.width + lane_in_warp() * copies.width / warp_size;
      }
      if (copies.width < warp_size) {
        join_lanes(steps, places, terms);
      }
    }
    goes_on = turns.take(ranges.done < ranges.total || factors.has_more, [&] {
      if (has_terms) {
#pragma unroll
        for (int i = 0; i < batch; ++i) {
          if (places[i] >= 0) {
            sums[places[i]] += terms[i];
          }
          __syncwarp();
        }
      }
    });
  }
  __syncthreads();

  const T alpha = values.alpha.get();
  for (int i = static_cast<int>(threadIdx.x); i - lane_in_warp() < team_sums; i += slice_threads) {
    T sum{};
#pragma unroll 4
    for (int other = 0; other < copies.teams; ++other) {
      sum += all_sums[other * team_sums + smaller(i, team_sums - 1)];
    }
    sum = group_sum(sum, copies.width);
    if (const int place = i / copies.width; i < team_sums && i % copies.width == 0) {
      if (slice.slices == 1) {
        write_sum(values, alpha, start + place, sum);
      } else {
        room[slice.room + slice.slice * slice.entries + place] = sum;
      }
    }
  }
}

/// Each slice's block adds up its share of the piece's entries, over all the slices.
template <class T>
__global__ void __launch_bounds__(merging_threads)
    merging_kernel(index_reader offsets, const row_slice* slices, combined_values<T> values,
                   const T* room) {
  admit_next_kernel();
  const row_slice slice = slices[blockIdx.x];
  await_previous_kernel();
  const int64_t start = offsets[slice.row] + slice.first_entry;
  const T alpha = values.alpha.get();
  if (slice.slices == 1) {
    return;
  }
  for (int place = slice.slice * merging_threads + static_cast<int>(threadIdx.x);
       place < slice.entries; place += slice.slices * merging_threads) {
    constexpr int batch = 16;
    T sum{};
    for (int done = 0; done < slice.slices; done += batch) {
      T parts[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        parts[i] =
            done + i < slice.slices ? room[slice.room + (done + i) * slice.entries + place] : T{};
      }
#pragma unroll
      for (const T part : parts) {
        sum += part;
      }
    }
    write_sum(values, alpha, start + place, sum);
  }
}

}  // namespace

template <class T>
void sum_slices(cuda_executor& ex, const slice_list& slices, const pattern_triple& p,
                const combined_values<T>& values, T* room) {
  with_product_word(p.a, p.b, [&]<class Word>(Word /*word*/) {
    launch(ex,
           {.blocks = slices.count,
            .threads = slice_threads,
            .shared_bytes = static_cast<std::size_t>(slices.shared_bytes)},
           slice_kernel<Word, T>, factor_rows<Word>(p.a, p.b), p.c, slices.all.data(),
           slices.shared_bytes, slices.index_bytes, values, room);
  });
}

template <class T>
void merge_slices(cuda_executor& ex, const slice_list& slices, const csr_pattern& c,
                  const combined_values<T>& values, const T* room) {
  if (slices.room > 0) {
    launch(ex, {.blocks = slices.count, .threads = merging_threads, .early = true},
           merging_kernel<T>, c.starts(), slices.all.data(), values, room);
  }
}

#define INSTANTIATE(T)                                                               \
  template void sum_slices(cuda_executor&, const slice_list&, const pattern_triple&, \
                           const combined_values<T>&, std::add_pointer_t<T>);        \
  template void merge_slices(cuda_executor&, const slice_list&, const csr_pattern&,  \
                             const combined_values<T>&, const T*);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
