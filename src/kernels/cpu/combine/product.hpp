// What counting a product on the CPU finds out.
#pragma once

#include "kernels/cpu/combine/rows.hpp"
#include "portable/combine/likeness.hpp"

namespace stipple::detail {

/// All that writing values needs.
struct product_summary : outline {
  /// An estimate of the partial products.
  int64_t work = 0;
  /// The most columns from the first of a result's row to its last.
  int64_t widest = 0;
  /// Of each row of B.
  std::shared_ptr<const buffer<likeness>> like_b;
  /// Whether enough of those are the same for it to pay to add them together.
  bool joins_rows = false;
};

/// Columns of one row that share a word of a bitmap.
struct column_word {
  static constexpr int bits = 32;

  int32_t index;
  uint32_t mask;
};

struct word_run {
  int32_t first;
  int32_t last;
};

struct listed_product : product_summary {
  int parts = 1;
  /// Whether the columns are few enough for a bitmap in each thread.
  bool marks = false;
  /// Whether most rows have few partial products.
  bool ranks = false;
  /// The rows of B by words, unless they are too short or too little used to gain from it.
  buffer<column_word> words;
  buffer<word_run> word_runs;

  /// The rest is of the result.
  buffer<int64_t> offsets;
  /// Unwritten where the row of A has one entry or none: that is a copy of a row of B, or empty.
  buffer<likeness> like;
  /// For a row that is like no other, its columns if they were kept.
  buffer<const int32_t*> listed;
  /// Their memory, for each part.
  std::vector<std::vector<buffer<int32_t>>> lists;
};

}  // namespace stipple::detail
