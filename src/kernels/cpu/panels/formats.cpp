// Each format times a panel: listing its rows in bands.
#include "kernels/cpu/panels/multiplier.hpp"

namespace stipple::detail {

template <class A, class X>
void multiply_rows(cpu_executor& ex, const row_batch<A>& a, const panel<X>& p) {
  const int64_t units = a.pattern.stored + a.pattern.rows;
  for_each_share<A>(
      ex, p, units, a.pattern.stored, [&](auto& band, int64_t matrix, int64_t first, int64_t last) {
        csr_pattern own = a.pattern;
        own.offsets = advanced(own.offsets, matrix * a.offset_step);
        own.columns = advanced(own.columns, matrix * a.index_step);
        const value_source<A> values{a.values.values + matrix * p.value_step, a.values.map};
        const auto row_at = [&](int64_t unit) {
          return partition_point(0, own.rows,
                                 [&](int64_t row) { return own.starts()[row] + row < unit; });
        };
        if constexpr (std::same_as<A, weight_of<A, X>>) {
          if (!own.columns.wide && a.column_step == 1 && values.map.sources.data == nullptr) {
            return band.take_in_place(own, values.values, row_at(first), row_at(last));
          }
        }
        auto rows = band.start_listing();
        for (int64_t row = row_at(first), end = row_at(last); row < end; ++row) {
          for (int64_t at = own.starts()[row], row_end = own.starts()[row + 1]; at < row_end;
               ++at) {
            rows.add(own.column(at * a.column_step), values[at]);
          }
          rows.end_row(row);
        }
      });
}

template <class A, class X>
void multiply_runs(cpu_executor& ex, const row_runs& a, const A* values, const panel<X>& p) {
  for_each_share<A>(
      ex, p, a.rows, a.rows * a.mean_length,
      [&](auto& band, int64_t matrix, int64_t first, int64_t last) {
        const row_runs runs = a;
        auto rows = band.start_listing();
        for (int64_t row = first; row < last; ++row) {
          const row_runs::run own = runs.of(row);
          for (int64_t n = 0; n < own.keys.count; ++n) {
            if (const int64_t column = runs.column(own, n); is_inside(column, 0, p.depth)) {
              rows.add(column, values[matrix * p.value_step + runs.position(own, n, column)]);
            } else if (runs.ends_at_hole) {
              break;
            }
          }
          rows.end_row(row);
        }
      });
}

template <class A, class X>
void multiply_blocks(cpu_executor& ex, const block_pattern& a, const A* values, const panel<X>& p) {
  const bool skips = p.factors().skips_matrix();
  for_each_share<A>(
      ex, p, a.active_count() * a.height, a.stored,
      [&](auto& band, int64_t matrix, int64_t first, int64_t last) {
        const block_pattern blocks = a;
        const index_reader keys{a.columns, a.base};
        const divider by_height(a.height);
        auto rows = band.start_listing();
        for (int64_t line = first; line < last; ++line) {
          const int64_t block_row = blocks.active_row(by_height(line));
          const int64_t down = line - by_height(line) * blocks.height;
          if (block_row * blocks.height + down >= blocks.rows) {
            return;
          }
          const auto own = blocks.blocks_of(block_row);
          const A* const row_values = values + matrix * p.value_step + down * blocks.row_step;
          for (int64_t n = 0; !skips && n < own.columns.count; ++n) {
            const int64_t left =
                keys.array.data == nullptr ? 0 : keys[own.columns[n]] * blocks.breadth;
            const int64_t end = left < 0 ? left : smaller(left + blocks.breadth, blocks.cols);
            for (int64_t column = left, at = own.values[n]; column < end;
                 ++column, at += blocks.column_step) {
              rows.add(column, row_values[at]);
            }
          }
          rows.end_row(block_row * blocks.height + down);
        }
      });
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define INSTANTIATE(A, X)                                                                 \
  template void multiply_rows(cpu_executor&, const row_batch<A>&, const panel<X>&);       \
  template void multiply_runs(cpu_executor&, const row_runs&, const A*, const panel<X>&); \
  template void multiply_blocks(cpu_executor&, const block_pattern&, const A*, const panel<X>&);
STIPPLE_FOR_EACH_PAIR(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
