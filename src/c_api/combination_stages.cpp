#include "c_api/combination_stages.hpp"

#include "c_api/logging.hpp"
#include "exec/dispatch.hpp"
#include "portable/convert/targets.hpp"

namespace stipple::detail::c_api {
namespace {

combination_slot counted_afresh(call& c, const formula& f, const destination& to) {
  context& ctx = c.ready();
  given_operands operands;
  for (const auto& [term, name] : std::views::zip(f.terms, std::array{"A", "B", "D"})) {
    operands.push_back(check_operand(ctx, name, term.matrix.under(term.op), 1));
  }
  auto counted = std::make_shared<counted_combination>(
      running(c), f.kind, f.terms, asked_by(to),
      count_job(ctx, f.kind, std::move(operands), format_in(to.header), sizeof(double)));
  counted->job.target.base = counted->job.steps.c.pattern.base = to.header.base;
  return counted;
}

/// Leaves in the slot a count of this formula, which fits the caller's arrays.
counted_combination& count_for_fill(call& c, combination_slot& slot, const formula& f,
                                    const destination& to, bool needs_job) {
  c.pass();
  const bool is_counted = slot && slot->kind == f.kind && slot->terms == f.terms &&
                          slot->asked == asked_by(to) && (!needs_job || !slot->plan);
  if (is_counted) {
    need_room(c, to, slot->job.target);
  } else {
    slot = nullptr;
    combination_slot fresh = counted_afresh(c, f, to);
    list_result(c.ready(), fresh->job.steps);
    need_room(c, to, fresh->job.target, fresh->job.steps.c.pattern.starts());
    slot = std::move(fresh);
  }
  return *slot;
}

/// The plan has all that it needs, so the job keeps only its header.
void make_plan(context& ctx, counted_combination& counted, stipple_datatype type) {
  counted.job.value_bytes = type == no_datatype ? sizeof(double) : bytes_of(type);
  counted.plan = plan_values(ctx, &counted.job);
  counted.job.steps = {};
}

}  // namespace

any_pattern count_combination(call& c, combination_slot& slot, const formula& f,
                              const destination& to) {
  c.pass();
  slot = nullptr;
  combination_slot fresh = counted_afresh(c, f, to);
  if (to.outer.data != nullptr) {
    write_result_offsets(c.ready(), fresh->job.steps,
                         {to.outer.data, fresh->job.target.wide_offsets});
  }
  slot = std::move(fresh);
  return slot->job.target;
}

void fill_combination(call& c, combination_slot& slot, const formula& f, const destination& to) {
  const stored& first = f.terms[0].matrix;
  log_bench(c, f.kind == combining::sum ? "add" : "spgemm", first);
  combination_job& job = count_for_fill(c, slot, f, to, true).job;
  combination_slot used_up = std::move(slot);
  with_value(first.type, [&]<class T> {
    for (const auto& [arrays, term] : std::views::zip(job.source_arrays, f.terms)) {
      arrays.back() = detail::bytes_of(term.matrix.template values_as<T>());
    }
    job.alpha = c.scalar_of<T>(f.alpha);
    job.beta = f.beta.address == nullptr ? scalar<T>{} : c.scalar_of<T>(f.beta);
    combiner<T>::fill(c.ready(), &job, filled_arrays(c, to, job.target, sizeof(T)).ranges);
  });
  discard(c, used_up);
}

void fill_symbolic(call& c, combination_slot& slot, const formula& f, const destination& to) {
  counted_combination& counted = count_for_fill(c, slot, f, to, true);
  list_result(c.ready(), counted.job.steps);
  const csr_pattern listed = counted.job.steps.c.pattern;
  const any_pattern& target = counted.job.target;
  const index_writer columns{c.need(to.inner, listed.stored), target.wide_indices, target.base};
  dispatch(c.ready(),
           [&](auto& ex) { copy_indices(ex, {listed.columns}, listed.stored, columns); });
  if (!to.has_offsets) {
    write_offsets_to(c, to, target, listed.starts());
  }
  make_plan(c.ready(), counted, f.terms[0].matrix.type);
}

void fill_numeric(call& c, combination_slot& slot, const formula& f, const destination& to) {
  const stored& first = f.terms[0].matrix;
  log_bench(c, "spgemm-reuse", first);
  counted_combination& counted = count_for_fill(c, slot, f, to, false);
  const int64_t length = lengths_of(counted.job.target).values;
  const dense_array values{c.need(to.values, length), length};
  context& ctx = c.ready();
  if (!counted.plan) {
    make_plan(ctx, counted, first.type);
  }
  with_value(first.type, [&]<class T> {
    const auto values_of = [&](int term) { return f.terms[term].matrix.values_as<const T>(); };
    combiner<T>::apply(ctx, counted.plan.get(),
                       {c.scalar_of<T>(f.alpha), values_of(0), values_of(1),
                        f.beta.address == nullptr ? scalar<T>{} : c.scalar_of<T>(f.beta),
                        f.terms.size() > 2 ? std::optional(values_of(2)) : std::nullopt},
                       values.as<T>(c));
  });
}

}  // namespace stipple::detail::c_api
