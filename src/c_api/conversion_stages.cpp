#include "c_api/conversion_stages.hpp"

#include "c_api/logging.hpp"
#include "exec/dispatch.hpp"
#include "ops/owner.hpp"
#include "ops/validate.hpp"
#include "portable/integers.hpp"

namespace stipple::detail::c_api {
namespace {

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

}  // namespace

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
  c.ready().synchronize();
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

}  // namespace stipple::detail::c_api
