// Sorting the caller's index arrays, and the gather that lets values follow.
#include <stipple/sort.hpp>

#include "exec/dispatch.hpp"
#include "ops/checks.hpp"
#include "ops/validate.hpp"
#include "portable/edit/write.hpp"
#include "portable/gather.hpp"
#include "portable/validate.hpp"

namespace stipple::detail {
namespace {

/// Checks that the arrays fit each other and the sizes.
any_pattern pattern_of(const context& ctx, format kind, const index_range& outer,
                       const index_range& inner, const sort_options& options) {
  const bool interleaved = kind == format::interleaved_coo;
  const bool compressed = kind == format::csr || kind == format::csc;
  const char* const outer_name = compressed ? "offsets" : "row_indices";
  const char* const inner_name = interleaved           ? "indices"
                                 : kind == format::csc ? "row_indices"
                                                       : "columns";
  const int64_t outer_count = check_indices(ctx, outer_name, outer.bytes, outer.wide).count;
  const int64_t inner_count = check_indices(ctx, inner_name, inner.bytes, inner.wide).count;
  if (interleaved && inner_count % 2 != 0) {
    fail(errc::shape_mismatch, "indices has {} elements, and they must be pairs", inner_count);
  }
  check_apart(inner_name, inner.bytes, outer_name, outer.bytes);
  const any_pattern a{.format = kind,
                      .wide_indices = inner.wide,
                      .wide_offsets = compressed ? outer.wide : inner.wide,
                      .rows = options.rows,
                      .cols = options.cols,
                      .nnz = interleaved ? inner_count / 2 : inner_count,
                      .order = options.order,
                      .base = options.base,
                      .space = ctx.space(),
                      .offsets = compressed && outer_count > 0 ? outer.bytes.data : nullptr,
                      .row_indices = (compressed ? inner : outer).bytes.data,
                      .columns = inner.bytes.data,
                      .indices = inner.bytes.data};
  const array_lengths needed = lengths_of(a);
  if (outer_count > 0 || needed.offsets != 1) {
    check_vector(ctx, outer_name, outer.bytes, outer_count,
                 compressed ? needed.offsets : needed.row_indices);
  }
  return a;
}

}  // namespace

void sort_entries(context& ctx, format kind, const index_range& outer, const index_range& inner,
                  const index_range& permutation, const sort_options& options) {
  const any_pattern a = pattern_of(ctx, kind, outer, inner, options);
  const index_list moves =
      check_indices(ctx, "the permutation", permutation.bytes, permutation.wide);
  check_vector(ctx, "the permutation", permutation.bytes, moves.count, a.nnz);
  for (const byte_range& indices : {outer.bytes, inner.bytes}) {
    check_apart("the permutation", permutation.bytes, "the matrix's indices", indices);
  }
  if (!permutation.wide && a.nnz - 1 > narrow_max) {
    fail(errc::overflow, "{} entries do not fit in a 32-bit permutation; use a 64-bit one", a.nnz);
  }
  // There are no values, and validation asks only that their address is not null.
  pattern source = validated(ctx, a, inner.bytes.data);
  if (a.nnz == 0) {
    return;
  }
  coo_pattern target{layout_of(source), {}, {inner.bytes.data, inner.wide}};
  bool transposed = false;
  if (auto* const coo = std::get_if<coo_pattern>(&source)) {
    // The sorted rows must not be the caller's arrays, which are about to be written.
    coo->sorted = false;
    target = *coo;
    transposed = options.order == order::by_column;
    if (transposed) {
      std::swap(target.row_indices, target.columns);
    }
  }
  dispatch(ctx, [&](auto& ex) {
    write_sorted(ex, order_rows(ex, source, transposed), target, writer_of(moves.array));
    ex.synchronize();
  });
}

template <value T>
void gather_listed(context& ctx, vector_view<const T> from, const index_range& positions,
                   vector_view<T> to) {
  const index_list list = check_indices(ctx, "positions", positions.bytes, positions.wide);
  check_vector(ctx, "from", from, check_size("the size of from", from.size));
  if (to.size != list.count) {
    fail(errc::shape_mismatch, "to has {} elements, and positions has {}", to.size, list.count);
  }
  check_vector(ctx, "to", to, list.count);
  check_apart("to", bytes_of(to), "positions", positions.bytes);
  dispatch(ctx, [&](auto& ex) {
    if (const int64_t at = first_outside(ex, {list.array}, list.count, from.size);
        at < list.count) {
      fail(errc::invalid_argument, "element {} of positions is {}, outside the {} values", at,
           ex.read(list.array, at), from.size);
    }
    const bool in_place = overlap(bytes_of(from), bytes_of(to));
    const auto original = ex.template allocate<native_t<T>>(in_place ? from.size : 0);
    if (in_place) {
      ex.copy(bytes_of(from), original.data(), ex.space());
    }
    const summed_source<native_t<T>> listed{
        {in_place ? original.data() : native(from.data), {list.array}}};
    gather_values(ex, listed, list.count, native(to.data));
    ex.synchronize();
  });
}

#define INSTANTIATE(T) \
  template void gather_listed(context&, vector_view<const T>, const index_range&, vector_view<T>);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
