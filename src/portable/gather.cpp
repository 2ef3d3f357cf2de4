#include "portable/gather.hpp"

#include "exec/parallel.hpp"

namespace stipple::detail {
namespace {

/// A negative source gives zero.
template <class T>
void gather_terms(this_executor& ex, value_source<T> from, int64_t count, T* to) {
  const index_reader sources{from.map.sources};
  if (from.map.has_changes || sources.array.data == nullptr || from.values == nullptr) {
    for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) {
      to[i] = sources.array.data != nullptr && sources[i] < 0 ? T{} : from[i];
    });
    return;
  }
  for_each(ex, count,
           staged{[=] STIPPLE_WORKER(int64_t i) -> T {
                    const T value = from.values[larger<int64_t>(sources[i], 0)];
                    return sources[i] < 0 ? T{} : value;
                  },
                  [=] STIPPLE_WORKER(int64_t i, T value) { to[i] = value; }});
}

/// Whether most of a sample have no source near their own among the next ones.
bool is_scattered(this_executor& ex, index_reader sources, int64_t count) {
  constexpr int64_t samples = 1024;
  constexpr int64_t followers = 128;
  constexpr int64_t near = 4096;
  const int64_t step = (count - followers) / samples;
  return 2 * total(ex, samples,
                   [=] STIPPLE_WORKER(int64_t sample) -> int64_t {
                     const int64_t own = sources[sample * step];
                     bool is_alone = own >= 0;
                     for (int64_t i = 1; i <= followers; ++i) {
                       is_alone &= !is_inside(sources[sample * step + i] - own, -near, 2 * near);
                     }
                     return is_alone ? 1 : 0;
                   }) >
         samples;
}

}  // namespace

template <class Executor>
void localize(Executor& ex, value_gather& plan, std::size_t value_bytes) {
  constexpr int64_t cached_source_bytes = 64 << 20;
  constexpr int window_bits = 19;
  const auto count =
      static_cast<int64_t>(plan.sources.storage.bytes() / index_bytes(plan.sources.wide));
  const auto bytes = static_cast<int64_t>(value_bytes);
  const index_reader sources = plan.sources.reader();
  if (Executor::is_serial || plan.has_changes || count > narrow_max ||
      smaller(count, plan.source_count) * bytes < cached_source_bytes ||
      !is_scattered(ex, sources, count)) {
    return;
  }
  index_buffer windows = ex.allocate_indices(count, false);
  index_buffer terms = ex.allocate_indices(count, false);
  const index_writer window = windows.writer();
  const index_writer term = terms.writer();
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) {
    window.set(i, larger<int64_t>(sources[i], 0) >> window_bits);
    term.set(i, i);
  });
  sort_by_key(ex, windows, terms, count,
              bit_width(static_cast<uint32_t>(plan.source_count >> window_bits)));
  plan.first_pass = ex.allocate_indices(count, plan.sources.wide);
  plan.first_count = count;
  const index_reader sorted = terms.reader();
  const index_writer first = plan.first_pass.writer();
  const index_writer second = plan.sources.writer();
  for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) {
    first.set(i, sources[sorted[i]]);
    second.set(sorted[i], i);
  });
  ex.template scratch<std::byte>(scratch_area::operand, count * bytes);
  ex.synchronize();
}

template <class Executor>
value_gather plan_gather(Executor& ex, const row_order& rows, index_buffer placed, int64_t count) {
  value_gather plan{
      .device = ex.device, .target_count = count, .has_changes = rows.map.has_changes};
  const index_reader entries = placed.reader();
  const index_reader sources{rows.map.sources};
  const index_reader runs = rows.runs.reader();
  if (runs.array.data != nullptr) {
    const run_starts terms = lay_out(ex, count, [=] STIPPLE_WORKER(int64_t i) {
      return entries[i] < 0 ? 0 : runs[entries[i] + 1] - runs[entries[i]];
    });
    plan.runs = ex.indices_up_to(terms.total, count + 1);
    plan.sources = ex.allocate_indices(terms.total, sources.array.wide || runs.array.wide);
    const index_reader starts = terms.offsets.reader();
    const index_writer to_runs = plan.runs.writer();
    const index_writer to = plan.sources.writer();
    for_each(ex, count + 1, [=] STIPPLE_WORKER(int64_t i) { to_runs.set(i, starts[i]); });
    for_each_in_rows(ex, starts, count, terms.total, [=] STIPPLE_WORKER(int64_t i, int64_t term) {
      const int64_t listed = runs[entries[i]] + term - starts[i];
      to.set(term, sources.array.data == nullptr ? listed : sources[listed]);
    });
  } else if (sources.array.data != nullptr) {
    plan.sources = ex.allocate_indices(count, sources.array.wide);
    const index_writer to = plan.sources.writer();
    for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) {
      to.set(i, entries[i] < 0 ? -1 : sources[entries[i]]);
    });
  } else {
    plan.sources = std::move(placed);
  }
  ex.synchronize();
  return plan;
}

template <class Executor, class T>
void gather_values(Executor& ex, const value_gather& plan, const T* from, T* to) {
  if (plan.first_count > 0) {
    T* const by_window = ex.template scratch<T>(scratch_area::operand, plan.first_count);
    gather_terms<T>(ex, {from, {plan.first_pass.array()}}, plan.first_count, by_window);
    from = by_window;
  }
  const value_source<T> terms{from, {plan.sources.array(), plan.has_changes}};
  if (plan.runs.array().data != nullptr) {
    gather_values(ex, summed_source<T>{terms, plan.runs.array()}, plan.target_count, to);
    return;
  }
  gather_terms(ex, terms, plan.target_count, to);
}

template <class Executor, class T>
void gather_values(Executor& ex, summed_source<T> from, int64_t count, T* to) {
  if (from.runs.data == nullptr) {
    gather_terms(ex, from.terms, count, to);
  } else {
    for_each(ex, count, [=] STIPPLE_WORKER(int64_t i) { to[i] = from[i]; });
  }
}

template value_gather plan_gather(this_executor&, const row_order&, index_buffer, int64_t);
template void localize(this_executor&, value_gather&, std::size_t);
#define INSTANTIATE(T)                                                       \
  template void gather_values(this_executor&, const value_gather&, const T*, \
                              std::add_pointer_t<T>);                        \
  template void gather_values(this_executor&, summed_source<T>, int64_t, std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
