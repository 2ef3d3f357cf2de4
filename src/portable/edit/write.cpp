#include "portable/edit/write.hpp"

#include "portable/entries.hpp"

namespace stipple::detail {
namespace {

template <class Format, class T>
void scale_listed(this_executor& ex, const Format& a, value_map map, bool hermitian,
                  scale_factors<T> factors, T* values) {
  for_each_entry(ex, a, [=] STIPPLE_WORKER(int64_t i, int64_t row, int64_t column) {
    // With the factors multiplied first, mirrored entries that were equal stay equal.
    const T factor = factors.of_columns == nullptr ? factors.of_rows[row]
                     : factors.of_rows == nullptr
                         ? factors.of_columns[column]
                         : factors.of_rows[row] * factors.of_columns[column];
    const value_change change =
        hermitian && row == column ? value_change::real_part : value_change::none;
    T& value = values[map.position_of(i)];
    value = changed(factor, change) * changed(value, change);
  });
}

}  // namespace

template <class Executor>
void write_sorted(Executor& ex, const row_order& sorted, const coo_pattern& to,
                  index_writer permutation) {
  const index_writer rows = writer_of(to.row_indices, to.base);
  const index_writer columns = writer_of(to.columns, to.base);
  const int step = to.step;
  const value_map map = sorted.map;
  for_each_entry(ex, sorted.pattern, [=] STIPPLE_WORKER(int64_t i, int64_t row, int64_t column) {
    if (rows.data != nullptr) {
      rows.set(i * step, row);
    }
    columns.set(i * step, column);
    permutation.set(i, map.position_of(i));
  });
}

template <class Executor, class T>
void write_diagonal(Executor& ex, const row_order& rows, int64_t offset, int64_t count,
                    bool reads_whole_rows, const T* values, T* to) {
  const csr_pattern a = rows.pattern;
  const summed_source<T> from = rows.values_from(values);
  const int64_t top = larger<int64_t>(0, -offset);
  // For each element: how far its first entry is from the end of all, and where its last ends.
  uint64_t* const bounds = reads_whole_rows || count == 0
                               ? nullptr
                               : ex.template scratch<uint64_t>(scratch_area::counters, 2 * count);
  if (bounds != nullptr) {
    for_each_in_rows(ex, a.starts(), a.rows, a.stored, [=] STIPPLE_WORKER(int64_t row, int64_t i) {
      if (a.column(i) == row + offset) {
        raise_to(bounds[2 * (row - top)], a.stored - i);
        raise_to(bounds[2 * (row - top) + 1], i + 1);
      }
    });
  }
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) {
    const int64_t row = top + i;
    int64_t first = a.stored;
    int64_t end = 0;
    if (bounds != nullptr) {
      first -= static_cast<int64_t>(bounds[2 * i]);
      end = static_cast<int64_t>(bounds[2 * i + 1]);
      bounds[2 * i] = bounds[2 * i + 1] = 0;
    }
    // With no branch, the loads of a batch are under way together.
    constexpr int batch = this_executor::is_serial ? 1 : 8;
    const int64_t row_end = bounds != nullptr ? 0 : a.starts()[row + 1];
    for (int64_t next = a.starts()[row]; next < row_end; next += batch) {
      for (int k = 0; k < batch; ++k) {
        const int64_t entry = smaller(next + k, row_end - 1);
        const bool is_on = a.column(entry) == row + offset;
        first = is_on ? smaller(first, entry) : first;
        end = is_on ? entry + 1 : end;
      }
    }
    T sum{};
    bool is_first = true;
    for (int64_t entry = first; entry < end; ++entry) {
      if (a.column(entry) == row + offset) {
        // Adding to zero would lose the sign of a zero.
        sum = is_first ? from[entry] : sum + from[entry];
        is_first = false;
      }
    }
    to[i] = sum;
  });
}

template <class Executor, class T>
void scale_entries(Executor& ex, const pattern& a, scale_factors<T> factors, T* values) {
  const bool hermitian = is_hermitian(layout_of(a).structure);
  // Listing COO by rows might sort it.
  if (const auto* const coo = std::get_if<coo_pattern>(&a)) {
    scale_listed(ex, *coo, {}, hermitian, factors, values);
  } else {
    const row_order rows = as_rows(ex, a);
    scale_listed(ex, rows.pattern, rows.map, hermitian, factors, values);
  }
  ex.synchronize();
}

template <class Executor>
int64_t first_corner_block(Executor& ex, const block_pattern& a) {
  const csr_pattern blocks = pattern_of_blocks(a);
  const int64_t start = ex.read(a.offsets, blocks.rows - 1) - a.base;
  return start + first_where(ex, a.blocks - start, [=] STIPPLE_WORKER(int64_t i) {
           return blocks.column(start + i) == blocks.rows - 1;
         });
}

template <class Executor, class T>
void pad_corner_blocks(Executor& ex, const block_pattern& a, int64_t first, T diagonal, T* values) {
  const csr_pattern blocks = pattern_of_blocks(a);
  const int64_t side = a.height;
  const int64_t overhang = blocks.rows * side - a.rows;
  for_each(ex, (a.blocks - first) * overhang, [=] STIPPLE_WORKER(int64_t i) {
    const int64_t block = first + i / overhang;
    if (blocks.column(block) == blocks.rows - 1) {
      values[block * side * side + (side - 1 - i % overhang) * (side + 1)] =
          block == first ? diagonal : T{};
    }
  });
}

template void write_sorted(this_executor&, const row_order&, const coo_pattern&, index_writer);
template int64_t first_corner_block(this_executor&, const block_pattern&);
#define INSTANTIATE(T)                                                                             \
  template void write_diagonal(this_executor&, const row_order&, int64_t, int64_t, bool, const T*, \
                               std::add_pointer_t<T>);                                             \
  template void scale_entries(this_executor&, const pattern&, scale_factors<T>,                    \
                              std::add_pointer_t<T>);                                              \
  template void pad_corner_blocks(this_executor&, const block_pattern&, int64_t, T,                \
                                  std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
