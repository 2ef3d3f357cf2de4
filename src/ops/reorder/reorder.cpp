// The orderings' checks, and the entries that they go by.
#include "portable/reorder/reorder.hpp"

#include <stipple/reorder.hpp>

#include "exec/dispatch.hpp"
#include "ops/checks.hpp"
#include "ops/validate.hpp"
#include "portable/convert/targets.hpp"
#include "portable/triangular/levels.hpp"

namespace stipple::detail {
namespace {

/// The whole of the stored matrix, with strictly ascending columns.
template <class Executor, class T>
row_order distinct_entries(Executor& ex, const pattern& a, const T* values,
                           const reorder_options& options) {
  if (!options.drop_zeros) {
    return distinct_rows(ex, a, false);
  }
  row_order rows = as_rows_without_zeros(ex, a, native(values));
  return merge_repeats(ex, order_rows(ex, std::move(rows), layout_of(a).structure, false), false);
}

/// Calls use(ex, graph), and waits.
template <class T, class Use>
void with_graph(context& ctx, const any_view<T>& a, const reorder_options& options,
                const Use& use) {
  const pattern source = validated(ctx, a, a.values);
  dispatch(ctx, [&](auto& ex) {
    graph g = graph_of(ex, distinct_entries(ex, source, a.values, options).pattern);
    use(ex, std::move(g));
    ex.synchronize();
  });
}

/// An output with an element for each row.
index_array checked_output(const context& ctx, const char* name, const index_range& output,
                           int64_t rows, const array_ranges& matrix) {
  const index_list list = check_indices(ctx, name, output.bytes, output.wide);
  check_vector(ctx, name, output.bytes, list.count, rows);
  check_apart(name, output.bytes, matrix);
  return list.array;
}

}  // namespace

int64_t rows_to_order(const any_pattern& a) {
  if (check_size("rows", a.rows) != check_size("cols", a.cols)) {
    fail(errc::shape_mismatch, "an ordering needs a square matrix, not {} x {}", a.rows, a.cols);
  }
  if (a.rows >= narrow_max) {
    fail(errc::over_limit, "an ordering takes fewer than {} rows, not {}", narrow_max, a.rows);
  }
  return a.rows;
}

template <value T>
bandwidths orderer<T>::bandwidth(context& ctx, const any_view<T>& a,
                                 const reorder_options& options) {
  const pattern source = validated(ctx, a, a.values);
  const bool turned = layout_of(source).by_columns;
  return dispatch(ctx, [&](auto& ex) -> bandwidths {
    const row_order rows = distinct_entries(ex, source, a.values, options);
    return {reach_from_diagonal(ex, rows.pattern, turned),
            reach_from_diagonal(ex, rows.pattern, !turned)};
  });
}

template <value T>
void orderer<T>::reverse_cuthill_mckee(context& ctx, const any_view<T>& a,
                                       const index_range& permutation,
                                       const reorder_options& options) {
  const int64_t rows = rows_to_order(a);
  const index_array output = checked_output(ctx, "the permutation", permutation, rows,
                                            check_header(a, a.values, sizeof(T)));
  with_graph(ctx, a, options, [&](auto& ex, graph g) {
    order_by_reverse_cuthill_mckee(ex, std::move(g), writer_of(output, a.base));
  });
}

template <value T>
int64_t orderer<T>::colour(context& ctx, const any_view<T>& a, const index_range& colours,
                           const index_range& permutation,
                           const std::function<index_range(int64_t)>& starts,
                           const reorder_options& options) {
  const int64_t rows = rows_to_order(a);
  const array_ranges matrix = check_header(a, a.values, sizeof(T));
  const index_array to_colours = checked_output(ctx, "the array of colours", colours, rows, matrix);
  const index_array to_members = checked_output(ctx, "the permutation", permutation, rows, matrix);
  check_apart("the permutation", permutation.bytes, "the array of colours", colours.bytes);
  int64_t count = 0;
  with_graph(ctx, a, options, [&](auto& ex, const graph& g) {
    const colour_classes classes = colour_graph(ex, g);
    count = classes.count;
    if (starts) {
      const index_range to = starts(count + 1);
      copy_indices(ex, classes.starts.reader(), count + 1, writer_of({to.bytes.data, to.wide}));
    }
    copy_indices(ex, classes.colours.reader(), rows, writer_of(to_colours));
    copy_indices(ex, classes.members.reader(), rows, writer_of(to_members, a.base));
  });
  return count;
}

#define INSTANTIATE(T) template struct orderer<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
