// The second half of a sparse result, its plan, and the calls that make both halves.
#include "core/types.hpp"
#include "exec/dispatch.hpp"
#include "ops/checks.hpp"
#include "ops/combine/job.hpp"
#include "ops/owner.hpp"
#include "ops/products/operand.hpp"
#include "portable/convert/targets.hpp"

namespace stipple::detail {
namespace {

void write_indices(context& ctx, const combination_steps& steps) {
  if (steps.merge) {
    dispatch(ctx, [&](auto& ex) { write_merge_pattern(ex, *steps.merge, steps.merge_patterns()); });
  } else if (steps.product) {
    write_product_indices(ctx, steps);
  } else {
    write_empty_offsets(ctx, steps.c.pattern);
  }
}

int64_t gathered_values(const row_operand& a) { return a.gather ? a.gather->target_count : 0; }

/// How many values of room write_values needs.
template <class Executor>
int64_t room_for(Executor& ex, const combination_steps& steps) {
  return gathered_values(steps.a) + gathered_values(steps.b) +
         (steps.d ? gathered_values(*steps.d) + steps.ab.source_values : 0) +
         (steps.product && !steps.multiplies_blocks() ? product_room(ex, *steps.product) : 0);
}

template <class N>
struct source_values {
  factor<N> alpha;
  factor<N> beta;
  const N* a;
  const N* b;
  const N* d;
};

/// With `and_indices`, it writes the whole result.
template <class Executor, class N>
void write_values(context& ctx, Executor& ex, const combination_steps& steps,
                  const source_values<N>& from, N* c, N* room, bool and_indices) {
  const bool merges_entries = steps.merge && steps.c.grid.size() == 1 && steps.c.pattern.stored > 0;
  if (and_indices && !merges_entries) {
    write_indices(ctx, steps);
  }
  if (steps.c.pattern.stored == 0) {
    return;
  }
  const auto take = [&](int64_t count) { return std::exchange(room, room + count); };
  const auto in_order = [&](const row_operand& operand, const N* given) -> const N* {
    if (gathered_values(operand) == 0) {
      return given;
    }
    N* const gathered = take(gathered_values(operand));
    gather_values(ex, *operand.gather, given, gathered);
    return gathered;
  };
  combined_values<N> values{from.alpha,
                            from.beta,
                            in_order(steps.a, from.a),
                            in_order(steps.b, from.b),
                            steps.a.conjugated,
                            steps.b.conjugated,
                            steps.d ? take(steps.ab.source_values) : c};
  const N* const d = steps.d ? in_order(*steps.d, from.d) : nullptr;
  if (steps.product && steps.product->entries > 0) {
    combined_values<N> product = values;
    product.alpha = steps.d ? factor<N>{N{1}} : from.alpha;
    if (steps.multiplies_blocks()) {
      multiply_block_values(ex, steps.product_patterns(),
                            {steps.a.grid, steps.b.grid, steps.c.grid}, product);
    } else {
      write_product_values(ex, *steps.product, steps.product_patterns(), product, room);
    }
  }
  if (steps.d) {
    values = {from.alpha, from.beta, values.c, d, false, steps.d->conjugated, c};
  }
  const pattern_triple merged = steps.merge_patterns();
  if (merges_entries) {
    write_merge_values(ex, *steps.merge, values, and_indices ? &merged : nullptr);
  } else if (steps.merge) {
    merge_block_values(ex, merged,
                       {steps.merge_left().grid, steps.merge_right().grid, steps.c.grid}, values,
                       steps.kind == combining::entrywise_product);
  }
}

template <value T>
any_pattern write_result(context& ctx, const combination_job& job, const array_ranges& arrays) {
  using N = native_t<T>;
  const any_pattern target = pointing_to(job.target, arrays);
  const auto values_of = [&](std::size_t operand) {
    return static_cast<const N*>(job.source_arrays[operand].back().data);
  };
  const source_values<N> from{
      factor_of<N>("alpha", std::any_cast<scalar<T>>(job.alpha), "the result", arrays.back()),
      factor_of<N>("beta", std::any_cast<scalar<T>>(job.beta), "the result", arrays.back()),
      values_of(0), values_of(1), values_of(2)};
  combination_steps steps = job.steps;
  const csr_pattern listed = steps.c.pattern;
  const index_array offsets{target.offsets, target.wide_offsets};
  const index_array columns{target.columns, target.wide_indices};
  if (!steps.c.keeper) {
    steps.c.pattern.offsets = offsets;
    steps.c.pattern.columns = columns;
  }
  dispatch(ctx, [&](auto& ex) {
    if (steps.c.keeper && offsets.data != nullptr) {
      copy_indices(ex, listed.starts(), listed.rows + 1, writer_of(offsets, target.base));
      copy_indices(ex, {listed.columns}, listed.stored, writer_of(columns, target.base));
    }
    const auto room = ex.template allocate<N>(room_for(ex, steps));
    write_values(ctx, ex, steps, from, static_cast<N*>(const_cast<void*>(arrays.back().data)),
                 room.data(), !steps.c.keeper);
  });
  return target;
}

template <value T>
storage make_result(context& ctx, const combination_job& job) {
  const memory_pool::call_scope call(*ctx.state().pool);
  try {
    storage result = allocate_matrix(ctx, job.target, ranges_of(job.target, nullptr, sizeof(T)));
    write_result<T>(ctx, job, ranges_of(*result));
    plan_owner(ctx, *result, sizeof(T));
    if (!result->plan) {
      ctx.synchronize();
    }
    return result;
  } catch (const error& fault) {
    rethrow_with_size(fault, job.target, sizeof(T), "the result");
  }
}

template <value T>
combination_job count_terms(context& ctx, combining kind, const combined_terms<T, operand>& terms,
                            std::optional<any_format> target) {
  given_operands operands{check_operand(ctx, "A", terms.a, sizeof(T)),
                          check_operand(ctx, "B", terms.b, sizeof(T))};
  if (terms.d) {
    operands.push_back(check_operand(ctx, "D", *terms.d, sizeof(T)));
  }
  combination_job job = count_job(ctx, kind, std::move(operands), target, sizeof(T));
  job.alpha = terms.alpha;
  job.beta = terms.beta;
  return job;
}

const combination_job& checked(const context& ctx, const combination_job* job) {
  header_of(job);
  check_device(ctx, job->steps.device);
  return *job;
}

void drop_pattern(row_operand& a) {
  a.pattern.offsets = a.pattern.columns = {};
  a.keeper = nullptr;
}

/// Leaves the steps with copies of the patterns that their values need.
template <class Executor>
void make_independent(context& ctx, Executor& ex, combination_steps& steps, int64_t most_bytes) {
  const bool merges_blocks = steps.merge && steps.c.grid.size() > 1;
  if (merges_blocks || (steps.product && !steps.d)) {
    list_result(ctx, steps);
  }
  if (merges_blocks && steps.d) {
    keep_pattern(ex, *steps.d);
  }
  if (!merges_blocks && !steps.product) {
    return;
  }
  if (steps.product && !steps.multiplies_blocks()) {
    const pattern_triple patterns = steps.product_patterns();
    steps.product =
        plan_product_values(ex, steps.product, patterns, most_bytes - pattern_bytes(patterns));
    if (!steps.product->reads_patterns) {
      drop_pattern(steps.a);
      drop_pattern(steps.b);
      drop_pattern(steps.d ? steps.ab : steps.c);
      return;
    }
  }
  const bool is_square = share_arrays(steps.a.pattern, steps.b.pattern);
  keep_pattern(ex, steps.a);
  if (is_square) {
    steps.b.pattern = steps.a.pattern;
  } else {
    keep_pattern(ex, steps.b);
  }
}

}  // namespace

void list_result(context& ctx, combination_steps& steps) {
  if (!steps.c.keeper) {
    // Writing can fail, and must then leave no arrays that look listed.
    combination_steps listed = steps;
    listed.c = unwritten_rows(ctx.state(), steps.c.grid, steps.c.pattern.stored);
    write_indices(ctx, listed);
    steps.c = std::move(listed.c);
  }
}

void write_result_offsets(context& ctx, combination_steps steps, index_array offsets) {
  steps.c.pattern.offsets = offsets;
  steps.c.pattern.columns = {};
  write_indices(ctx, steps);
}

const any_pattern& header_of(const combination_job* job) {
  check_not_null("the counted result, which was moved from,", job);
  return job->target;
}

std::shared_ptr<const combination_steps> plan_values(context& ctx, const combination_job* job) {
  auto plan = std::make_shared<combination_steps>(checked(ctx, job).steps);
  const auto value_bytes = static_cast<int64_t>(job->value_bytes);
  try {
    dispatch(ctx, [&](auto& ex) {
      const auto result_bytes = static_cast<int64_t>(bytes_of(job->target, job->value_bytes));
      make_independent(ctx, ex, *plan, 2 * result_bytes - room_for(ex, *plan) * value_bytes);
      ex.template scratch<std::byte>(scratch_area::operand, room_for(ex, *plan) * value_bytes);
      ex.synchronize();
    });
  } catch (const error& fault) {
    rethrow_with_size(fault, job->target, job->value_bytes, "the result");
  }
  return plan;
}

template <value T>
storage combiner<T>::combine(context& ctx, combining kind, const matrices& terms,
                             std::optional<any_format> target) {
  const memory_pool::call_scope call(*ctx.state().pool);
  return make_result<T>(ctx, count_terms(ctx, kind, terms, target));
}

template <value T>
std::shared_ptr<const combination_job> combiner<T>::count(context& ctx, combining kind,
                                                          const matrices& terms,
                                                          std::optional<any_format> target) {
  const memory_pool::call_scope call(*ctx.state().pool);
  return std::make_shared<const combination_job>(count_terms(ctx, kind, terms, target));
}

template <value T>
any_pattern combiner<T>::fill(context& ctx, const combination_job* job,
                              const array_ranges& arrays) {
  check_arrays_for(ctx, checked(ctx, job).target, arrays, sizeof(T));
  for (std::size_t i = 0; i < array_count; ++i) {
    for (const array_ranges& source : job->source_arrays) {
      check_apart(array_names[i], arrays[i], source);
    }
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      check_apart(array_names[i], arrays[i], array_names[earlier], arrays[earlier]);
    }
  }
  const any_pattern result = write_result<T>(ctx, *job, arrays);
  ctx.synchronize();
  return result;
}

template <value T>
storage combiner<T>::make(context& ctx, const combination_job* job) {
  return make_result<T>(ctx, checked(ctx, job));
}

template <value T>
void combiner<T>::apply(context& ctx, const combination_steps* plan, const values& terms,
                        vector_view<T> result) {
  using N = native_t<T>;
  check_not_null("the plan, which was moved from,", plan);
  check_device(ctx, plan->device);
  if (plan->d.has_value() != terms.d.has_value()) {
    fail(errc::invalid_argument, "the product was counted {} an addend, and is applied {} one",
         plan->d ? "with" : "without", plan->d ? "without" : "with");
  }
  const byte_range output = bytes_of(result);
  check_vector(ctx, "the result's array of values", result, plan->c.source_values);
  const auto checked_values = [&](const char* name, vector_view<const T> given,
                                  const row_operand& operand) {
    check_vector(ctx, name, given, operand.source_values);
    check_apart("the result", output, name, bytes_of(given));
    return native(given.data);
  };
  const source_values<N> from{
      factor_of<N>("alpha", terms.alpha, "the result", output),
      factor_of<N>("beta", terms.beta, "the result", output),
      checked_values("A's array of values", terms.a, plan->a),
      checked_values("B's array of values", terms.b, plan->b),
      terms.d ? checked_values("D's array of values", *terms.d, *plan->d) : nullptr};
  dispatch(ctx, [&](auto& ex) {
    write_values(ctx, ex, *plan, from, native(result.data),
                 ex.template scratch<N>(scratch_area::operand, room_for(ex, *plan)), false);
  });
}

#define INSTANTIATE(T) template struct combiner<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
