#include "c_api/stages.hpp"

#include "c_api/logging.hpp"
#include "exec/dispatch.hpp"
#include "ops/owner.hpp"
#include "ops/validate.hpp"
#include "portable/integers.hpp"

namespace stipple::detail::c_api {
namespace {

/// What a count depends on, of a result's header.
any_pattern asked_by(const destination& to) {
  const any_pattern& h = to.header;
  return {.format = h.format,
          .wide_indices = h.wide_indices,
          .wide_offsets = h.wide_offsets,
          .block = h.block,
          .order = h.order,
          .base = h.base};
}

any_format format_in(const any_pattern& a) { return {a.format, a.wide_indices, a.wide_offsets}; }

counting_call running(call& c) {
  const memory_pool& pool = *c.ready().state().pool;
  return {&pool, pool.running_call()};
}

/// If the fill ran on the count's stream, freeing the count need not wait for the device.
template <class Counted>
void discard(call& c, std::shared_ptr<Counted>& used_up) {
  memory_pool& pool = *c.ready().state().pool;
  if (used_up->origin.pool == &pool) {
    const memory_pool::call_scope resumed(pool, used_up->origin.number);
    used_up = nullptr;
  }
}

void write_offsets_to(call& c, const destination& to, const any_pattern& counted,
                      index_reader offsets) {
  if (to.outer.data != nullptr && offsets.array.data != nullptr && counted.format != format::coo) {
    dispatch(c.ready(), [&](auto& ex) {
      copy_indices(ex, offsets, lengths_of(counted).offsets,
                   {to.outer.data, counted.wide_offsets, counted.base});
    });
  }
}

/// `offsets` are those of a count that the caller has not seen, if there is one.
void need_room(call& c, const destination& to, const any_pattern& counted,
               index_reader offsets = {}) {
  if (to.room && *to.room != count_in(counted)) {
    reject(complaint::value, "the result was counted to have {}, and now has {}", *to.room,
           count_in(counted));
  }
  if (to.has_offsets && to.outer.data != nullptr && offsets.array.data != nullptr) {
    const index_reader given{{to.outer.data, counted.wide_offsets}, counted.base};
    if (!dispatch(c.ready(), [&](auto& ex) {
          return are_equal(ex, given, offsets, lengths_of(counted).offsets);
        })) {
      reject(complaint::value, "{} does not hold the offsets that counting gives",
             c.name_at(to.outer.position));
    }
  }
}

/// The caller's arrays, but for offsets that must not be written.
class filled_arrays {
 public:
  filled_arrays(call& c, const destination& to, any_pattern counted, std::size_t value_bytes) {
    const array_lengths lengths = lengths_of(counted);
    const bool by_column = counted.format == format::csc || counted.format == format::bsc;
    if (counted.format == format::coo) {
      counted.row_indices = c.need(to.outer, lengths.row_indices);
    }
    counted.offsets = to.outer.data;
    (counted.format == format::interleaved_coo ? counted.indices
     : by_column                               ? counted.row_indices
                                               : counted.columns) =
        c.need(to.inner, counted.format == format::dense ? 0 : lengths.values);
    void* const values = c.need(to.values, value_bytes == 0 ? 0 : lengths.values);
    executor& ex = c.ready().state();
    if (lengths.offsets > 0 && (to.has_offsets || to.outer.data == nullptr)) {
      spare_offsets_ = ex.allocate_indices(lengths.offsets, counted.wide_offsets);
      counted.offsets = spare_offsets_.array().data;
    }
    ranges = ranges_of(counted, values, value_bytes);
  }

  array_ranges ranges;

 private:
  index_buffer spare_offsets_;
};

edit edit_for(selection chosen) {
  using enum selection::kind;
  if (chosen.rule == above) {
    return tolerance_edit{chosen.amount};
  }
  if (chosen.rule == percentage) {
    // Even zero drops the smallest entry.
    return percentage_edit{chosen.amount == 0 ? std::numeric_limits<double>::min() : chosen.amount};
  }
  return triangle_edit{chosen.rule == lower ? triangle::lower : triangle::upper,
                       static_cast<int64_t>(chosen.amount)};
}

bool looks_at_values(const conversion_source& from) {
  return from.selection.rule != selection::kind::all || from.matrix.format == format::dense;
}

conversion_slot counted_afresh(call& c, const conversion_source& from, const destination& to,
                               bool needs_offsets) {
  stored a = measured(c, from);
  // Validation finds out whether COO is sorted.
  a.sorted = false;
  context& ctx = c.ready();
  auto counted = std::make_shared<counted_conversion>(running(c), from, asked_by(to));
  const any_pattern& kind = to.header;
  // The caller allocates the result, so its padding is the caller's choice.
  convert_options options{
      .base = kind.base, .block = kind.block, .order = kind.order, .padding_limit = SIZE_MAX};
  with_value(looks_at_values(from) ? a.type : stipple_datatype_f32_r, [&]<class T> {
    any_view<T> view = a.as<T>();
    if (from.selection.rule == selection::kind::all) {
      options.width = kind.format == format::ell ? to.room : std::nullopt;
      // That route finds the offsets as it counts.
      options.repeats =
          needs_offsets && a.format == format::dense ? repeats::overwrite : repeats::keep;
      counted->job =
          count_job(ctx, view, validated(ctx, view, view.values), {format_in(kind), options});
      return;
    }
    if (a.format == format::dense) {
      options.zeros =
          from.selection.rule == selection::kind::percentage ? zeros::keep : zeros::drop;
      counted->listing =
          count_job(ctx, view, validated(ctx, view, view.values), {format_in(kind), options});
      counted->listed = make_result<T>(ctx, counted->listing);
      view = {counted->listed->pattern,
              static_cast<const T*>(counted->listed->arrays.back().get())};
    }
    counted->job = count_edit_job(ctx, view, edit_for(from.selection), {.base = kind.base});
  });
  if (kind.format == format::dense) {
    counted->job.target.pitch = kind.pitch;
  }
  return counted;
}

bool is_count_of(const counted_conversion& counted, const conversion_source& from,
                 const destination& to) {
  const stored& earlier = counted.from.matrix;
  return earlier == from.matrix && counted.from.selection == from.selection &&
         counted.asked == asked_by(to) && to.header.format != format::dense &&
         (!looks_at_values(from) ||
          (earlier.values == from.matrix.values && earlier.type == from.matrix.type));
}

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

int64_t count_in(const any_pattern& counted) {
  switch (counted.format) {
    case format::bsr:
    case format::bsc:
      return counted.blocks;
    case format::ell:
    case format::blocked_ell:
      return counted.width;
    default:
      return counted.nnz;
  }
}

destination destination_of(const call& c, const sparse_matrix_descr& descr) {
  const stored a = header_of(c, descr);
  const int position = c.position_of(&descr);
  const auto writable = [&](const void* data) { return array{const_cast<void*>(data), position}; };
  if (descr.owned) {
    reject(complaint::value, "{} owns its arrays, and cannot take a result", c.name_at(position));
  }
  return {.header = a,
          .outer = writable(a.format == format::coo ? a.row_indices : a.offsets),
          .inner = writable(a.format == format::interleaved_coo ? a.indices
                            : a.format == format::csc           ? a.row_indices
                                                                : a.columns),
          .values = writable(a.values),
          .room = count_in(a)};
}

conversion_source unmeasured_source(call& c, format kind, extents grid, const entry_arrays& arrays,
                                    int base, block_shape block) {
  return {.matrix = kind == format::bsr ? blocks(c, kind, grid, 0, block, arrays, base)
                                        : entries(c, kind, grid, 0, arrays, base),
          .unmeasured = arrays};
}

stored measured(call& c, const conversion_source& from) {
  stored a = from.matrix;
  c.pass();
  const int64_t offsets = from.unmeasured ? lengths_of(a).offsets : 0;
  if (offsets > 1) {
    const int64_t count = c.ready().state().read({a.offsets}, offsets - 1) - a.base;
    if (count < 0) {
      reject(complaint::value, "{} ends below its base",
             c.name_at(from.unmeasured->outer.position));
    }
    (a.format == format::bsr ? a.blocks : a.nnz) = count;
    c.need(from.unmeasured->values, count);
    c.need(from.unmeasured->inner, count);
  }
  c.pass();
  return a;
}

any_pattern count_conversion(call& c, conversion_slot& slot, const conversion_source& from,
                             const destination& to) {
  c.pass();
  slot = nullptr;
  slot = counted_afresh(c, from, to, true);
  write_offsets_to(c, to, slot->job.target, counted_offsets(slot->job));
  return slot->job.target;
}

void fill_conversion(call& c, conversion_slot& slot, const conversion_source& from,
                     const destination& to, stipple_action action) {
  c.pass();
  const bool is_counted = slot && is_count_of(*slot, from, to);
  conversion_slot counted;
  // Any fill from these arrays ends the time in which their pattern had to stay as it was.
  if (is_counted || (slot && slot->from.matrix == from.matrix &&
                     slot->from.matrix.values == from.matrix.values)) {
    counted = std::move(slot);
  }
  if (!is_counted) {
    counted = counted_afresh(c, from, to, false);
  }
  conversion_job& job = counted->job;
  if (from.unmeasured) {
    c.need(from.unmeasured->values, layout_of(job.source).stored);
  }
  need_room(c, to, job.target, is_counted ? index_reader{} : counted_offsets(job));
  if (action == stipple_action_symbolic) {
    write_indices(c.ready(), job, filled_arrays(c, to, job.target, 0).ranges);
    discard(c, counted);
    return;
  }
  with_value(from.matrix.type, [&]<class T> {
    if (counted->listed && is_counted) {
      converter<T>::fill(c.ready(), &counted->listing, ranges_of(*counted->listed));
    } else if (!counted->listed) {
      job.source_arrays.back() = {from.matrix.values, layout_of(job.source).stored * sizeof(T),
                                  c.space()};
    }
    converter<T>::fill(c.ready(), &job, filled_arrays(c, to, job.target, sizeof(T)).ranges);
  });
  discard(c, counted);
}

void count_typed(call& c, const conversion_source& from, int64_t rows, const any_pattern& header,
                 array offsets, result total) {
  c.need(offsets, rows);
  const any_pattern counted = count_conversion(c, c.handle().conversion, from, {header, offsets});
  c.write(total, static_cast<stipple_int>(count_in(counted)));
}

void fill_typed(call& c, const char* bench_case, const conversion_source& from, int64_t rows,
                const any_pattern& header, const entry_arrays& to) {
  c.need(to.outer, rows);
  log_bench(c, bench_case, from.matrix);
  fill_conversion(c, c.handle().conversion, from, {header, to.outer, to.inner, to.values, true});
}

void count_lengths(call& c, const conversion_source& from, const any_pattern& header, int64_t lines,
                   array lengths, result total) {
  const index_writer to{c.need(lengths, lines)};
  conversion_slot& slot = c.handle().conversion;
  const any_pattern counted = count_conversion(c, slot, from, {header});
  dispatch(c.ready(), [&](auto& ex) { write_lengths(ex, counted_offsets(slot->job), lines, to); });
  c.write(total, static_cast<stipple_int>(counted.nnz));
}

void fill_by_lengths(call& c, const char* bench_case, const conversion_source& from,
                     const any_pattern& header, int64_t lines, array lengths,
                     const entry_arrays& to) {
  const index_reader given{{c.need(lengths, lines)}};
  c.need(to.outer, header.format == format::coo ? 0 : lines);
  log_bench(c, bench_case, from.matrix);
  const int64_t room =
      dispatch(c.ready(), [&](auto& ex) { return sum_of_indices(ex, given, lines); });
  fill_conversion(c, c.handle().conversion, from,
                  {header, to.outer, to.inner, to.values, false, room});
}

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
