// The numeric steps of a plan.
#include "core/types.hpp"
#include "exec/dispatch.hpp"
#include "ops/checks.hpp"
#include "ops/factor/analysis.hpp"
#include "portable/factor/results.hpp"
#include "portable/factor/sweeps.hpp"
#include "portable/gather.hpp"

namespace stipple::detail {
namespace {

/// The number in the precision of the matrix.
template <class R>
R checked_option(const char* name, double given, bool may_be_negative) {
  if (!(std::abs(given) <= std::numeric_limits<R>::max()) || (given < 0 && !may_be_negative)) {
    fail(errc::invalid_argument, "{} is {}; it must be finite{}", name, given,
         may_be_negative ? "" : " and not negative");
  }
  return static_cast<R>(given);
}

template <class T>
const factor_analysis& checked_arrays(const context& ctx, const factor_analysis* plan,
                                      vector_view<const T> values, vector_view<T> factors) {
  if (plan == nullptr) {
    fail(errc::invalid_argument, "the plan was moved from");
  }
  check_device(ctx, plan->device);
  check_vector(ctx, "values", values, plan->source.stored);
  check_vector(ctx, "factors", factors, plan->source.stored);
  check_apart("factors", bytes_of(factors), plan->arrays);
  if (factors.data != values.data) {
    check_apart("factors", bytes_of(factors), "values", bytes_of(values));
  }
  return *plan;
}

/// One numeric step's way from the caller's values to the caller's factors. Kernels work on the
/// listed entries, and never in the array that they read, so a failure loses nothing.
template <class T>
class numeric_route {
 public:
  numeric_route(const factor_analysis& plan, const T* values, T* factors)
      : plan_(plan), values_(values), factors_(factors) {}

  /// The values that `open` needs room for.
  [[nodiscard]] int64_t room() const {
    return plan_.value_count() * (!plan_.is_direct() ? 2 : values_ == factors_ ? 1 : 0);
  }

  factor_job<T> open(auto& ex, const pivot_rule<T>& rule, T* room) const {
    const int64_t count = plan_.value_count();
    factor_job<T> job{plan_.split.triangle(false), values_, this->room() > 0 ? room : factors_,
                      rule, ex.template scratch<pivot_tally>(scratch_area::counters, 1)};
    job.block = plan_.block;
    if (!plan_.is_direct()) {
      gather_values(ex, plan_.listed.values_from(values_), count, room + count);
      job.values = room + count;
    }
    return job;
  }

  void close(auto& ex, const factor_job<T>& job, pivot_report* report, fault_log log) const {
    const bool leaves_some = plan_.value_count() < plan_.source.stored;
    if (leaves_some && factors_ != values_) {
      ex.copy({values_, plan_.source.stored * sizeof(T), ex.space()}, factors_, ex.space());
    }
    if (job.factors != factors_) {
      put_back(ex, plan_.listed, job, factors_);
    }
    close_tally(ex, job.tally, plan_.call(), plan_.source.base, report, log);
  }

 private:
  const factor_analysis& plan_;
  const T* values_;
  T* factors_;
};

/// Calls write(report), and waits for that.
pivot_report awaited_report(cpu_executor& ex, const auto& write) {
  pivot_report report;
  write(&report);
  ex.synchronize();
  return report;
}

pivot_report awaited_report(cuda_executor& ex, const auto& write) {
  ex.refuse_capture();
  // The kernel writes to the host's memory itself, which saves a copy.
  auto* const report = new (ex.on_host().copied.data()) pivot_report;
  write(report);
  ex.synchronize();
  return *report;
}

template <class T>
void queue_rows(auto& ex, const factor_analysis& plan, const numeric_route<T>& route,
                const pivot_rule<T>& rule, double compensation, T* room, pivot_report* report,
                fault_log log) {
  factor_job<T> job = route.open(ex, rule, room);
  job.compensation = static_cast<real_t<T>>(compensation);
  if (plan.source.rows > 0) {
    eliminate(ex, plan.schedule, job);
  }
  route.close(ex, job, report, log);
}

}  // namespace

template <class T>
pivot_rule<T> rule_for(const pivot_options& options, bool cholesky) {
  using R = real_t<T>;
  pivot_rule<T> rule{
      .cholesky = cholesky,
      .shift = checked_option<R>("shift", options.shift, true),
      .absolute_shift = checked_option<R>("absolute_shift", options.absolute_shift, true),
      .boosts = options.boost.has_value(),
      .near_zero = checked_option<R>("near_zero", options.near_zero, false)};
  if (options.boost) {
    rule.boost_below = checked_option<R>("the boost's tolerance", options.boost->tolerance, false);
    const R real = checked_option<R>("the boost's value", options.boost->value.real(), !cholesky);
    const R imag = checked_option<R>("the boost's value", options.boost->value.imag(), true);
    if ((real == 0 && imag == 0) || (imag != 0 && (cholesky || !is_complex<T>))) {
      fail(errc::invalid_argument,
           "the boost's value must not be zero, and must be real but in a complex ILU");
    }
    rule.boost = T{real};
    if constexpr (is_complex<T>) {
      rule.boost.imag = imag;
    }
  }
  return rule;
}

template <class T>
pivot_report factor_now(context& ctx, const factor_analysis& plan, const T* values, T* factors,
                        const pivot_rule<T>& rule, double compensation) {
  const numeric_route route(plan, values, factors);
  return dispatch(ctx, [&](auto& ex) {
    if (values == factors) {
      // An earlier call's fault must be thrown while the values are still there.
      ex.synchronize();
    }
    const auto room = ex.template allocate<T>(route.room());
    return awaited_report(ex, [&](pivot_report* report) {
      queue_rows(ex, plan, route, rule, compensation, room.data(), report, ex.faults());
    });
  });
}

template <class T>
fixed_point_report sweep_now(context& ctx, const factor_analysis& plan, const T* values, T* factors,
                             const pivot_rule<T>& rule, const fixed_point_options& options) {
  checked_option<double>("the sweeps' tolerance", options.tolerance, false);
  if (options.max_sweeps < 1) {
    fail(errc::invalid_argument, "max_sweeps is {}; it must be positive", options.max_sweeps);
  }
  const numeric_route route(plan, values, factors);
  return dispatch(ctx, [&](auto& ex) {
    const auto room = ex.template allocate<T>(route.room());
    // Of its own, since a wait may throw an earlier call's fault before the counters are reset.
    const auto tally = ex.template allocate<pivot_tally>(1);
    factor_job<T> job = route.open(ex, rule, room.data());
    job.tally = tally.data();
    fixed_point_report report = seek_fixed_point(ex, job, plan.columns, options);
    report.pivots = awaited_report(
        ex, [&](pivot_report* pivots) { route.close(ex, job, pivots, ex.faults()); });
    return report;
  });
}

template <value T>
pivot_report factoriser<T>::factor(context& ctx, const factor_analysis* plan,
                                   vector_view<const T> values, vector_view<T> factors,
                                   const pivot_options& pivots) {
  const factor_analysis& checked = checked_arrays(ctx, plan, values, factors);
  return factor_now(ctx, checked, native(values.data), native(factors.data),
                    rule_for<native_t<T>>(pivots, checked.is_cholesky()));
}

template <value T>
void factoriser<T>::queue(context& ctx, const factor_analysis* plan, vector_view<const T> values,
                          vector_view<T> factors, const pivot_options& pivots,
                          pivot_report* report) {
  const factor_analysis& checked = checked_arrays(ctx, plan, values, factors);
  const auto rule = rule_for<native_t<T>>(pivots, checked.is_cholesky());
  const numeric_route route(checked, native(values.data), native(factors.data));
  dispatch(ctx, [&](auto& ex) {
    auto* const room = ex.template scratch<native_t<T>>(scratch_area::operand, route.room());
    queue_rows(ex, checked, route, rule, 0, room, report,
               report == nullptr ? ex.faults() : fault_log{});
  });
}

template <value T>
fixed_point_report factoriser<T>::sweep(context& ctx, const factor_analysis* plan,
                                        vector_view<const T> values, vector_view<T> factors,
                                        const fixed_point_options& sweeps,
                                        const pivot_options& pivots) {
  return sweep_now(ctx, checked_arrays(ctx, plan, values, factors), native(values.data),
                   native(factors.data), rule_for<native_t<T>>(pivots, false), sweeps);
}

#define INSTANTIATE_NATIVE(T)                                                            \
  template pivot_rule<T> rule_for(const pivot_options&, bool);                           \
  template pivot_report factor_now(context&, const factor_analysis&, const T*,           \
                                   std::add_pointer_t<T>, const pivot_rule<T>&, double); \
  template fixed_point_report sweep_now(context&, const factor_analysis&, const T*,      \
                                        std::add_pointer_t<T>, const pivot_rule<T>&,     \
                                        const fixed_point_options&);
STIPPLE_FOR_EACH_NATIVE_VALUE(INSTANTIATE_NATIVE)

#define INSTANTIATE(T) template struct factoriser<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
