#include "ops/owner.hpp"

#include "ops/checks.hpp"
#include "ops/prepared.hpp"
#include "ops/validate.hpp"

namespace stipple::detail {
namespace {

storage describe(const context& ctx, any_pattern header, const array_ranges& arrays) {
  header.space = ctx.space();
  return std::make_unique<stored_matrix>(
      stored_matrix{pointing_to(header, arrays), lengths_of(header)});
}

void validate_owner(context& ctx, stored_matrix& a, const void* values) {
  const pattern found = validated(ctx, a.pattern, values);
  const auto* const coo = std::get_if<coo_pattern>(&found);
  a.pattern.sorted = coo != nullptr && coo->sorted;
}

}  // namespace

storage allocate_matrix(context& ctx, const any_pattern& header, const array_ranges& arrays) {
  storage result = describe(ctx, header, {});
  for (std::size_t i = 0; i < array_count; ++i) {
    result->arrays[i] = allocate(ctx, static_cast<int64_t>(arrays[i].bytes), 1);
  }
  result->pattern = pointing_to(result->pattern, ranges_of(*result));
  return result;
}

array_ranges ranges_of(const stored_matrix& a) {
  array_ranges ranges;
  for (std::size_t i = 0; i < array_count; ++i) {
    ranges[i] = {a.arrays[i].get(), a.arrays[i] ? a.arrays[i].get_deleter().bytes : 0,
                 a.pattern.space};
  }
  return ranges;
}

void plan_owner(context& ctx, stored_matrix& a, std::size_t value_bytes) {
  const pattern own = resolve(a.pattern);
  a.plan = has_plain_rows(own) || has_slots_to_plan(own)
               ? plan_product(ctx, a.pattern, own, value_bytes, false)
               : nullptr;
}

namespace {

/// The copy is in the memory of `home`, and `ctx` can reach both sides.
storage copy_between(context& ctx, context& home, const any_pattern& a, const void* values,
                     std::size_t value_bytes) {
  const array_ranges source = check_header(a, values, value_bytes);
  storage result = allocate_matrix(home, a, source);
  for (std::size_t i = 0; i < array_count; ++i) {
    copy(ctx, source[i], result->arrays[i].get(), source[i].bytes, home.space());
  }
  ctx.synchronize();
  validate_owner(home, *result, result->arrays.back().get());
  plan_owner(home, *result, value_bytes);
  return result;
}

}  // namespace

storage copy_matrix(context& ctx, const any_pattern& a, const void* values,
                    std::size_t value_bytes) {
  return copy_between(ctx, ctx, a, values, value_bytes);
}

storage copy_matrix_to_host(context& ctx, const any_pattern& a, const void* values,
                            std::size_t value_bytes) {
  context host = context::cpu(ctx.threads());
  return copy_between(ctx, host, a, values, value_bytes);
}

storage adopt_matrix(context& ctx, const any_pattern& header, const array_ranges& arrays,
                     std::size_t value_bytes, bool trusted) {
  check_arrays_for(ctx, header, arrays, value_bytes);
  storage result = describe(ctx, header, arrays);
  if (!trusted) {
    validate_owner(ctx, *result, arrays.back().data);
  }
  plan_owner(ctx, *result, value_bytes);
  return result;
}

}  // namespace stipple::detail
