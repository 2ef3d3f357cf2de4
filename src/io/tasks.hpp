// Coarse parallel work on the host that, unlike a portable loop, may allocate and throw.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace stipple::detail::io {

/// Runs tasks 0 to count - 1 in any order. After an exception the tasks not yet begun are dropped,
/// and it is thrown again on the calling thread.
void run_tasks(int threads, std::int64_t count, const std::function<void(std::int64_t)>& task);

/// Runs body(begin, end) over blocks that cover 0 to count - 1.
void for_each_block(int threads, std::int64_t count,
                    const std::function<void(std::int64_t, std::int64_t)>& body);

/// The middle step of a parallel counting sort. counts[part][key] goes from the number of the
/// part's items with that key to the position of the first, ordered by key and then by part.
/// Returns the number of items; the positions are valid if Count can hold it.
template <class Count>
std::int64_t counts_to_starts(int threads, std::int64_t keys, std::span<Count* const> counts);

template <class Count>
std::int64_t counts_to_starts(int threads, std::int64_t keys,
                              std::vector<std::vector<Count>>& counts) {
  std::vector<Count*> parts;
  parts.reserve(counts.size());
  for (auto& part : counts) {
    parts.push_back(part.data());
  }
  return counts_to_starts<Count>(threads, keys, parts);
}

}  // namespace stipple::detail::io
