// A conversion or an assembly, on the very arrays that Stipple converts.
#pragma once

#include <array>
#include <span>

#include "peers/peer.hpp"

namespace stipple::bench {

struct element_types {
  /// 's', 'd', 'c' or 'z'.
  char type = 'd';
  int index_bits = 32;
  int base = 0;

  [[nodiscard]] std::int64_t index_bytes() const { return index_bits / 8; }
  [[nodiscard]] std::int64_t value_bytes() const {
    return with_value_type(type, [](auto zero) { return std::int64_t{sizeof(zero)}; });
  }
};

/// A matrix in CSR, CSC, COO, ELL or BSR, whatever its types.
struct sparse_arrays {
  stipple::format format = format::csr;
  /// In BSR, whole blocks.
  std::int64_t rows = 0;
  std::int64_t cols = 0;
  /// Entries, blocks, or ELL's slots.
  std::int64_t count = 0;
  block_shape block{1, 1};

  /// Offsets, or COO's rows.
  void* outer = nullptr;
  /// Columns, or CSC's rows.
  void* inner = nullptr;
  void* values = nullptr;
  std::shared_ptr<void> owner;

  [[nodiscard]] std::int64_t block_rows() const { return rows / block.rows; }
  [[nodiscard]] std::int64_t block_cols() const { return cols / block.cols; }
  [[nodiscard]] std::int64_t value_count() const { return count * block.rows * block.cols; }
  [[nodiscard]] std::int64_t outer_count() const {
    if (format == format::coo || format == format::ell) {
      return format == format::coo ? count : 0;
    }
    return (format == format::csc ? cols : block_rows()) + 1;
  }

  /// Of outer, inner and values.
  [[nodiscard]] std::array<std::int64_t, 3> sizes(const element_types& types) const {
    return {outer_count() * types.index_bytes(), count * types.index_bytes(),
            value_count() * types.value_bytes()};
  }
  [[nodiscard]] std::int64_t bytes(const element_types& types) const {
    const auto each = sizes(types);
    return each[0] + each[1] + each[2];
  }
  [[nodiscard]] std::array<std::span<std::byte>, 3> arrays(const element_types& types) const {
    const auto each = sizes(types);
    return {std::span(static_cast<std::byte*>(outer), each[0]),
            std::span(static_cast<std::byte*>(inner), each[1]),
            std::span(static_cast<std::byte*>(values), each[2])};
  }
};

enum class conversion_kind : std::uint8_t {
  /// All arrays, to another format or other blocks.
  convert,
  /// From sorted COO to CSR's offsets alone.
  compress,
  /// From CSR to COO's rows alone.
  expand,
  /// From COO in any order, without repeats, to CSR with sorted columns.
  assemble,
  /// The same for the values alone, on a known pattern.
  refill
};

struct conversion_task {
  conversion_kind kind = conversion_kind::convert;
  element_types types;
  sparse_arrays from;
  /// Allocated beforehand.
  sparse_arrays to;
  /// What is checked: `to`, unless a call that makes arrays of its own puts them here.
  std::shared_ptr<sparse_arrays> result;

  /// Whether the task writes outer, inner and values.
  [[nodiscard]] std::array<bool, 3> written() const {
    const bool rows_only = kind == conversion_kind::compress || kind == conversion_kind::expand;
    const bool values_only = kind == conversion_kind::refill;
    return {!values_only, !rows_only && !values_only, !rows_only};
  }
};

// Each of these gives no peer for a task that its library lacks.
std::vector<peer> cusparse_peers(const conversion_task& task, void* stream);
std::vector<peer> scipy_peers(const conversion_task& task, const std::string& python,
                              double milliseconds);

/// For an assembly, or a conversion to CSC.
call prepare_eigen(const conversion_task& task);

}  // namespace stipple::bench
