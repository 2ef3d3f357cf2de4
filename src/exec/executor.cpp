#include "exec/executor.hpp"

#include <algorithm>

#include "core/fail.hpp"

namespace stipple::detail {

allocation executor::allocate_bytes(int64_t count, std::size_t item_bytes) {
  if (count < 0) {
    fail(errc::invalid_argument, "an array cannot have {} elements", count);
  }
  std::ptrdiff_t signed_bytes = 0;
  if (__builtin_mul_overflow(count, item_bytes, &signed_bytes)) {
    fail(errc::out_of_memory, "{} elements of {} bytes do not fit in any memory", count,
         item_bytes);
  }
  const auto bytes = static_cast<std::size_t>(signed_bytes);
  if (bytes == 0) {
    return {};
  }
  return {pool->take(bytes), block_deleter{pool, bytes, pool->running_call()}};
}

void executor::grow_scratch(scratch_area area, std::size_t bytes) {
  allocation& current = scratch_[static_cast<std::size_t>(area)];
  // Doubling keeps the outgrown blocks, together, smaller than the current one.
  allocation grown = allocate_scratch(std::max(bytes, 2 * current.get_deleter().bytes));
  if (space() == memory::device) {
    outgrown_scratch_.push_back(std::move(current));
  }
  current = std::move(grown);
}

}  // namespace stipple::detail
