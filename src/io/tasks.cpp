#include "io/tasks.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <numeric>
#include <utility>
#include <vector>

namespace stipple::detail::io {
namespace {

constexpr std::int64_t block_size = 4096;

std::int64_t blocks_in(std::int64_t count) { return (count + block_size - 1) / block_size; }

}  // namespace

void run_tasks(int threads, std::int64_t count, const std::function<void(std::int64_t)>& task) {
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic) num_threads(threads) if (count > 1)
  for (std::int64_t i = 0; i < count; ++i) {
    try {
      if (!failed) {
        task(i);
      }
    } catch (...) {
      if (!failed.exchange(true)) {
        failure = std::current_exception();
      }
    }
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

void for_each_block(int threads, std::int64_t count,
                    const std::function<void(std::int64_t, std::int64_t)>& body) {
  run_tasks(threads, blocks_in(count), [&](std::int64_t block) {
    body(block * block_size, std::min(count, (block + 1) * block_size));
  });
}

template <class Count>
std::int64_t counts_to_starts(int threads, std::int64_t keys, std::span<Count* const> counts) {
  std::vector<std::int64_t> block_starts(blocks_in(keys) + 1);
  for_each_block(threads, keys, [&](std::int64_t begin, std::int64_t end) {
    std::int64_t items = 0;
    for (const Count* part : counts) {
      items = std::accumulate(part + begin, part + end, items);
    }
    block_starts[begin / block_size + 1] = items;
  });
  std::partial_sum(block_starts.begin(), block_starts.end(), block_starts.begin());
  for_each_block(threads, keys, [&](std::int64_t begin, std::int64_t end) {
    std::int64_t position = block_starts[begin / block_size];
    for (std::int64_t key = begin; key < end; ++key) {
      for (Count* part : counts) {
        position += std::exchange(part[key], static_cast<Count>(position));
      }
    }
  });
  return block_starts.back();
}

template std::int64_t counts_to_starts(int, std::int64_t, std::span<std::int32_t* const>);
template std::int64_t counts_to_starts(int, std::int64_t, std::span<std::int64_t* const>);

}  // namespace stipple::detail::io
