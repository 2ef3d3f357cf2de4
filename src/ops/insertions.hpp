// The triplets that an assembler has been given.
#pragma once

#include "portable/assemble.hpp"

namespace stipple::detail {

/// Triplets in one context's memory. It can tell whether they have the indices of an earlier round.
class insertion_list {
 public:
  /// `shape` has no entries.
  insertion_list(const coo_pattern& shape, std::size_t value_bytes)
      : shape_(shape),
        value_bytes_(value_bytes),
        rows_{{}, shape.columns.wide},
        columns_{{}, shape.columns.wide} {}

  /// `more` and its values are in the context's memory. If it throws, no triplet was added. Waits.
  void append(context& ctx, const element_list& more, const void* values);
  /// Moves over all of another list, from any memory. Waits.
  void take_over(context& ctx, insertion_list& other);
  void reserve(context& ctx, int64_t capacity);

  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] coo_pattern entries() const { return stretch(0, count_); }
  [[nodiscard]] const void* values() const { return values_.data(); }
  void discard() { count_ = 0; }

  /// Makes the present indices those that later rounds are compared with, and discards them.
  void end_round(context& ctx);
  /// Waits.
  [[nodiscard]] bool repeats_last_round(context& ctx) const;

 private:
  [[nodiscard]] coo_pattern stretch(int64_t first, int64_t count) const;

  coo_pattern shape_;
  std::size_t value_bytes_;
  index_buffer rows_;
  index_buffer columns_;
  buffer<std::byte> values_;
  int64_t capacity_ = 0;
  int64_t count_ = 0;
  /// The last round's indices, which stay in place unless `changed_` is raised.
  int64_t known_ = 0;
  buffer<int> changed_;
};

}  // namespace stipple::detail
