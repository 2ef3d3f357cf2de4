#include "portable/triangular/levels.hpp"

#include "exec/chains.hpp"
#include "exec/parallel.hpp"
#include "portable/rows/ascent.hpp"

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
std::optional<surveyed_rows> survey_rows(Executor& ex, const csr_pattern& a, bool needs_diagonal) {
  constexpr int64_t longest_alone = 256;
  constexpr int64_t unsound = int64_t{1} << 62;
  if (a.rows == 0 || a.stored == 0) {
    return {};
  }
  surveyed_rows result{{a, ex.template allocate<uint32_t>(a.rows), a.rows}};
  uint32_t* const splits = result.split.splits.data();
  result.longest = largest(ex, a.rows, [=] STIPPLE_WORKER(int64_t row) -> int64_t {
    const int64_t start = a.starts()[row];
    const int64_t end = a.starts()[row + 1];
    if (start < 0 || end < start || end > a.stored || (row == 0 && start > 0) ||
        (row + 1 == a.rows && end < a.stored)) {
      return unsound;
    }
    int64_t split = start;
    bool rises = true;
    if (end - start > longest_alone) {
      split = partition_point(start, end, [&](int64_t p) { return a.column(p) < row; });
    } else {
      int64_t previous = -1;
      for (int64_t p = start; p < end; ++p) {
        const int64_t column = a.column(p);
        rises &= previous < column && column < a.rows;
        split += column < row ? 1 : 0;
        previous = column;
      }
    }
    const bool stored = split < end && a.column(split) == row;
    splits[row] = static_cast<uint32_t>(2 * (split - start) + (stored ? 1 : 0));
    return rises && (stored || !needs_diagonal) ? end - start : unsound;
  });
  // The columns of rows that are too long for one thread are yet to be checked.
  if (result.longest > longest_alone &&
      (result.longest == unsound || !is_valid_and_ascends(ex, a))) {
    return {};
  }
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
template std::optional<surveyed_rows> survey_rows(this_executor&, const csr_pattern&, bool);
template level_order order_by_levels(this_executor&, const triangle_pattern&);

}  // namespace stipple::detail
