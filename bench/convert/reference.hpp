// What a conversion must give, worked out on the host without Stipple.
#pragma once

#include "peers/conversion.hpp"

namespace stipple::bench {

struct expected_matrix {
  /// Without arrays.
  sparse_arrays shape;
  /// Of outer, inner and values.
  std::array<std::uint64_t, 3> checksums{};
};

/// The pattern of a matrix in BSR, or with blocks of one entry in CSR. Its base is 0.
struct block_layout {
  sparse_arrays shape;
  host_array<std::int32_t> offsets;
  host_array<std::int32_t> columns;
};

/// Sees a result's shape before anything of its size is allocated, and may throw.
using admission = std::function<void(const sparse_arrays&)>;

/// The blocks of a new shape that overlap any of the old. `target` is BSR or CSR.
block_layout regroup(const block_layout& from, format target, block_shape block,
                     const admission& admit);

/// The suite's pattern with distinct random values, so that a misplaced one shows.
class conversion_reference {
 public:
  /// `a` has sorted columns and no repeats, and must outlive the reference.
  conversion_reference(const host_matrix& a, const element_types& types);

  [[nodiscard]] const block_layout& pattern() const { return pattern_; }
  /// The row of each entry.
  [[nodiscard]] const host_array<std::int32_t>& rows() const { return rows_; }
  /// The bytes of entry k's value.
  [[nodiscard]] const std::uint32_t* value(std::int64_t k) const { return &values_[k * words_]; }

  [[nodiscard]] sparse_arrays shape_in(format kind) const;

  /// In CSR, CSC, COO or ELL.
  [[nodiscard]] expected_matrix in(format kind) const;
  [[nodiscard]] expected_matrix in(const block_layout& layout) const;

 private:
  template <class Index>
  std::uint64_t index_checksum(std::int64_t count, const Index& index) const;
  [[nodiscard]] std::uint64_t index_checksum(const host_array<std::int32_t>& indices) const;
  template <class Place>
  std::uint64_t value_checksum(const Place& place) const;
  [[nodiscard]] expected_matrix in_csc() const;
  [[nodiscard]] expected_matrix in_ell() const;

  const host_matrix& a_;
  element_types types_;
  std::int64_t words_;
  block_layout pattern_;
  host_array<std::int32_t> rows_;
  host_array<std::uint32_t> values_;
};

}  // namespace stipple::bench
