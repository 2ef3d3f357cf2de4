// Edits with a sparse result: each lists the entries that it keeps, and a conversion does the rest.
#include <algorithm>
#include <cmath>
#include <functional>
#include <stipple/edit.hpp>

#include "exec/dispatch.hpp"
#include "kernels/cpu/copy_diagonal.hpp"
#include "ops/checks.hpp"
#include "ops/convert/job.hpp"
#include "ops/prepared.hpp"
#include "ops/validate.hpp"
#include "portable/edit/magnitudes.hpp"
#include "portable/edit/parts.hpp"
#include "portable/edit/write.hpp"
#include "portable/validate.hpp"

namespace stipple::detail {
namespace {

/// The caller's offset of a diagonal, as the stored arrays have it. One that is outside the matrix
/// stays outside, but near enough to negate.
int64_t stored_offset(const layout& a, int64_t offset) {
  return std::clamp(offset, -largest_size, largest_size) * (a.by_columns ? -1 : 1);
}

region half_of(bool lower, int64_t offset) {
  return lower ? region{.highest_diagonal = offset} : region{.lowest_diagonal = offset};
}

/// Lists the result of an edit. Like the source, it may be the transpose of the caller's matrix.
template <class Executor>
struct entry_chooser {
  context& ctx;
  Executor& ex;
  const any_pattern& a;
  const layout& source;
  /// The two steps that look at values.
  std::function<row_order()> stored_entries;
  std::function<magnitudes(const row_order&)> measure;

  chosen_entries operator()(const tolerance_edit& edit) const {
    if (!(edit.tolerance >= 0)) {
      fail(errc::invalid_argument, "tolerance is {}; it must be zero or more", edit.tolerance);
    }
    const row_order rows = sorted(stored_entries(), source.structure);
    return with_structure(keep_above(ex, rows, measure(rows), edit.tolerance));
  }

  chosen_entries operator()(const percentage_edit& edit) const {
    if (std::isnan(edit.percentage) || edit.percentage < 0 || edit.percentage > 100) {
      fail(errc::invalid_argument, "percentage is {}; it must be from 0 to 100", edit.percentage);
    }
    const row_order rows = sorted(stored_entries(), source.structure);
    const magnitudes sizes = measure(rows);
    const int64_t count = sizes.merged.pattern.stored;
    double threshold = -1;
    if (edit.percentage > 0 && count > 0) {
      const auto dropped =
          static_cast<int64_t>(std::ceil(static_cast<double>(count) * edit.percentage / 100));
      threshold =
          nth_smallest(ex, sizes.values.data(), count, std::clamp<int64_t>(dropped, 1, count) - 1);
    }
    return with_structure(keep_above(ex, rows, sizes, threshold));
  }

  chosen_entries operator()(const triangle_edit& edit) const {
    check_enumerator("triangle", edit.part, triangle::upper);
    const bool lower = (edit.part == triangle::lower) != source.by_columns;
    return {keep_region(ex, whole(), half_of(lower, stored_offset(source, edit.offset)))};
  }

  chosen_entries operator()(const rows_edit& edit) const {
    const row_list list = checked_rows("the list of rows", edit.rows);
    if (!source.by_columns) {
      return {take_rows(ex, whole(), list)};
    }
    const row_order rows = order_rows(ex, stored_entries(), source.structure, true);
    return {order_rows(ex, take_rows(ex, rows, list), structure::general, true)};
  }

  chosen_entries operator()(const window_edit& edit) const {
    interval rows = from_zero("rows", edit.rows, a.rows);
    interval columns = from_zero("columns", edit.columns, a.cols);
    if (source.by_columns) {
      std::swap(rows, columns);
    }
    const row_list band{.count = rows.end - rows.first, .first = rows.first};
    return {keep_region(ex, take_rows(ex, whole(), band),
                        {.first_column = columns.first, .last_column = columns.end - 1})};
  }

  chosen_entries operator()(const permutation_edit& edit) const {
    if (a.rows != a.cols) {
      fail(errc::shape_mismatch, "a symmetric permutation needs a square matrix, not {} x {}",
           a.rows, a.cols);
    }
    const row_list list = checked_rows("the permutation", edit.permutation);
    check_vector(ctx, "the permutation", edit.permutation.bytes, list.count, a.rows);
    const inverse_list inverse = invert(ex, list);
    if (inverse.first_repeat < list.count) {
      const int64_t row = ex.read(list.listed.array, inverse.first_repeat);
      fail(errc::invalid_argument, "the permutation has {} at position {}, and again at {}", row,
           ex.read(inverse.positions.array(), row - a.base), inverse.first_repeat);
    }
    chosen_entries result = with_structure(renumber(ex, whole(), list, inverse.positions.reader()));
    result.rows = sorted(std::move(result.rows), structure::general);
    return result;
  }

  [[nodiscard]] row_order sorted(row_order rows, structure kind) const {
    return order_rows(ex, std::move(rows), kind, false);
  }

  [[nodiscard]] row_order whole() const {
    return source.structure == structure::general ? stored_entries()
                                                  : sorted(stored_entries(), source.structure);
  }

  /// Cuts a whole matrix back to the source's triangle, if it has one.
  [[nodiscard]] chosen_entries with_structure(row_order rows) const {
    if (source.structure == structure::general) {
      return {std::move(rows)};
    }
    const bool lower = place_entry(source.structure, false, 1, 0).direct;
    return {keep_region(ex, rows, half_of(lower, 0)), a.structure};
  }

  [[nodiscard]] row_list checked_rows(const char* name, const index_range& rows) const {
    const auto [array, count] = check_indices(ctx, name, rows.bytes, rows.wide);
    if (const int64_t at = first_outside(ex, {array, a.base}, count, a.rows); at < count) {
      fail(errc::invalid_argument,
           "{} has {} at position {}, outside the {} x {} matrix with base {}", name,
           ex.read(array, at), at, a.rows, a.cols, a.base);
    }
    return {count, {array, a.base}};
  }

  [[nodiscard]] interval from_zero(const char* name, interval given, int64_t count) const {
    if (given.first < a.base || given.end < given.first || given.end > count + a.base) {
      fail(errc::invalid_argument,
           "{} from {} up to {} are no window of the {} x {} matrix with base {}", name,
           given.first, given.end, a.rows, a.cols, a.base);
    }
    return {given.first - a.base, given.end - a.base};
  }
};

/// Rows that hold the diagonal at a stored offset.
template <class Executor>
row_order entries_on_diagonal(Executor& ex, const pattern& a, int64_t offset) {
  row_order rows = as_rows(ex, a);
  const structure kind = layout_of(a).structure;
  if (kind == structure::general) {
    return rows;
  }
  // Mirroring sorts, so it gets only the one diagonal that matters.
  const int64_t stored = place_entry(kind, false, 0, offset).direct ? offset : -offset;
  return order_rows(ex, keep_region(ex, rows, {stored, stored}), kind, false);
}

}  // namespace

template <value T>
conversion_job count_edit_job(context& ctx, const any_view<T>& a, const edit& change,
                              const edit_options& options) {
  const pattern source = validated(ctx, a, a.values);
  chosen_entries chosen = dispatch(ctx, [&]<class Executor>(Executor& ex) {
    const entry_chooser<Executor> chooser{
        ctx,
        ex,
        a,
        layout_of(source),
        [&] {
          return options.drop_zeros ? as_rows_without_zeros(ex, source, native(a.values))
                                    : as_rows(ex, source);
        },
        [&](const row_order& rows) { return magnitudes_of(ex, rows, native(a.values)); }};
    chosen_entries result = std::visit(chooser, change);
    ex.synchronize();
    return result;
  });
  const bool drops = std::holds_alternative<tolerance_edit>(change) ||
                     std::holds_alternative<percentage_edit>(change);
  return count_job(ctx, a, source,
                   {{a.format, a.wide_indices, a.wide_offsets},
                    {.base = options.base,
                     .slice_rows = a.slice_rows,
                     .order = a.order,
                     .repeats = drops ? repeats::add : repeats::keep,
                     .zeros = options.drop_zeros ? zeros::drop : zeros::keep,
                     .padding_limit = options.padding_limit}},
                   std::move(chosen));
}

int64_t diagonal_length(const any_pattern& a, int64_t offset) {
  const int64_t rows = check_size("rows", a.rows);
  const int64_t cols = check_size("cols", a.cols);
  return larger<int64_t>(0,
                         offset < 0 ? smaller(rows + offset, cols) : smaller(rows, cols - offset));
}

template <value T>
storage editor<T>::make(context& ctx, const any_view<T>& a, const edit& change,
                        const edit_options& options) {
  const memory_pool::call_scope call(*ctx.state().pool);
  return make_result<T>(ctx, count_edit_job(ctx, a, change, options));
}

template <value T>
std::shared_ptr<const conversion_job> editor<T>::count(context& ctx, const any_view<T>& a,
                                                       const edit& change,
                                                       const edit_options& options) {
  return std::make_shared<const conversion_job>(count_edit_job(ctx, a, change, options));
}

template <value T>
void editor<T>::diagonal(context& ctx, const any_view<T>& a, int64_t offset, vector_view<T> to,
                         const product_plan* plan) {
  check_vector(ctx, "the diagonal", to, diagonal_length(a, offset));
  check_apart("the diagonal", bytes_of(to), check_header(a, a.values, sizeof(T)));
  const pattern source = plan != nullptr ? plan->source : validated(ctx, a, a.values);
  const int64_t stored = stored_offset(layout_of(source), offset);
  dispatch(ctx, [&]<class Executor>(Executor& ex) {
    if constexpr (Executor::is_serial) {
      if (const auto* const csr = std::get_if<csr_pattern>(&source);
          csr != nullptr && has_plain_rows(source)) {
        copy_diagonal(ex, *csr, stored, to.size, native(a.values), native(to.data));
        return;
      }
    }
    if (plan != nullptr && has_plain_rows(source)) {
      const auto& [rows, tiles] = *plan->rows[0];
      const bool has_short_rows = !tiles.cuts_rows && rows.pattern.stored <= 32 * rows.pattern.rows;
      write_diagonal(ex, rows, stored, to.size, has_short_rows, native(a.values), native(to.data));
      return;
    }
    write_diagonal(ex, entries_on_diagonal(ex, source, stored), stored, to.size,
                   Executor::is_serial, native(a.values), native(to.data));
    ex.synchronize();
  });
}

#define INSTANTIATE(T)                                                              \
  template struct editor<T>;                                                        \
  template conversion_job count_edit_job(context&, const any_view<T>&, const edit&, \
                                         const edit_options&);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
