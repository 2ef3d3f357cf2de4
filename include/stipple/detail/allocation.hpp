// Untyped storage behind every owner.
#pragma once

#include <cstddef>
#include <memory>
#include <stipple/context.hpp>

namespace stipple::detail {

class memory_pool;

/// Gives a block back to its pool, which it keeps alive until then.
struct STIPPLE_API block_deleter {
  std::shared_ptr<memory_pool> pool;
  std::size_t bytes = 0;
  /// The call that took the block, if any. Until it returns, no other stream can know the block.
  std::uint64_t call = 0;

  void operator()(void* block) const noexcept;
};

using allocation = std::unique_ptr<void, block_deleter>;

STIPPLE_API allocation allocate(context& ctx, std::int64_t count, std::size_t item_bytes);
STIPPLE_API void fill(context& ctx, void* items, std::int64_t count, const void* item,
                      std::size_t item_bytes);

struct byte_range {
  const void* data = nullptr;
  std::size_t bytes = 0;
  memory space = memory::host;
};

/// Waits unless both sides are on the device.
STIPPLE_API void copy(context& ctx, const byte_range& from, void* to, std::size_t to_bytes,
                      memory to_space);

/// Selects constructors that leave out work which the library has made needless.
struct unchecked_t {};
inline constexpr unchecked_t unchecked;

}  // namespace stipple::detail
