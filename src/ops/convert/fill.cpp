// The second half of a conversion, and the calls that make both halves.
#include <algorithm>

#include "exec/dispatch.hpp"
#include "ops/checks.hpp"
#include "ops/convert/job.hpp"
#include "ops/owner.hpp"

namespace stipple::detail {
namespace {

template <class Executor, class Target, class Mover>
void write_by_route(Executor& ex, const conversion_job& job, const Target& to, Mover mover) {
  const csr_pattern& rows = job.rows.pattern;
  if constexpr (std::is_same_v<Target, block_pattern>) {
    write_target(ex,
                 job.route == route::blocks ? std::get<block_pattern>(job.source) : as_blocks(rows),
                 job.outline, to, mover);
  } else if constexpr (std::is_same_v<Target, csr_pattern>) {
    if (job.route == route::slots) {
      write_target(ex, std::get<ell_pattern>(job.source), job.outline, to, mover);
    } else if (job.route == route::blocks) {
      write_target(ex, std::get<block_pattern>(job.source), job.outline, to, mover);
    } else if (job.route == route::transposed_rows) {
      transpose(ex, rows, to, mover);
    } else {
      write_target(ex, rows, to, mover);
    }
  } else if constexpr (std::is_same_v<Target, coo_pattern> ||
                       std::is_same_v<Target, dense_pattern>) {
    write_target(ex, rows, to, mover);
  } else {
    write_target(ex, rows, job.outline, to, mover);
  }
}

template <class Mover>
void write_arrays(context& ctx, const conversion_job& job, const any_pattern& target, Mover mover) {
  const pattern to = resolve(target);
  // Offsets that were left out are the only array of a matrix without rows.
  if (target.offsets == nullptr && lengths_of(target).offsets > 0) {
    return;
  }
  dispatch(ctx, [&](auto& ex) {
    std::visit([&](const auto& format) { write_by_route(ex, job, format, mover); }, to);
  });
}

template <value T>
any_pattern write_result(context& ctx, const conversion_job& job, const array_ranges& arrays) {
  using N = native_t<T>;
  const any_pattern target = pointing_to(job.target, arrays);
  value_mover<N> mover{static_cast<const N*>(job.source_arrays.back().data),
                       static_cast<N*>(const_cast<void*>(arrays.back().data))};
  dispatch(ctx, [&](auto& ex) {
    const pattern to = resolve(target);
    const bool in_order = job.route == route::rows && (std::holds_alternative<csr_pattern>(to) ||
                                                       std::holds_alternative<coo_pattern>(to));
    const bool gathers =
        job.rows.map.sources.data != nullptr || job.rows.runs.array().data != nullptr;
    const auto listed = ex.template allocate<N>(gathers && !in_order ? job.rows.pattern.stored : 0);
    if (gathers) {
      N* const gathered = in_order ? mover.to : listed.data();
      gather_values(ex, job.rows.values_from(mover.from), job.rows.pattern.stored, gathered);
      mover.from = gathered;
    }
    write_arrays(ctx, job, target, mover);
  });
  return target;
}

index_buffer write_positions(context& ctx, const conversion_job& job, const any_pattern& target) {
  const int64_t most = larger(layout_of(job.source).stored, job.rows.pattern.stored);
  index_buffer placed = ctx.state().indices_up_to(most, lengths_of(target).values);
  write_arrays(ctx, job, target, position_mover{placed.writer()});
  ctx.synchronize();
  return placed;
}

const conversion_job& checked(const context& ctx, const conversion_job* job) {
  header_of(job);
  check_device(ctx, job->device);
  return *job;
}

bool can_take_result(const stored_matrix& target, const conversion_job& job) {
  const auto is_apart = [&](const byte_range& array) {
    return std::ranges::none_of(job.source_arrays,
                                [&](const byte_range& input) { return overlap(array, input); });
  };
  const array_ranges arrays = ranges_of(target);
  return target.pattern.space == job.target.space &&
         std::ranges::equal(arrays, ranges_of(job.target, nullptr, job.value_bytes), {},
                            &byte_range::bytes, &byte_range::bytes) &&
         std::ranges::all_of(arrays, is_apart);
}

}  // namespace

template <value T>
storage make_result(context& ctx, const conversion_job& job) {
  storage result = allocate_matrix(ctx, job.target, ranges_of(job.target, nullptr, sizeof(T)));
  write_result<T>(ctx, job, ranges_of(*result));
  ctx.synchronize();
  plan_owner(ctx, *result, sizeof(T));
  return result;
}

index_reader counted_offsets(const conversion_job& job) {
  if (job.route == route::transposed_rows) {
    return {};
  }
  return job.outline.offsets.array().data != nullptr ? job.outline.offsets.reader()
                                                     : job.rows.pattern.starts();
}

void write_indices(context& ctx, const conversion_job& job, const array_ranges& arrays) {
  write_positions(ctx, job, pointing_to(job.target, arrays));
}

index_buffer place_values(context& ctx, const conversion_job& job) {
  if (job.drops_zeros) {
    fail(errc::invalid_argument,
         "a conversion that drops zeros has no plan for other values; count it with zeros::keep");
  }
  const storage indices = allocate_matrix(ctx, job.target, ranges_of(job.target, nullptr, 0));
  return write_positions(ctx, job, indices->pattern);
}

const any_pattern& header_of(const conversion_job* job) {
  check_not_null("the conversion, which was moved from,", job);
  return job->target;
}

std::shared_ptr<const value_gather> plan_values(context& ctx, const conversion_job* job) {
  return dispatch(ctx, [&](auto& ex) {
    index_buffer placed = place_values(ctx, checked(ctx, job));
    value_gather plan =
        plan_gather(ex, job->rows, std::move(placed), lengths_of(job->target).values);
    plan.source_count = layout_of(job->source).stored;
    return std::make_shared<const value_gather>(std::move(plan));
  });
}

template <value T>
storage converter<T>::convert(context& ctx, const any_view<T>& a, any_format target,
                              const convert_options& options) {
  const memory_pool::call_scope call(*ctx.state().pool);
  return make_result<T>(ctx, count_job(ctx, a, {target, options}));
}

template <value T>
void converter<T>::convert_into(context& ctx, const any_view<T>& a, storage& target,
                                convert_options options) {
  check_not_null("the target, which was moved from,", target.get());
  const any_pattern& kind = target->pattern;
  options.base = kind.base;
  options.block = kind.block;
  options.slice_rows = kind.slice_rows;
  options.order = kind.order;
  if (kind.format == format::hyb && !options.width) {
    options.width = kind.width;
  }
  const memory_pool::call_scope call(*ctx.state().pool);
  const conversion_job job = count_job(
      ctx, a,
      {{kind.format, kind.wide_indices, kind.wide_offsets}, options, kind.width, kind.pitch});
  if (can_take_result(*target, job)) {
    target->plan = nullptr;
    target->pattern = write_result<T>(ctx, job, ranges_of(*target));
    ctx.synchronize();
    plan_owner(ctx, *target, sizeof(T));
  } else {
    target = make_result<T>(ctx, job);
  }
}

template <value T>
std::shared_ptr<const conversion_job> converter<T>::count(context& ctx, const any_view<T>& a,
                                                          any_format target,
                                                          const convert_options& options) {
  return std::make_shared<const conversion_job>(count_job(ctx, a, {target, options}));
}

template <value T>
any_pattern converter<T>::fill(context& ctx, const conversion_job* job,
                               const array_ranges& arrays) {
  check_arrays_for(ctx, checked(ctx, job).target, arrays, sizeof(T));
  for (std::size_t i = 0; i < array_count; ++i) {
    check_apart(array_names[i], arrays[i], job->source_arrays);
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      check_apart(array_names[i], arrays[i], array_names[earlier], arrays[earlier]);
    }
  }
  return write_result<T>(ctx, *job, arrays);
}

template <value T>
storage converter<T>::make(context& ctx, const conversion_job* job) {
  return make_result<T>(ctx, checked(ctx, job));
}

template <value T>
void converter<T>::gather(context& ctx, const value_gather* plan, vector_view<const T> from,
                          vector_view<T> to) {
  check_not_null("the plan, which was moved from,", plan);
  check_device(ctx, plan->device);
  check_vector(ctx, "the array of new values", from, plan->source_count);
  check_vector(ctx, "the target's array of values", to, plan->target_count);
  check_apart("the target", bytes_of(to), "the new values", bytes_of(from));
  dispatch(ctx, [&](auto& ex) {
    gather_values(ex, *plan, from.size == 0 ? nullptr : native(from.data), native(to.data));
  });
}

#define INSTANTIATE(T)          \
  template struct converter<T>; \
  template storage make_result<T>(context&, const conversion_job&);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
