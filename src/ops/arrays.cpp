// Allocating, filling and copying the arrays of owners.
#include "core/fail.hpp"
#include "exec/dispatch.hpp"
#include "ops/checks.hpp"
#include "portable/fill.hpp"

namespace stipple::detail {

allocation allocate(context& ctx, int64_t count, std::size_t item_bytes) {
  return ctx.state().allocate_bytes(count, item_bytes);
}

void fill(context& ctx, void* items, int64_t count, const void* item, std::size_t item_bytes) {
  if (count > 0) {
    dispatch(ctx, [&](auto& ex) {
      fill_items(ex, items, count, {static_cast<const std::byte*>(item), item_bytes});
    });
  }
}

void copy(context& ctx, const byte_range& from, void* to, std::size_t to_bytes, memory to_space) {
  if (from.bytes != to_bytes) {
    fail(errc::shape_mismatch, "cannot copy {} bytes to an array of {}", from.bytes, to_bytes);
  }
  if (static_cast<std::ptrdiff_t>(to_bytes) < 0) {
    fail(errc::invalid_argument, "cannot copy arrays of a negative size");
  }
  if (to_bytes == 0) {
    return;
  }
  check_not_null("the source of the copy", from.data);
  check_not_null("the target of the copy", to);
  if (from.data == to) {
    return;
  }
  check_apart("the target of the copy", {to, to_bytes}, "its source", from);
  ctx.state().copy(from, to, to_space);
}

}  // namespace stipple::detail
