// The product of a sparse and a dense matrix: its checks.
#include "ops/products/dense_operand.hpp"

namespace stipple::detail {
namespace {

/// With the dense factor first, these are the transposes of the caller's operands, in reverse.
struct matrix_product {
  sparse_operand a;
  dense_operand b;
  dense_operand addend;
  dense_operand c;
};

void check_count(const char* name, int64_t count, const dense_operand& c) {
  if (count != 1 && count != c.shape.count) {
    fail(errc::shape_mismatch, "{} is a batch of {}, and C of {}", name, count, c.shape.count);
  }
}

void check_product(const matrix_product& product, bool is_turned) {
  const auto& [a, b, addend, c] = product;
  const auto shape = [&](int64_t rows, int64_t cols) {
    return formatted("{} x {}", is_turned ? cols : rows, is_turned ? rows : cols);
  };
  const auto shape_of = [&](const dense_operand& m) { return shape(m.shape.rows, m.shape.width); };
  if (a.cols != b.shape.rows) {
    const std::array shapes{shape(a.rows, a.cols), shape_of(b)};
    fail(errc::shape_mismatch, "a {} matrix cannot be multiplied by a {} one",
         shapes[is_turned ? 1 : 0], shapes[is_turned ? 0 : 1]);
  }
  for (const dense_operand* const each : {&c, &addend}) {
    if (each->shape.rows != a.rows || each->shape.width != b.shape.width) {
      fail(errc::shape_mismatch, "{} is {}, and the product is {}", each->name, shape_of(*each),
           shape(a.rows, b.shape.width));
    }
  }
  check_count(is_turned ? "B" : "A", a.batch.count, c);
  check_count(b.name, b.shape.count, c);
  check_count(addend.name, addend.shape.count, c);
  c.check_writable();
  b.check_apart_from(c);
  if (!addend.has_cells_of(c)) {
    addend.check_apart_from(c);
  }
}

bool is_one_vector(const dense_operand& a) {
  return a.shape.count == 1 && a.shape.width == 1 && a.steps.row == 1 && !a.conjugated;
}

template <class T>
vector_view<T> column_of(const context& ctx, const dense_operand& a) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): only the result's is written
  return {static_cast<T*>(const_cast<void*>(a.data)), a.shape.rows, ctx.space()};
}

}  // namespace

template <class A, class X, class Y>
void multiply_matrix(context& ctx, const term_for<Y, operand>& left, const operand& right,
                     const term_for<Y, operand>& addend, const operand& result, bool dense_first) {
  if (!is_dense(left.operand) && !is_dense(right)) {
    fail(errc::invalid_argument,
         "a product with a dense result needs a dense factor that is general and not prepared");
  }
  const bool is_turned = std::same_as<A, X> ? !is_dense(right) : dense_first;
  const auto oriented = [&](const operand& each) { return is_turned ? turned(each) : each; };
  const operand sparse = oriented(is_turned ? right : left.operand);
  const matrix_product p{
      {ctx, sparse, sizeof(A)},
      {ctx, is_turned ? "A" : "B", oriented(is_turned ? left.operand : right), sizeof(X)},
      {ctx, "the addend", oriented(addend.operand), sizeof(Y)},
      {ctx, "C", oriented(result), sizeof(Y)}};
  check_product(p, is_turned);
  if (is_dense(sparse)) {
    dense_operand(ctx, is_turned ? "B" : "A", sparse, sizeof(A)).check_apart_from(p.c);
  } else {
    p.a.check_apart_from("C", p.c.bytes());
  }
  if (!is_dense(sparse) && is_one_vector(p.b) && is_one_vector(p.addend) && is_one_vector(p.c)) {
    multiply_vector<A, X, Y>(ctx, {left.factor, sparse}, column_of<const X>(ctx, p.b),
                             {addend.factor, column_of<const Y>(ctx, p.addend)},
                             column_of<Y>(ctx, p.c));
  } else {
    multiply_panels<native_t<A>>(ctx, p.a, p.b,
                                 output_to<X, Y>(p.c, left.factor, addend.factor, p.addend));
  }
}

#define INSTANTIATE(A, X, Y)                                                                    \
  template void multiply_matrix<A, X, Y>(context&, const term_for<Y, operand>&, const operand&, \
                                         const term_for<Y, operand>&, const operand&, bool);
STIPPLE_FOR_EACH_PRODUCT(INSTANTIATE)

}  // namespace stipple::detail
