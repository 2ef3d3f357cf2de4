#include "exec/dispatch.hpp"
#include "ops/prepared.hpp"

namespace stipple::detail {

std::shared_ptr<const csr_plan> inspect(context& ctx, const csr_pattern& a, const void* values,
                                        std::size_t value_bytes, const inspect_options& options) {
  validate(ctx, a, values);
  auto plan = std::make_shared<csr_plan>(csr_plan{.device = ctx.state().device, .pattern = a});
  if (a.stored == 0) {
    return plan;
  }
  dispatch(ctx, [&](auto& ex) {
    if (a.structure == structure::general) {
      plan->tiles = plan_tiles(ex, a, value_bytes);
    }
    if (options.transpose) {
      row_order order = order_rows(ex, a, a.structure == structure::general);
      ex.template scratch<std::byte>(scratch_area::operand,
                                     order.pattern.stored * static_cast<int64_t>(value_bytes));
      csr_tiles tiles = plan_tiles(ex, order.pattern, value_bytes);
      plan->reordered = {std::move(order), std::move(tiles)};
    }
  });
  return plan;
}

}  // namespace stipple::detail
