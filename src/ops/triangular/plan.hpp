// What `inspect` and `optimize` keep of a triangle.
#pragma once

#include <stipple/triangular.hpp>

#include "ops/checks.hpp"
#include "portable/triangular/schedule.hpp"

namespace stipple::detail {

struct triangle_plan {
  int device = executor::no_device;
  bool conjugated = false;
  /// The source's, without its values' address.
  array_ranges arrays;
  solve_schedule schedule;
};

struct triangle_values {
  buffer<std::byte> laid_out;
};

/// Checks that the plan exists, and lives where the context works.
const triangle_plan& checked_plan(const context& ctx, const prepared_triangle& a);

/// Gives new values to optimized triangles of one source: to all, or if it throws, to none. Waits.
template <value T>
void update_triangles(context& ctx, std::span<const prepared_triangle> triangles,
                      vector_view<const T> values);

/// The caller's values where they are, or else laid out in scratch.
template <class Executor, class T>
solve_values<T> callers_values(Executor& ex, const solve_schedule& schedule, const T* values) {
  if (schedule.is_anchored()) {
    return schedule.values_from(values, false);
  }
  T* const laid_out = ex.template scratch<T>(scratch_area::operand, schedule.value_count());
  lay_out_values(ex, schedule, values, laid_out);
  return schedule.values_from<T>(laid_out, true);
}

}  // namespace stipple::detail
