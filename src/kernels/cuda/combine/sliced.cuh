// Long rows of A, whose partial products would take too long to add strictly in order. They are
// cut into slices, which blocks sum apart.
#pragma once

#include "kernels/combine.hpp"

namespace stipple::detail {

inline constexpr int slice_threads = 1024;

struct slicing_rule {
  /// The fewest entries in A of a row that has no more in the result. Others, whose entries have
  /// fewer terms each, need `roomy` times as many.
  int64_t least = 0;
  static constexpr int roomy = 4;

  STIPPLE_SHARED bool operator()(int64_t in_a, int64_t in_result) const {
    return in_result > 0 && in_a >= (in_result <= in_a ? least : roomy * least);
  }
};

struct sliced_row {
  int64_t row;
  /// Its entries in A.
  int64_t first;
  int64_t length;
  /// In the result.
  int64_t entries;
};

/// A block's share of a row: a piece of its entries, from a slice of its row of A.
struct alignas(16) row_slice {
  int64_t row;
  int64_t first_entry;
  /// In A.
  int64_t first;
  int64_t last;
  /// With several slices, where the first leaves its sums. The others' follow.
  int64_t room;
  std::int16_t entries;
  std::int16_t slice;
  std::int16_t slices;
  /// Whether the row has other pieces.
  bool clips;
};

struct slice_list {
  buffer<row_slice> all;
  int64_t count = 0;
  /// In values.
  int64_t room = 0;
  /// A block's shared memory, and the most of it that finding columns may take.
  int shared_bytes = 0;
  int index_bytes = 0;
};

// slice_list.cu

slicing_rule slicing_for(const cuda_executor& ex, const csr_pattern& a);

/// For `count` rows on the device, in any order, of a result with `entries`. Waits.
slice_list list_slices(cuda_executor& ex, const sliced_row* rows, int64_t count, int64_t entries,
                       bool has_wide_words);

// slice_values.cu

/// Starts only once all earlier work has ended, so the next kernel may run beside it.
template <class T>
void sum_slices(cuda_executor& ex, const slice_list& slices, const pattern_triple& p,
                const combined_values<T>& values, T* room);

/// Finishes the rows that have several.
template <class T>
void merge_slices(cuda_executor& ex, const slice_list& slices, const csr_pattern& c,
                  const combined_values<T>& values, const T* room);

}  // namespace stipple::detail
