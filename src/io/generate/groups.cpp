#include "io/generate/groups.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <span>

#include "io/tasks.hpp"

namespace stipple::detail::io {
namespace {

/// Few enough buckets that filling them all at once stays in the cache.
constexpr int bucket_bits = 10;

/// Each bucket holds the items of 2^shift consecutive groups, in no order.
struct buckets {
  int shift = 0;
  std::vector<std::int64_t> ends;
  std::unique_ptr<membership[]> items;
};

buckets fill_buckets(int threads, std::int64_t items, std::int64_t group_count,
                     const std::function<membership(std::int64_t)>& membership_of) {
  const auto group_bits = static_cast<int>(std::bit_width<std::uint64_t>(group_count - 1));
  const int shift = std::max(group_bits - bucket_bits, 0);
  const std::int64_t bucket_count = ((group_count - 1) >> shift) + 1;
  std::vector cursors(threads, std::vector<std::int64_t>(bucket_count));
  const auto for_each_item = [&](const auto& visit) {
    run_tasks(threads, threads, [&](std::int64_t part) {
      const std::int64_t end = items * (part + 1) / threads;
      for (std::int64_t item = items * part / threads; item < end; ++item) {
        visit(item, cursors[part]);
      }
    });
  };

  const auto drawn = std::make_unique_for_overwrite<membership[]>(items);
  for_each_item([&](std::int64_t item, std::vector<std::int64_t>& counts) {
    drawn[item] = membership_of(item);
    ++counts[drawn[item].group >> shift];
  });
  counts_to_starts(threads, bucket_count, cursors);
  auto placed = std::make_unique_for_overwrite<membership[]>(items);
  for_each_item([&](std::int64_t item, std::vector<std::int64_t>& next) {
    placed[next[drawn[item].group >> shift]++] = drawn[item];
  });
  return {shift, std::move(cursors.back()), std::move(placed)};
}

}  // namespace

groups sort_into_groups(int threads, std::int64_t items, std::int64_t group_count,
                        const std::function<membership(std::int64_t)>& membership_of) {
  const buckets coarse = fill_buckets(threads, items, group_count, membership_of);
  groups result{std::vector<std::int64_t>(group_count + 1),
                std::make_unique_for_overwrite<std::uint32_t[]>(items)};
  // Counts, then starts, and once every member is placed, ends.
  std::int64_t* const cursors = result.starts.data() + 1;
  std::uint32_t* const members = result.members.get();
  run_tasks(threads, std::ssize(coarse.ends), [&](std::int64_t bucket) {
    std::int64_t begin = bucket == 0 ? 0 : coarse.ends[bucket - 1];
    const std::span contents(coarse.items.get() + begin, coarse.items.get() + coarse.ends[bucket]);
    const std::span own(cursors + (bucket << coarse.shift),
                        cursors + std::min(group_count, (bucket + 1) << coarse.shift));
    for (const membership& item : contents) {
      ++cursors[item.group];
    }
    std::exclusive_scan(own.begin(), own.end(), own.begin(), begin);
    for (const membership& item : contents) {
      members[cursors[item.group]++] = item.member;
    }
    for (const std::int64_t end : own) {
      std::sort(members + begin, members + end);
      begin = end;
    }
  });
  return result;
}

}  // namespace stipple::detail::io
