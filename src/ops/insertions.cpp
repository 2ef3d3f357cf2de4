#include "ops/insertions.hpp"

#include <utility>

#include "core/fail.hpp"
#include "exec/dispatch.hpp"

namespace stipple::detail {
namespace {

void copy_bytes(executor& ex, const void* from, memory space, std::size_t bytes, void* to) {
  if (bytes > 0) {
    ex.copy({from, bytes, space}, to, ex.space());
  }
}

}  // namespace

coo_pattern insertion_list::stretch(int64_t first, int64_t count) const {
  coo_pattern result = shape_;
  result.stored = count;
  result.row_indices = advanced(rows_.array(), first);
  result.columns = advanced(columns_.array(), first);
  return result;
}

void insertion_list::reserve(context& ctx, int64_t capacity) {
  if (capacity <= capacity_) {
    return;
  }
  executor& ex = ctx.state();
  capacity = larger(capacity, capacity_ + capacity_ / 2);
  const auto grown = [&](const buffer<std::byte>& old, int64_t used, std::size_t item_bytes) {
    buffer<std::byte> result(ex.allocate_bytes(capacity, item_bytes));
    copy_bytes(ex, old.data(), ex.space(), used * item_bytes, result.data());
    return result;
  };
  const bool wide = shape_.columns.wide;
  index_buffer rows{grown(rows_.storage, larger(count_, known_), index_bytes(wide)), wide};
  index_buffer columns{grown(columns_.storage, larger(count_, known_), index_bytes(wide)), wide};
  values_ = grown(values_, count_, value_bytes_);
  rows_ = std::move(rows);
  columns_ = std::move(columns);
  capacity_ = capacity;
}

void insertion_list::append(context& ctx, const element_list& more, const void* values) {
  reserve(ctx, count_ + more.entries);
  dispatch(ctx, [&](auto& ex) {
    copy_bytes(ex, values, ex.space(), more.entries * value_bytes_,
               values_.data() + count_ * value_bytes_);
    const int64_t bad =
        write_insertions(ex, more, stretch(count_, more.entries), known_ - count_, changed_.data());
    if (bad < more.entries) {
      const auto at = more.indices_of(bad);
      fail(errc::invalid_matrix,
           "the entry at position {} of the batch has row {}, column {}, outside the {} x {} "
           "matrix with base {}",
           bad, ex.read(more.rows.array, at.row), ex.read(more.columns.array, at.column),
           shape_.rows, shape_.cols, shape_.base);
    }
  });
  count_ += more.entries;
}

void insertion_list::take_over(context& ctx, insertion_list& other) {
  if (other.count_ == 0) {
    return;
  }
  const memory_pool::call_scope call(*ctx.state().pool);
  const auto brought = [&](const buffer<std::byte>& array, std::size_t item_bytes) {
    buffer<std::byte> result(ctx.state().allocate_bytes(other.count_, item_bytes));
    copy_bytes(ctx.state(), array.data(), other.shape_.space, result.bytes(), result.data());
    return result;
  };
  const bool wide = shape_.columns.wide;
  const auto rows = brought(other.rows_.storage, index_bytes(wide));
  const auto columns = brought(other.columns_.storage, index_bytes(wide));
  append(ctx,
         {.rows = {{rows.data(), wide}, shape_.base},
          .columns = {{columns.data(), wide}, shape_.base},
          .entries = other.count_},
         brought(other.values_, value_bytes_).data());
  other.discard();
}

void insertion_list::end_round(context& ctx) {
  if (changed_.data() == nullptr) {
    changed_ = ctx.state().allocate<int>(1);
  }
  ctx.state().clear(changed_.data(), sizeof(int));
  known_ = std::exchange(count_, 0);
}

bool insertion_list::repeats_last_round(context& ctx) const {
  return count_ == known_ && ctx.state().read(changed_.data()) == 0;
}

}  // namespace stipple::detail
