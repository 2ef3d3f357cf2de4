// Triangular solves.
#include "c_api/operands.hpp"
#include "c_api/substitution.hpp"

namespace stipple::detail::c_api {
namespace {

struct csr_triangle_arguments {
  using parts = sequence<const description&, entry_arrays>;

  const description& descr;
  entry_arrays arrays;

  named_triangle check(call& c, stipple_operation trans, size m, size nnz) const {
    return {c, csr(c, {m, m}, nnz, arrays, sorted_base(c, descr)), descr, trans};
  }
};

struct bsr_triangle_arguments {
  using parts = sequence<const description&, entry_arrays, positive_size>;

  const description& descr;
  entry_arrays arrays;
  positive_size side;

  named_triangle check(call& c, stipple_direction dir, stipple_operation trans, size mb,
                       size nnzb) const {
    return {c, bsr(c, dir, {mb, mb}, nnzb, {side, side}, arrays, sorted_base(c, descr)), descr,
            trans};
  }
};

void solve_arrays(call& c, const named_triangle& a, information& info, coefficient alpha, array x,
                  array y) {
  const dense_array right_side = vector_in(c, x, a.matrix.rows);
  solve_with(c, a, info, pivots::to_query, alpha, right_side, vector_in(c, y, a.matrix.rows));
}

void csrsv_buffer_size(call& c, stipple_operation trans, size m, size nnz, csr_triangle_arguments a,
                       const information& /*info*/, std::size_t& bytes) {
  a.check(c, trans, m, nnz);
  c.answer_buffer_size(bytes);
}

void csrsv_analysis(call& c, stipple_operation trans, size m, size nnz, csr_triangle_arguments a,
                    analysis_arguments to) {
  analyse_triangle(c, a.check(c, trans, m, nnz), to.info, to.policy, pivots::to_query);
}

void csrsv_solve(call& c, stipple_operation trans, size m, size nnz, coefficient alpha,
                 csr_triangle_arguments a, information& info, array x, array y,
                 stipple_solve_policy /*policy*/, unused /*buffer*/) {
  solve_arrays(c, a.check(c, trans, m, nnz), info, alpha, x, y);
}

void bsrsv_buffer_size(call& c, stipple_direction dir, stipple_operation trans, size mb, size nnzb,
                       bsr_triangle_arguments a, const information& /*info*/, std::size_t& bytes) {
  a.check(c, dir, trans, mb, nnzb);
  c.answer_buffer_size(bytes);
}

void bsrsv_analysis(call& c, stipple_direction dir, stipple_operation trans, size mb, size nnzb,
                    bsr_triangle_arguments a, analysis_arguments to) {
  analyse_triangle(c, a.check(c, dir, trans, mb, nnzb), to.info, to.policy, pivots::to_query);
}

void bsrsv_solve(call& c, stipple_direction dir, stipple_operation trans, size mb, size nnzb,
                 coefficient alpha, bsr_triangle_arguments a, information& info, array x, array y,
                 stipple_solve_policy /*policy*/, unused /*buffer*/) {
  solve_arrays(c, a.check(c, dir, trans, mb, nnzb), info, alpha, x, y);
}

stored sides_of(call& c, const named_triangle& a, stipple_operation trans, size count,
                column_array given) {
  return by_columns(c, extents{a.matrix.rows, count}.under(trans), given);
}

/// As a product without terms, whose addend is the conjugate.
void conjugate_in_place(call& c, const stored& x) {
  stored no_columns{{.format = format::coo, .rows = x.rows, .space = x.space}};
  stored no_rows{{.format = format::dense, .cols = x.cols, .space = x.space}};
  operand addend = x.under();
  addend.conjugated = true;
  with_value(x.type, [&]<class T> {
    multiply_matrix<T, T, T>(c.ready(), {{}, no_columns.under()}, no_rows.under(), {{T{1}}, addend},
                             x.under(), false);
  });
}

void solve_columns(call& c, const named_triangle& a, information& info, coefficient alpha,
                   stipple_operation trans, const stored& b, const stored& x) {
  operand unknowns = x.under(trans);
  const bool conjugates = std::exchange(unknowns.conjugated, false);
  solve_with(c, a, info, pivots::to_query, alpha, b.under(trans), unknowns);
  if (conjugates && x.type >= stipple_datatype_f32_c) {
    conjugate_in_place(c, x);
  }
}

/// The arguments that all three stages of csrsm begin with.
struct csrsm_arguments {
  using parts = sequence<stipple_operation, stipple_operation, size, size, size, coefficient,
                         csr_triangle_arguments, column_array>;

  stipple_operation trans_a;
  stipple_operation trans_b;
  size m;
  size count;
  size nnz;
  coefficient alpha;
  csr_triangle_arguments a;
  column_array b;

  std::pair<named_triangle, stored> check(call& c) const {
    const named_triangle triangle = a.check(c, trans_a, m, nnz);
    return {triangle, sides_of(c, triangle, trans_b, count, b)};
  }
};

void csrsm_buffer_size(call& c, csrsm_arguments given, const information& /*info*/,
                       stipple_solve_policy /*policy*/, std::size_t& bytes) {
  given.check(c);
  c.answer_buffer_size(bytes);
}

void csrsm_analysis(call& c, csrsm_arguments given, analysis_arguments to) {
  analyse_triangle(c, given.check(c).first, to.info, to.policy, pivots::to_query);
}

void csrsm_solve(call& c, csrsm_arguments given, information& info, stipple_solve_policy /*policy*/,
                 unused /*buffer*/) {
  const auto [a, b] = given.check(c);
  solve_columns(c, a, info, given.alpha, given.trans_b, b, b);
}

void bsrsm_buffer_size(call& c, stipple_direction dir, stipple_operation trans_a,
                       stipple_operation /*trans_x*/, size mb, size /*count*/, size nnzb,
                       bsr_triangle_arguments a, const information& info, std::size_t& bytes) {
  bsrsv_buffer_size(c, dir, trans_a, mb, nnzb, a, info, bytes);
}

void bsrsm_analysis(call& c, stipple_direction dir, stipple_operation trans_a,
                    stipple_operation /*trans_x*/, size mb, size /*count*/, size nnzb,
                    bsr_triangle_arguments a, analysis_arguments to) {
  bsrsv_analysis(c, dir, trans_a, mb, nnzb, a, to);
}

void bsrsm_solve(call& c, stipple_direction dir, stipple_operation trans_a,
                 stipple_operation trans_x, size mb, size count, size nnzb, coefficient alpha,
                 bsr_triangle_arguments given, information& info, column_array b, column_array x,
                 stipple_solve_policy /*policy*/, unused /*buffer*/) {
  const named_triangle a = given.check(c, dir, trans_a, mb, nnzb);
  const stored right_sides = sides_of(c, a, trans_x, count, b);
  solve_columns(c, a, info, alpha, trans_x, right_sides, sides_of(c, a, trans_x, count, x));
}

void csrsm_zero_pivot(call& c, information& info, result position) {
  answer_pivot_query(c, position, [&] { return first_bad_row(c.ready(), info); });
}

void csrsv_zero_pivot(call& c, const description* /*descr*/, information& info, result position) {
  csrsm_zero_pivot(c, info, position);
}

void csrsm_clear(call& /*c*/, information& info) {
  info.triangles = {};
  info.latest_solves = {};
}

void csrsv_clear(call& /*c*/, const description& descr, information& info) {
  info.triangles[descr.fill] = {};
  info.latest_solves[descr.fill] = {};
}

constexpr auto bsrsv_zero_pivot = csrsm_zero_pivot;
constexpr auto bsrsm_zero_pivot = csrsm_zero_pivot;
constexpr auto bsrsv_clear = csrsm_clear;
constexpr auto bsrsm_clear = csrsm_clear;

constexpr auto csritsv_buffer_size = csrsv_buffer_size;

void csritsv_analysis(call& c, stipple_operation trans, size m, size nnz, csr_triangle_arguments a,
                      analysis_arguments to) {
  analyse_sweeps(c, a.check(c, trans, m, nnz), to.info, pivots::to_query);
}

void csritsv_solve(call& c, sweep_control control, stipple_operation trans, size m, size nnz,
                   coefficient alpha, csr_triangle_arguments given, information& info, array x,
                   array y, stipple_solve_policy /*policy*/, unused /*buffer*/) {
  const named_triangle a = given.check(c, trans, m, nnz);
  const dense_array right_side = vector_in(c, x, m);
  sweep_with(c, a, info, pivots::to_query, control, alpha, right_side, vector_in(c, y, m));
}

void csritsv_zero_pivot(call& c, const description* /*descr*/, const information& info,
                        result position) {
  answer_pivot_query(c, position,
                     [&] { return earlier_row(info.bad_sweep_rows[0], info.bad_sweep_rows[1]); });
}

void csritsv_clear(call& /*c*/, const description& descr, information& info) {
  info.sweeps[descr.fill] = {};
  info.bad_sweep_rows[descr.fill] = -1;
}

named_triangle described_triangle(call& c, const sparse_matrix_descr& descr,
                                  stipple_operation trans, stipple_datatype compute_type) {
  const named_triangle a(c, arrays_of(c, descr), descr.attributes, trans);
  need_type(c, &descr, a.matrix.type, compute_type);
  need_values(c, &descr, a.matrix.type);
  return a;
}

void need_sides(call& c, const named_triangle& a, const dense_vector_descr& x,
                const dense_vector_descr& y) {
  for (const dense_vector_descr* const side : {&x, &y}) {
    need_length(c, *side, a.matrix.rows);
    need_type(c, side, side->type, a.matrix.type);
  }
}

void spsv(call& c, stipple_operation trans, coefficient alpha, const sparse_matrix_descr& descr,
          const dense_vector_descr& x, const dense_vector_descr& y, stipple_datatype compute_type,
          stipple_spsv_alg /*alg*/, stipple_spsv_stage stage, buffer_arguments buffer) {
  const named_triangle a = described_triangle(c, descr, trans, compute_type);
  need_sides(c, a, x, y);
  if (stage == stipple_spsv_stage_buffer_size) {
    c.answer_buffer_size(c.need(buffer.bytes));
  } else if (stage == stipple_spsv_stage_preprocess) {
    analyse_triangle(c, a, descr.info(), stipple_analysis_policy_force, pivots::to_status);
  } else {
    solve_with(c, a, descr.info(), pivots::to_status, alpha, x, y);
  }
}

void spitsv(call& c, sweep_control control, stipple_operation trans, coefficient alpha,
            const sparse_matrix_descr& descr, const dense_vector_descr& x,
            const dense_vector_descr& y, stipple_datatype compute_type, stipple_spitsv_alg /*alg*/,
            stipple_spitsv_stage stage, buffer_arguments buffer) {
  const named_triangle a = described_triangle(c, descr, trans, compute_type);
  need_sides(c, a, x, y);
  if (stage == stipple_spitsv_stage_buffer_size) {
    c.answer_buffer_size(c.need(buffer.bytes));
  } else if (stage == stipple_spitsv_stage_preprocess) {
    analyse_sweeps(c, a, descr.info(), pivots::to_status);
  } else {
    sweep_with(c, a, descr.info(), pivots::to_status, control, alpha, x, y);
  }
}

void spsm(call& c, stipple_operation trans_a, stipple_operation trans_b, coefficient alpha,
          const sparse_matrix_descr& descr, const dense_matrix_descr& right_sides,
          const dense_matrix_descr& unknowns, stipple_datatype compute_type,
          stipple_spsm_alg /*alg*/, stipple_spsm_stage stage, buffer_arguments buffer) {
  const named_triangle a = described_triangle(c, descr, trans_a, compute_type);
  const stored b = matrix_of(c, right_sides);
  const stored x = matrix_of(c, unknowns);
  const extents shape{a.matrix.rows, extents_of(b).under(trans_b).cols};
  need_shape(c, &right_sides, extents_of(b), shape.under(trans_b));
  need_shape(c, &unknowns, extents_of(x), shape);
  need_type(c, &right_sides, b.type, compute_type);
  need_type(c, &unknowns, x.type, compute_type);
  if (descr.batch.count != 1 || right_sides.batch.count != 1 || unknowns.batch.count != 1) {
    c.complain(complaint::lacking, "it takes no batch");
  }
  if (stage == stipple_spsm_stage_buffer_size) {
    c.answer_buffer_size(c.need(buffer.bytes));
  } else if (stage == stipple_spsm_stage_preprocess) {
    analyse_triangle(c, a, descr.info(), stipple_analysis_policy_force, pivots::to_status);
  } else {
    solve_with(c, a, descr.info(), pivots::to_status, alpha, b.under(trans_b), x.under());
  }
}

}  // namespace
}  // namespace stipple::detail::c_api

#include "c_api/triangular_entries.inc"
