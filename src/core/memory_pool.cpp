#include "core/memory_pool.hpp"

#include <algorithm>
#include <stipple/detail/allocation.hpp>

#include "core/fail.hpp"

namespace stipple::detail {

void* memory_pool::take(std::size_t bytes) {
  void* block = acquire(bytes);
  if (block == nullptr) {
    fail(errc::out_of_memory, "{} bytes do not fit in {} memory; this context already holds {}",
         bytes, name(), bytes_in_use());
  }
  peak_ = std::max(peak_.load(), in_use_ += bytes);
  return block;
}

void memory_pool::give_back(void* block, std::size_t bytes, std::uint64_t taken_in_call) noexcept {
  in_use_ -= bytes;
  release(block, bytes, taken_in_call != 0 && taken_in_call == running_call());
}

void block_deleter::operator()(void* block) const noexcept { pool->give_back(block, bytes, call); }

}  // namespace stipple::detail
