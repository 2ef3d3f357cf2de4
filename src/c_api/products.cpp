// Products with a dense result.
#include "c_api/logging.hpp"
#include "c_api/multiplier.hpp"
#include "c_api/operands.hpp"

namespace stipple::detail::c_api {
namespace {

/// x, beta and y.
struct vector_arguments {
  using parts = sequence<array, coefficient, array>;

  array x;
  coefficient beta;
  array y;
};

void multiply_arrays(call& c, coefficient alpha, const product_operand& a, vector_arguments v) {
  const extents shape =
      a.form.transposed ? extents{a.matrix.cols, a.matrix.rows} : extents_of(a.matrix);
  const dense_array x = vector_in(c, v.x, shape.cols);
  multiply_by_vector(c, {alpha, v.beta}, a, x, vector_in(c, v.y, shape.rows));
}

product_operand planned(const stored& a, stipple_operation op, const information* info) {
  product_operand operand(a, op);
  if (info != nullptr) {
    operand.prefer(info->product);
  }
  return operand;
}

stored structured_csr(call& c, extents shape, size nnz, const description& descr,
                      const entry_arrays& arrays) {
  stored a = csr(c, shape, nnz, arrays, sorted_base(c, descr));
  a.structure = structure_of(c, descr, shape);
  return a;
}

void csrmv_analysis(call& c, stipple_operation /*trans*/, size m, size n, size nnz,
                    const description& descr, entry_arrays arrays, information& info) {
  const stored a = structured_csr(c, {m, n}, nnz, descr, arrays);
  info.product = analyse_product(c.ready(), a);
}

void csrmv(call& c, stipple_operation trans, size m, size n, size nnz, coefficient alpha,
           const description& descr, entry_arrays arrays, const information* info,
           vector_arguments v) {
  multiply_arrays(c, alpha, planned(structured_csr(c, {m, n}, nnz, descr, arrays), trans, info), v);
}

void csrmv_clear(call& /*c*/, information& info) { info.product = {}; }

void coomv(call& c, stipple_operation trans, size m, size n, size nnz, coefficient alpha,
           const description& descr, entry_arrays arrays, vector_arguments v) {
  multiply_arrays(c, alpha,
                  {entries(c, format::coo, {m, n}, nnz, arrays, general_base(c, descr)), trans}, v);
}

void ellmv(call& c, stipple_operation trans, size m, size n, coefficient alpha,
           const description& descr, array values, array columns, size width, vector_arguments v) {
  multiply_arrays(c, alpha, {ell(c, {m, n}, width, values, columns, general_base(c, descr)), trans},
                  v);
}

void hybmv(call& c, stipple_operation trans, coefficient alpha, const description& descr,
           const hybrid& hyb, vector_arguments v) {
  general_base(c, descr);
  multiply_arrays(c, alpha, {matrix_of(c, hyb), trans}, v);
}

void bsrmv_analysis(call& c, stipple_direction dir, stipple_operation /*trans*/, size mb, size nb,
                    size nnzb, const description& descr, entry_arrays arrays, positive_size side,
                    information& info) {
  const stored a = bsr(c, dir, {mb, nb}, nnzb, {side, side}, arrays, general_base(c, descr));
  info.product = analyse_product(c.ready(), a);
}

void bsrmv(call& c, stipple_direction dir, stipple_operation trans, size mb, size nb, size nnzb,
           coefficient alpha, const description& descr, entry_arrays arrays, positive_size side,
           const information* info, vector_arguments v) {
  const stored a = bsr(c, dir, {mb, nb}, nnzb, {side, side}, arrays, general_base(c, descr));
  multiply_arrays(c, alpha, planned(a, trans, info), v);
}

constexpr auto bsrmv_clear = csrmv_clear;

void gebsrmv(call& c, stipple_direction dir, stipple_operation trans, size mb, size nb, size nnzb,
             coefficient alpha, const description& descr, entry_arrays arrays, block_dims dims,
             vector_arguments v) {
  multiply_arrays(c, alpha,
                  {bsr(c, dir, {mb, nb}, nnzb, dims, arrays, general_base(c, descr)), trans}, v);
}

void bsrxmv(call& c, stipple_direction dir, stipple_operation trans, size mask_size, size mb,
            size nb, size nnzb, coefficient alpha, const description& descr, array values,
            array mask, array starts, array ends, array columns, positive_size side,
            vector_arguments v) {
  if (trans != stipple_operation_none) {
    c.complain(complaint::lacking, "trans must be operation_none");
  }
  c.need_at_least(mb, mask_size);
  const stored a =
      bsr(c, dir, {mb, nb}, nnzb, {side, side}, {values, starts, columns}, general_base(c, descr));
  product_operand chosen(a, trans);
  std::get<bare_matrix>(chosen.form.matrix).chosen = {c.need(mask, mask_size), mask_size,
                                                      c.need(ends, mb)};
  multiply_arrays(c, alpha, chosen, v);
}

/// B, beta and C.
struct matrix_arguments {
  using parts = sequence<column_array, coefficient, column_array>;

  column_array b;
  coefficient beta;
  column_array into;
};

void multiply_columns(call& c, coefficient alpha, const stored& a, stipple_operation trans_a,
                      stipple_operation trans_b, size width, matrix_arguments m) {
  const extents shape = extents_of(a).under(trans_a);
  const stored b = by_columns(c, extents{shape.cols, width}.under(trans_b), m.b);
  const stored into = by_columns(c, {shape.rows, width}, m.into);
  multiply_by_matrix(c, {alpha, m.beta}, {a, trans_a}, {b, trans_b},
                     {into, stipple_operation_none});
}

void csrmm(call& c, stipple_operation trans_a, stipple_operation trans_b, size m, size n, size k,
           size nnz, coefficient alpha, const description& descr, entry_arrays arrays,
           matrix_arguments dense) {
  multiply_columns(c, alpha, csr(c, {m, k}, nnz, arrays, general_base(c, descr)), trans_a, trans_b,
                   n, dense);
}

void gebsrmm(call& c, stipple_direction dir, stipple_operation trans_a, stipple_operation trans_b,
             size mb, size n, size kb, size nnzb, coefficient alpha, const description& descr,
             entry_arrays arrays, block_dims dims, matrix_arguments dense) {
  multiply_columns(c, alpha, bsr(c, dir, {mb, kb}, nnzb, dims, arrays, general_base(c, descr)),
                   trans_a, trans_b, n, dense);
}

void bsrmm(call& c, stipple_direction dir, stipple_operation trans_a, stipple_operation trans_b,
           size mb, size n, size kb, size nnzb, coefficient alpha, const description& descr,
           entry_arrays arrays, positive_size side, matrix_arguments dense) {
  gebsrmm(c, dir, trans_a, trans_b, mb, n, kb, nnzb, alpha, descr, arrays, {side, side}, dense);
}

void gemmi(call& c, stipple_operation trans_a, stipple_operation trans_b, size m, size n, size k,
           size nnz, coefficient alpha, column_array dense, const description& descr,
           entry_arrays arrays, coefficient beta, column_array output) {
  const stored a = by_columns(c, extents{m, k}.under(trans_a), dense);
  const stored b = csr(c, extents{k, n}.under(trans_b), nnz, arrays, general_base(c, descr));
  const stored into = by_columns(c, {m, n}, output);
  multiply_by_matrix(c, {alpha, beta}, {a, trans_a}, {b, trans_b}, {into, stipple_operation_none});
}

bool shares_pattern(const batch& matrices) {
  return matrices.count == 1 || (matrices.strides.offsets == 0 && matrices.strides.indices == 0);
}

/// `a` in the best form that its descriptor has.
product_operand prepared(const stored& a, stipple_operation op, const sparse_matrix_descr& descr,
                         bool may_be_packed = true) {
  product_operand operand(a, op, descr.batch.count == 1 ? batch{} : descr.batch);
  if (may_be_packed && descr.packed != nullptr && descr.batch.count == 1 &&
      descr.packed_source == a) {
    operand.form.matrix = descr.packed;
  } else if (descr.analysed && shares_pattern(descr.batch)) {
    operand.prefer(descr.analysed->product);
  }
  return operand;
}

void preprocess(call& c, const stored& a, const sparse_matrix_descr& descr) {
  context& ctx = c.ready();
  if (shares_pattern(descr.batch)) {
    descr.info().product = analyse_product(ctx, a);
  }
}

void spmv(call& c, stipple_operation trans, coefficient alpha, const sparse_matrix_descr& descr,
          const dense_vector_descr& x, coefficient beta, const dense_vector_descr& y,
          stipple_datatype compute_type, stipple_spmv_alg alg, stipple_spmv_stage stage,
          buffer_arguments buffer) {
  stored a = matrix_of(c, descr);
  a.sorted = a.sorted && (alg != stipple_spmv_alg_coo_atomic || descr.owned);
  need_length(c, x, extents_of(a).under(trans).cols);
  need_length(c, y, extents_of(a).under(trans).rows);
  need_product_types(c, a.type, x.type, y.type, compute_type);
  if (stage == stipple_spmv_stage_buffer_size) {
    c.answer_buffer_size(c.need(buffer.bytes));
  } else if (stage == stipple_spmv_stage_preprocess) {
    preprocess(c, a, descr);
  } else {
    multiply_by_vector(c, {alpha, beta}, prepared(a, trans, descr), x, y);
  }
}

void spmm(call& c, stipple_operation trans_a, stipple_operation trans_b, coefficient alpha,
          const sparse_matrix_descr& sparse, const dense_matrix_descr& dense, coefficient beta,
          const dense_matrix_descr& output, stipple_datatype compute_type, stipple_spmm_alg alg,
          stipple_spmm_stage stage, buffer_arguments buffer) {
  stored a = matrix_of(c, sparse);
  a.sorted = a.sorted && (alg != stipple_spmm_alg_coo_atomic || sparse.owned);
  const stored b = matrix_of(c, dense);
  const stored into = matrix_of(c, output);
  const extents shape = extents_of(a).under(trans_a);
  const int64_t width = extents_of(b).under(trans_b).cols;
  need_shape(c, &dense, extents_of(b), extents{shape.cols, width}.under(trans_b));
  need_shape(c, &output, extents_of(into), {shape.rows, width});
  need_product_types(c, a.type, b.type, into.type, compute_type);
  if (stage == stipple_spmm_stage_buffer_size) {
    c.answer_buffer_size(c.need(buffer.bytes));
  } else if (stage == stipple_spmm_stage_preprocess) {
    preprocess(c, a, sparse);
  } else {
    multiply_by_matrix(c, {alpha, beta}, prepared(a, trans_a, sparse), {b, trans_b, dense.batch},
                       {into, stipple_operation_none, output.batch});
  }
}

/// All the arguments of sddmm but its buffer.
struct sampled_arguments {
  using parts = sequence<stipple_operation, stipple_operation, coefficient,
                         const dense_matrix_descr&, const dense_matrix_descr&, coefficient,
                         const sparse_matrix_descr&, stipple_datatype, stipple_sddmm_alg>;

  stipple_operation trans_a;
  stipple_operation trans_b;
  coefficient alpha;
  const dense_matrix_descr& a;
  const dense_matrix_descr& b;
  coefficient beta;
  const sparse_matrix_descr& into;
  stipple_datatype compute_type;
  stipple_sddmm_alg alg;

  /// Returns C.
  stored check(call& c) const {
    const stored pattern = arrays_of(c, into);
    const int64_t depth = extents_of(a.matrix).under(trans_a).cols;
    need_shape(c, &a, extents_of(a.matrix), extents{pattern.rows, depth}.under(trans_a));
    need_shape(c, &b, extents_of(b.matrix), extents{depth, pattern.cols}.under(trans_b));
    need_product_types(c, a.matrix.type, b.matrix.type, pattern.type, compute_type);
    if (a.batch.count != 1 || b.batch.count != 1 || into.batch.count != 1) {
      c.complain(complaint::lacking, "it takes no batch");
    }
    return pattern;
  }
};

void sddmm_buffer_size(call& c, sampled_arguments given, std::size_t& bytes) {
  given.check(c);
  c.answer_buffer_size(bytes);
}

void sddmm_preprocess(call& c, sampled_arguments given, unused /*buffer*/) {
  preprocess(c, given.check(c), given.into);
}

void sddmm(call& c, sampled_arguments given, unused /*buffer*/) {
  const stored into = given.check(c);
  multiply_at_entries(c, {given.alpha, given.beta}, {matrix_of(c, given.a), given.trans_a},
                      {matrix_of(c, given.b), given.trans_b},
                      prepared(into, stipple_operation_none, given.into, false));
}

void spmat_optimize(call& c, sparse_matrix_descr& descr, int options) {
  if ((options & ~(stipple_optimize_transpose | stipple_optimize_changing_values)) != 0) {
    c.complain(complaint::enumerator, "options is {}, which is no sum of its enumerators", options);
  }
  const stored a = matrix_of(c, descr);
  need_values(c, &descr, a.type);
  context& ctx = c.ready();
  stored unpromised = a;
  unpromised.sorted = false;
  with_value(a.type, [&]<class T> {
    const auto copy = std::make_shared<optimized_matrix<T>>(
        ctx, unpromised.as<T>(),
        optimize_options{
            (options & stipple_optimize_transpose) != 0,
            (options & stipple_optimize_changing_values) != 0 ? values::changing : values::steady});
    descr.optimized = copy;
    descr.packed = copy->state();
    descr.packed_source = a;
  });
}

constexpr auto spmat_update_values = update_packed;

}  // namespace
}  // namespace stipple::detail::c_api

#include "c_api/products_entries.inc"
