// A triangular solve's checks.
#include "core/types.hpp"
#include "exec/dispatch.hpp"
#include "kernels/triangular.hpp"
#include "ops/products/dense_operand.hpp"
#include "ops/triangular/plan.hpp"

namespace stipple::detail {
namespace {

template <class T>
void solve_checked(context& ctx, const prepared_triangle& a, const scalar<T>& alpha,
                   const dense_operand& b, const dense_operand& x) {
  using N = native_t<T>;
  const solve_schedule& schedule = a.plan->schedule;
  if (!b.has_cells_of(x)) {
    b.check_apart_from(x);
  }
  if (a.packed == nullptr) {
    array_ranges arrays = a.plan->arrays;
    arrays.back().data = a.values;
    check_apart(x.name, x.bytes(), arrays);
  }
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the result's cells
  auto* const unknowns = static_cast<N*>(const_cast<void*>(x.data));
  const solve_sides<N> sides{factor_of<N>("alpha", alpha, x.name, x.bytes()), b, unknowns, x.steps,
                             x.shape.width};
  if (x.shape.rows == 0 || x.shape.width == 0) {
    return;
  }
  dispatch(ctx, [&](auto& ex) {
    solve_values<N> values = schedule.values_from<N>(nullptr, true);
    if (a.packed != nullptr) {
      values.values = reinterpret_cast<const N*>(a.packed->laid_out.data());
    } else if (!is_known_zero(ex, sides.alpha)) {
      values = callers_values(ex, schedule, static_cast<const N*>(a.values));
    }
    values.conjugated = a.plan->conjugated;
    substitute(ex, schedule.order, values, sides);
  });
}

}  // namespace

template <value T>
void solve_vector(context& ctx, const prepared_triangle& a,
                  const term_for<T, vector_view<const T>>& b, vector_view<T> x) {
  const int64_t rows = checked_plan(ctx, a).schedule.order.count;
  check_vector(ctx, "b", b.operand, rows);
  check_vector(ctx, "x", x, rows);
  solve_checked(ctx, a, b.factor, {"b", b.operand}, {"x", x});
}

template <value T>
void solve_matrix(context& ctx, const prepared_triangle& a, const term_for<T, operand>& b,
                  const operand& x) {
  const int64_t rows = checked_plan(ctx, a).schedule.order.count;
  const dense_operand right(ctx, "B", b.operand, sizeof(T));
  const dense_operand result(ctx, "X", x, sizeof(T));
  for (const dense_operand* const each : {&right, &result}) {
    if (each->shape.count != 1) {
      fail(errc::invalid_argument, "a triangular solve takes no batch as {}", each->name);
    }
    if (each->shape.rows != rows || each->shape.width != right.shape.width) {
      fail(errc::shape_mismatch, "{} is {} x {}, and the solve needs {} x {}", each->name,
           each->shape.rows, each->shape.width, rows, right.shape.width);
    }
  }
  solve_checked(ctx, a, b.factor, right, result);
}

#define INSTANTIATE(T)                                                                           \
  template void solve_vector<T>(context&, const prepared_triangle&,                              \
                                const term_for<T, vector_view<const T>>&, vector_view<T>);       \
  template void solve_matrix<T>(context&, const prepared_triangle&, const term_for<T, operand>&, \
                                const operand&);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
