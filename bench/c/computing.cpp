// Routines with a dense result, or that work in place.
#include "c/operands.hpp"

namespace stipple::bench {
namespace {

constexpr auto as_is = stipple_operation_none;
constexpr auto from_zero = stipple_index_base_zero;
constexpr auto by_rows = stipple_direction_row;
constexpr auto doubles = stipple_datatype_f64_r;
constexpr auto any_policy = stipple_solve_policy_auto;
constexpr int panel_width = 4;

/// Every other element of a vector of the matrix's size.
sparse_vector_view<double> every_other(c_operands& o, bool is_result = false) {
  std::vector<int> indices(o.n / 2);
  std::ranges::generate(indices, [next = -2]() mutable { return next += 2; });
  return {o.n,
          o.n / 2,
          o.keep(vector<int>(o.ctx, indices)).data(),
          (is_result ? o.result(o.n / 2) : o.input(o.n / 2)).data,
          0,
          o.ctx.space(),
          true};
}

dense_span<double> columns_in(vector_view<double> cells, std::int64_t rows) {
  return {rows, cells.size / rows, order::by_column, 0, cells.data, cells.space};
}

twin_calls axpyi_calls(c_operands& o) {
  const auto x = every_other(o);
  const auto y = o.result(o.n);
  return {
      [=, &o] {
        check(stipple_daxpyi(o.handle, o.n / 2, &o.one, x.values, x.indices, y.data, from_zero));
      },
      [=, &o] { add(o.ctx, x, y, y); }};
}

twin_calls doti_calls(c_operands& o) {
  const auto x = every_other(o);
  const auto y = o.input(o.n);
  double* const sum = o.result(1).data;
  check(stipple_set_pointer_mode(o.handle, stipple_pointer_mode_device));
  return {[=, &o] {
            check(stipple_ddoti(o.handle, o.n / 2, x.values, x.indices, y.data, sum, from_zero));
          },
          [=, &o] { dot(o.ctx, x, y, +sum); }};
}

twin_calls gthr_calls(c_operands& o) {
  const auto x = every_other(o, true);
  const auto y = o.input(o.n);
  return {
      [=, &o] { check(stipple_dgthr(o.handle, o.n / 2, y.data, x.values, x.indices, from_zero)); },
      [=, &o] { gather(o.ctx, y, x); }};
}

twin_calls gthrz_calls(c_operands& o) {
  const auto x = every_other(o);
  const auto y = o.result(o.n);
  return {
      [=, &o] { check(stipple_dgthrz(o.handle, o.n / 2, y.data, x.values, x.indices, from_zero)); },
      [=, &o] { gather_and_zero(o.ctx, y, x); }};
}

twin_calls sctr_calls(c_operands& o) {
  const auto x = every_other(o);
  const auto y = o.result(o.n);
  return {
      [=, &o] { check(stipple_dsctr(o.handle, o.n / 2, x.values, x.indices, y.data, from_zero)); },
      [=, &o] { scatter(o.ctx, x, y); }};
}

twin_calls roti_calls(c_operands& o) {
  const auto x = every_other(o, true);
  const auto y = o.result(o.n);
  return {[=, &o] {
            check(stipple_droti(o.handle, o.n / 2, x.values, x.indices, y.data, &o.zero, &o.one,
                                from_zero));
          },
          [=, &o] { rotate(o.ctx, x, y, 0, 1); }};
}

twin_calls gemvi_calls(c_operands& o) {
  const auto x = every_other(o);
  const auto a = columns_in(o.input(std::int64_t{panel_width} * o.n), panel_width);
  const auto y = o.result(panel_width);
  return {
      [=, &o] {
        check(stipple_dgemvi(o.handle, as_is, panel_width, o.n, &o.one, a.values, panel_width,
                             o.n / 2, x.values, x.indices, &o.zero, y.data, from_zero, nullptr));
      },
      [=, &o] { multiply(o.ctx, a, x, y); }};
}

/// Calls through_c(x, y).
template <class Matrix>
twin_calls product_calls(c_operands& o, const Matrix& a, std::int64_t size, auto through_c) {
  const auto x = o.input(size);
  const auto y = o.result(size);
  return {[=] { check(through_c(x.data, y.data)); }, [=, &o, &a] { multiply(o.ctx, a, x, y); }};
}

twin_calls csrmv_calls(c_operands& o) {
  check(stipple_dcsrmv_analysis(o.handle, as_is, o.n, o.n, o.nnz, o.descr, o.a.values, o.a.offsets,
                                o.a.columns, o.info));
  return product_calls(o, o.matrix, o.n, [&o](auto x, auto y) {
    return stipple_dcsrmv(o.handle, as_is, o.n, o.n, o.nnz, &o.one, o.descr, o.a.values,
                          o.a.offsets, o.a.columns, o.info, x, &o.zero, y);
  });
}

twin_calls coomv_calls(c_operands& o) {
  const auto& a = o.keep(o.keep(convert<coo_matrix>(o.ctx, o.a)).view());
  return product_calls(o, a, o.n, [&o, &a](auto x, auto y) {
    return stipple_dcoomv(o.handle, as_is, o.n, o.n, o.nnz, &o.one, o.descr, a.values,
                          a.row_indices, a.columns, x, &o.zero, y);
  });
}

twin_calls ellmv_calls(c_operands& o) {
  const auto& a = o.keep(o.keep(convert<ell_matrix>(o.ctx, o.a)).view());
  return product_calls(o, a, o.n, [&o, &a](auto x, auto y) {
    return stipple_dellmv(o.handle, as_is, o.n, o.n, &o.one, o.descr, a.values, a.columns,
                          static_cast<int>(a.width), x, &o.zero, y);
  });
}

twin_calls hybmv_calls(c_operands& o) {
  auto* const hyb = o.make(stipple_create_hyb_mat, stipple_destroy_hyb_mat);
  check(stipple_dcsr2hyb(o.handle, o.n, o.n, o.descr, o.a.values, o.a.offsets, o.a.columns, hyb, 0,
                         stipple_hyb_partition_auto));
  return product_calls(o, o.keep(convert<hyb_matrix>(o.ctx, o.a)), o.n, [&o, hyb](auto x, auto y) {
    return stipple_dhybmv(o.handle, as_is, &o.one, o.descr, hyb, x, &o.zero, y);
  });
}

twin_calls bsrmv_calls(c_operands& o) {
  auto& a = o.keep(o.keep(convert<bsr_matrix>(o.ctx, o.a, {.block = {2, 2}})).view());
  const int side = (o.n + 1) / 2;
  a.rows = a.cols = std::int64_t{2} * side;
  return product_calls(o, a, a.rows, [&o, &a, side](auto x, auto y) {
    return stipple_dbsrmv(o.handle, by_rows, as_is, side, side, static_cast<int>(a.blocks), &o.one,
                          o.descr, a.values, a.offsets, a.columns, 2, nullptr, x, &o.zero, y);
  });
}

twin_calls spmv_calls(c_operands& o) {
  auto* const a = o.descr_of_matrix();
  check(stipple_spmat_optimize(o.handle, a, 0));
  const auto x = o.input(o.n);
  const auto y = o.result(o.n);
  return {[&o, a, from = o.descr_of(x), to = o.descr_of(y)] {
            check(stipple_spmv(o.handle, as_is, &o.one, a, from, &o.zero, to, doubles, {},
                               stipple_spmv_stage_compute, nullptr, nullptr));
          },
          [=, &o, &fast = o.keep(optimize(o.ctx, o.a))] { multiply(o.ctx, fast, x, y); }};
}

twin_calls csrmm_calls(c_operands& o) {
  const auto b = columns_in(o.input(std::int64_t{panel_width} * o.n), o.n);
  const auto c = columns_in(o.result(std::int64_t{panel_width} * o.n), o.n);
  return {[=, &o] {
            check(stipple_dcsrmm(o.handle, as_is, as_is, o.n, panel_width, o.n, o.nnz, &o.one,
                                 o.descr, o.a.values, o.a.offsets, o.a.columns, b.values, o.n,
                                 &o.zero, c.values, o.n));
          },
          [=, &o] { multiply(o.ctx, o.a, b, c); }};
}

twin_calls sddmm_calls(c_operands& o) {
  const auto b = columns_in(o.input(std::int64_t{panel_width} * o.n), o.n);
  const auto values = o.result(o.nnz);
  auto* const dense = o.make(stipple_create_dnmat_descr, stipple_destroy_dnmat_descr, o.n,
                             panel_width, o.n, b.values, doubles, stipple_order_column);
  auto* const c = o.descr_of_matrix();
  check(stipple_spmat_set_values(c, values.data));
  return {[=, &o] {
            check(stipple_sddmm(o.handle, as_is, stipple_operation_transpose, &o.one, dense, dense,
                                &o.zero, c, doubles, {}, nullptr));
          },
          [=, &o] { multiply_sampled(o.ctx, b, transposed(b), o.a, values); }};
}

twin_calls csrsv_calls(c_operands& o) {
  const auto b = o.input(o.n);
  const auto x = o.result(o.n);
  return {[=, &o] {
            check(stipple_dcsrsv_solve(o.handle, as_is, o.n, o.nnz, &o.one, o.descr, o.a.values,
                                       o.a.offsets, o.a.columns, o.info, b.data, x.data, any_policy,
                                       nullptr));
          },
          [=, &o, &l = o.keep(inspect(o.ctx, lower(o.a)))] { solve_triangular(o.ctx, l, b, x); }};
}

twin_calls csrsm_calls(c_operands& o) {
  const auto cells = o.result(std::int64_t{panel_width} * o.n);
  const auto x = columns_in(cells, o.n);
  return {[=, &o] {
            fill(o.ctx, 1, cells);
            check(stipple_dcsrsm_solve(o.handle, as_is, as_is, o.n, panel_width, o.nnz, &o.one,
                                       o.descr, o.a.values, o.a.offsets, o.a.columns, x.values, o.n,
                                       o.info, any_policy, nullptr));
          },
          [=, &o, &l = o.keep(inspect(o.ctx, lower(o.a)))] {
            fill(o.ctx, 1, cells);
            solve_triangular(o.ctx, l, x, x);
          }};
}

twin_calls csritsv_calls(c_operands& o) {
  const auto b = o.input(o.n);
  const auto x = o.result(o.n);
  return {[=, &o] {
            int sweeps = 3;
            check(stipple_dcsritsv_solve(o.handle, &sweeps, nullptr, nullptr, as_is, o.n, o.nnz,
                                         &o.one, o.descr, o.a.values, o.a.offsets, o.a.columns,
                                         o.info, b.data, x.data, any_policy, nullptr));
          },
          [=, &o, &l = o.keep(prepare_sweeps(o.ctx, lower(o.a)))] {
            l.update_values(o.ctx, o.matrix.values());
            std::ignore = solve_by_sweeps(o.ctx, l, b, x, {.max_sweeps = 3, .has_guess = true});
          }};
}

twin_calls factor_calls(c_operands& o, decltype(stipple_dcsrilu0)* factor,
                        const factor_plan<double>& plan) {
  const auto values = o.result(o.nnz);
  return {[=, &o] {
            copy(o.ctx, o.matrix.values(), values);
            check(factor(o.handle, o.n, o.nnz, o.descr, values.data, o.a.offsets, o.a.columns,
                         o.info, any_policy, nullptr));
          },
          [=, &o] {
            copy(o.ctx, o.matrix.values(), values);
            plan.queue_factor(o.ctx, values, values);
          }};
}

twin_calls csritilu0_calls(c_operands& o) {
  const auto factors = o.result(o.nnz);
  return {[=, &o] {
            int sweeps = 3;
            check(stipple_dcsritilu0_compute(o.handle, {}, 0, &sweeps, 0, o.n, o.nnz, o.a.offsets,
                                             o.a.columns, o.a.values, factors.data, from_zero, 0,
                                             nullptr));
          },
          [=, &o, plan = plan_iterative_ilu0(o.ctx, o.a)] {
            plan.factor(o.ctx, o.matrix.values(), factors, {0, 3});
          }};
}

twin_calls gtsv_calls(c_operands& o) {
  const auto beside = o.input(o.n);
  const auto main = o.keep(vector<double>(o.ctx, o.n, 2.0)).view();
  const auto x = o.result(o.n);
  return {[=, &o] {
            fill(o.ctx, 1, x);
            check(stipple_dgtsv(o.handle, o.n, 1, beside.data, main.data, beside.data, x.data, o.n,
                                nullptr));
          },
          [=, &o] {
            fill(o.ctx, 1, x);
            solve_banded(o.ctx, tridiagonal(beside, main, beside), x, x);
          }};
}

twin_calls solve_calls(c_operands& o) {
  const auto b = o.input(o.n);
  const auto x = o.result(o.n);
  stipple_solver solver = nullptr;
  check(stipple_create_solver(o.handle, &solver, o.descr_of_matrix(), nullptr));
  o.keep(std::shared_ptr<stipple_solver_s>(solver, stipple_destroy_solver));
  return {[&o, solver, from = o.descr_of(b), to = o.descr_of(x)] {
            stipple_solve_report report;
            check(stipple_solver_solve(o.handle, solver, from, to, &report));
          },
          [=, &o, &prepared = o.keep(make_solver(o.ctx, o.a))] {
            std::ignore = prepared.solve(o.ctx, b, x);
          }};
}

}  // namespace

std::span<const c_case> computing_cases() {
  static constexpr c_case cases[]{
      {"axpyi", axpyi_calls},
      {"doti", doti_calls},
      {"gthr", gthr_calls},
      {"gthrz", gthrz_calls},
      {"sctr", sctr_calls},
      {"roti", roti_calls},
      {"gemvi", gemvi_calls},
      {"csrmv", csrmv_calls},
      {"coomv", coomv_calls},
      {"ellmv", ellmv_calls},
      {"hybmv", hybmv_calls},
      {"bsrmv", bsrmv_calls},
      {"spmv", spmv_calls},
      {"csrmm", csrmm_calls},
      {"sddmm", sddmm_calls},
      {"csrsv", csrsv_calls},
      {"csrsm", csrsm_calls},
      {"csritsv", csritsv_calls},
      {"csrilu0",
       [](c_operands& o) { return factor_calls(o, stipple_dcsrilu0, plan_ilu0(o.ctx, o.a)); }},
      {"csric0",
       [](c_operands& o) { return factor_calls(o, stipple_dcsric0, plan_ic0(o.ctx, o.a)); }},
      {"csritilu0", csritilu0_calls},
      {"gtsv", gtsv_calls},
      {"solve", solve_calls}};
  return cases;
}

}  // namespace stipple::bench
