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

}  // namespace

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
#define INSTANTIATE(T)                                                       \
  template void gather_values(this_executor&, const value_gather&, const T*, \
                              std::add_pointer_t<T>);                        \
  template void gather_values(this_executor&, summed_source<T>, int64_t, std::add_pointer_t<T>);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE)

}  // namespace stipple::detail
