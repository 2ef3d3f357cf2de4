// Sorting, permutations and colouring.
#include <stipple/reorder.hpp>

#include "c_api/logging.hpp"
#include "c_api/operands.hpp"
#include "exec/dispatch.hpp"
#include "portable/convert/targets.hpp"
#include "portable/edit/parts.hpp"
#include "portable/integers.hpp"
#include "portable/validate.hpp"

namespace stipple::detail::c_api {
namespace {

index_range narrow_indices(const call& c, const void* data, int64_t count) {
  return {{data, data == nullptr ? 0 : count * sizeof(stipple_int), c.space()}};
}

void sort_matrix(call& c, const stored& a, order by, void* carried) {
  log_bench(c, "c/csrsort", a);
  context& ctx = c.ready();
  const array_lengths lengths = lengths_of(a);
  const index_range outer = a.format == format::coo ? narrow_indices(c, a.row_indices, a.nnz)
                                                    : narrow_indices(c, a.offsets, lengths.offsets);
  const vector<stipple_int> moves(unchecked, ctx, a.nnz);
  sort_entries(ctx, a.format, outer,
               narrow_indices(c, a.format == format::csc ? a.row_indices : a.columns, a.nnz),
               indices_of(moves), {a.rows, a.cols, a.base, by});
  if (carried != nullptr) {
    // Integers travel as the floats that have their bits.
    const vector_view items{static_cast<float*>(carried), a.nnz, c.space()};
    gather_listed<float>(ctx, items, indices_of(moves), items);
  }
}

template <format Kind>
void sort_buffer_size(call& c, size m, size n, size nnz, index_arrays arrays, std::size_t& bytes) {
  entries(c, Kind, {m, n}, nnz, arrays, 0);
  c.answer_buffer_size(bytes);
}

template <format Kind>
void sort_compressed(call& c, size m, size n, size nnz, const description& descr,
                     index_arrays arrays, void* permutation, unused /*buffer*/) {
  sort_matrix(c, entries(c, Kind, {m, n}, nnz, arrays, descr.base), order::by_row, permutation);
}

template <order By>
void sort_coordinates(call& c, size m, size n, size nnz, index_arrays arrays, void* permutation,
                      unused /*buffer*/) {
  stored a = entries(c, format::coo, {m, n}, nnz, arrays, 0);
  // It is not told the base, so it allows for both.
  ++a.rows;
  ++a.cols;
  sort_matrix(c, a, By, permutation);
}

constexpr auto csrsort_buffer_size = sort_buffer_size<format::csr>;
constexpr auto cscsort_buffer_size = sort_buffer_size<format::csc>;
constexpr auto coosort_buffer_size = sort_buffer_size<format::coo>;
constexpr auto csrsort = sort_compressed<format::csr>;
constexpr auto cscsort = sort_compressed<format::csc>;
constexpr auto coosort_by_row = sort_coordinates<order::by_row>;
constexpr auto coosort_by_column = sort_coordinates<order::by_column>;

void set_identity_permutation(call& c, size n, array permutation, stipple_indextype type) {
  const index_writer to{c.need(permutation, n), is_wide(c, type)};
  if (!to.wide && n - 1 > narrow_max) {
    c.complain(complaint::shape, "n is {}, too many for 32-bit indices", n.count);
  }
  dispatch(c.ready(), [&](auto& ex) { write_ramp(ex, n, to); });
}

void create_identity_permutation(call& c, size n, array permutation) {
  set_identity_permutation(c, n, permutation, stipple_indextype_i32);
}

void inverse_permutation(call& c, size n, array permutation, array inverse,
                         stipple_index_base base) {
  const row_list list{n, {{c.need(permutation, n)}, base}};
  const index_writer to{c.need(inverse, n), false, base};
  dispatch(c.ready(), [&](auto& ex) {
    if (const int64_t at = first_outside(ex, list.listed, n, n); at < n) {
      reject(complaint::value, "p is out of range at position {}", at);
    }
    const inverse_list found = invert(ex, list);
    if (found.first_repeat < n) {
      reject(complaint::value, "p repeats an index at position {}", found.first_repeat);
    }
    copy_indices(ex, found.positions.reader(), n, to);
  });
}

void csrcolor(call& c, size m, size nnz, const description& descr, entry_arrays arrays,
              const std::byte& /*fraction*/, stipple_int& colour_count, array colours,
              void* reordering, const information& /*info*/) {
  const stored a = csr(c, {m, m}, nnz, arrays, general_base(c, descr));
  const index_range of_rows = narrow_indices(c, c.need(colours, m), m);
  log_bench(c, "colour", a);
  context& ctx = c.ready();
  const vector<stipple_int> rows(unchecked, ctx, m);
  colour_count = static_cast<stipple_int>(with_value(a.type, [&]<class T> {
    return orderer<T>::colour(ctx, a.as<T>(), of_rows, indices_of(rows), {}, {});
  }));
  if (reordering != nullptr) {
    dispatch(ctx,
             [&](auto& ex) { copy_indices(ex, {erase(rows.data()), a.base}, m, {reordering}); });
    ctx.synchronize();
  }
}

}  // namespace
}  // namespace stipple::detail::c_api

#include "c_api/sort_entries.inc"
