// Routines with a sparse result. Both sides count and then fill the same arrays.
#include "c/operands.hpp"

namespace stipple::bench {
namespace {

constexpr auto untransposed = stipple_operation_none;
constexpr auto base_zero = stipple_index_base_zero;
constexpr auto row_blocks = stipple_direction_row;

using result_arrays = conversion<csr_view<double>>::arrays;

result_arrays arrays_for(c_operands& o, const array_lengths& lengths) {
  return {.offsets = o.result_indices(lengths.offsets),
          .row_indices = o.result_indices(lengths.row_indices),
          .columns = o.result_indices(lengths.columns),
          .values = o.result(lengths.values)};
}

/// count() gives C++'s count, and through_c(arrays, total) makes C's calls.
twin_calls staged_calls(c_operands& o, auto count, auto through_c) {
  const result_arrays to = arrays_for(o, count().lengths());
  return {[=] {
            int total = 0;
            through_c(to, &total);
          },
          [=, &o] { count().fill(o.ctx, to); }};
}

twin_calls coo2csr_calls(c_operands& o) {
  const auto rows = o.keep(convert<coo_matrix>(o.ctx, o.a)).row_indices();
  const auto offsets = o.result_indices(o.n + 1);
  return {
      [=, &o] { check(stipple_coo2csr(o.handle, rows.data, o.nnz, o.n, offsets.data, base_zero)); },
      [=, &o] { compress_rows(o.ctx, rows, offsets); }};
}

twin_calls csr2csc_calls(c_operands& o) {
  return staged_calls(
      o, [&o] { return count_conversion<csc_matrix>(o.ctx, o.a); },
      [&o](const auto& to, int* /*total*/) {
        check(stipple_dcsr2csc(o.handle, o.n, o.n, o.nnz, o.a.values, o.a.offsets, o.a.columns,
                               to.values.data, to.row_indices.data, to.offsets.data,
                               stipple_action_numeric, base_zero, nullptr));
      });
}

twin_calls csr2ell_calls(c_operands& o) {
  return staged_calls(
      o, [&o] { return count_conversion<ell_matrix>(o.ctx, o.a); },
      [&o](const auto& to, int* /*total*/) {
        check(stipple_dcsr2ell(o.handle, o.n, o.descr, o.a.values, o.a.offsets, o.a.columns,
                               o.descr, static_cast<int>(to.values.size / o.n), to.values.data,
                               to.columns.data));
      });
}

twin_calls ell2csr_calls(c_operands& o) {
  const auto a = o.keep(convert<ell_matrix>(o.ctx, o.a)).view();
  const int width = static_cast<int>(a.width);
  return staged_calls(
      o, [&o, a] { return count_conversion<csr_matrix>(o.ctx, a); },
      [=, &o](const auto& to, int* total) {
        check(stipple_ell2csr_nnz(o.handle, o.n, o.n, o.descr, width, a.columns, o.descr,
                                  to.offsets.data, total));
        check(stipple_dell2csr(o.handle, o.n, o.n, o.descr, width, a.values, a.columns, o.descr,
                               to.values.data, to.offsets.data, to.columns.data));
      });
}

twin_calls csr2hyb_calls(c_operands& o) {
  auto* const hyb = o.make(stipple_create_hyb_mat, stipple_destroy_hyb_mat);
  return {[=, &o] {
            check(stipple_dcsr2hyb(o.handle, o.n, o.n, o.descr, o.a.values, o.a.offsets,
                                   o.a.columns, hyb, 0, stipple_hyb_partition_auto));
          },
          [&o, &kept = o.keep(convert<hyb_matrix>(o.ctx, o.a))] {
            kept = convert<hyb_matrix>(o.ctx, o.a);
          }};
}

twin_calls hyb2csr_calls(c_operands& o) {
  auto* const hyb = o.make(stipple_create_hyb_mat, stipple_destroy_hyb_mat);
  check(stipple_dcsr2hyb(o.handle, o.n, o.n, o.descr, o.a.values, o.a.offsets, o.a.columns, hyb, 0,
                         stipple_hyb_partition_auto));
  const auto a = o.keep(convert<hyb_matrix>(o.ctx, o.a)).view();
  return staged_calls(
      o, [&o, a] { return count_conversion<csr_matrix>(o.ctx, a); },
      [=, &o](const auto& to, int* /*total*/) {
        check(stipple_dhyb2csr(o.handle, o.descr, hyb, to.values.data, to.offsets.data,
                               to.columns.data, nullptr));
      });
}

twin_calls csr2gebsr_calls(c_operands& o) {
  return staged_calls(
      o, [&o] { return count_conversion<bsr_matrix>(o.ctx, o.a, {.block = {2, 3}}); },
      [&o](const auto& to, int* total) {
        check(stipple_csr2gebsr_nnz(o.handle, row_blocks, o.n, o.n, o.descr, o.a.offsets,
                                    o.a.columns, o.descr, to.offsets.data, 2, 3, total, nullptr));
        check(stipple_dcsr2gebsr(o.handle, row_blocks, o.n, o.n, o.descr, o.a.values, o.a.offsets,
                                 o.a.columns, o.descr, to.values.data, to.offsets.data,
                                 to.columns.data, 2, 3, nullptr));
      });
}

twin_calls gebsr2gebsr_calls(c_operands& o) {
  auto a = o.keep(convert<bsr_matrix>(o.ctx, o.a, {.block = {2, 2}})).view();
  const int side = (o.n + 1) / 2;
  const int blocks = static_cast<int>(a.blocks);
  a.rows = a.cols = std::int64_t{2} * side;
  return staged_calls(
      o, [&o, a] { return count_conversion<bsr_matrix>(o.ctx, a, {.block = {5, 3}}); },
      [=, &o](const auto& to, int* total) {
        check(stipple_gebsr2gebsr_nnz(o.handle, row_blocks, side, side, blocks, o.descr, a.offsets,
                                      a.columns, 2, 2, o.descr, to.offsets.data, 5, 3, total,
                                      nullptr));
        check(stipple_dgebsr2gebsr(o.handle, row_blocks, side, side, blocks, o.descr, a.values,
                                   a.offsets, a.columns, 2, 2, o.descr, to.values.data,
                                   to.offsets.data, to.columns.data, 5, 3, nullptr));
      });
}

/// As much of the matrix as a dense one can hold.
csr_view<double> corner_of(c_operands& o) {
  const std::int64_t side = std::min(o.n, 2048);
  return o.keep(extract_window(o.ctx, o.a, {0, side}, {0, side})).view();
}

twin_calls csr2dense_calls(c_operands& o) {
  const auto a = corner_of(o);
  const int n = static_cast<int>(a.rows);
  return staged_calls(
      o, [&o, a] { return count_conversion<dense_matrix>(o.ctx, a, {.order = order::by_column}); },
      [=, &o](const auto& to, int* /*total*/) {
        check(stipple_dcsr2dense(o.handle, n, n, o.descr, a.values, a.offsets, a.columns,
                                 to.values.data, n));
      });
}

twin_calls dense2csr_calls(c_operands& o) {
  const auto a =
      o.keep(convert<dense_matrix>(o.ctx, corner_of(o), {.order = order::by_column})).view();
  const int n = static_cast<int>(a.rows);
  int* const lengths = o.keep(vector<int>(o.ctx, n)).data();
  return staged_calls(
      o, [&o, a] { return count_conversion<csr_matrix>(o.ctx, a); },
      [=, &o](const auto& to, int* total) {
        check(stipple_dnnz(o.handle, row_blocks, n, n, o.descr, a.values, n, lengths, total));
        check(stipple_ddense2csr(o.handle, n, n, o.descr, a.values, n, lengths, to.values.data,
                                 to.offsets.data, to.columns.data));
      });
}

twin_calls prune_calls(c_operands& o) {
  return staged_calls(
      o, [&o] { return count_drop_small(o.ctx, o.a, 1); },
      [&o](const auto& to, int* total) {
        check(stipple_dprune_csr2csr_nnz(o.handle, o.n, o.n, o.nnz, o.descr, o.a.values,
                                         o.a.offsets, o.a.columns, &o.one, o.descr, to.offsets.data,
                                         total, nullptr));
        check(stipple_dprune_csr2csr(o.handle, o.n, o.n, o.nnz, o.descr, o.a.values, o.a.offsets,
                                     o.a.columns, &o.one, o.descr, to.values.data, to.offsets.data,
                                     to.columns.data, nullptr));
      });
}

twin_calls sparse_to_sparse_calls(c_operands& o) {
  auto* const from = o.descr_of_matrix();
  auto* const target =
      o.make(stipple_create_coo_descr, stipple_destroy_spmat_descr, o.n, o.n, 0, nullptr, nullptr,
             nullptr, stipple_indextype_i32, base_zero, stipple_datatype_f64_r);
  auto* const stages = o.make(stipple_create_sparse_to_sparse_descr,
                              stipple_destroy_sparse_to_sparse_descr, from, target, {});
  return staged_calls(
      o, [&o] { return count_conversion<coo_matrix>(o.ctx, o.a); },
      [=, &o](const auto& to, int* /*total*/) {
        check(stipple_sparse_to_sparse(o.handle, stages, from, target,
                                       stipple_sparse_to_sparse_stage_analysis, 0, nullptr));
        check(
            stipple_coo_set_pointers(target, to.row_indices.data, to.columns.data, to.values.data));
        check(stipple_sparse_to_sparse(o.handle, stages, from, target,
                                       stipple_sparse_to_sparse_stage_compute, 0, nullptr));
      });
}

twin_calls csrgeam_calls(c_operands& o) {
  return staged_calls(
      o, [&o] { return count_sum(o.ctx, o.a, o.a); },
      [&o, &a = o.a](const auto& to, int* total) {
        check(stipple_csrgeam_nnz(o.handle, o.n, o.n, o.descr, o.nnz, a.offsets, a.columns, o.descr,
                                  o.nnz, a.offsets, a.columns, o.descr, to.offsets.data, total));
        check(stipple_dcsrgeam(o.handle, o.n, o.n, &o.one, o.descr, o.nnz, a.values, a.offsets,
                               a.columns, &o.one, o.descr, o.nnz, a.values, a.offsets, a.columns,
                               o.descr, to.values.data, to.offsets.data, to.columns.data));
      });
}

twin_calls csrgemm_calls(c_operands& o) {
  return staged_calls(
      o, [&o] { return count_product(o.ctx, o.a, o.a); },
      [&o, &a = o.a](const auto& to, int* total) {
        check(stipple_csrgemm_nnz(o.handle, untransposed, untransposed, o.n, o.n, o.n, o.descr,
                                  o.nnz, a.offsets, a.columns, o.descr, o.nnz, a.offsets, a.columns,
                                  nullptr, 0, nullptr, nullptr, o.descr, to.offsets.data, total,
                                  o.info, nullptr));
        check(stipple_dcsrgemm(o.handle, untransposed, untransposed, o.n, o.n, o.n, &o.one, o.descr,
                               o.nnz, a.values, a.offsets, a.columns, o.descr, o.nnz, a.values,
                               a.offsets, a.columns, nullptr, nullptr, 0, nullptr, nullptr, nullptr,
                               o.descr, to.values.data, to.offsets.data, to.columns.data, o.info,
                               nullptr));
      });
}

twin_calls csrgemm_numeric_calls(c_operands& o) {
  const auto counted = count_product(o.ctx, o.a, o.a);
  const auto c = o.keep(counted.make(o.ctx)).view();
  const auto values = o.result(c.nnz);
  return {[=, &o, &a = o.a] {
            check(stipple_dcsrgemm_numeric(
                o.handle, untransposed, untransposed, o.n, o.n, o.n, &o.one, o.descr, o.nnz,
                a.values, a.offsets, a.columns, o.descr, o.nnz, a.values, a.offsets, a.columns,
                nullptr, nullptr, 0, nullptr, nullptr, nullptr, o.descr, static_cast<int>(c.nnz),
                values.data, c.offsets, c.columns, o.info, nullptr));
          },
          [=, &o, plan = counted.plan(o.ctx), from = o.matrix.values()] {
            plan.apply(o.ctx, from, from, values);
          }};
}

twin_calls csrsort_calls(c_operands& o) {
  const auto columns = o.keep(vector<int>(o.ctx, o.matrix.columns())).view();
  return {[=, &o] {
            check(stipple_csrsort(o.handle, o.n, o.n, o.nnz, o.descr, o.a.offsets, columns.data,
                                  nullptr, nullptr));
          },
          [=, &o] { sort_csr(o.ctx, o.matrix.offsets(), columns, {o.n, o.n}); }};
}

twin_calls csrcolor_calls(c_operands& o) {
  const auto colours = o.result_indices(o.n);
  const auto rows = o.result_indices(o.n);
  return {[=, &o] {
            int count = 0;
            check(stipple_dcsrcolor(o.handle, o.n, o.nnz, o.descr, o.a.values, o.a.offsets,
                                    o.a.columns, &o.one, &count, colours.data, rows.data, o.info));
          },
          [=, &o] { colour(o.ctx, o.a, colours, rows); }};
}

/// C++ has only the first of its checks.
twin_calls check_matrix_calls(c_operands& o) {
  return {[&o] {
            stipple_data_status found{};
            check(stipple_dcheck_matrix_csr(o.handle, o.n, o.n, o.nnz, o.a.values, o.a.offsets,
                                            o.a.columns, base_zero, {}, {}, {}, &found, nullptr));
          },
          [&o] { validate(o.ctx, o.a); }};
}

}  // namespace

std::span<const c_case> converting_cases() {
  static constexpr c_case cases[]{{"coo2csr", coo2csr_calls},
                                  {"csr2csc", csr2csc_calls},
                                  {"csr2ell", csr2ell_calls},
                                  {"ell2csr", ell2csr_calls},
                                  {"csr2hyb", csr2hyb_calls},
                                  {"hyb2csr", hyb2csr_calls},
                                  {"csr2gebsr", csr2gebsr_calls},
                                  {"gebsr2gebsr", gebsr2gebsr_calls},
                                  {"csr2dense", csr2dense_calls},
                                  {"dense2csr", dense2csr_calls},
                                  {"prune", prune_calls},
                                  {"sparse_to_sparse", sparse_to_sparse_calls},
                                  {"csrgeam", csrgeam_calls},
                                  {"csrgemm", csrgemm_calls},
                                  {"csrgemm_numeric", csrgemm_numeric_calls},
                                  {"csrsort", csrsort_calls},
                                  {"csrcolor", csrcolor_calls},
                                  {"check_matrix", check_matrix_calls}};
  return cases;
}

}  // namespace stipple::bench
