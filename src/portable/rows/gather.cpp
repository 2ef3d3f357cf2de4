// Listing the entries of formats that keep each row together.
#include "exec/parallel.hpp"
#include "portable/rows/rows.hpp"

namespace stipple::detail {
namespace {

/// A hole, if its column is outside the matrix.
struct place {
  int64_t position;
  int64_t column;
};

// For each format: how many places a row has, and the nth of them.

STIPPLE_SHARED int64_t places_in(const csr_pattern& a, int64_t row) {
  return a.starts()[row + 1] - a.starts()[row];
}
STIPPLE_SHARED place place_at(const csr_pattern& a, int64_t row, int64_t n) {
  const int64_t position = a.starts()[row] + n;
  return {position, a.column(position)};
}

STIPPLE_SHARED int64_t places_in(const ell_pattern& a, int64_t row) {
  return a.entries_of(row).count;
}
STIPPLE_SHARED place place_at(const ell_pattern& a, int64_t row, int64_t n) {
  const int64_t position = a.slots_of(row)[n];
  return {position, index_reader{a.columns, a.base}[position]};
}

struct hybrid_rows : hybrid_pattern {
  csr_pattern rest;
};
STIPPLE_SHARED int64_t places_in(const hybrid_rows& a, int64_t row) {
  return a.regular.width + places_in(a.rest, row);
}
STIPPLE_SHARED place place_at(const hybrid_rows& a, int64_t row, int64_t n) {
  if (n < a.regular.width) {
    return place_at(a.regular, row, n);
  }
  const place found = place_at(a.rest, row, n - a.regular.width);
  return {a.regular.stored + found.position, found.column};
}

STIPPLE_SHARED int64_t places_in(const block_pattern& a, int64_t row) {
  return a.is_active(row / a.height) ? a.blocks_of(row / a.height).columns.count * a.breadth : 0;
}
STIPPLE_SHARED place place_at(const block_pattern& a, int64_t row, int64_t n) {
  const auto blocks = a.blocks_of(row / a.height);
  const int64_t slot = n / a.breadth;
  const int64_t across = n % a.breadth;
  return {blocks.values[slot] + row % a.height * a.row_step + across * a.column_step,
          index_reader{a.columns, a.base}[blocks.columns[slot]] * a.breadth + across};
}

/// The transpose of a matrix of blocks. Only its sizes and steps within a block count.
struct turned_blocks : block_pattern {
  csr_pattern index;
  index_reader positions;
};
STIPPLE_SHARED int64_t places_in(const turned_blocks& a, int64_t row) {
  return places_in(a.index, row / a.height) * a.breadth;
}
STIPPLE_SHARED place place_at(const turned_blocks& a, int64_t row, int64_t n) {
  const place block = place_at(a.index, row / a.height, n / a.breadth);
  const int64_t across = n % a.breadth;
  return {a.positions[block.position] + row % a.height * a.row_step + across * a.column_step,
          block.column * a.breadth + across};
}

STIPPLE_SHARED int64_t places_in(const diagonal_pattern& a, int64_t row) {
  return a.start_of(row / a.slice_rows + 1) - a.start_of(row / a.slice_rows);
}
STIPPLE_SHARED place place_at(const diagonal_pattern& a, int64_t row, int64_t n) {
  const int64_t k = a.start_of(row / a.slice_rows) + n;
  return {k * a.slice_rows + row % a.slice_rows, row + index_reader{a.diagonals}[k]};
}

STIPPLE_SHARED int64_t places_in(const dense_pattern& a, int64_t /*row*/) { return a.cols; }
STIPPLE_SHARED place place_at(const dense_pattern& a, int64_t row, int64_t n) {
  return {row * a.pitch + n, n};
}

/// `wanted` has a flag for each position, or is null for all.
template <class Format>
row_order list_entries(this_executor& ex, const Format& a, const std::uint8_t* wanted) {
  const run_starts places =
      lay_out(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) { return places_in(a, row); });
  const index_reader starts = places.offsets.reader();
  const keep_flags flags = allocate_flags(ex, places.total);
  std::uint8_t* const keep = flags.data();
  for_each_in_rows(ex, starts, a.rows, places.total, [=] STIPPLE_WORKER(int64_t row, int64_t i) {
    const place found = place_at(a, row, i - starts[row]);
    keep[i] = !is_inside(found.column, 0, a.cols) ? 0
              : wanted == nullptr                 ? 1
                                                  : wanted[found.position];
  });
  const selection chosen = select(ex, flags, places.total);

  row_order result;
  result.allocate(ex, layout{a.rows, a.cols, chosen.count}, a.stored);
  const selection_view kept = chosen.view();
  const index_writer offsets = result.offsets.writer();
  const index_writer columns = result.columns.writer();
  const index_writer sources = result.sources.writer();
  for_each(ex, a.rows + 1,
           [=] STIPPLE_WORKER(int64_t row) { offsets.set(row, kept.rank(starts[row])); });
  for_each_in_rows(ex, starts, a.rows, places.total, [=] STIPPLE_WORKER(int64_t row, int64_t i) {
    if (kept.has(i)) {
      const place found = place_at(a, row, i - starts[row]);
      const int64_t at = kept.rank(i);
      columns.set(at, found.column);
      sources.set(at, found.position);
    }
  });
  return result;
}

/// Uses the columns where they are, unless they are interleaved.
row_order compressed(this_executor& ex, const coo_pattern& a) {
  row_order result;
  result.offsets = ex.allocate_indices(a.rows + 1, a.columns.wide || a.stored >= narrow_max);
  write_offsets(ex, a, writer_of(result.offsets.array(), a.base));
  result.pattern = {{a.rows, a.cols, a.stored, a.base, a.space}, result.offsets.array(), a.columns};
  if (a.step != 1) {
    result.columns = ex.allocate_indices(a.stored, a.columns.wide);
    result.pattern.columns = result.columns.array();
    const index_writer columns = writer_of(result.pattern.columns, a.base);
    for_each(ex, a.stored, [=] STIPPLE_WORKER(int64_t i) { columns.set(i, a.column(i)); });
  }
  return result;
}

row_order list_entries(this_executor& ex, const hybrid_pattern& a, const std::uint8_t* wanted) {
  const row_order rest = compressed(ex, a.overflow);
  return list_entries(ex, hybrid_rows{a, rest.pattern}, wanted);
}

keep_flags flags_of_sources(this_executor& ex, const row_order& rows, const std::uint8_t* wanted) {
  keep_flags flags = allocate_flags(ex, rows.pattern.stored);
  std::uint8_t* const keep = flags.data();
  const value_source<std::uint8_t> from{wanted, rows.map};
  for_each(ex, rows.pattern.stored, [=] STIPPLE_WORKER(int64_t i) { keep[i] = from[i]; });
  return flags;
}

row_order list_entries(this_executor& ex, coo_pattern a, const std::uint8_t* wanted) {
  a.structure = structure::general;
  row_order rows = a.sorted ? compressed(ex, a) : order_rows(ex, a, false);
  if (wanted == nullptr) {
    return rows;
  }
  return keep_entries(ex, rows, flags_of_sources(ex, rows, wanted));
}

row_order list_entries_of(this_executor& ex, const pattern& a, const std::uint8_t* wanted) {
  if (layout_of(a).stored == 0) {
    row_order nothing;
    nothing.allocate(ex, layout_of(a), 0);
    ex.clear(nothing.offsets.storage.data(), nothing.offsets.storage.bytes());
    return nothing;
  }
  return std::visit([&](const auto& format) { return list_entries(ex, format, wanted); }, a);
}

}  // namespace

template <class Executor>
row_order as_rows(Executor& ex, const pattern& a) {
  if (const auto* const csr = std::get_if<csr_pattern>(&a); csr != nullptr && csr->stored > 0) {
    return {.pattern = {{csr->rows, csr->cols, csr->stored, csr->base, csr->space},
                        csr->offsets,
                        csr->columns}};
  }
  return list_entries_of(ex, a, nullptr);
}

template <class Executor>
row_order as_columns(Executor& ex, const block_pattern& a) {
  block_pattern corners = a;
  corners.rows = a.block_rows();
  corners.cols = a.block_cols();
  corners.height = corners.breadth = 1;
  const row_order blocks = order_rows(ex, as_rows(ex, corners), structure::general, true);
  const block_pattern shape{layout{a.cols, a.rows, a.stored}, a.breadth, a.height, a.column_step,
                            a.row_step};
  return list_entries(ex, turned_blocks{shape, blocks.pattern, blocks.sources.reader()}, nullptr);
}

template <class Executor, class T>
row_order as_rows_without_zeros(Executor& ex, const pattern& a, const T* values) {
  const keep_flags flags = allocate_flags(ex, layout_of(a).stored);
  std::uint8_t* const keep = flags.data();
  for_each(ex, layout_of(a).stored,
           [=] STIPPLE_WORKER(int64_t i) { keep[i] = values[i] == T{} ? 0 : 1; });
  return list_entries_of(ex, a, keep);
}

template <class Executor>
row_order keep_entries(Executor& ex, const row_order& rows, const keep_flags& flags) {
  row_order result = list_entries_of(ex, rows.pattern, flags.data());
  compose(ex, result, rows.map);
  return result;
}

template <class Executor>
void compose(Executor& ex, row_order& outer, const value_map& inner) {
  if (inner.sources.data == nullptr) {
    return;
  }
  const int64_t count = outer.pattern.stored;
  const index_reader first{outer.map.sources};
  const index_reader second{inner.sources};
  // Only one of the two ever changes values.
  const int shift = outer.map.has_changes ? value_map::change_bits : 0;
  index_buffer composed = ex.allocate_indices(count, inner.sources.wide || shift > 0);
  const index_writer to = composed.writer();
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) {
    to.set(i, (second[first[i] >> shift] << shift) + (first[i] & ((1 << shift) - 1)));
  });
  outer.sources = std::move(composed);
  outer.map = {outer.sources.array(), outer.map.has_changes || inner.has_changes};
}

template row_order as_rows(this_executor&, const pattern&);
template row_order as_columns(this_executor&, const block_pattern&);
template row_order keep_entries(this_executor&, const row_order&, const keep_flags&);
template void compose(this_executor&, row_order&, const value_map&);
#define INSTANTIATE(T) \
  template row_order as_rows_without_zeros(this_executor&, const pattern&, const T*);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
