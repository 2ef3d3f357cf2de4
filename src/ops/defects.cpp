#include "ops/defects.hpp"

#include "exec/dispatch.hpp"
#include "ops/validate.hpp"
#include "portable/edit/parts.hpp"
#include "portable/validate.hpp"

namespace stipple::detail {
namespace {

/// Null unless the format has offsets for its rows or block rows.
std::optional<csr_pattern> compressed_part(const pattern& a) {
  if (const auto* const csr = std::get_if<csr_pattern>(&a)) {
    return *csr;
  }
  const auto* const blocks = std::get_if<block_pattern>(&a);
  if (blocks != nullptr && blocks->compressed) {
    return pattern_of_blocks(*blocks);
  }
  return {};
}

template <class Executor>
defect find_disorder(Executor& ex, const pattern& a, row_order rows, const strict_rules& rules) {
  const auto* const coo = std::get_if<coo_pattern>(&a);
  const bool ascends = columns_ascend(ex, rows.pattern);
  if (!ascends) {
    rows = order_rows(ex, std::move(rows), structure::general, false);
  }
  if (first_repeat(ex, rows.pattern) < rows.pattern.stored) {
    return defect::repeated_entry;
  }
  if (rules.sorted && (!ascends || (coo != nullptr && !coo->sorted))) {
    return defect::out_of_order;
  }
  if (!rules.part) {
    return defect::none;
  }
  const bool lower = (*rules.part == triangle::lower) != layout_of(a).by_columns;
  const region other = lower ? region{.lowest_diagonal = 1} : region{.highest_diagonal = -1};
  return keep_region(ex, rows, other).pattern.stored > 0 ? defect::wrong_triangle : defect::none;
}

}  // namespace

template <value T>
defect find_defect(context& ctx, const any_view<T>& a, const strict_rules& rules) {
  const std::optional<csr_pattern> compressed = compressed_part(resolve(a));
  return dispatch(ctx, [&](auto& ex) {
    if (compressed && compressed->offsets.data != nullptr &&
        first_bad_offset(ex, {compressed->starts(), compressed->rows, compressed->stored}) <=
            compressed->rows) {
      return defect::bad_offset;
    }
    // An earlier call's fault must not pass for this matrix's.
    ex.synchronize();
    pattern source;
    try {
      source = validated(ctx, a, a.values);
    } catch (const error& fault) {
      if (fault.code() != errc::invalid_matrix) {
        throw;
      }
      return defect::bad_index;
    }
    if (layout_of(source).stored == 0) {
      return defect::none;
    }
    row_order rows = compressed ? row_order{*compressed} : as_rows(ex, source);
    const int64_t count = compressed ? layout_of(source).stored : rows.pattern.stored;
    const int64_t found =
        first_not_finite(ex, value_source<native_t<T>>{native(a.values), rows.map}, count);
    if (found < 2 * count) {
      return found % 2 == 1 ? defect::not_a_number : defect::infinity;
    }
    return find_disorder(ex, source, std::move(rows), rules);
  });
}

#define INSTANTIATE(T) \
  template defect find_defect(context&, const any_view<T>&, const strict_rules&);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
