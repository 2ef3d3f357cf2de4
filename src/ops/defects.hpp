// What is wrong with a matrix by stricter rules than its format's.
#pragma once

#include <optional>
#include <stipple/matrix.hpp>

namespace stipple::detail {

/// Indices are judged first, then values, and then the rest in this order.
enum class defect : std::uint8_t {
  none,
  infinity,
  not_a_number,
  bad_offset,
  bad_index,
  repeated_entry,
  out_of_order,
  wrong_triangle
};

struct strict_rules {
  bool sorted = false;
  /// The only one that may have entries, or in a block format blocks.
  std::optional<triangle> part{};
};

/// Waits.
template <value T>
defect find_defect(context& ctx, const any_view<T>& a, const strict_rules& rules);

}  // namespace stipple::detail
