#include "exec/dispatch.hpp"
#include "ops/prepared.hpp"
#include "ops/validate.hpp"

namespace stipple::detail {
namespace {

void reserve_scratch(cpu_executor& /*ex*/, const pattern& /*a*/, std::size_t /*value_bytes*/) {}

void reserve_scratch(auto& ex, const pattern& a, std::size_t value_bytes) {
  const auto* const hyb = std::get_if<hybrid_pattern>(&a);
  if (const auto* const coo = hyb != nullptr ? &hyb->overflow : std::get_if<coo_pattern>(&a)) {
    reserve_cut_rows(ex, *coo, value_bytes);
  }
  reserve_lines(ex, a, value_bytes);
}

/// Finds once what the product of ELL or HYB would find at each call.
void plan_slots(context& ctx, auto& ex, product_plan& plan, std::size_t value_bytes) {
  if (const auto* const ell = std::get_if<ell_pattern>(&plan.source)) {
    plan.lengths = lengths_if_ragged(ex, *ell);
  } else {
    plan.overflow =
        plan_rows(ctx, as_rows(ex, std::get<hybrid_pattern>(plan.source).overflow), value_bytes);
  }
}

}  // namespace

bool scatters(const pattern& a, bool transposed) {
  const auto* const coo = std::get_if<coo_pattern>(&a);
  const auto* const dia = std::get_if<diagonal_pattern>(&a);
  const bool gathers_both_ways =
      std::holds_alternative<dense_pattern>(a) || (dia != nullptr && !dia->sliced);
  return layout_of(a).structure != structure::general || (transposed && !gathers_both_ways) ||
         (coo != nullptr && !coo->sorted);
}

bool has_plain_rows(const pattern& a) {
  const auto* const coo = std::get_if<coo_pattern>(&a);
  // Offsets must not outweigh the row indices that they stand in for.
  const bool compresses = coo != nullptr && coo->step == 1 && coo->rows <= coo->stored;
  return layout_of(a).stored > 0 && !scatters(a, false) &&
         (compresses || std::holds_alternative<csr_pattern>(a));
}

bool has_slots_to_plan(const pattern& a) {
  // A small product would wait longer for the plan than it takes without.
  constexpr int64_t fewest_slots = 1 << 23;
  const auto* const ell = std::get_if<ell_pattern>(&a);
  const auto* const hyb = std::get_if<hybrid_pattern>(&a);
  // As CSR, an overflow also visits the rows that have none.
  return layout_of(a).space == memory::device && layout_of(a).stored >= fewest_slots &&
         (ell != nullptr ? !ell->counted : hyb != nullptr && hyb->overflow.stored >= 4 * hyb->rows);
}

planned_rows plan_rows(context& ctx, row_order rows, std::size_t value_bytes) {
  return dispatch(ctx, [&](auto& ex) -> planned_rows {
    if (rows.pattern.stored == 0) {
      return {std::move(rows)};
    }
    if (rows.map.sources.data != nullptr) {
      ex.template scratch<std::byte>(scratch_area::operand,
                                     rows.pattern.stored * static_cast<int64_t>(value_bytes));
    }
    csr_tiles tiles = plan_tiles(ex, rows.pattern, value_bytes);
    return {std::move(rows), std::move(tiles)};
  });
}

std::shared_ptr<const product_plan> plan_product(context& ctx, const any_pattern& view,
                                                 const pattern& a, std::size_t value_bytes,
                                                 bool without_atomics) {
  auto plan = std::make_shared<product_plan>(
      product_plan{ctx.state().device, a, ranges_of(view, nullptr, value_bytes)});
  dispatch(ctx, [&](auto& ex) {
    if (has_plain_rows(a)) {
      plan->rows[0] = plan_rows(ctx, as_rows(ex, a), value_bytes);
    } else if (layout_of(a).stored > 0 && layout_of(a).cols > 0) {
      reserve_scratch(ex, a, value_bytes);
      if (has_slots_to_plan(a)) {
        plan_slots(ctx, ex, *plan, value_bytes);
      }
    }
    for (const bool transposed : {false, true}) {
      const bool occurs = !transposed || layout_of(a).structure == structure::general;
      if (without_atomics && occurs && layout_of(a).stored > 0 && scatters(a, transposed)) {
        plan->rows[transposed ? 1 : 0] = plan_rows(ctx, order_rows(ex, a, transposed), value_bytes);
      }
    }
  });
  return plan;
}

std::shared_ptr<const product_plan> inspect(context& ctx, const any_pattern& a, const void* values,
                                            std::size_t value_bytes,
                                            const inspect_options& options) {
  return plan_product(ctx, a, validated(ctx, a, values), value_bytes, options.transpose);
}

}  // namespace stipple::detail
