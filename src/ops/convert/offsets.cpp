// The conversions that involve row indices and offsets alone.
#include <stipple/convert.hpp>

#include "exec/dispatch.hpp"
#include "ops/checks.hpp"
#include "portable/rows/rows.hpp"

namespace stipple::detail {
namespace {

struct row_arrays {
  index_list offsets;
  index_list row_indices;
  int64_t rows = 0;
};

row_arrays checked(const context& ctx, const byte_range& offsets, bool wide_offsets,
                   const byte_range& row_indices, bool wide_indices, int base) {
  check_base(base);
  row_arrays result{check_indices(ctx, "offsets", offsets, wide_offsets),
                    check_indices(ctx, "row_indices", row_indices, wide_indices)};
  result.rows = result.offsets.count - 1;
  if (result.rows < 0) {
    fail(errc::shape_mismatch, "offsets is empty; it needs one element more than there are rows");
  }
  if (!wide_offsets && result.row_indices.count + base > narrow_max) {
    fail(errc::overflow, "{} entries do not fit in 32-bit offsets", result.row_indices.count);
  }
  check_apart("offsets", offsets, "row_indices", row_indices);
  return result;
}

/// The CPU has nothing to wait for, so it reports a fault at once.
void report_on_host(executor& ex) {
  if (ex.space() == memory::host) {
    ex.synchronize();
  }
}

}  // namespace

void compress_rows(context& ctx, const byte_range& row_indices, bool wide_indices,
                   const byte_range& offsets, bool wide_offsets, int base) {
  const row_arrays a = checked(ctx, offsets, wide_offsets, row_indices, wide_indices, base);
  dispatch(ctx, [&](auto& ex) {
    write_offsets(ex, coo_pattern{{a.rows, 0, a.row_indices.count, base}, a.row_indices.array},
                  writer_of(a.offsets.array, base));
    report_on_host(ex);
  });
}

void expand_rows(context& ctx, const byte_range& offsets, bool wide_offsets,
                 const byte_range& row_indices, bool wide_indices, int base) {
  const row_arrays a = checked(ctx, offsets, wide_offsets, row_indices, wide_indices, base);
  if (!wide_indices && a.rows - 1 + base > narrow_max) {
    fail(errc::overflow, "{} rows do not fit in 32-bit row indices", a.rows);
  }
  dispatch(ctx, [&](auto& ex) {
    write_row_indices(ex, {a.offsets.array, base}, a.rows, a.row_indices.count,
                      writer_of(a.row_indices.array, base));
    report_on_host(ex);
  });
}

int64_t width_for(int64_t rows, int64_t cols, std::optional<int64_t> expected_entries) {
  constexpr int64_t usual_row = 7;
  check_size("rows", rows);
  check_size("cols", cols);
  const int64_t entries = expected_entries ? check_size("expected_entries", *expected_entries)
                                           : usual_row * larger(rows, cols);
  return rows == 0 ? 0 : ceil_div(larger<int64_t>(entries, 1), rows);
}

}  // namespace stipple::detail
