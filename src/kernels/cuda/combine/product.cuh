// A product on a GPU. A light row takes a warp or a part of one, and a heavy row takes blocks.
#pragma once

#include <cmath>

#include "kernels/combine.hpp"
#include "kernels/cuda/combine/counting.cuh"
#include "kernels/cuda/combine/sliced.cuh"
#include "kernels/cuda/combine/vast.cuh"
#include "portable/combine/likeness.hpp"

namespace stipple::detail {

/// The most entries of a light row for each lane that it has, in A and in the result.
inline constexpr int light_terms = 8;
inline constexpr int light_entries = 16;
inline constexpr int most_light_entries = light_entries * warp_size;

template <class N>
STIPPLE_SHARED bool is_light(N terms, N entries) {
  return terms <= light_terms * warp_size && entries <= most_light_entries;
}

/// The entries of a heavy row whose values one block sums.
inline constexpr int piece_entries = 2048;

struct heavy_piece {
  int64_t row;
  int64_t first_entry;
};

/// A row, and those after it whose columns follow from its own.
struct alignas(8) leading_row {
  int32_t row;
  /// A bit for each of those, set if it is shifted, and then a set bit to end them.
  uint32_t followers;
};

/// What counting adds up. On the device it is zero between calls.
struct product_status {
  /// Columns of B that do not exceed the one before them in their row.
  counter falls;
  /// The bits below. Either ends the count.
  uint32_t obstacles;
  int32_t longest_light;
  counter entries;
  counter heavy_rows;
  uint32_t heavy_rows_taken;
  uint32_t leaders;
  /// Of the heavy rows that are not sliced.
  counter pieces;
  counter sliced_rows;

  static constexpr uint32_t invalid = 1;
  static constexpr uint32_t vast_row = 2;

  [[nodiscard]] STIPPLE_SHARED bool refuses() const { return falls != 0 || obstacles != 0; }
};

template <class Word>
struct word_rows {
  word_reader<Word> starts;
  word_reader<Word> columns;
  Word rows;
  Word cols;

  explicit word_rows(const csr_pattern& a)
      : starts{a.starts()},
        columns{{a.columns, a.base}},
        rows(static_cast<Word>(a.rows)),
        cols(static_cast<Word>(a.cols)) {}
};

template <class Word>
struct factor_rows {
  word_rows<Word> a;
  word_rows<Word> b;

  /// Whether its rows are, on average.
  bool b_is_short;

  factor_rows(const csr_pattern& left, const csr_pattern& right)
      : a(left), b(right), b_is_short(right.stored <= 8 * right.rows) {}
};

/// with_word for a product, whose result's offsets are always read in 64 bits.
template <class Body>
void with_product_word(const csr_pattern& a, const csr_pattern& b, const Body& body) {
  with_word(larger(larger(a.rows, a.stored), larger(larger(b.rows, b.cols), b.stored)), body);
}

inline bool has_narrow_words(const csr_pattern& a, const csr_pattern& b) {
  bool is_narrow = false;
  with_product_word(a, b, [&](auto word) { is_narrow = sizeof word == sizeof(int32_t); });
  return is_narrow;
}

/// Rounds alike in every kernel, which nvcc's own choice of what to fuse does not.
template <class T>
__device__ T add_term(T sum, T a, T b) {
  if constexpr (is_complex<T>) {
    return {std::fma(-a.imag, b.imag, std::fma(a.real, b.real, sum.real)),
            std::fma(a.imag, b.real, std::fma(a.real, b.imag, sum.imag))};
  } else {
    return std::fma(a, b, sum);
  }
}

/// The position of a column among some ascending ones of the result.
__device__ inline int64_t entry_with(const csr_pattern& c, int64_t first, int64_t last,
                                     int64_t column) {
  return partition_point(first, last, [&](int64_t n) { return c.column(n) < column; });
}

struct gpu_product : outline {
  /// That each light row is first offered.
  int lanes = warp_size;
  product_status found{};
  /// Words: the entries of each row of the result, and the numbers of the heavy rows.
  std::byte* sizes = nullptr;
  std::byte* heavy_rows = nullptr;
  /// The entries in each run of `tile_rows` rows.
  int64_t* tile_sizes = nullptr;
  int64_t tile_rows = 0;
  /// How many pieces have been listed.
  counter* listed = nullptr;
  /// Null if every row is searched.
  leading_row* leaders = nullptr;
  likeness* like_b = nullptr;
  slicing_rule is_sliced;
  sliced_row* sliced_rows = nullptr;
  buffer<std::byte> storage;

  buffer<heavy_piece> pieces;
  slice_list slices;

  /// Null if rows of any length are heavy.
  std::unique_ptr<vast_rows> vast;

  [[nodiscard]] int64_t piece_count() const { return static_cast<int64_t>(found.pieces); }
};

/// For each partial product of the light rows, its place in its row of the result.
struct product_places {
  /// For each row. Neighbours with the same columns in A share their places.
  index_buffer starts;
  buffer<std::byte> places;
  /// Whether each takes two bytes.
  bool wide = false;
};

struct planned_product : outline {
  std::shared_ptr<const gpu_product> counted;
  product_places places;
};

// leaders.cu

/// For 32-bit words.
void list_leaders(cuda_executor& ex, const gpu_product& product, const csr_pattern& a,
                  const csr_pattern& b, product_status* status);

// light_pattern.cu

/// Also lists the heavy rows.
void count_light_rows(cuda_executor& ex, const gpu_product& product, const csr_pattern& a,
                      const csr_pattern& b, product_status* status);
void write_light_columns(cuda_executor& ex, const gpu_product& product, const pattern_triple& p);

// light_values.cu

/// Empty if they would take more than `most_bytes`. Waits.
product_places find_places(cuda_executor& ex, const gpu_product& product, const pattern_triple& p,
                           int64_t most_bytes);

/// `places` may be null. It may also write to heavy rows.
template <class T>
void write_light_values(cuda_executor& ex, const gpu_product& product, const product_places* places,
                        const pattern_triple& p, const combined_values<T>& values);

// heavy_pattern.cu

/// Also lists the sliced rows.
void count_heavy_rows(cuda_executor& ex, const gpu_product& product, const csr_pattern& a,
                      const csr_pattern& b, product_status* status);
void write_heavy_columns(cuda_executor& ex, const gpu_product& product, const pattern_triple& p);

// heavy_values.cu

void list_pieces(cuda_executor& ex, gpu_product& product, const csr_pattern& a,
                 const csr_pattern& b);

template <class T>
void write_heavy_values(cuda_executor& ex, const gpu_product& product, const pattern_triple& p,
                        const combined_values<T>& values);

/// For each of some columns, its place among `count` ascending keys that include it.
template <int Batch, class Word>
__device__ void search_together(const Word* keys, int count, const Word (&columns)[Batch],
                                int (&places)[Batch]) {
  // In bytes, which spares each probe a multiplication.
  uint32_t at[Batch]{};
#pragma unroll 1
  for (int half = count >> 1; half > 0; count -= half, half = count >> 1) {
    const uint32_t step = half * sizeof(Word);
#pragma unroll
    for (int i = 0; i < Batch; ++i) {
      const uint32_t probe = at[i] + step;
      const Word key = *reinterpret_cast<const Word*>(reinterpret_cast<const char*>(keys) + probe);
      at[i] = key <= columns[i] ? probe : at[i];
    }
  }
#pragma unroll
  for (int i = 0; i < Batch; ++i) {
    places[i] = static_cast<int>(at[i] / sizeof(Word));
  }
}

}  // namespace stipple::detail
