// How a block shares out the partial products of a heavy row evenly, whatever the rows of B.
#pragma once

#include "kernels/cuda/combine/product.cuh"

namespace stipple::detail {

/// Positions in B.
template <class Word>
struct b_range {
  Word first = 0;
  Word last = 0;
};

/// For an entry of A, or empty from `last` on.
template <class Word>
__device__ b_range<Word> row_of_b(const factor_rows<Word>& rows, Word position, Word last) {
  if (position >= last) {
    return {};
  }
  const Word k = rows.a.columns[position];
  return {rows.b.starts[k], rows.b.starts[k + 1]};
}

/// The part of a row of B with columns from `left` to `right`, both included.
template <class Word>
__device__ b_range<Word> clipped(const word_rows<Word>& b, b_range<Word> row, Word left,
                                 Word right) {
  if (row.first == row.last) {
    return row;
  }
  const Word lowest = b.columns[row.first];
  const Word highest = b.columns[row.last - 1];
  // Both searches at once, so that their loads overlap.
  b_range<Word> low{highest < left ? row.last : row.first, lowest >= left ? row.first : row.last};
  b_range<Word> high{highest <= right ? row.last : row.first,
                     lowest > right ? row.first : row.last};
  while (low.first < low.last || high.first < high.last) {
    const Word at_low = low.first + (low.last - low.first) / 2;
    const Word at_high = high.first + (high.last - high.first) / 2;
    const Word column_low = b.columns[smaller(at_low, row.last - 1)];
    const Word column_high = b.columns[smaller(at_high, row.last - 1)];
    if (low.first < low.last) {
      low = column_low < left ? b_range<Word>{at_low + 1, low.last}
                              : b_range<Word>{low.first, at_low};
    }
    if (high.first < high.last) {
      high = column_high <= right ? b_range<Word>{at_high + 1, high.last}
                                  : b_range<Word>{high.first, at_high};
    }
  }
  return {low.first, high.first};
}

/// A range of B from each thread, laid end to end. It lives in shared memory.
template <class Word, int Threads>
struct laid_ranges {
  /// Returns their total length. A barrier must have passed since the last use.
  __device__ int lay(b_range<Word> own) {
    const auto length = static_cast<int>(own.last - own.first);
    const auto sums = scan(length);
    ends[threadIdx.x] = sums.before + length;
    shifts[threadIdx.x] = own.first - sums.before;
    __syncthreads();
    return sums.total;
  }

  /// The ranges that hold the items `first`, `first` + 32 and so on, and their positions in B. Past
  /// the end the last item stands in.
  template <int Batch>
  __device__ void locate(int first, int total, int (&ranges)[Batch],
                         Word (&positions)[Batch]) const {
    int range = 0;
#pragma unroll
    for (int step = Threads / 2; step > 0; step /= 2) {
      range += ends[range + step - 1] <= smaller(first, total - 1) ? step : 0;
    }
    int end = ends[range];
#pragma unroll
    for (int i = 0; i < Batch; ++i) {
      const int item = smaller(first + i * warp_size, total - 1);
      while (end <= item) {
        end = ends[++range];
      }
      ranges[i] = range;
      positions[i] = shifts[range] + item;
    }
  }

  int ends[Threads];
  Word shifts[Threads];
  block_scan<int, Threads> scan;
};

}  // namespace stipple::detail
