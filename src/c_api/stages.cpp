#include "c_api/stages.hpp"

#include "exec/dispatch.hpp"
#include "ops/formats.hpp"
#include "portable/convert/targets.hpp"
#include "portable/integers.hpp"

namespace stipple::detail::c_api {

any_pattern asked_by(const destination& to) {
  const any_pattern& h = to.header;
  return {.format = h.format,
          .wide_indices = h.wide_indices,
          .wide_offsets = h.wide_offsets,
          .block = h.block,
          .order = h.order,
          .base = h.base};
}

counting_call running(call& c) {
  const memory_pool& pool = *c.ready().state().pool;
  return {&pool, pool.running_call()};
}

void write_offsets_to(call& c, const destination& to, const any_pattern& counted,
                      index_reader offsets) {
  if (to.outer.data != nullptr && offsets.array.data != nullptr && counted.format != format::coo) {
    dispatch(c.ready(), [&](auto& ex) {
      copy_indices(ex, offsets, lengths_of(counted).offsets,
                   {to.outer.data, counted.wide_offsets, counted.base});
    });
  }
}

void need_room(call& c, const destination& to, const any_pattern& counted, index_reader offsets) {
  if (to.room && *to.room != count_in(counted)) {
    reject(complaint::value, "the result was counted to have {}, and now has {}", *to.room,
           count_in(counted));
  }
  if (to.has_offsets && to.outer.data != nullptr && offsets.array.data != nullptr) {
    const index_reader given{{to.outer.data, counted.wide_offsets}, counted.base};
    if (!dispatch(c.ready(), [&](auto& ex) {
          return are_equal(ex, given, offsets, lengths_of(counted).offsets);
        })) {
      reject(complaint::value, "{} does not hold the offsets that counting gives",
             c.name_at(to.outer.position));
    }
  }
}

filled_arrays::filled_arrays(call& c, const destination& to, any_pattern counted,
                             std::size_t value_bytes) {
  const array_lengths lengths = lengths_of(counted);
  const bool by_column = counted.format == format::csc || counted.format == format::bsc;
  if (counted.format == format::coo) {
    counted.row_indices = c.need(to.outer, lengths.row_indices);
  }
  counted.offsets = to.outer.data;
  (counted.format == format::interleaved_coo ? counted.indices
   : by_column                               ? counted.row_indices
                                             : counted.columns) =
      c.need(to.inner, counted.format == format::dense ? 0 : lengths.values);
  void* const values = c.need(to.values, value_bytes == 0 ? 0 : lengths.values);
  executor& ex = c.ready().state();
  if (lengths.offsets > 0 && (to.has_offsets || to.outer.data == nullptr)) {
    spare_offsets_ = ex.allocate_indices(lengths.offsets, counted.wide_offsets);
    counted.offsets = spare_offsets_.array().data;
  }
  ranges = ranges_of(counted, values, value_bytes);
}

int64_t count_in(const any_pattern& counted) {
  switch (counted.format) {
    case format::bsr:
    case format::bsc:
      return counted.blocks;
    case format::ell:
    case format::blocked_ell:
      return counted.width;
    default:
      return counted.nnz;
  }
}

destination destination_of(const call& c, const sparse_matrix_descr& descr) {
  const stored a = header_of(c, descr);
  const int position = c.position_of(&descr);
  const auto writable = [&](const void* data) { return array{const_cast<void*>(data), position}; };
  if (descr.owned) {
    reject(complaint::value, "{} owns its arrays, and cannot take a result", c.name_at(position));
  }
  return {.header = a,
          .outer = writable(a.format == format::coo ? a.row_indices : a.offsets),
          .inner = writable(a.format == format::interleaved_coo ? a.indices
                            : a.format == format::csc           ? a.row_indices
                                                                : a.columns),
          .values = writable(a.values),
          .room = count_in(a)};
}

}  // namespace stipple::detail::c_api
