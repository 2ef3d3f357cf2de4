// Preparing a triangle, and giving it new values.
#include "core/types.hpp"
#include "exec/dispatch.hpp"
#include "kernels/triangular.hpp"
#include "ops/triangular/checks.hpp"
#include "ops/triangular/plan.hpp"
#include "ops/validate.hpp"

namespace stipple::detail {
namespace {

struct listing {
  pattern source;
  bool transposed;
};

/// What to list so that the wanted triangle of op(A) is among the rows. Half of a symmetric matrix
/// is that triangle already, or its transpose.
template <class T>
listing listing_for(pattern source, const triangle_view<T>& a, bool upper) {
  layout& shape = layout_of(source);
  if (shape.structure == structure::general || (is_complex<T> && is_hermitian(shape.structure))) {
    const bool transposed = a.transposed != shape.by_columns;
    return {source, transposed};
  }
  const bool holds_upper = shape.structure == structure::symmetric_upper ||
                           shape.structure == structure::hermitian_upper;
  shape.structure = structure::general;
  return {source, holds_upper != upper};
}

/// Waits, and throws unless the diagonal is sound.
template <class Executor, class T>
buffer<std::byte> lay_out_checked(Executor& ex, const solve_schedule& schedule, const T* values) {
  buffer<std::byte> laid_out(ex.allocate_bytes(schedule.value_count(), sizeof(T)));
  if (schedule.order.count > 0) {
    auto* const to = reinterpret_cast<T*>(laid_out.data());
    lay_out_values(ex, schedule, values, to);
    examine_diagonal(ex, schedule.order, schedule.values_from<T>(to, true));
  }
  ex.synchronize();
  return laid_out;
}

/// Sorted CSR is used where it is, and any other matrix is validated and listed.
template <class Executor, class T>
std::pair<row_order, split_rows> find_rows(context& ctx, Executor& ex, const triangle_view<T>& a,
                                           const listing& given, bool upper) {
  const bool unit = a.diagonal == diagonal::unit;
  const auto* const csr = std::get_if<csr_pattern>(&given.source);
  if (csr != nullptr && csr->structure == structure::general && !given.transposed &&
      csr->stored > 0) {
    row_order rows = as_rows(ex, given.source);
    if (auto surveyed = survey_rows(ex, rows.pattern, !unit)) {
      return {std::move(rows), std::move(surveyed->split)};
    }
  }
  const listing listed = listing_for(validated(ctx, a.whole, a.whole.values), a, upper);
  row_order rows = distinct_rows(ex, listed.source, listed.transposed);
  split_rows split = split_at_diagonal(ex, rows.pattern);
  if (!unit && split.first_without_diagonal < a.whole.rows) {
    throw_pivot_fault(pivot_call::triangular_solve, pivot_problem::missing,
                      split.first_without_diagonal + a.whole.base);
  }
  return {std::move(rows), std::move(split)};
}

template <class T>
std::shared_ptr<triangle_plan> analyse(context& ctx, const triangle_view<T>& a, bool keeps_values) {
  check_triangle(a);
  auto plan = std::make_shared<triangle_plan>(ctx.state().device, a.conjugated,
                                              ranges_of(a.whole, nullptr, sizeof(T)));
  if (a.whole.rows > narrow_max) {
    fail(errc::over_limit, "a triangular solve takes up to 2^31 - 1 rows, not {}", a.whole.rows);
  }
  const bool upper = (a.part == triangle::upper) != a.transposed;
  if (a.whole.rows == 0) {
    validate(ctx, a.whole, a.whole.values);
    return plan;
  }
  check_header(a.whole, a.whole.values, 1);
  check_space(ctx, "the matrix", a.whole.space);
  const listing listed = listing_for(resolve(a.whole), a, upper);
  // A position for each value makes the fastest gather, which a solve on the caller's values
  // repeats. But beside a copy of them, or beside floats, it would make too large a plan.
  const block_steps blocks = keeps_values || sizeof(T) == sizeof(int32_t)
                                 ? block_steps::of(listed.source, listed.transposed)
                                 : block_steps{};
  dispatch(ctx, [&](auto& ex) {
    const auto [rows, split] = find_rows(ctx, ex, a, listed, upper);
    plan->schedule =
        schedule_solve(ex, rows, split.triangle(upper), a.diagonal == diagonal::unit, blocks);
    plan->schedule.order.base = a.whole.base;
    reserve_substitution(ex, plan->schedule.order, sizeof(T));
  });
  return plan;
}

}  // namespace

const triangle_plan& checked_plan(const context& ctx, const prepared_triangle& a) {
  check_not_null("the prepared triangle, which was moved from,", a.plan);
  check_device(ctx, a.plan->device);
  return *a.plan;
}

triangle_figures figures_of(const prepared_triangle& a) noexcept {
  if (a.plan == nullptr) {
    return {};
  }
  const solve_schedule& schedule = a.plan->schedule;
  return {schedule.order.count, schedule.order.depth,
          schedule.bytes() + (a.packed == nullptr ? 0 : a.packed->laid_out.bytes())};
}

// Each of these ends with a wait, after which any stream may use the result.

template <value T>
std::shared_ptr<const triangle_plan> inspect_triangle(context& ctx, const triangle_view<T>& a) {
  auto plan = analyse(ctx, a, false);
  dispatch(ctx, [&](auto& ex) {
    if (const solve_schedule& schedule = plan->schedule; schedule.order.count > 0) {
      examine_diagonal(ex, schedule.order, callers_values(ex, schedule, native(a.whole.values)));
    }
    ex.synchronize();
  });
  return plan;
}

template <value T>
packed_triangle optimize_triangle(context& ctx, const triangle_view<T>& a) {
  packed_triangle result{analyse(ctx, a, true)};
  dispatch(ctx, [&](auto& ex) {
    result.values = std::make_shared<const triangle_values>(
        lay_out_checked(ex, result.plan->schedule, native(a.whole.values)));
  });
  return result;
}

template <value T>
void update_triangles(context& ctx, std::span<const prepared_triangle> triangles,
                      vector_view<const T> values) {
  dispatch(ctx, [&](auto& ex) {
    std::vector<buffer<std::byte>> fresh;
    for (const prepared_triangle& a : triangles) {
      const triangle_plan& plan = checked_plan(ctx, a);
      check_vector(ctx, "values", values,
                   static_cast<int64_t>(plan.arrays.back().bytes / sizeof(T)));
      fresh.push_back(lay_out_checked(ex, plan.schedule, native(values.data)));
    }
    for (std::size_t i = 0; i < fresh.size(); ++i) {
      ex.copy({fresh[i].data(), fresh[i].bytes(), ex.space()}, triangles[i].packed->laid_out.data(),
              ex.space());
    }
    ex.synchronize();
  });
}

template <value T>
void update_triangle(context& ctx, const prepared_triangle& a, vector_view<const T> values) {
  update_triangles(ctx, {&a, 1}, values);
}

#define INSTANTIATE(T)                                                                     \
  template std::shared_ptr<const triangle_plan> inspect_triangle(context&,                 \
                                                                 const triangle_view<T>&); \
  template packed_triangle optimize_triangle(context&, const triangle_view<T>&);           \
  template void update_triangles(context&, std::span<const prepared_triangle>,             \
                                 vector_view<const T>);                                    \
  template void update_triangle(context&, const prepared_triangle&, vector_view<const T>);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
