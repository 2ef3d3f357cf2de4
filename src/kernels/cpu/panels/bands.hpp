// A few rows at a time times a panel: the one loop that every format ends in on the CPU.
#pragma once

#include <algorithm>

#include "kernels/spmm.hpp"

namespace stipple::detail {

/// What an entry of A is taken as. A real one multiplies both parts of a complex x alike.
template <class A, class X>
using weight_of = std::conditional_t<is_complex<A>, A, real_t<sum_of<X>>>;

inline constexpr int most_band_rows = 128;
/// Sums stay in the first cache.
inline constexpr int64_t band_bytes = 8 * panel_bytes;
/// The rows of a smaller x are not worth fetching ahead.
inline constexpr int64_t near_cache_bytes = 2 << 20;

template <class Weight>
struct band {
  int rows = 0;
  /// One more than there are rows.
  const int64_t* starts = nullptr;
  const int32_t* columns = nullptr;
  const Weight* values = nullptr;
  /// How far `columns` may be read to fetch rows of x ahead. Zero leaves that to the processor.
  int64_t end = 0;
  /// Less the base.
  const char* x = nullptr;
  int64_t pitch = 0;

  [[nodiscard]] bool fetches() const { return end > 0; }
  [[nodiscard]] static int64_t place_of(int row) { return row; }

  [[nodiscard]] band part(int first, int most) const {
    return {smaller(most, rows - first), starts + first, columns, values, end, x, pitch};
  }
};

/// Some rows of a decoded slice of the packed format, in which each slot has `packed::lanes` cells.
template <class Weight>
struct slice_band {
  int rows = 0;
  int slots = 0;
  /// Each row has 2^group_bits lanes.
  int group_bits = 0;
  /// Each cell's row of x, or zeros at a hole.
  const char* const* factors = nullptr;
  const Weight* values = nullptr;
  /// How many cells ahead to fetch rows of x, at most a slot's. Zero leaves that to the processor.
  int ahead = 0;
  /// Where each row goes in the target. Without them, rows follow one another.
  const int64_t* numbers = nullptr;

  [[nodiscard]] bool fetches() const { return ahead > 0; }
  [[nodiscard]] int64_t place_of(int row) const { return numbers != nullptr ? numbers[row] : row; }

  [[nodiscard]] slice_band part(int first, int most) const {
    slice_band result = *this;
    result.rows = smaller(most, rows - first);
    result.factors += first << group_bits;
    result.values += first << group_bits;
    result.numbers += numbers != nullptr ? first : 0;
    return result;
  }
};

/// Whether a few of some entries' columns lie far from all those just before them, so that the
/// processor cannot foresee which rows of a large x they need.
inline bool looks_scattered(const int32_t* columns, int64_t count, int64_t x_bytes) {
  constexpr int64_t window = 96;
  constexpr int64_t samples = 8;
  if (x_bytes <= near_cache_bytes || count < window + samples) {
    return false;
  }
  int lone = 0;
  for (int64_t n = 0; n < samples; ++n) {
    const int32_t* const own = columns + window + (count - window) / samples * n;
    const auto is_near = [low = static_cast<uint32_t>(*own) - 2](int32_t other) {
      return static_cast<uint32_t>(other) - low <= 4;
    };
    lone += std::count_if(own - window, own, is_near) == 0 ? 1 : 0;
  }
  return lone > 2;
}

/// Where the sums of a band's rows go. The parts of complex ones count apart.
template <class Real>
struct band_target {
  Real* first = nullptr;
  int64_t pitch = 0;
  int width = 0;
  Real scale = 1;
  /// Whether they pass the caches by, so that their lines need not be read first. Rows must then
  /// be aligned as far as their width is.
  bool streams = false;
};

template <template <class> class Band, class Weight>
void sum_band(const Band<Weight>& a, bool conjugate, const band_target<real_t<Weight>>& to);

/// The entries of a sampled product that are summed together.
inline constexpr int most_in_group = 4;

/// An array with an element for each entry.
struct entry_bytes {
  const void* first = nullptr;
  int64_t step = 0;

  [[nodiscard]] entry_bytes from(int64_t entry) const {
    return {static_cast<const char*>(first) + entry * step, step};
  }
};

/// Some entries of a sampled product. A group's worth of valid indices follows the last.
struct entry_batch {
  int count = 0;
  /// For each run of entries that share a row, or without `ends` for each entry.
  const int32_t* rows = nullptr;
  const int32_t* ends = nullptr;
  const int32_t* columns = nullptr;
  /// Whether to fetch rows of the right factor ahead.
  bool fetches = false;
  /// What the steps after this one will want from memory, unless they are null.
  entry_bytes later_columns{};
  entry_bytes later_values{};
};

/// Ends rows that follow one another.
template <class X>
void finish_band(const panel_output<X>& to, int64_t matrix, int64_t first_row, int rows,
                 const sum_of<X>* sums);

}  // namespace stipple::detail
