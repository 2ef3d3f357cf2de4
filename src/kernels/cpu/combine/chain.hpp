// The product of two or three sparse matrices in one pass, for a caller that needs neither checks
// nor order. A row of the first two's product lives only until it has met the third.
#pragma once

#include <optional>
#include <span>

#include "exec/cpu/executor.hpp"

namespace stipple::detail {

/// Valid, and with 32-bit indices.
template <class T>
struct chain_factor {
  csr_pattern pattern;
  const T* values;
};

/// Consecutive rows of a result, with base 0. Their columns are distinct, and their order depends
/// on the factors' patterns alone.
template <class T>
struct finished_rows {
  int64_t first_row = 0;
  /// Where each row ends.
  std::vector<int64_t> ends;
  buffer<int32_t> columns;
  buffer<T> values;

  [[nodiscard]] int64_t entries() const { return ends.empty() ? 0 : ends.back(); }
};

/// Gives nothing if the result has more than `most` entries.
template <class T>
std::optional<std::vector<finished_rows<T>>> multiply_chain(
    cpu_executor& ex, std::span<const chain_factor<T>> factors, bool conjugate_first, int64_t most);

/// Lays the batches end to end.
template <class T>
void join_batches(cpu_executor& ex, const std::vector<finished_rows<T>>& batches,
                  const csr_pattern& to, T* values);

}  // namespace stipple::detail
