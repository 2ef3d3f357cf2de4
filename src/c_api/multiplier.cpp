#include "c_api/multiplier.hpp"

#include "c_api/logging.hpp"
#include "c_api/operands.hpp"
#include "exec/dispatch.hpp"
#include "portable/integers.hpp"

namespace stipple::detail::c_api {
namespace {

/// Calls body<A, X, Y>(), and returns whether there is such a product.
template <class Body>
bool with_product(stipple_datatype a, stipple_datatype x, stipple_datatype y, const Body& body) {
#define STIPPLE_TRY_PRODUCT(A, X, Y)                                       \
  if (a == datatype_of<A> && x == datatype_of<X> && y == datatype_of<Y>) { \
    body.template operator()<A, X, Y>();                                   \
    return true;                                                           \
  }
  STIPPLE_FOR_EACH_PRODUCT(STIPPLE_TRY_PRODUCT)
#undef STIPPLE_TRY_PRODUCT
  return false;
}

/// Whether the product is made from copies in the type of its result.
bool is_widened(stipple_datatype a, stipple_datatype x, stipple_datatype y) {
  return (a == stipple_datatype_i8_r && x == a && y == stipple_datatype_f32_r) ||
         (a == stipple_datatype_f32_c && x == stipple_datatype_f64_c && y == x);
}

/// An operand in a wider type, and its own copy of the values unless they have that type already.
class widened_operand {
 public:
  widened_operand(context& ctx, const product_operand& narrow, stipple_datatype type)
      : matrix_(narrow.matrix), form_(narrow.form) {
    if (matrix_.type == type) {
      return;
    }
    const int64_t count =
        lengths_of(matrix_).values + (form_.batch.count - 1) * form_.batch.strides.values;
    values_ = ctx.state().allocate_bytes(count, bytes_of(type));
    dispatch(ctx, [&](auto& ex) {
      if (type == stipple_datatype_f32_r) {
        widen(ex, static_cast<const int8_t*>(matrix_.values), count,
              static_cast<float*>(values_.get()));
      } else {
        widen(ex, static_cast<const float*>(matrix_.values), 2 * count,
              static_cast<double*>(values_.get()));
      }
    });
    matrix_.values = values_.get();
    matrix_.type = type;
    form_.matrix = bare_matrix{matrix_, matrix_.values};
  }

  [[nodiscard]] void* values() const { return matrix_.values; }

  operator product_operand() const {
    product_operand wide(matrix_, stipple_operation_none);
    wide.form = form_;
    return wide;
  }

 private:
  stored matrix_;
  operand form_;
  allocation values_;
};

void log_vector_bench(const call& c, const product_operand& a) {
  const stored& matrix = a.matrix;
  std::string name = stipple::name_of(matrix.format);
  if (std::holds_alternative<const packed_state*>(a.form.matrix)) {
    name = "optimized";
  } else if (matrix.format == format::bsr) {
    name += matrix.block.order == order::by_row ? "/by-row" : "/by-column";
  } else if (std::holds_alternative<bare_matrix>(a.form.matrix) &&
             (matrix.format == format::csr || matrix.format == format::coo)) {
    name += "-bare";
  }
  log_bench(c, "spmv/" + name, matrix, &a.form);
}

/// The benchmark has four widths.
void log_wide_bench(const call& c, const char* family, int64_t width, const product_operand& a) {
  if (c.handle().logs(stipple_layer_mode_log_bench)) {
    const int nearest = width <= 8 ? 4 : width <= 32 ? 16 : width <= 128 ? 64 : 256;
    log_bench(c, formatted("{}/{}", family, nearest), a.matrix, &a.form);
  }
}

}  // namespace

void need_product_types(checks& c, stipple_datatype a, stipple_datatype x, stipple_datatype y,
                        stipple_datatype compute_type) {
  stipple_datatype sums = is_widened(a, x, y) ? y : no_datatype;
  with_product(a, x, y, [&]<class A, class X, class Y> { sums = datatype_of<sum_t<Y>>; });
  if (sums != compute_type) {
    c.complain(complaint::lacking,
               "there is no product of datatypes {} and {} into {} with compute_type {}", int{a},
               int{x}, int{y}, int{compute_type});
  }
}

analysis<product_plan> analyse_product(context& ctx, const stored& a) {
  // Validation finds out whether COO is sorted.
  any_pattern unpromised = a;
  unpromised.sorted = false;
  return {a, a.type, detail::inspect(ctx, unpromised, a.values, bytes_of(a.type), {})};
}

void multiply_by_vector(call& c, product_factors factors, const product_operand& a,
                        const dense_array& x, const dense_array& y) {
  context& ctx = c.ready();
  if (is_widened(a.matrix.type, x.type, y.type)) {
    const stored row{{.format = format::dense, .rows = 1, .cols = x.size}, x.values, x.type};
    const widened_operand wide_x(ctx, {row, stipple_operation_none}, y.type);
    multiply_by_vector(c, factors, widened_operand(ctx, a, y.type),
                       {wide_x.values(), x.size, y.type}, y);
    return;
  }
  if (c.handle().logs(stipple_layer_mode_log_bench)) {
    log_vector_bench(c, a);
  }
  with_product(a.matrix.type, x.type, y.type, [&]<class A, class X, class Y> {
    multiply_vector<A, X, Y>(ctx, {c.scalar_of<sum_t<Y>>(factors.alpha), a.form}, x.as<const X>(c),
                             {c.scalar_of<sum_t<Y>>(factors.beta), y.as<const Y>(c)}, y.as<Y>(c));
  });
}

void multiply_by_matrix(call& c, product_factors factors, const product_operand& left,
                        const product_operand& right, const product_operand& into) {
  context& ctx = c.ready();
  if (const stipple_datatype type = into.matrix.type;
      is_widened(left.matrix.type, right.matrix.type, type)) {
    multiply_by_matrix(c, factors, widened_operand(ctx, left, type),
                       widened_operand(ctx, right, type), into);
    return;
  }
  const bool dense_first = right.matrix.format != format::dense;
  const product_operand& sparse = dense_first ? right : left;
  log_wide_bench(c,
                 std::holds_alternative<const packed_state*>(sparse.form.matrix) ? "spmm-optimized"
                 : sparse.matrix.format == format::bsr                           ? "spmm-bsr"
                                                                                 : "spmm",
                 dense_first ? into.matrix.rows : into.matrix.cols, sparse);
  with_product(
      left.matrix.type, right.matrix.type, into.matrix.type, [&]<class A, class X, class Y> {
        multiply_matrix<A, X, Y>(ctx, {c.scalar_of<sum_t<Y>>(factors.alpha), left.form}, right.form,
                                 {c.scalar_of<sum_t<Y>>(factors.beta), into.form}, into.form,
                                 dense_first);
      });
}

void multiply_at_entries(call& c, product_factors factors, const product_operand& left,
                         const product_operand& right, const product_operand& into) {
  context& ctx = c.ready();
  if (const stipple_datatype type = into.matrix.type;
      is_widened(left.matrix.type, right.matrix.type, type)) {
    multiply_at_entries(c, factors, widened_operand(ctx, left, type),
                        widened_operand(ctx, right, type), into);
    return;
  }
  log_wide_bench(c, "sddmm", left.form.transposed ? left.matrix.rows : left.matrix.cols, into);
  with_product(
      left.matrix.type, right.matrix.type, into.matrix.type, [&]<class A, class X, class Y> {
        const vector_view<Y> values = into.matrix.values_as<Y>();
        detail::multiply_sampled<A, X, Y>(ctx, {c.scalar_of<sum_t<Y>>(factors.alpha), left.form},
                                          right.form, into.form,
                                          {c.scalar_of<sum_t<Y>>(factors.beta), values}, values);
      });
}

void update_packed(call& c, sparse_matrix_descr& descr) {
  const stored a = matrix_of(c, descr);
  context& ctx = c.ready();
  if (descr.optimized && descr.packed_source == a) {
    with_value(a.type, [&]<class T> {
      auto& copy = *static_cast<optimized_matrix<T>*>(descr.optimized.get());
      copy.update_values(ctx, a.values_as<const T>());
      descr.packed = copy.state();
    });
  }
}

}  // namespace stipple::detail::c_api
