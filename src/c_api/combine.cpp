// Sums and products with a sparse result.
#include "c_api/combination_stages.hpp"

namespace stipple::detail::c_api {
namespace {

/// Whether a routine's matrices are CSR or BSR.
struct blocking {
  stipple_direction dir{};
  /// Zero for CSR.
  int64_t side = 0;

  stored matrix(call& c, extents grid, int64_t count, const entry_arrays& arrays, int base) const {
    return side == 0 ? csr(c, grid, count, arrays, base)
                     : bsr(c, dir, grid, count, {side, side}, arrays, base);
  }

  /// A result whose offsets are written by its count alone.
  destination result(call& c, extents grid, const description& descr, array offsets,
                     array columns = {}, array values = {}) const {
    c.need(offsets, grid.rows);
    any_pattern header =
        typed_header(side == 0 ? format::csr : format::bsr, general_base(c, descr),
                     side == 0 ? block_shape{} : block_shape{side, side, order_of(dir)});
    return {header, offsets, columns, values, true};
  }
};

/// An operand, with or without its values. All may be null for a term that is left out.
template <class Arrays>
struct listed {
  using parts = sequence<maybe<const description>, size, Arrays>;

  maybe<const description> descr;
  size count;
  Arrays arrays;

  summand term(call& c, blocking blocks, extents grid,
               stipple_operation op = stipple_operation_none) const {
    const int base = general_base(c, c.need(descr));
    return {blocks.matrix(c, grid.under(op), count, arrays, base), op};
  }
};

using listed_pattern = listed<index_arrays>;
using listed_matrix = listed<entry_arrays>;

struct counted_result {
  using parts = sequence<const description&, array, result>;

  const description& descr;
  array offsets;
  result count;
};

struct filled_result {
  using parts = sequence<const description&, entry_arrays>;

  const description& descr;
  entry_arrays arrays;

  destination check(call& c, blocking blocks, extents grid) const {
    return blocks.result(c, grid, descr, arrays.outer, arrays.inner, arrays.values);
  }
};

void count_into(call& c, combination_slot& slot, const formula& f, blocking blocks, extents grid,
                counted_result to) {
  const any_pattern counted =
      count_combination(c, slot, f, blocks.result(c, grid, to.descr, to.offsets));
  c.write(to.count, static_cast<stipple_int>(count_in(counted)));
}

void count_sum(call& c, blocking blocks, extents grid, listed_pattern a, listed_pattern b,
               counted_result to) {
  const formula f{combining::sum, {a.term(c, blocks, grid), b.term(c, blocks, grid)}};
  count_into(c, c.handle().combination, f, blocks, grid, to);
}

struct sum_arguments {
  using parts = sequence<coefficient, listed_matrix, coefficient, listed_matrix, filled_result>;

  coefficient alpha;
  listed_matrix a;
  coefficient beta;
  listed_matrix b;
  filled_result to;

  void fill(call& c, blocking blocks, extents grid) const {
    const formula f{
        combining::sum, {a.term(c, blocks, grid), b.term(c, blocks, grid)}, alpha, beta};
    fill_combination(c, c.handle().combination, f, to.check(c, blocks, grid));
  }
};

void csrgeam_nnz(call& c, size m, size n, listed_pattern a, listed_pattern b, counted_result to) {
  count_sum(c, {}, {m, n}, a, b, to);
}

void bsrgeam_nnzb(call& c, stipple_direction dir, size mb, size nb, positive_size side,
                  listed_pattern a, listed_pattern b, counted_result to) {
  count_sum(c, {dir, side}, {mb, nb}, a, b, to);
}

void csrgeam(call& c, size m, size n, sum_arguments given) { given.fill(c, {}, {m, n}); }

void bsrgeam(call& c, stipple_direction dir, size mb, size nb, positive_size side,
             sum_arguments given) {
  given.fill(c, {dir, side}, {mb, nb});
}

/// beta D alone is its sum with nothing.
void complete_product(formula& f) {
  if (f.terms.size() == 0) {
    reject(complaint::object, "alpha and beta are both null");
  }
  if (f.terms.size() == 1) {
    const stored& d = f.terms[0].matrix;
    f.terms.add({{{.format = format::coo, .rows = d.rows, .cols = d.cols, .space = d.space}}});
    f.kind = combining::sum;
    f.alpha = std::exchange(f.beta, {});
  }
}

/// The sizes of a product.
struct csr_shape {
  using parts = sequence<stipple_operation, stipple_operation, size, size, size>;

  stipple_operation trans_a;
  stipple_operation trans_b;
  size m;
  size n;
  size k;
};

struct product_shape {
  csr_shape sizes;
  blocking blocks{};

  [[nodiscard]] extents grid() const { return {sizes.m, sizes.n}; }

  template <class Listed>
  formula check(call& c, product_terms has, const Listed& a, const Listed& b, const Listed& d,
                coefficient alpha = {}, coefficient beta = {}) const {
    formula f{combining::product, {}, alpha, beta};
    if (has.multiplies) {
      f.terms.add(a.term(c, blocks, {sizes.m, sizes.k}, sizes.trans_a));
      f.terms.add(b.term(c, blocks, {sizes.k, sizes.n}, sizes.trans_b));
    }
    if (has.adds) {
      f.terms.add(d.term(c, blocks, grid()));
    }
    complete_product(f);
    return f;
  }
};

struct csr_product : product_shape {
  using parts = sequence<csr_shape>;
};

struct bsr_product : product_shape {
  using parts = sequence<stipple_direction, csr_shape, positive_size>;

  bsr_product(stipple_direction dir, csr_shape given, positive_size side)
      : product_shape{given, {dir, side}} {}
};

/// Operands beside their factors, which say which terms there are.
template <class Listed>
struct scaled_operands {
  using parts = sequence<optional_coefficient, Listed, Listed, optional_coefficient, Listed>;

  optional_coefficient alpha;
  Listed a;
  Listed b;
  optional_coefficient beta;
  Listed d;

  [[nodiscard]] product_terms terms() const {
    return {alpha.address != nullptr, beta.address != nullptr};
  }

  formula check(call& c, const product_shape& shape) const {
    return shape.check(c, terms(), a, b, d, alpha, beta);
  }
};

/// Operands alone, whose terms are those that the buffer size was asked for.
struct bare_operands {
  using parts = sequence<listed_pattern, listed_pattern, listed_pattern>;

  listed_pattern a;
  listed_pattern b;
  listed_pattern d;

  formula check(call& c, const product_shape& shape, const information& info) const {
    const product_terms described{a.descr.object != nullptr, d.descr.object != nullptr};
    return shape.check(c, info.terms.value_or(described), a, b, d);
  }
};

template <class Shape>
void product_buffer_size(call& c, Shape shape, scaled_operands<listed_pattern> given,
                         information& info, std::size_t& bytes) {
  given.check(c, shape);
  c.answer_buffer_size(bytes);
  info.terms = given.terms();
}

template <class Shape>
void count_product(call& c, Shape shape, bare_operands given, counted_result to, information& info,
                   unused /*buffer*/) {
  count_into(c, info.combination, given.check(c, shape, info), shape.blocks, shape.grid(), to);
}

template <class Shape>
void fill_product(call& c, Shape shape, scaled_operands<listed_matrix> given, filled_result to,
                  information& info, unused /*buffer*/) {
  const formula f = given.check(c, shape);
  fill_combination(c, info.combination, f, to.check(c, shape.blocks, shape.grid()));
}

constexpr auto csrgemm_buffer_size = product_buffer_size<csr_product>;
constexpr auto bsrgemm_buffer_size = product_buffer_size<bsr_product>;
constexpr auto csrgemm_nnz = count_product<csr_product>;
constexpr auto bsrgemm_nnzb = count_product<bsr_product>;
constexpr auto csrgemm = fill_product<csr_product>;
constexpr auto bsrgemm = fill_product<bsr_product>;

destination sized_result(call& c, const product_shape& shape, const description& descr, size nnz,
                         const entry_arrays& arrays) {
  destination to = filled_result{descr, arrays}.check(c, {}, shape.grid());
  c.need(arrays.values, nnz);
  c.need(arrays.inner, nnz);
  to.room = nnz;
  return to;
}

void csrgemm_symbolic(call& c, csr_product shape, bare_operands given, const description& descr,
                      size nnz, index_arrays arrays, information& info, unused /*buffer*/) {
  const formula f = given.check(c, shape, info);
  fill_symbolic(c, info.combination, f, sized_result(c, shape, descr, nnz, arrays));
}

void csrgemm_numeric(call& c, csr_product shape, scaled_operands<listed_matrix> given,
                     const description& descr, size nnz, entry_arrays arrays, information& info,
                     unused /*buffer*/) {
  const formula f = given.check(c, shape);
  fill_numeric(c, info.combination, f, sized_result(c, shape, descr, nnz, arrays));
}

void spgemm(call& c, stipple_operation trans_a, stipple_operation trans_b,
            optional_coefficient alpha, maybe<const sparse_matrix_descr> a,
            maybe<const sparse_matrix_descr> b, optional_coefficient beta,
            maybe<const sparse_matrix_descr> d, sparse_matrix_descr& into,
            stipple_datatype compute_type, stipple_spgemm_alg /*alg*/, stipple_spgemm_stage stage,
            buffer_arguments buffer) {
  const stored& header = into.matrix;
  formula f{combining::product, {}, alpha, beta};
  const auto add_term = [&](const sparse_matrix_descr& descr, stipple_operation op, extents shape) {
    stored matrix = matrix_of(c, descr);
    matrix.sorted = false;
    need_shape(c, &descr, extents_of(matrix), shape.under(op));
    need_type(c, &descr, matrix.type, compute_type);
    if (matrix.block != header.block && header.format == format::bsr) {
      c.complain(complaint::shape, "{} must have the blocks of C", c.name_of(&descr));
    }
    f.terms.add({matrix, op});
  };
  if (alpha.address != nullptr) {
    const int64_t depth = extents_of(c.need(a).matrix).under(trans_a).cols;
    add_term(c.need(a), trans_a, {header.rows, depth});
    add_term(c.need(b), trans_b, {depth, header.cols});
  }
  // Programs that have no D pass an empty one, or C itself with a beta of zero.
  const bool adds_result = beta.address != nullptr && d.object == &into && f.terms.size() > 0;
  if (beta.address != nullptr && !adds_result &&
      (f.terms.size() == 0 || count_in(c.need(d).matrix) > 0)) {
    add_term(c.need(d), stipple_operation_none, extents_of(header));
  }
  need_type(c, &into, header.type, compute_type);
  need_values(c, &into, header.type);
  if (header.format != format::csr && header.format != format::bsr) {
    c.complain(complaint::lacking, "C must be CSR or BSR");
  }
  complete_product(f);
  c.pass();
  if (adds_result && with_value(compute_type, [&]<class T> { return c.read<T>(beta) != T{}; })) {
    reject(complaint::lacking, "D may be C only if beta is zero");
  }
  if (stage == stipple_spgemm_stage_buffer_size) {
    c.answer_buffer_size(c.need(buffer.bytes));
    return;
  }
  const destination to = destination_of(c, into);
  combination_slot& slot = into.info().combination;
  if (stage == stipple_spgemm_stage_nnz) {
    take_count(into, count_combination(c, slot, f, to));
    return;
  }
  c.need(to.outer, header.rows);
  const auto fill = stage == stipple_spgemm_stage_compute    ? fill_combination
                    : stage == stipple_spgemm_stage_symbolic ? fill_symbolic
                                                             : fill_numeric;
  fill(c, slot, f, to);
}

}  // namespace
}  // namespace stipple::detail::c_api

#include "c_api/combine_entries.inc"
