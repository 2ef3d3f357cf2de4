// Products with a dense result, once their operands are known. The types may be mixed.
#pragma once

#include "c_api/objects.hpp"

namespace stipple::detail::c_api {

/// op(A), and the form in which a product is to read it.
struct product_operand {
  product_operand(const stored& a, stipple_operation op, const batch& matrices = {})
      : matrix(a), form(a.under(op)) {
    form.batch = matrices;
  }

  /// Uses the plan if it is this matrix's.
  void prefer(const analysis<product_plan>& known) {
    if (known.plan && known.is_for(matrix)) {
      form.matrix = planned_matrix{known.plan.get(), matrix.values};
    }
  }

  const stored& matrix;
  operand form;
};

struct product_factors {
  coefficient alpha;
  coefficient beta;
};

/// Complains unless there is a product of these types.
void need_product_types(checks& c, stipple_datatype a, stipple_datatype x, stipple_datatype y,
                        stipple_datatype compute_type);

/// Waits.
analysis<product_plan> analyse_product(context& ctx, const stored& a);

void multiply_by_vector(call& c, product_factors factors, const product_operand& a,
                        const dense_array& x, const dense_array& y);

/// One of `left` and `right` is dense.
void multiply_by_matrix(call& c, product_factors factors, const product_operand& left,
                        const product_operand& right, const product_operand& into);

void multiply_at_entries(call& c, product_factors factors, const product_operand& left,
                         const product_operand& right, const product_operand& into);

/// Brings a descriptor's packed copy up to date, if it has one. Waits.
void update_packed(call& c, sparse_matrix_descr& descr);

}  // namespace stipple::detail::c_api
