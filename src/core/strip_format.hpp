// The layout that `optimize` gives a matrix whose columns are scattered, on a GPU.
// docs/packed-format.md describes it.
#pragma once

#include "core/scalar.hpp"

namespace stipple::detail::strips {

/// The entries that a warp loads together.
inline constexpr int group_size = 32;
/// The groups that a block loads together, one to a warp.
inline constexpr int step_groups = 32;
inline constexpr int step_size = step_groups * group_size;

/// A strip's groups come in rounds, and no two entries of a round share a sum.
struct alignas(8) group_header {
  /// A column, or else the complement of the group's place in `far_columns`.
  int32_t base;
  /// How many rounds begin in its step: up to this group in the low half, and in all in the high.
  uint32_t rounds;

  [[nodiscard]] STIPPLE_SHARED uint32_t own_round() const { return rounds & 0xffffU; }
  [[nodiscard]] STIPPLE_SHARED uint32_t last_round() const { return rounds >> 16U; }
};

/// An entry's column, from its group's base, and the sum of the strip that it is added to.
struct entry_code {
  static constexpr uint32_t sum_bits = 15;
  static constexpr uint32_t padding = (1U << sum_bits) - 1;
  static constexpr int64_t reach = int64_t{1} << (32 - sum_bits);

  uint32_t words[1];

  STIPPLE_SHARED static entry_code of(uint32_t distance, uint32_t sum) {
    return {{distance << sum_bits | sum}};
  }
  [[nodiscard]] STIPPLE_SHARED uint32_t sum() const { return words[0] & padding; }
  [[nodiscard]] STIPPLE_SHARED int32_t distance() const {
    return static_cast<int32_t>(words[0] >> sum_bits);
  }
};

/// Of a strip's sums.
struct sum_range {
  int32_t first = 0;
  int32_t last = 0;
};

/// A strip's share of a row that the strips from `first_strip` to `last_strip` all have a part in.
struct cut_row {
  /// Negative if there is none.
  int32_t row = -1;
  sum_range sums;
  int32_t first_strip = 0;
  int32_t last_strip = 0;
};

/// Sums are numbered row by row through the matrix, and a strip is a run of them.
struct strip {
  int32_t first_sum;
  int32_t sums;
  /// Those that it has whole.
  int32_t first_row;
  int32_t rows;
  cut_row head;
  cut_row tail;
};

struct indices {
  int64_t strip_count = 0;
  const strip* strips = nullptr;
  /// The most that one strip has.
  int most_sums = 0;
  /// The low bits of the number of each row's first sum, and then of the number of sums.
  const std::uint16_t* first_sums = nullptr;
  /// Of each strip, and then the number of steps.
  const int32_t* first_steps = nullptr;
  const group_header* groups = nullptr;
  const entry_code* codes = nullptr;
  const int32_t* far_columns = nullptr;

  /// For a row that the strip has whole.
  [[nodiscard]] STIPPLE_SHARED sum_range sums_of(int32_t first_sum, int64_t row) const {
    return {static_cast<std::uint16_t>(first_sums[row] - first_sum),
            static_cast<std::uint16_t>(first_sums[row + 1] - first_sum)};
  }

  /// Padding has a column too. `of_lane` is far_columns, from the entry's place in its group on.
  STIPPLE_SHARED static int32_t column_of(int32_t base, entry_code code, const int32_t* of_lane) {
    return base >= 0 ? base + code.distance() : of_lane[~base];
  }

  [[nodiscard]] STIPPLE_SHARED int32_t column_at(int64_t place) const {
    return column_of(groups[place / group_size].base, codes[place],
                     far_columns + place % group_size);
  }
};

template <class T>
struct matrix : indices {
  /// One for each code, or one for all.
  const T* values = nullptr;
  bool is_uniform = false;
};

}  // namespace stipple::detail::strips
