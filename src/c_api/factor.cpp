// Incomplete factorisations.
#include "c_api/logging.hpp"
#include "c_api/substitution.hpp"

namespace stipple::detail::c_api {
namespace {

constexpr auto lu = factor_method::lu;
constexpr auto cholesky = factor_method::cholesky;

template <factor_method Method>
auto& of_method(auto& pair) {
  return pair[std::to_underlying(Method)];
}

struct csr_system {
  using parts = sequence<size, size, const description&, entry_arrays>;

  size m;
  size nnz;
  const description& descr;
  entry_arrays arrays;

  stored check(call& c) const { return csr(c, {m, m}, nnz, arrays, general_base(c, descr)); }
};

struct bsr_system {
  using parts =
      sequence<stipple_direction, size, size, const description&, entry_arrays, positive_size>;

  stipple_direction dir;
  size mb;
  size nnzb;
  const description& descr;
  entry_arrays arrays;
  positive_size side;

  stored check(call& c) const {
    return bsr(c, dir, {mb, mb}, nnzb, {side, side}, arrays, general_base(c, descr));
  }
};

analysis<factor_analysis> analyse_factors(context& ctx, const stored& a, factor_method method) {
  // An earlier call's bad pivot must not pass for a missing one.
  ctx.synchronize();
  return analysis<factor_analysis>::of(a, [&] {
    return with_value(a.type,
                      [&]<class T> { return factoriser<T>::analyse(ctx, a.as<T>(), method); });
  });
}

void clear_report(context& ctx, buffer<pivot_report>& report) {
  if (report.data() == nullptr) {
    report = ctx.state().allocate<pivot_report>(1);
  }
  const pivot_report clean;
  ctx.state().copy({&clean, sizeof clean}, report.data(), ctx.space());
}

void log_factor_bench(const call& c, const stored& a, factor_method method, const char* stage) {
  if (c.handle().logs(stipple_layer_mode_log_bench)) {
    log_bench(c, formatted("{}/{}{}", method == lu ? "ilu0" : "ic0", name_of(a.format), stage), a);
  }
}

template <class System>
void factor_buffer_size(call& c, System given, const information& /*info*/, std::size_t& bytes) {
  given.check(c);
  c.answer_buffer_size(bytes);
}

template <factor_method Method, class System>
void plan_factors(call& c, System given, analysis_arguments to) {
  const stored a = given.check(c);
  log_factor_bench(c, a, Method, "");
  context& ctx = c.ready();
  auto& known = of_method<Method>(to.info.factors);
  if (to.policy == stipple_analysis_policy_force || !known.is_for(a)) {
    known = analyse_factors(ctx, a, Method);
  }
  clear_report(ctx, of_method<Method>(to.info.factor_reports));
}

template <factor_method Method, class System>
void factor_in_place(call& c, System given, information& info, stipple_solve_policy /*policy*/,
                     unused /*buffer*/) {
  const stored a = given.check(c);
  log_factor_bench(c, a, Method, "-numeric");
  context& ctx = c.ready();
  auto& known = of_method<Method>(info.factors);
  auto& report = of_method<Method>(info.factor_reports);
  if (!known.is_for(a) || report.data() == nullptr) {
    plan_factors<Method>(c, given, {info, stipple_analysis_policy_reuse});
  }
  if (known.plan) {
    const factor_settings& settings = of_method<Method>(info.settings);
    with_value(a.type, [&]<class T> {
      factoriser<T>::queue(ctx, known.plan.get(), a.values_as<const T>(), a.values_as<T>(),
                           {.boost = settings.boost, .near_zero = larger(settings.near_zero, 0.0)},
                           report.data());
    });
  }
}

/// Waits.
template <factor_method Method>
pivot_report pivots_found(context& ctx, const information& info) {
  const auto& known = of_method<Method>(info.factors);
  const pivot_report* const report = of_method<Method>(info.factor_reports).data();
  const pivot_report found = report == nullptr ? pivot_report{} : ctx.state().read(report);
  const auto queried = [&](int64_t row) {
    return queried_row(row, known.pattern.base, known.pattern.block.rows);
  };
  return {queried(earlier_row(known.missing_row, found.bad_row)), queried(found.near_zero_row)};
}

template <factor_method Method>
void zero_pivot(call& c, const information& info, result position) {
  answer_pivot_query(c, position, [&] { return pivots_found<Method>(c.ready(), info).bad_row; });
}

template <factor_method Method>
void singular_pivot(call& c, const information& info, result position) {
  const pivot_report found = pivots_found<Method>(c.ready(), info);
  c.write(position, static_cast<stipple_int>(earlier_row(found.bad_row, found.near_zero_row)));
}

template <factor_method Method>
void set_tolerance(call& /*c*/, information& info, double tolerance) {
  if (!std::isfinite(tolerance)) {
    reject(complaint::value, "tolerance is {}; it must be finite", tolerance);
  }
  of_method<Method>(info.settings).near_zero = tolerance;
}

template <factor_method Method>
void get_tolerance(call& /*c*/, const information& info, double& tolerance) {
  tolerance = of_method<Method>(info.settings).near_zero;
}

template <factor_method Method>
void clear_factors(call& /*c*/, information& info) {
  of_method<Method>(info.factors) = {};
  of_method<Method>(info.factor_reports) = {};
}

constexpr auto csrilu0_buffer_size = factor_buffer_size<csr_system>;
constexpr auto csrilu0_analysis = plan_factors<lu, csr_system>;
constexpr auto csrilu0 = factor_in_place<lu, csr_system>;
constexpr auto csrilu0_zero_pivot = zero_pivot<lu>;
constexpr auto csrilu0_singular_pivot = singular_pivot<lu>;
constexpr auto csrilu0_set_tolerance = set_tolerance<lu>;
constexpr auto csrilu0_get_tolerance = get_tolerance<lu>;
constexpr auto csrilu0_clear = clear_factors<lu>;

constexpr auto csric0_buffer_size = factor_buffer_size<csr_system>;
constexpr auto csric0_analysis = plan_factors<cholesky, csr_system>;
constexpr auto csric0 = factor_in_place<cholesky, csr_system>;
constexpr auto csric0_zero_pivot = zero_pivot<cholesky>;
constexpr auto csric0_singular_pivot = singular_pivot<cholesky>;
constexpr auto csric0_set_tolerance = set_tolerance<cholesky>;
constexpr auto csric0_get_tolerance = get_tolerance<cholesky>;
constexpr auto csric0_clear = clear_factors<cholesky>;

constexpr auto bsrilu0_buffer_size = factor_buffer_size<bsr_system>;
constexpr auto bsrilu0_analysis = plan_factors<lu, bsr_system>;
constexpr auto bsrilu0 = factor_in_place<lu, bsr_system>;
constexpr auto bsrilu0_zero_pivot = zero_pivot<lu>;
constexpr auto bsrilu0_clear = clear_factors<lu>;

constexpr auto bsric0_buffer_size = factor_buffer_size<bsr_system>;
constexpr auto bsric0_analysis = plan_factors<cholesky, bsr_system>;
constexpr auto bsric0 = factor_in_place<cholesky, bsr_system>;
constexpr auto bsric0_zero_pivot = zero_pivot<cholesky>;
constexpr auto bsric0_clear = clear_factors<cholesky>;

/// With a value type of its own, the routine has no letter and its tolerance is a double.
template <stipple_datatype Own = no_datatype>
void set_boost(call& c, information& info, int enables, maybe<const std::byte> tolerance,
               maybe<const std::byte> value) {
  std::optional<pivot_boost> boost;
  if (enables != 0) {
    const coefficient below{&c.need(tolerance)};
    const coefficient to{&c.need(value)};
    constexpr bool has_letter = Own == no_datatype;
    boost = with_value(has_letter ? c.type() : Own, [&]<class T> {
      using R = std::conditional_t<has_letter, real_t<native_t<T>>, double>;
      return pivot_boost{c.read<R>(below), c.read<T>(to)};
    });
  }
  of_method<lu>(info.settings).boost = boost;
}

constexpr auto csrilu0_numeric_boost = set_boost<>;
constexpr auto bsrilu0_numeric_boost = set_boost<>;
constexpr auto dscsrilu0_numeric_boost = set_boost<stipple_datatype_f32_r>;
constexpr auto dsbsrilu0_numeric_boost = set_boost<stipple_datatype_f32_r>;
constexpr auto dccsrilu0_numeric_boost = set_boost<stipple_datatype_f32_c>;
constexpr auto dcbsrilu0_numeric_boost = set_boost<stipple_datatype_f32_c>;

/// The arguments that both of the first stages of sweeps begin with.
struct swept_pattern {
  using parts = sequence<stipple_itilu0_alg, int, size, size, size, index_arrays,
                         stipple_index_base, stipple_datatype>;

  stipple_itilu0_alg alg;
  int options;
  size most_sweeps;
  size m;
  size nnz;
  index_arrays arrays;
  stipple_index_base base;
  stipple_datatype type;

  stored check(call& c) const {
    stored a = csr(c, {m, m}, nnz, arrays, base);
    a.type = type;
    if (!is_value_type(type)) {
      c.complain(complaint::lacking, "datatype is {}, and must be one of floats or doubles",
                 int{type});
    }
    check_options(c, options);
    return a;
  }

  static void check_options(checks& c, int options) {
    if (options < 0 || options >= 2 * stipple_itilu0_option_coo_format) {
      c.complain(complaint::enumerator, "option is {}, which is no sum of its enumerators",
                 options);
    }
  }
};

void csritilu0_buffer_size(call& c, swept_pattern given, std::size_t& bytes) {
  given.check(c);
  c.answer_buffer_size(bytes);
}

const factor_analysis* plan_of_sweeps(call& c, const stored& a, bool afresh) {
  context& ctx = c.ready();
  analysis<factor_analysis>& known = c.handle().swept.plan;
  if (afresh || !known.is_for(a)) {
    known = analyse_factors(ctx, a, factor_method::sweeps);
  }
  if (!known.plan) {
    throw failure(stipple_status_zero_pivot,
                  formatted("row {} stores no diagonal entry", known.missing_row));
  }
  return known.plan.get();
}

void csritilu0_preprocess(call& c, swept_pattern given, std::size_t /*bytes*/, unused /*buffer*/) {
  plan_of_sweeps(c, given.check(c), true);
}

void csritilu0_compute(call& c, stipple_itilu0_alg alg, int options, stipple_int& sweeps,
                       double tolerance, size m, size nnz, array offsets, array columns,
                       array values, array factors, stipple_index_base base, std::size_t /*bytes*/,
                       unused /*buffer*/) {
  swept_pattern::check_options(c, options);
  const stored a = csr(c, {m, m}, nnz, {values, offsets, columns}, base);
  const dense_array to = vector_in(c, factors, nnz);
  log_bench(c, "c/csritilu0", a);
  const factor_analysis* const plan = plan_of_sweeps(c, a, false);
  const bool may_stop = (options & stipple_itilu0_option_stopping_criteria) != 0;
  fixed_point_report report = with_value(a.type, [&]<class T> {
    return factoriser<T>::sweep(
        c.ready(), plan, a.values_as<const T>(), to.as<T>(c),
        {may_stop ? tolerance : 0, sweeps,
         alg == stipple_itilu0_alg_async_inplace || alg == stipple_itilu0_alg_async_split},
        {});
  });
  if (may_stop && report.converged) {
    sweeps = smaller(sweeps, static_cast<stipple_int>(report.residuals.size()));
  }
  report.residuals.resize(sweeps, report.residuals.empty() ? 0 : report.residuals.back());
  c.handle().swept.residuals = std::move(report.residuals);
  c.handle().swept.options = options;
}

void csritilu0_history(call& c, stipple_itilu0_alg /*alg*/, stipple_int& sweeps, std::byte& data,
                       std::size_t /*bytes*/, unused /*buffer*/) {
  const auto& [plan, residuals, options] = c.handle().swept;
  sweeps = static_cast<stipple_int>(residuals.size());
  with_real(c.type(), [&]<class R> {
    auto* const first = reinterpret_cast<R*>(&data);
    if ((options & stipple_itilu0_option_compute_nrm_correction) != 0) {
      std::ranges::copy(residuals, first);
    }
    if ((options & stipple_itilu0_option_compute_nrm_residual) != 0) {
      std::ranges::copy(residuals, first + residuals.size());
    }
  });
}

}  // namespace
}  // namespace stipple::detail::c_api

#include "c_api/factor_entries.inc"
