// A parallel sort of (group, member) pairs that are computed from their number.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

namespace stipple::detail::io {

struct membership {
  std::uint32_t group;
  std::uint32_t member;
};

/// Group g has the members from starts[g] up to starts[g + 1], ascending and with their repeats.
struct groups {
  std::vector<std::int64_t> starts;
  std::unique_ptr<std::uint32_t[]> members;
};

/// Scratch and result together, apart from the starts.
inline constexpr double grouping_bytes_per_item = 2 * sizeof(membership) + sizeof(std::uint32_t);

groups sort_into_groups(int threads, std::int64_t items, std::int64_t group_count,
                        const std::function<membership(std::int64_t)>& membership_of);

}  // namespace stipple::detail::io
