// Jacobi sweeps on a triangle D + N. It is kept as D and D^-1 N, so that a sweep is one product
// with an addend: x <- D^-1 b - (D^-1 N) x.
#include "portable/sweeps.hpp"

#include <cmath>
#include <stipple/sweeps.hpp>

#include "ops/products/operand.hpp"
#include "ops/triangular/checks.hpp"
#include "ops/validate.hpp"
#include "ops/vectors/operands.hpp"
#include "portable/edit/parts.hpp"
#include "portable/triangular/levels.hpp"

namespace stipple::detail {

struct sweep_plan {
  int device = executor::no_device;
  layout source;
  bool conjugate = false;
  bool has_pivots = false;
  /// Of op(A).
  bool lower = true;
  /// Of the whole of op(A), only where its values are.
  row_order whole;
  /// D and N, which map to entries of the whole.
  row_order diagonal;
  row_order rest;
  csr_tiles tiles;
  buffer<std::byte> pivots;
  buffer<std::byte> scaled_rest;
};

namespace {

template <class N>
N* values_in(const buffer<std::byte>& bytes) {
  return reinterpret_cast<N*>(bytes.data());
}

/// A call's scratch. Products gather only from here, where complex numbers are fully aligned.
template <class N>
struct workspace {
  workspace(executor& ex, int64_t rows) {
    const auto pitch = round_up<int64_t>(rows, cache_line);
    first = ex.scratch<N>(scratch_area::operand, 3 * pitch + 1);
    iterates = {first + pitch, first + 2 * pitch};
    product_factor = first + 3 * pitch;
  }

  /// The iterate that is not `current`.
  [[nodiscard]] N* after(const N* current) const {
    return iterates[current == iterates[0] ? 1 : 0];
  }

  N* first;
  std::array<N*, 2> iterates;
  N* product_factor;
};

/// One call on a prepared triangle that has rows.
template <class Executor, class N>
class sweep_run {
 public:
  sweep_run(Executor& ex, const sweep_plan& plan, factor<N> alpha, const N* b, N* x)
      : ex_(ex),
        plan_(plan),
        rows_(plan.source.rows),
        room_(ex, rows_),
        alpha_(alpha),
        b_(b),
        x_(x) {}

  void apply(int64_t sweeps) {
    N* current = sweeps == 1 ? x_ : room_.first;
    start(current);
    while (--sweeps > 0) {
      N* const next = sweeps == 1 ? x_ : room_.after(current);
      sweep(std::exchange(current, next), next);
    }
  }

  sweep_report solve(const sweep_options& options) {
    N* current = room_.first;
    start(current);
    const N* const weights = options.plain_residual ? values_in<N>(plan_.pivots) : nullptr;
    const auto change_from = [&](const N* before) {
      return awaited(ex_,
                     [&](result_slot to) {
                       fold_largest_change<Executor, N>(ex_, rows_, before, current, weights, to);
                     })
          .real();
    };
    const double size = change_from(nullptr);
    const double enough = std::max(options.tolerance * size, options.absolute_tolerance);
    sweep_report report{.converged = size == 0};
    const auto record = [&](double change) {
      ++report.sweeps;
      report.residual = change;
      report.converged = std::isfinite(change) && change <= enough;
      if (options.keep_history) {
        report.history.push_back(change);
      }
    };
    if (size != 0 && options.has_guess) {
      current = room_.iterates[0];
      copy(x_, current);
    } else if (size != 0) {
      record(size);
    }
    // Iterates may overflow on their way to a finite solution, since each row is written afresh.
    bool is_hopeless = !std::isfinite(size) && report.sweeps > 0;
    while (!report.converged && !is_hopeless &&
           report.sweeps < options.max_sweeps.value_or(rows_ + 1)) {
      const N* const before = std::exchange(current, room_.after(current));
      sweep(before, current);
      record(change_from(before));
      is_hopeless =
          !std::isfinite(size) || (!std::isfinite(report.residual) &&
                                   has_lasting_overflow(ex_, rows_, plan_.lower, before, current));
    }
    copy(current, x_);
    ex_.synchronize();
    return report;
  }

 private:
  void start(N* to) {
    start_sweeps(ex_, rows_, alpha_, b_, values_in<const N>(plan_.pivots), to,
                 room_.product_factor);
  }

  void sweep(const N* from, N* to) {
    const product<N, N> p{.alpha = {.address = room_.product_factor},
                          .beta = {N{1}},
                          .x = from,
                          .addend = room_.first,
                          .y = to,
                          .x_size = rows_,
                          .y_size = rows_};
    if (plan_.rest.pattern.stored == 0 || is_known_zero(ex_, alpha_)) {
      start_rows(ex_, p);
    } else {
      multiply_csr(ex_, plan_.rest.pattern, &plan_.tiles, values_in<N>(plan_.scaled_rest), p);
    }
  }

  void copy(const N* from, N* to) {
    ex_.copy({from, rows_ * sizeof(N), ex_.space()}, to, ex_.space());
  }

  Executor& ex_;
  const sweep_plan& plan_;
  int64_t rows_;
  workspace<N> room_;
  factor<N> alpha_;
  const N* b_;
  N* x_;
};

const sweep_plan& usable_plan(const context& ctx, const sweep_plan* plan) {
  check_not_null("the triangle, which was moved from,", plan);
  check_device(ctx, plan->device);
  return *plan;
}

/// Checks the operands, and calls use(sweep_run) unless there are no rows.
template <class T, class Use>
void with_run(context& ctx, const sweep_plan* given, const term_for<T, vector_view<const T>>& b,
              vector_view<T> x, const Use& use) {
  const sweep_plan& plan = usable_plan(ctx, given);
  check_vector(ctx, "b", b.operand, plan.source.rows);
  check_vector(ctx, "x", x, plan.source.rows);
  check_same_or_apart({"x", x}, {{"b", b.operand}});
  const auto alpha = factor_of<native_t<T>>("alpha", b.factor, "x", bytes_of(x));
  if (x.size > 0) {
    dispatch(ctx, [&](auto& ex) {
      use(sweep_run(ex, plan, alpha, native(b.operand.data), native(x.data)));
    });
  }
}

/// Changes nothing if it throws. Waits.
template <class Executor, class N>
void take_values(Executor& ex, const sweep_plan& plan, const N* values) {
  const triangle_source<N> from{plan.whole.values_from(values), plan.conjugate};
  if (plan.has_pivots) {
    if (const auto [row, problem] = first_bad_pivot(ex, plan.diagonal, from);
        row < plan.source.rows) {
      throw_pivot_fault(pivot_call::triangular_solve, problem, row + plan.source.base);
    }
  }
  divide_by_diagonal(ex, plan.diagonal, plan.rest, from, values_in<N>(plan.pivots),
                     values_in<N>(plan.scaled_rest));
  ex.synchronize();
}

template <class Executor>
void plan_pattern(Executor& ex, const pattern& a, bool transposed, std::size_t value_bytes,
                  sweep_plan& plan) {
  plan.whole = distinct_rows(ex, a, transposed != plan.source.by_columns);
  const row_order entries{std::exchange(plan.whole.pattern, {})};
  plan.rest = keep_region(
      ex, entries, plan.lower ? region{.highest_diagonal = -1} : region{.lowest_diagonal = 1});
  if (plan.has_pivots) {
    plan.diagonal = keep_region(ex, entries, {0, 0});
    plan.pivots = buffer<std::byte>(ex.allocate_bytes(plan.source.rows, value_bytes));
  }
  plan.whole.offsets = {};
  plan.whole.columns = {};
  plan.scaled_rest = buffer<std::byte>(ex.allocate_bytes(plan.rest.pattern.stored, value_bytes));
  if (plan.rest.pattern.stored > 0) {
    plan.tiles = plan_tiles(ex, plan.rest.pattern, value_bytes);
  }
}

void check_sweeps(const char* name, int64_t sweeps) {
  if (sweeps < 1) {
    fail(errc::invalid_argument, "{} is {}; it must be one or more", name, sweeps);
  }
}

void check_tolerance(const char* name, double tolerance) {
  if (!(tolerance >= 0)) {
    fail(errc::invalid_argument, "{} is {}; it must be zero or more", name, tolerance);
  }
}

}  // namespace

void check_sweep_output(const any_pattern& a, const void* values, std::size_t value_bytes,
                        const byte_range& x) {
  check_apart("x", x, check_header(a, values, value_bytes));
}

template <value T>
std::shared_ptr<const sweep_plan> sweeper<T>::prepare(context& ctx, const triangle_view<T>& a) {
  check_triangle(a);
  const pattern source = validated(ctx, a.whole, a.whole.values);
  auto plan = std::make_shared<sweep_plan>(ctx.state().device, layout_of(source), a.conjugated,
                                           a.diagonal == diagonal::stored,
                                           (a.part == triangle::lower) != a.transposed);
  dispatch(ctx, [&](auto& ex) {
    plan_pattern(ex, source, a.transposed, sizeof(T), *plan);
    take_values(ex, *plan, native(a.whole.values));
    const workspace<native_t<T>> reserved(ex, a.whole.rows);
  });
  return plan;
}

template <value T>
void sweeper<T>::update(context& ctx, const sweep_plan* plan, vector_view<const T> values) {
  check_vector(ctx, "values", values, usable_plan(ctx, plan).source.stored);
  dispatch(ctx, [&](auto& ex) { take_values(ex, *plan, native(values.data)); });
}

template <value T>
void sweeper<T>::apply(context& ctx, const sweep_plan* plan, int64_t sweeps, const right_side& b,
                       vector_view<T> x) {
  check_sweeps("sweeps", sweeps);
  with_run(ctx, plan, b, x, [&](auto run) { run.apply(sweeps); });
}

template <value T>
sweep_report sweeper<T>::solve(context& ctx, const sweep_plan* plan, const right_side& b,
                               vector_view<T> x, const sweep_options& options) {
  check_tolerance("tolerance", options.tolerance);
  check_tolerance("absolute_tolerance", options.absolute_tolerance);
  check_sweeps("max_sweeps", options.max_sweeps.value_or(1));
  sweep_report report{.converged = true};
  with_run(ctx, plan, b, x, [&](auto run) { report = run.solve(options); });
  return report;
}

#define INSTANTIATE(T) template struct sweeper<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
