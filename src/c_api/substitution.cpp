#include "c_api/substitution.hpp"

#include <stipple/combine.hpp>

#include "c_api/logging.hpp"
#include "c_api/operands.hpp"
#include "core/pivot_fault.hpp"
#include "exec/dispatch.hpp"
#include "portable/integers.hpp"

namespace stipple::detail::c_api {
namespace {

template <class Plan>
analysis<Plan>& slot_for(triangle_analyses<Plan>& slots, const named_triangle& a) {
  return slots[a.fill][3 * a.diagonal + (a.op - stipple_operation_none)];
}

template <class T>
triangle_view<T> triangle_in(const named_triangle& a, any_view<T> whole) {
  // Validation finds out whether COO is sorted.
  whole.sorted = false;
  return {whole, triangle_of(a.fill),
          a.diagonal == stipple_diag_type_unit ? diagonal::unit : diagonal::stored,
          a.op != stipple_operation_none, a.op == stipple_operation_conjugate_transpose};
}

class diverted_faults {
 public:
  /// A null record diverts nothing.
  diverted_faults(executor& ex, const pivot_record* to) : ex_(ex) {
    if (to != nullptr) {
      ex.diverted_faults = {to->words.data(), reinterpret_cast<int*>(to->words.data() + 1)};
    }
  }
  diverted_faults(const diverted_faults&) = delete;
  diverted_faults& operator=(const diverted_faults&) = delete;
  ~diverted_faults() { ex_.diverted_faults = {}; }

 private:
  executor& ex_;
};

void forget(executor& ex, pivot_record& record) {
  if (record.words.data() == nullptr) {
    record.words = ex.allocate<uint64_t>(2);
  }
  ex.clear(record.words.data(), record.words.bytes());
  record.was_reported = false;
}

void refuse_missing(int64_t row, pivots where) {
  if (row >= 0 && where == pivots::to_status) {
    throw_pivot_fault(pivot_call::triangular_solve, pivot_problem::missing, row);
  }
}

/// The same matrix, with a stored zero where it lacks its diagonal.
template <class T>
any_matrix<T> with_whole_diagonal(context& ctx, const stored& a) {
  const vector<int64_t> ramp(unchecked, ctx, a.rows + 1);
  const vector<T> zeros(ctx, a.rows);
  dispatch(ctx, [&](auto& ex) { write_ramp(ex, ramp.size(), writer_of(erase(ramp.data()))); });
  const csr_view<T, int64_t> nothing{a.rows,      a.rows,       a.rows, ramp.data(),
                                     ramp.data(), zeros.data(), 0,      a.space};
  return add(ctx, a.as<T>(), nothing);
}

/// Analyses unless that is done and may be kept. Waits if it does.
const analysis<triangle_plan>& analysis_for(context& ctx, const named_triangle& a,
                                            information& info, bool may_keep) {
  analysis<triangle_plan>& known = slot_for(info.triangles, a);
  if (!may_keep || !known.is_for(a.matrix)) {
    // An earlier call's bad pivot must not pass for a missing one.
    ctx.synchronize();
    // The values need not be set yet, so what they show is dropped.
    pivot_record ignored;
    forget(ctx.state(), ignored);
    const diverted_faults diversion(ctx.state(), &ignored);
    known = analysis<triangle_plan>::of(a.matrix, [&] {
      return with_value(a.matrix.type, [&]<class T> {
        return inspect_triangle(ctx, triangle_in(a, a.matrix.as<T>()));
      });
    });
  }
  info.latest_solves[a.fill] = {larger<int64_t>(a.matrix.block.rows, 1), a.matrix.base,
                                known.missing_row};
  return known;
}

/// Calls solve<T>(context, prepared_triangle).
template <class Solve>
void with_plan(call& c, const named_triangle& a, information& info, pivots where,
               const Solve& solve) {
  context& ctx = c.ready();
  const analysis<triangle_plan>& known = analysis_for(ctx, a, info, true);
  refuse_missing(known.missing_row, where);
  pivot_record& record = info.solve_pivots;
  if (where == pivots::to_query && (record.was_reported || record.words.data() == nullptr)) {
    forget(ctx.state(), record);
  }
  with_value(a.matrix.type, [&]<class T> {
    std::optional<any_matrix<T>> completed;
    std::shared_ptr<const triangle_plan> own_plan;
    prepared_triangle prepared{known.plan.get(), a.matrix.values};
    const diverted_faults diversion(ctx.state(), where == pivots::to_query ? &record : nullptr);
    if (!known.plan) {
      const any_view<T> whole = completed.emplace(with_whole_diagonal<T>(ctx, a.matrix)).view();
      own_plan = inspect_triangle(ctx, triangle_in(a, whole));
      prepared = {own_plan.get(), whole.values};
    }
    solve.template operator()<T>(ctx, prepared);
  });
}

}  // namespace

named_triangle::named_triangle(checks& c, const stored& a, const description& descr,
                               stipple_operation trans)
    : matrix(a), fill(descr.fill), diagonal(descr.diagonal), op(trans) {
  if (descr.type != stipple_matrix_type_general && descr.type != stipple_matrix_type_triangular) {
    c.complain(complaint::lacking, "{} must have the general or the triangular matrix type",
               c.name_of(&descr));
  }
  if (a.rows != a.cols) {
    c.complain(complaint::shape, "the matrix is {} x {}, and must be square", a.rows, a.cols);
  }
}

void analyse_triangle(call& c, const named_triangle& a, information& info,
                      stipple_analysis_policy policy, pivots where) {
  log_bench(c, "trsv/analysis", a.matrix);
  context& ctx = c.ready();
  const analysis<triangle_plan>& known =
      analysis_for(ctx, a, info, policy == stipple_analysis_policy_reuse);
  if (where == pivots::to_query) {
    forget(ctx.state(), info.solve_pivots);
    ctx.synchronize();
  }
  refuse_missing(known.missing_row, where);
}

void solve_with(call& c, const named_triangle& a, information& info, pivots where,
                coefficient alpha, const dense_array& b, const dense_array& x) {
  log_bench(c, a.matrix.format == format::bsr ? "trsv/bsr" : "trsv/inspected", a.matrix);
  with_plan(c, a, info, where, [&]<class T>(context& ctx, const prepared_triangle& plan) {
    solve_vector<T>(ctx, plan, {c.scalar_of<T>(alpha), b.as<const T>(c)}, x.as<T>(c));
  });
}

void solve_with(call& c, const named_triangle& a, information& info, pivots where,
                coefficient alpha, const operand& b, const operand& x) {
  log_bench(c, "trsm/16", a.matrix);
  with_plan(c, a, info, where, [&]<class T>(context& ctx, const prepared_triangle& plan) {
    solve_matrix<T>(ctx, plan, {c.scalar_of<T>(alpha), b}, x);
  });
}

int64_t first_bad_row(context& ctx, information& info) {
  pivot_record& record = info.solve_pivots;
  const uint64_t word = record.words.data() == nullptr ? 0 : ctx.state().read(record.words.data());
  record.was_reported = word != 0;
  const int64_t recorded = word == 0 ? -1 : fault_log::position_in(word);
  int64_t first = -1;
  for (const auto [block_rows, base, missing_row] : info.latest_solves) {
    if (block_rows > 0) {
      first = earlier_row(first, queried_row(earlier_row(missing_row, recorded), base, block_rows));
    }
  }
  return first;
}

void analyse_sweeps(call& c, const named_triangle& a, information& info, pivots where) {
  context& ctx = c.ready();
  ctx.synchronize();
  analysis<sweep_plan>& known = slot_for(info.sweeps, a);
  known = analysis<sweep_plan>::of(a.matrix, [&] {
    return with_value(a.matrix.type, [&]<class T> {
      // The caller's values need not be set yet.
      const vector<T> ones(ctx, lengths_of(a.matrix).values, T{1});
      return sweeper<T>::prepare(ctx, triangle_in<T>(a, {a.matrix, ones.data()}));
    });
  });
  info.bad_sweep_rows[a.fill] = known.missing_row;
  refuse_missing(known.missing_row, where);
}

void sweep_with(call& c, const named_triangle& a, information& info, pivots where,
                const sweep_control& control, coefficient alpha, const dense_array& b,
                const dense_array& x) {
  log_bench(c, "c/csritsv", a.matrix);
  context& ctx = c.ready();
  if (control.count < 0) {
    reject(complaint::size, "host_nmaxiter holds {}; it cannot be negative", control.count);
  }
  const analysis<sweep_plan>& known = slot_for(info.sweeps, a);
  if (!known.is_for(a.matrix)) {
    analyse_sweeps(c, a, info, where);
  }
  info.bad_sweep_rows[a.fill] = known.missing_row;
  refuse_missing(known.missing_row, where);
  if (!known.plan || control.count == 0) {
    return;
  }
  with_value(a.matrix.type, [&]<class T> {
    using R = real_t<native_t<T>>;
    ctx.synchronize();
    try {
      sweeper<T>::update(ctx, known.plan.get(), a.matrix.values_as<const T>());
    } catch (const error& fault) {
      if (fault.code() != errc::bad_pivot || where == pivots::to_status) {
        throw;
      }
      info.bad_sweep_rows[a.fill] = fault.row();
      return;
    }
    const bool may_stop = control.tolerance != nullptr;
    sweep_report report = sweeper<T>::solve(
        ctx, known.plan.get(), {c.scalar_of<T>(alpha), b.as<const T>(c)}, x.as<T>(c),
        {.absolute_tolerance = may_stop ? *static_cast<const R*>(control.tolerance) : 0,
         .max_sweeps = control.count,
         .has_guess = true,
         .keep_history = control.history != nullptr,
         .plain_residual = true});
    if (may_stop && report.converged) {
      control.count = static_cast<stipple_int>(report.sweeps);
    }
    if (control.history != nullptr) {
      // The sweeps that were left out would have changed nothing.
      report.history.resize(control.count, report.residual);
      std::ranges::copy(report.history, static_cast<R*>(control.history));
    }
  });
}

}  // namespace stipple::detail::c_api
