// A triangular solve's checks.
#include "core/types.hpp"
#include "exec/dispatch.hpp"
#include "kernels/cpu/triangular/in_turn.hpp"
#include "kernels/triangular.hpp"
#include "ops/formats.hpp"
#include "ops/products/dense_operand.hpp"
#include "ops/triangular/checks.hpp"
#include "ops/triangular/plan.hpp"

namespace stipple::detail {
namespace {

/// A prepared triangle as it is, or a bare one made ready for one call.
template <class T>
struct ready_triangle {
  ready_triangle(context& ctx, const prepared_triangle& given, int64_t width) : prepared(given) {
    if (given.bare != nullptr) {
      const auto& view = *static_cast<const triangle_view<T>*>(given.bare);
      prepared = {.values = view.whole.values};
      // An analysis costs about as much as this many columns, and lets all threads work on them.
      constexpr int64_t most_columns = 8;
      if (ctx.space() == memory::host && width <= most_columns && take_in_turn(ctx, view)) {
        return;
      }
      own_plan = inspect_triangle(ctx, view);
      prepared.plan = own_plan.get();
    }
    rows = checked_plan(ctx, prepared).schedule.order.count;
    arrays = prepared.plan->arrays;
    arrays.back().data = prepared.values;
  }

  /// Leaves any other matrix than sound, sorted CSR to the analysis, which sorts or names the
  /// fault.
  bool take_in_turn(context& ctx, const triangle_view<T>& a) {
    check_triangle(a);
    arrays = check_header(a.whole, a.whole.values, sizeof(T));
    check_space(ctx, "the matrix", a.whole.space);
    rows = a.whole.rows;
    const pattern source = resolve(a.whole);
    const auto* const csr = std::get_if<csr_pattern>(&source);
    if (csr == nullptr || csr->structure != structure::general || csr->by_columns != a.transposed ||
        csr->stored == 0 || rows > narrow_max) {
      return false;
    }
    in_turn = {.rows = *csr,
               .values = native(a.whole.values),
               .upper = (a.part == triangle::upper) != a.transposed,
               .unit = a.diagonal == diagonal::unit,
               .conjugated = a.conjugated};
    return dispatch(ctx, [&]<class Executor>(Executor& ex) {
      if constexpr (Executor::is_serial) {
        return count_terms(ex, in_turn);
      }
      return false;
    });
  }

  /// Without a plan if the triangle is solved `in_turn`.
  prepared_triangle prepared;
  std::shared_ptr<const triangle_plan> own_plan;
  plain_triangle<native_t<T>> in_turn;
  int64_t rows = 0;
  array_ranges arrays;
};

template <class T>
void solve_checked(context& ctx, const ready_triangle<T>& ready, const scalar<T>& alpha,
                   const dense_operand& b, const dense_operand& x) {
  using N = native_t<T>;
  const prepared_triangle& a = ready.prepared;
  if (!b.has_cells_of(x)) {
    b.check_apart_from(x);
  }
  if (a.packed == nullptr) {
    check_apart(x.name, x.bytes(), ready.arrays);
  }
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the result's cells
  auto* const unknowns = static_cast<N*>(const_cast<void*>(x.data));
  const solve_sides<N> sides{factor_of<N>("alpha", alpha, x.name, x.bytes()), b, unknowns, x.steps,
                             x.shape.width};
  if (x.shape.rows == 0 || x.shape.width == 0) {
    return;
  }
  if (a.plan == nullptr) {
    substitute_in_turn(ready.in_turn, sides);
    return;
  }
  const solve_schedule& schedule = a.plan->schedule;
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
  const ready_triangle<T> ready(ctx, a, 1);
  const int64_t rows = ready.rows;
  check_vector(ctx, "b", b.operand, rows);
  check_vector(ctx, "x", x, rows);
  solve_checked(ctx, ready, b.factor, {"b", b.operand}, {"x", x});
}

template <value T>
void solve_matrix(context& ctx, const prepared_triangle& a, const term_for<T, operand>& b,
                  const operand& x) {
  const dense_operand right(ctx, "B", b.operand, sizeof(T));
  const ready_triangle<T> ready(ctx, a, right.shape.width);
  const int64_t rows = ready.rows;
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
  solve_checked(ctx, ready, b.factor, right, result);
}

#define INSTANTIATE(T)                                                                           \
  template void solve_vector<T>(context&, const prepared_triangle&,                              \
                                const term_for<T, vector_view<const T>>&, vector_view<T>);       \
  template void solve_matrix<T>(context&, const prepared_triangle&, const term_for<T, operand>&, \
                                const operand&);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
