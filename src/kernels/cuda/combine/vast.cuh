// Rows of A with very many entries, in a product with very many columns. Each piece of such a row
// would visit all its entries, so its partial products are listed and sorted instead.
#pragma once

#include "kernels/combine.hpp"
#include "kernels/spmv.hpp"
#include "portable/rows/rows.hpp"

namespace stipple::detail {

inline constexpr int64_t no_vast_rows = std::numeric_limits<int64_t>::max();
inline constexpr int64_t shortest_vast = 1 << 13;

/// The fewest entries of a vast row.
inline int64_t vast_length(const csr_pattern& b) {
  return b.cols >= 1 << 16 ? shortest_vast : no_vast_rows;
}

struct vast_rows {
  /// The result, with all other rows left empty.
  row_order result;
  /// For each entry of `result`, its position in the whole one.
  index_buffer positions;
  /// A row for each entry of `result`, a column for each of A, and an entry for each partial
  /// product, whose source is in B. The values are its product with those of A.
  row_order terms;
  csr_tiles tiles;

  [[nodiscard]] std::size_t bytes() const {
    return result.offsets.storage.bytes() + result.columns.storage.bytes() +
           positions.storage.bytes() + terms.offsets.storage.bytes() +
           terms.columns.storage.bytes() + terms.sources.storage.bytes() + tiles.starts.bytes();
  }

  /// In values.
  [[nodiscard]] int64_t room() const { return terms.pattern.rows + terms.pattern.stored; }
};

/// For valid operands. Null if there are no partial products, or far more than the operands have
/// entries: they then outweigh the visits. Waits.
std::unique_ptr<vast_rows> list_vast_rows(cuda_executor& ex, const csr_pattern& a,
                                          const csr_pattern& b);

/// Also zeroes those of the other rows.
void write_vast_sizes(cuda_executor& ex, const vast_rows& vast, index_writer sizes);

/// Given the sizes of all rows. Waits.
void place_vast_entries(cuda_executor& ex, vast_rows& vast, index_reader sizes);

void write_vast_columns(cuda_executor& ex, const vast_rows& vast, const csr_pattern& c);

template <class T>
void write_vast_values(cuda_executor& ex, const vast_rows& vast, const combined_values<T>& values,
                       T* room);

}  // namespace stipple::detail
