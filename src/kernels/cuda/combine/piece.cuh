// What the blocks that sum a piece of a row in shared memory have in common.
#pragma once

#include "kernels/cuda/combine/heavy.cuh"

namespace stipple::detail {

/// The most entries of a piece for each thread of its block.
inline constexpr int thread_entries = 8;

/// Finds columns in a piece: by a bitmap if they span little enough, and else by a search.
template <class Word>
class piece_index {
 public:
  /// For `count` entries from `start` on. `memory` has `most_bytes`, which is at least a Word for
  /// each. The whole block must call it, and a barrier must follow.
  __device__ piece_index(const csr_pattern& c, int64_t start, int count, void* memory,
                         int most_bytes, int threads)
      : left(static_cast<Word>(c.column(start))),
        right(static_cast<Word>(c.column(start + count - 1))),
        memory_(memory),
        count_(count) {
    const int first = thread_entries * static_cast<int>(threadIdx.x);
    // With the one before them.
    Word columns[thread_entries + 1];
#pragma unroll
    for (int i = 0; i <= thread_entries; ++i) {
      columns[i] =
          static_cast<Word>(c.column(start + smaller(larger(first + i - 1, 0), count - 1)));
    }
    if ((right - left) / word_columns < most_bytes / word_bytes) {
      words_ = static_cast<int>(right - left) / word_columns + 1;
      write_bitmap(first, columns, threads);
      return;
    }
#pragma unroll
    for (int i = 0; i < thread_entries; ++i) {
      if (first + i < count) {
        static_cast<Word*>(memory)[first + i] = columns[i + 1];
      }
    }
  }

  /// How much of the memory it uses.
  [[nodiscard]] __device__ int bytes() const {
    return words_ > 0 ? words_ * word_bytes : count_ * static_cast<int>(sizeof(Word));
  }

  template <int Batch>
  __device__ void find(const Word (&columns)[Batch], int (&places)[Batch]) const {
    if (words_ == 0) {
      search_together(static_cast<const Word*>(memory_), count_, columns, places);
      return;
    }
#pragma unroll
    for (int i = 0; i < Batch; ++i) {
      const auto column = static_cast<uint32_t>(columns[i] - left);
      places[i] = first_places()[column / word_columns] +
                  count_ones(low_bits(marks()[column / word_columns], column % word_columns));
    }
  }

  /// The piece's first and last columns.
  Word left;
  Word right;

 private:
  static constexpr int word_columns = 32;
  static constexpr int word_bytes = sizeof(uint32_t) + sizeof(std::uint16_t);

  [[nodiscard]] __device__ uint32_t* marks() const { return static_cast<uint32_t*>(memory_); }
  /// For each word, the place of its first column.
  [[nodiscard]] __device__ std::uint16_t* first_places() const {
    return reinterpret_cast<std::uint16_t*>(marks() + words_);
  }

  /// A thread joins the bits of its neighbouring columns first: atomics on one word take turns.
  __device__ void write_bitmap(int first, const Word (&columns)[thread_entries + 1], int threads) {
    for (int word = static_cast<int>(threadIdx.x); word < words_; word += threads) {
      marks()[word] = 0;
    }
    __syncthreads();
    if (first >= count_) {
      return;
    }
    uint32_t word = static_cast<uint32_t>(columns[0] - left) / word_columns;
    uint32_t bits = 0;
#pragma unroll
    for (int i = 0; i < thread_entries; ++i) {
      const auto column = static_cast<uint32_t>(columns[i + 1] - left);
      if (column / word_columns != word || first + i == 0) {
        atomicOr(marks() + std::exchange(word, column / word_columns), std::exchange(bits, 0U));
        first_places()[word] = static_cast<std::uint16_t>(first + i);
      }
      bits |= 1U << column % word_columns;
    }
    atomicOr(marks() + word, bits);
  }

  void* memory_;
  int count_;
  /// Zero without a bitmap.
  int words_ = 0;
};

/// The lanes that have this one's place, or none if all places differ. Lanes without a place have
/// -1, and come last.
__device__ inline uint32_t peers_of(int place) {
  // Places that ascend, as those of one row of B do, are distinct.
  const int previous = from_lane_below(place, 1);
  if (!any_lane(lane_in_warp() > 0 && place >= 0 && place <= previous)) {
    return 0;
  }
  const uint32_t peers = __match_any_sync(whole_warp, place);
  return place >= 0 ? peers : 0;
}

/// The conjugate of a sum of conjugates spares the inner loops.
template <class T>
__device__ T factor_at(const combined_values<T>& values, int64_t position) {
  return conjugate_if(values.conjugate_a != values.conjugate_b, values.a[position]);
}

template <class T>
__device__ void write_sum(const combined_values<T>& values, T alpha, int64_t position, T sum) {
  values.c[position] = scaled_unless_zero(alpha, conjugate_if(values.conjugate_b, sum));
}

}  // namespace stipple::detail
