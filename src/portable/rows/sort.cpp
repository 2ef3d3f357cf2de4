// Sorting entries by row and column.
#include "exec/parallel.hpp"
#include "portable/rows/rows.hpp"

namespace stipple::detail {
namespace {

/// A place in the result that a stored entry may fill. An entry of a triangle has two.
struct listed_place {
  /// One past the last if the place stays empty, which sorts it to the end.
  int64_t row;
  int64_t column;
  /// As a value_map has it.
  int64_t source;
};

struct place_list {
  coo_pattern entries;
  bool transposed = false;

  [[nodiscard]] STIPPLE_SHARED bool is_triangle() const {
    return entries.structure != structure::general;
  }
  [[nodiscard]] STIPPLE_SHARED int64_t rows() const {
    return transposed ? entries.cols : entries.rows;
  }
  [[nodiscard]] int64_t cols() const { return transposed ? entries.rows : entries.cols; }
  [[nodiscard]] int64_t count() const {
    return is_triangle() ? 2 * entries.stored : entries.stored;
  }

  STIPPLE_SHARED listed_place operator[](int64_t i) const {
    const int64_t position = is_triangle() ? i / 2 : i;
    const int64_t row = entries.row(position);
    const int64_t column = entries.column(position);
    const placement place = place_entry(entries.structure, transposed, row, column);
    const bool mirrored = is_triangle() ? i % 2 == 1 : transposed;
    if (row < 0 || !(mirrored ? place.mirrored : place.direct)) {
      return {rows(), 0, 0};
    }
    const auto change =
        static_cast<int64_t>(mirrored ? place.mirrored_change : place.direct_change);
    return {mirrored ? column : row, mirrored ? row : column,
            is_triangle() ? (position << value_map::change_bits) + change : position};
  }
};

int bits_for(int64_t most) { return static_cast<int>(std::bit_width(static_cast<uint64_t>(most))); }

/// While the entries stay in a CPU's cache, two transpositions are faster than sorting keys.
bool suits_counting(const place_list& list) {
  constexpr int64_t cached_entries = 1 << 21;
  const coo_pattern& a = list.entries;
  return this_executor::is_serial && !list.is_triangle() && !a.has_gaps && a.step == 1 &&
         a.stored <= cached_entries && a.rows + a.cols <= 4 * a.stored;
}

row_order sort_by_counting(this_executor& ex, const place_list& list) {
  const coo_pattern& a = list.entries;
  const int64_t count = a.stored;
  const index_array columns = list.transposed ? a.row_indices : a.columns;
  const index_buffer ends = ex.allocate_indices(2, columns.wide);
  const index_writer to_ends = writer_of(ends.array(), a.base);
  for_each(ex, 2, [=] STIPPLE_WORKER(int64_t end) { to_ends.set(end, end * count); });
  const csr_pattern one_row{{1, list.cols(), count, a.base}, ends.array(), columns};
  row_order by_column = order_rows(ex, row_order{one_row}, structure::general, true);

  const word_reader<int32_t> rows{{list.transposed ? a.columns : a.row_indices, a.base}};
  const word_reader<int32_t> positions{by_column.sources.reader()};
  auto* const to = static_cast<int32_t*>(by_column.columns.writer().data);
  for_each(ex, count,
           [=] STIPPLE_WORKER(int64_t i) { to[i] = rows[positions[static_cast<int32_t>(i)]]; });
  by_column.pattern.cols = list.rows();
  return order_rows(ex, std::move(by_column), structure::general, true);
}

row_order sort_places(this_executor& ex, const place_list& list) {
  if (suits_counting(list)) {
    return sort_by_counting(ex, list);
  }
  const int64_t count = list.count();
  const int64_t rows = list.rows();
  const int row_bits = bits_for(rows);
  const int column_bits = bits_for(larger<int64_t>(list.cols() - 1, 1));
  // Rows and columns share a key, unless there are so many that they need a sort each.
  const bool shared = row_bits + column_bits < 64;
  const int row_shift = shared ? column_bits : 0;
  index_buffer item_buffer = ex.indices_up_to(count, count);
  index_buffer key_buffer =
      ex.allocate_indices(count, item_buffer.wide || row_bits + column_bits >= 32);
  {
    const index_writer keys = key_buffer.writer();
    const index_writer items = item_buffer.writer();
    for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) {
      const listed_place place = list[i];
      keys.set(i, (shared ? place.row << row_shift : 0) + place.column);
      items.set(i, i);
    });
  }
  sort_by_key(ex, key_buffer, item_buffer, count, column_bits + (shared ? row_bits : 0));
  if (!shared) {
    const index_writer keys = key_buffer.writer();
    const index_reader items = item_buffer.reader();
    for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) { keys.set(i, list[items[i]].row); });
    sort_by_key(ex, key_buffer, item_buffer, count, row_bits);
  }

  const index_reader keys = key_buffer.reader();
  const index_reader items = item_buffer.reader();
  const bool has_empty_places = list.is_triangle() || list.entries.has_gaps;
  const int64_t filled =
      has_empty_places
          ? first_where(ex, count,
                        [=] STIPPLE_WORKER(int64_t i) { return keys[i] >> row_shift == rows; })
          : count;
  row_order result;
  result.allocate(ex, {rows, list.cols(), filled}, list.is_triangle() ? 2 * count : count);
  result.map.has_changes = list.is_triangle();
  const index_buffer row_indices = ex.indices_up_to(rows, filled);
  const index_writer to_rows = row_indices.writer();
  const index_writer columns = result.columns.writer();
  const index_writer sources = result.sources.writer();
  for_each(ex, filled, [=] STIPPLE_WORKER(int64_t i) {
    listed_place place{keys[i] >> row_shift, keys[i] & ((int64_t{1} << row_shift) - 1), items[i]};
    if (!shared || list.is_triangle()) {
      place = list[place.source];
    }
    to_rows.set(i, place.row);
    columns.set(i, place.column);
    sources.set(i, place.source);
  });
  write_offsets(ex, coo_pattern{{rows, list.cols(), filled}, row_indices.array()},
                result.offsets.writer());
  return result;
}

}  // namespace

template <class Executor>
row_order order_rows(Executor& ex, const pattern& a, bool transposed) {
  const auto* const coo = std::get_if<coo_pattern>(&a);
  if (coo != nullptr && coo->stored > 0 && !coo->sorted) {
    return sort_places(ex, {*coo, transposed});
  }
  return order_rows(ex, as_rows(ex, a), layout_of(a).structure, transposed);
}

template <class Executor>
row_order order_rows(Executor& ex, row_order rows, structure kind, bool transposed) {
  const csr_pattern& a = rows.pattern;
  if (a.stored == 0) {
    return transposed ? as_rows(ex, csr_pattern{{a.cols, a.rows}}) : std::move(rows);
  }
  if (kind == structure::general && !transposed && columns_ascend(ex, a)) {
    return rows;
  }
  row_order result;
  if (kind == structure::general && transposed) {
    result.allocate(ex, {a.cols, a.rows, a.stored}, a.stored);
    if constexpr (Executor::is_serial) {
      // Carrying the sources along spares a gather of them afterwards.
      if (const index_array sources = rows.map.sources;
          sources.data != nullptr && !sources.wide && !result.sources.wide) {
        transpose(ex, a, result.pattern,
                  value_mover<int32_t>{static_cast<const int32_t*>(sources.data),
                                       static_cast<int32_t*>(result.sources.writer().data)});
        result.map.has_changes = rows.map.has_changes;
        return result;
      }
    }
    transpose(ex, a, result.pattern, position_mover{result.sources.writer()});
  } else {
    const index_buffer row_indices = ex.indices_up_to(a.rows, a.stored);
    write_row_indices(ex, a.starts(), a.rows, a.stored, writer_of(row_indices.array(), a.base));
    coo_pattern entries{a, row_indices.array(), a.columns};
    entries.structure = kind;
    result = sort_places(ex, {entries, transposed});
  }
  compose(ex, result, rows.map);
  return result;
}

template row_order order_rows(this_executor&, const pattern&, bool);
template row_order order_rows(this_executor&, row_order, structure, bool);

}  // namespace stipple::detail
