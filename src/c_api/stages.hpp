// Sparse results in stages. A count leaves its work for the fill of the same operands, which uses
// it up. Any other fill counts again, and checks that the caller's arrays have room.
#pragma once

#include <stipple/convert.hpp>

#include "c_api/operands.hpp"

namespace stipple::detail::c_api {

/// The caller's arrays for a result.
struct destination {
  /// The format, sizes, index types and base. Its arrays and counts do not matter.
  any_pattern header;
  /// For COO, the rows.
  array outer{};
  array inner{};
  array values{};
  /// Whether the offsets are those of the count, and must not be written.
  bool has_offsets = false;
  /// The entries, blocks or slots that there is room for, if the offsets do not say.
  std::optional<int64_t> room{};
};

/// A header for a typed routine.
inline any_pattern typed_header(format kind, int base, block_shape block = {}) {
  return {.format = kind, .block = block, .base = base};
}

destination destination_of(const call& c, const sparse_matrix_descr& descr);

/// The call that made a count.
struct counting_call {
  const memory_pool* pool;
  std::uint64_t number;
};

/// What a count depends on, of a result's header.
any_pattern asked_by(const destination& to);

inline any_format format_in(const any_pattern& a) {
  return {a.format, a.wide_indices, a.wide_offsets};
}

counting_call running(call& c);

/// If the fill ran on the count's stream, freeing the count need not wait for the device.
template <class Counted>
void discard(call& c, std::shared_ptr<Counted>& used_up) {
  memory_pool& pool = *c.ready().state().pool;
  if (used_up->origin.pool == &pool) {
    const memory_pool::call_scope resumed(pool, used_up->origin.number);
    used_up = nullptr;
  }
}

void write_offsets_to(call& c, const destination& to, const any_pattern& counted,
                      index_reader offsets);

/// `offsets` are those of a count that the caller has not seen, if there is one.
void need_room(call& c, const destination& to, const any_pattern& counted,
               index_reader offsets = {});

/// The caller's arrays, but for offsets that must not be written.
class filled_arrays {
 public:
  filled_arrays(call& c, const destination& to, any_pattern counted, std::size_t value_bytes);

  array_ranges ranges;

 private:
  index_buffer spare_offsets_;
};

/// The entries or blocks of a result, or the width of ELL.
int64_t count_in(const any_pattern& counted);

}  // namespace stipple::detail::c_api
