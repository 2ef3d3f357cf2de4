// The owner of incomplete factors. Whatever found their pattern, new values are factored on it as
// by ILU(0) or IC(0).
#include <stipple/edit.hpp>

#include "core/types.hpp"
#include "exec/dispatch.hpp"
#include "ops/checks.hpp"
#include "ops/factor/analysis.hpp"
#include "ops/factor/outline.hpp"
#include "ops/triangular/plan.hpp"
#include "ops/validate.hpp"
#include "portable/factor/results.hpp"

namespace stipple {
namespace detail {
namespace {

struct method_terms {
  factor_method numeric = factor_method::lu;
  double compensation = 0;
  fixed_point_options sweeps;
};

method_terms checked_terms(const incomplete_method& method) {
  if (const auto* const levels = std::get_if<ilu>(&method)) {
    if (levels->level < 0 || !(levels->modified >= 0 && levels->modified <= 1)) {
      fail(errc::invalid_argument,
           "ilu: level is {} and modified is {}; the one must not be negative, and the other must "
           "be from 0 to 1",
           levels->level, levels->modified);
    }
    return {.compensation = levels->modified};
  }
  if (const auto* const limits = std::get_if<ilut>(&method)) {
    if (limits->fill < 0 || !(limits->threshold >= 0 && std::isfinite(limits->threshold))) {
      fail(errc::invalid_argument,
           "ilut: threshold is {} and fill is {}; both must be finite and not negative",
           limits->threshold, limits->fill);
    }
    return {};
  }
  if (const auto* const iterative = std::get_if<iterative_ilu0>(&method)) {
    return {.numeric = factor_method::sweeps, .sweeps = iterative->sweeps};
  }
  return {factor_method::cholesky};
}

}  // namespace

template <value T>
struct factor_state {
  using N = native_t<T>;

  factor_state(context& ctx, const any_view<T>& a, const incomplete_method& method,
               const factor_options& options) {
    const method_terms terms = checked_terms(method);
    plan.method = terms.numeric;
    compensation = terms.compensation;
    sweeps = terms.sweeps;
    rule = rule_for<N>(options.pivots, plan.is_cholesky());
    checked_system(ctx, a, a.values, plan.method, is_complex<T>);
    const pattern source = validated(ctx, a, a.values);
    dispatch(ctx, [&](auto& ex) {
      const row_order listed = distinct_rows(ex, source, layout_of(source).by_columns);
      if (plan.is_cholesky()) {
        check_has_lower(ctx, a, listed.pattern);
      }
      const bool is_factored = find_outline(ctx, listed, native(a.values), method, a.base);
      outline.gather.source_count = layout_of(source).stored;
      analyse(ctx, a.base);
      if (!is_factored) {
        values = factored(ctx, a.values, report);
      }
      prepare_solves(ctx, options);
    });
  }

  [[nodiscard]] int64_t count() const { return outline.rows.pattern.stored; }

  /// L and U together, with the given values.
  [[nodiscard]] any_view<T> combined(const vector<T>& entries) const {
    const csr_pattern& a = outline.rows.pattern;
    return {{.wide_indices = a.columns.wide,
             .wide_offsets = a.offsets.wide,
             .rows = a.rows,
             .cols = a.rows,
             .nnz = a.stored,
             .space = entries.space(),
             .offsets = a.offsets.data,
             .columns = a.columns.data},
            entries.data()};
  }

  vector<T> factored(context& ctx, const T* source, fixed_point_report& outcome) const {
    vector<T> entries(unchecked, ctx, count());
    dispatch(ctx, [&](auto& ex) {
      gather_values(ex, outline.gather, native(source), native(entries.data()));
    });
    if (plan.device == ctx.state().device) {
      return factored_here(ctx, entries, outcome);
    }
    context host = context::cpu(ctx.threads());
    vector<T> on_host(unchecked, host, count());
    stipple::copy(ctx, entries, on_host);
    stipple::copy(ctx, factored_here(host, on_host, outcome), entries);
    return entries;
  }

  factor_outline outline;
  /// On the outline's rows, or on a copy of them on the host.
  factor_analysis plan;
  pivot_rule<N> rule;
  double compensation = 0;
  fixed_point_options sweeps;
  vector<T> values;
  fixed_point_report report;
  std::vector<triangle_pair<T>> pairs;
  /// For each way of applying, one of the pairs or -1.
  std::array<int, 3> pair_for{0, -1, -1};

 private:
  /// Returns whether that has found the values too.
  bool find_outline(context& ctx, const row_order& listed, const N* source,
                    const incomplete_method& method, int base) {
    const auto* const levels = std::get_if<ilu>(&method);
    const auto* const limits = std::get_if<ilut>(&method);
    if (limits == nullptr && (levels == nullptr || levels->level == 0)) {
      outline = outline_of(ctx, listed, plan.is_cholesky());
      return false;
    }
    const host_rows on_host = rows_on_host(ctx, listed.pattern);
    if (levels != nullptr) {
      outline = outline_of(ctx, listed, on_host, fill_to_level(on_host, levels->level));
      return false;
    }
    vector<N> entries(unchecked, ctx, listed.pattern.stored);
    dispatch(ctx, [&](auto& ex) {
      gather_values(ex, listed.values_from(source), entries.size(), entries.data());
    });
    host_factors<N> found =
        factor_by_threshold(on_host, to_host(ctx, entries).data(), *limits, rule);
    context host = context::cpu(1);
    close_tally(static_cast<cpu_executor&>(host.state()), &found.tally, plan.call(), base,
                &report.pivots, host.state().faults());
    host.synchronize();
    outline = outline_of(ctx, listed, on_host, found.pattern);
    values = {ctx, vector_view{reinterpret_cast<const T*>(found.values.data()), count()}};
    return true;
  }

  void analyse(context& ctx, int base) {
    plan.source = outline.rows.pattern;
    plan.source.base = base;
    if (compensation == 0 || ctx.space() == memory::host) {
      plan.listed.pattern = outline.rows.pattern;
      analyse_rows(ctx, plan);
      return;
    }
    context host = context::cpu(ctx.threads());
    plan.listed = rows_in(host, rows_on_host(ctx, outline.rows.pattern));
    analyse_rows(host, plan);
  }

  vector<T> factored_here(context& ctx, const vector<T>& entries,
                          fixed_point_report& outcome) const {
    vector<T> result(unchecked, ctx, count());
    const N* const from = native(entries.data());
    N* const to = native(result.data());
    outcome =
        plan.method == factor_method::sweeps
            ? sweep_now(ctx, plan, from, to, rule, sweeps)
            : fixed_point_report{true, {}, factor_now(ctx, plan, from, to, rule, compensation)};
    return result;
  }

  void prepare_solves(context& ctx, const factor_options& options) {
    const bool cholesky = plan.is_cholesky();
    const auto l = lower(combined(values), cholesky ? diagonal::stored : diagonal::unit);
    const auto u = cholesky ? adjoint(l) : upper(combined(values));
    const auto add = [&](const triangle_view<T>& first, const triangle_view<T>& second) {
      pairs.push_back({optimize(ctx, first), optimize(ctx, second)});
      return static_cast<int>(pairs.size()) - 1;
    };
    auto& [plain, for_transpose, for_adjoint] = pair_for;
    plain = add(l, u);
    if (cholesky) {
      for_adjoint = plain;
    } else if (options.adjoint || (options.transpose && !is_complex<T>)) {
      for_adjoint = add(adjoint(u), adjoint(l));
    }
    if (!is_complex<T>) {
      for_transpose = for_adjoint;
    } else if (options.transpose) {
      for_transpose = add(transposed(u), transposed(l));
    }
  }
};

}  // namespace detail

template <value T>
incomplete_factors<T>::incomplete_factors(context& ctx, const any_view<T>& a,
                                          const incomplete_method& method,
                                          const factor_options& options) {
  try {
    state_ = std::make_unique<detail::factor_state<T>>(ctx, a, method, options);
  } catch (const std::bad_alloc&) {
    detail::fail(errc::out_of_memory, "the fill of the factors does not fit in the host's memory");
  }
}

template <value T>
incomplete_factors<T>::incomplete_factors(incomplete_factors&&) noexcept = default;

template <value T>
incomplete_factors<T>& incomplete_factors<T>::operator=(incomplete_factors&&) noexcept = default;

template <value T>
incomplete_factors<T>::~incomplete_factors() = default;

template <value T>
detail::factor_state<T>& incomplete_factors<T>::state() const {
  if (!state_) {
    detail::fail(errc::invalid_argument, "the factors were moved from");
  }
  return *state_;
}

template <value T>
std::int64_t incomplete_factors<T>::rows() const {
  return state().plan.source.rows;
}

template <value T>
std::int64_t incomplete_factors<T>::nnz() const {
  return state().count();
}

template <value T>
std::size_t incomplete_factors<T>::bytes() const {
  const auto& own = state();
  std::size_t total = detail::bytes_of(&own.plan) + detail::bytes_of(own.outline.rows) +
                      own.outline.gather.sources.storage.bytes() +
                      own.outline.gather.runs.storage.bytes() + own.count() * sizeof(T);
  for (const auto& [first, second] : own.pairs) {
    total += first.bytes() + second.bytes();
  }
  return total;
}

template <value T>
const pivot_report& incomplete_factors<T>::pivots() const {
  return state().report.pivots;
}

template <value T>
const fixed_point_report& incomplete_factors<T>::sweeps() const {
  return state().report;
}

template <value T>
any_matrix<T> incomplete_factors<T>::lower(context& ctx) const {
  const auto& own = state();
  detail::check_device(ctx, own.outline.gather.device);
  any_matrix<T> result = extract_triangle(ctx, own.combined(own.values), triangle::lower, 0,
                                          {.base = own.plan.source.base});
  if (!own.plan.is_cholesky()) {
    const any_view<T> l = result.view();
    detail::dispatch(ctx, [&](auto& ex) {
      detail::end_rows_with_one(ex, {{l.offsets, l.wide_offsets}, l.base}, l.rows,
                                detail::native(result.values().data));
      ex.synchronize();
    });
  }
  return result;
}

template <value T>
any_matrix<T> incomplete_factors<T>::upper(context& ctx) const {
  const auto& own = state();
  detail::check_device(ctx, own.outline.gather.device);
  any_view<T> whole = own.combined(own.values);
  if (own.plan.is_cholesky()) {
    whole.structure = structure::hermitian_lower;
  }
  return extract_triangle(ctx, whole, triangle::upper, 0, {.base = own.plan.source.base});
}

template <value T>
const detail::triangle_pair<T>& incomplete_factors<T>::triangles(detail::applied way) const {
  const int pair = state().pair_for[std::to_underlying(way)];
  if (pair < 0) {
    detail::fail(errc::invalid_argument, "the factors were made without the option `{}`",
                 way == detail::applied::adjoint ? "adjoint" : "transpose");
  }
  return state_->pairs[pair];
}

template <value T>
void incomplete_factors<T>::update(context& ctx, vector_view<const T> values) {
  auto& own = state();
  detail::check_device(ctx, own.outline.gather.device);
  detail::check_vector(ctx, "values", values, own.outline.gather.source_count);
  detail::dispatch(ctx, [&](auto& ex) {
    fixed_point_report outcome;
    const vector<T> fresh = own.factored(ctx, values.data, outcome);
    std::vector<detail::prepared_triangle> triangles;
    for (const auto& [first, second] : own.pairs) {
      triangles.push_back(first.prepared());
      triangles.push_back(second.prepared());
    }
    detail::update_triangles(ctx, triangles, fresh.view());
    copy(ctx, fresh, own.values);
    ex.synchronize();
    own.report = std::move(outcome);
  });
}

#define INSTANTIATE(T) template class incomplete_factors<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple
