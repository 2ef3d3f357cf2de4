#include "portable/row_order.hpp"

#include "core/types.hpp"
#include "portable/entries.hpp"

namespace stipple::detail {
namespace {

/// Entries on their way into order. Each has a key, which is its row or its column, and finds the
/// other of the two through its position: that spares the sort a third array.
struct keyed_entries {
  int64_t count = 0;
  bool has_changes = false;
  index_buffer keys;
  index_buffer sources;
  index_buffer row_xor_column;
};

/// Keys each place that an entry fills by its row or by its column, and the rest by `unused_key`.
template <class Format>
void list_places(this_executor& ex, const Format& a, bool transposed, bool by_row,
                 int64_t unused_key, keyed_entries& entries) {
  const index_writer keys = entries.keys.writer();
  const index_writer sources = entries.sources.writer();
  const index_writer row_xor_column = entries.row_xor_column.writer();
  const structure kind = a.structure;
  for_each(ex, entries.count, [=] STIPPLE_WORKER(int64_t i) {
    keys.set(i, unused_key);
    sources.set(i, 0);
  });
  for_each_entry(ex, a, [=] STIPPLE_WORKER(int64_t position, int64_t row, int64_t column) {
    const placement place = place_entry(kind, transposed, row, column);
    const auto list = [&](bool mirrored, value_change change) {
      const bool general = kind == structure::general;
      const int64_t i = general ? position : 2 * position + (mirrored ? 1 : 0);
      keys.set(i, by_row == mirrored ? column : row);
      sources.set(i, general ? position
                             : (position << value_map::change_bits) + static_cast<int64_t>(change));
    };
    if (place.direct) {
      list(false, place.direct_change);
    }
    if (place.mirrored) {
      list(true, place.mirrored_change);
    }
    row_xor_column.set(position, row ^ column);
  });
}

/// Sorts by key, and drops the entries whose key is `limit`.
void sort_below(this_executor& ex, keyed_entries& entries, int64_t limit) {
  if (entries.count == 0 || limit == 0) {
    entries.count = 0;
    return;
  }
  sort_by_key(ex, entries.keys, entries.sources, entries.count,
              static_cast<int>(std::bit_width(static_cast<uint64_t>(limit))));
  const index_reader keys{entries.keys.array()};
  entries.count =
      first_where(ex, entries.count, [=] STIPPLE_WORKER(int64_t i) { return keys[i] == limit; });
}

/// Writes the column of each entry that is keyed by its row, or the other way round.
void write_other_index(this_executor& ex, const keyed_entries& entries, index_writer to) {
  const index_reader keys{entries.keys.array()};
  const index_reader sources{entries.sources.array()};
  const index_reader row_xor_column{entries.row_xor_column.array()};
  const int shift = entries.has_changes ? value_map::change_bits : 0;
  for_each(ex, entries.count, [=] STIPPLE_WORKER(int64_t i) {
    to.set(i, keys[i] ^ row_xor_column[sources[i] >> shift]);
  });
}

void write_offsets(this_executor& ex, const keyed_entries& entries, int64_t rows,
                   index_writer offsets) {
  const index_reader keys{entries.keys.array()};
  const int64_t count = entries.count;
  for_each(ex, rows + 1, [=] STIPPLE_WORKER(int64_t row) {
    offsets.set(row, partition_point(0, count, [&](int64_t i) { return keys[i] < row; }));
  });
}

template <class R>
STIPPLE_SHARED bool same_bits(R a, R b) {
  using word = std::conditional_t<sizeof(R) == sizeof(uint32_t), uint32_t, uint64_t>;
  return bits_as<word>(a) == bits_as<word>(b);
}

}  // namespace

template <class Executor>
row_order order_rows(Executor& ex, const pattern& a, bool transposed) {
  const layout& from = layout_of(a);
  const bool triangle = from.structure != structure::general;
  const int64_t rows = transposed ? from.cols : from.rows;
  const int64_t cols = transposed ? from.rows : from.cols;
  const int64_t source_limit = triangle ? from.stored << value_map::change_bits : from.stored;
  const bool wide = larger(source_limit, larger(rows, cols)) > narrow_max;
  const int64_t places = triangle ? 2 * from.stored : from.stored;
  keyed_entries entries{places, triangle, ex.allocate_indices(places, wide),
                        ex.allocate_indices(places, wide), ex.allocate_indices(from.stored, wide)};

  // The entries of CSR come in the order of its transpose's columns.
  const bool columns_in_order = transposed && !triangle && std::holds_alternative<csr_pattern>(a);
  std::visit(
      [&](const auto& format) {
        list_places(ex, format, transposed, columns_in_order, columns_in_order ? rows : cols,
                    entries);
      },
      a);
  if (!columns_in_order) {
    sort_below(ex, entries, cols);
    write_other_index(ex, entries, entries.keys.writer());
  }
  sort_below(ex, entries, rows);

  row_order order;
  order.offsets = ex.allocate_indices(rows + 1, wide);
  order.columns = ex.allocate_indices(entries.count, cols > narrow_max);
  write_offsets(ex, entries, rows, order.offsets.writer());
  write_other_index(ex, entries, order.columns.writer());
  order.sources = std::move(entries.sources);
  order.pattern = {
      {rows, cols, entries.count, 0, from.space}, order.offsets.array(), order.columns.array()};
  order.map = {order.sources.array(), triangle};
  return order;
}

template <class Executor>
bool columns_ascend(Executor& ex, const csr_pattern& a) {
  const auto verdict = ex.template allocate<int>(1);
  int* const descends = verdict.data();
  const index_reader offsets{a.offsets, a.base};
  const index_reader columns{a.columns};
  for_each(ex, 1, [=] STIPPLE_WORKER(int64_t /*i*/) { *descends = 0; });
  for_each_in_rows(ex, offsets, a.rows, a.stored,
                   [=] STIPPLE_WORKER(int64_t row, int64_t position) {
                     if (position > offsets[row] && columns[position] < columns[position - 1]) {
                       raise_flag(*descends);
                     }
                   });
  return ex.read(descends) == 0;
}

template <class Executor>
bool same_pattern(Executor& ex, const csr_pattern& a, const csr_pattern& b) {
  if (a.rows != b.rows || a.cols != b.cols || a.stored != b.stored) {
    return false;
  }
  const index_reader a_offsets{a.offsets, a.base};
  const index_reader b_offsets{b.offsets, b.base};
  const index_reader a_columns{a.columns, a.base};
  const index_reader b_columns{b.columns, b.base};
  return none(ex, a.rows, [=] STIPPLE_WORKER(int64_t i) { return a_offsets[i] != b_offsets[i]; }) &&
         none(ex, a.stored, [=] STIPPLE_WORKER(int64_t i) { return a_columns[i] != b_columns[i]; });
}

template <class Executor, class T>
void gather_values(Executor& ex, value_source<T> from, int64_t count, T* to) {
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) { to[i] = from[i]; });
}

template <class Executor, class T>
bool same_values(Executor& ex, value_source<T> a, value_source<T> b, int64_t count,
                 bool conjugate) {
  return none(ex, count, [=] STIPPLE_WORKER(int64_t i) {
    const T first = a[i];
    const T second = conjugate_if(conjugate, b[i]);
    if constexpr (is_complex<T>) {
      const bool both_real = first.imag == 0 && second.imag == 0;
      return !same_bits(first.real, second.real) ||
             !(both_real || same_bits(first.imag, second.imag));
    } else {
      return !same_bits(first, second);
    }
  });
}

template row_order order_rows(this_executor&, const pattern&, bool);
template bool columns_ascend(this_executor&, const csr_pattern&);
template bool same_pattern(this_executor&, const csr_pattern&, const csr_pattern&);
#define INSTANTIATE(T)                                                                          \
  template void gather_values(this_executor&, value_source<T>, int64_t, std::add_pointer_t<T>); \
  template bool same_values(this_executor&, value_source<T>, value_source<T>, int64_t, bool);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
