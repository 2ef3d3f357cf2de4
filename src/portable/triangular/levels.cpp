#include "portable/triangular/levels.hpp"

#include "exec/chains.hpp"
#include "exec/parallel.hpp"

namespace stipple::detail {

template <class Executor>
row_order distinct_rows(Executor& ex, const pattern& a, bool transposed) {
  const auto* const csr = std::get_if<csr_pattern>(&a);
  if (csr != nullptr && csr->structure == structure::general && !transposed &&
      columns_ascend(ex, *csr, true)) {
    return as_rows(ex, a);
  }
  row_order rows = order_rows(ex, a, transposed);
  return columns_ascend(ex, rows.pattern, true) ? std::move(rows)
                                                : merge_repeats(ex, std::move(rows), true);
}

template <class Executor>
split_rows split_at_diagonal(Executor& ex, const csr_pattern& a) {
  split_rows result{a, ex.template allocate<uint32_t>(a.rows)};
  uint32_t* const splits = result.splits.data();
  result.first_without_diagonal = first_where(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) {
    const int64_t first = a.starts()[row];
    const int64_t end = a.starts()[row + 1];
    const int64_t split = partition_point(first, end, [&](int64_t i) { return a.column(i) < row; });
    const bool stored = split < end && a.column(split) == row;
    splits[row] = static_cast<uint32_t>(2 * (split - first) + (stored ? 1 : 0));
    return !stored;
  });
  return result;
}

template <class Executor>
level_order order_by_levels(Executor& ex, const triangle_pattern& a) {
  const int64_t count = a.rows.rows;
  level_order order{ex.allocate_indices(count, false), ex.allocate_indices(count, false)};
  auto* const levels = static_cast<uint32_t*>(order.levels.writer().data);
  const index_writer rows = order.rows.writer();
  order.depth = measure_chains(ex, a, levels);
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t turn) {
    levels[turn] -= 1;
    rows.set(turn, a.turn(turn));
  });
  if (order.depth > 1 && order.depth < count) {
    sort_by_key(ex, order.levels, order.rows, count, bit_width(order.depth - 1));
  }
  return order;
}

template row_order distinct_rows(this_executor&, const pattern&, bool);
template split_rows split_at_diagonal(this_executor&, const csr_pattern&);
template level_order order_by_levels(this_executor&, const triangle_pattern&);

}  // namespace stipple::detail
