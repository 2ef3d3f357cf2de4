// A product's dense operand or result, once it is checked.
#pragma once

#include "kernels/spmm.hpp"
#include "ops/products/operand.hpp"
#include "portable/panels.hpp"

namespace stipple::detail {

bool is_dense(const operand& a);

/// Describes op(B).
struct dense_operand : dense_cells {
  dense_operand(const context& ctx, const char* given_name, const operand& given,
                std::size_t bytes_each);

  /// One column.
  template <class T>
  dense_operand(const char* given_name, vector_view<T> column)
      : dense_cells{column.data, {1, 1}},
        name(given_name),
        shape{1, column.size, 1},
        element_bytes(sizeof(T)) {}

  const char* name;
  panel_shape shape;
  int64_t element_bytes;

  /// From the first element to the last.
  [[nodiscard]] byte_range bytes() const;

  /// The cells from one matrix and one column on.
  [[nodiscard]] dense_cells from(int64_t matrix, int64_t column) const;

  /// Whether each element is where the other, of the same shape, has its own.
  [[nodiscard]] bool has_cells_of(const dense_operand& other) const;

  /// Matrices that lie in the gaps of one another's rows or columns are apart.
  void check_apart_from(const dense_operand& output) const;

  /// Checks that no two matrices of a batch share an element.
  void check_writable() const;
};

/// Refuses a sparse operand that the kernels cannot count the rows or columns of.
void check_panel_limits(const sparse_operand& a);

/// The rows of some matrices of From, as kernels for an X take them. They are copied to scratch if
/// they must be converted, turned, aligned or padded to a multiple of `step` elements.
template <class From, class X, class Executor>
panel_rows rows_for_kernels(Executor& ex, scratch_area area, const dense_cells& from,
                            panel_shape shape, int64_t step) {
  using To = panel_element<Executor, X>;
  constexpr auto bytes = static_cast<int64_t>(sizeof(To));
  step = Executor::is_serial ? 1 : step;
  const int64_t used = std::bit_cast<int64_t>(from.data) |
                       (from.steps.row | from.steps.matrix | shape.width) * bytes;
  const bool suits =
      Executor::is_serial || (used % (step * bytes) == 0 && from.steps.row * bytes <= narrow_max);
  if (std::same_as<From, To> && suits && !(is_complex<From> && from.conjugated) &&
      (from.steps.column == 1 || shape.width == 1)) {
    return {from.data, from.steps.row * bytes, from.steps.matrix * bytes};
  }
  shape.count = from.steps.matrix == 0 ? 1 : shape.count;
  const int64_t pitch = round_up(shape.width, step);
  To* const rows = ex.template scratch<To>(area, shape.count * shape.rows * pitch);
  pack_rows<From>(ex, from, shape, pitch, rows);
  return {rows, pitch * bytes, shape.count == 1 ? 0 : shape.rows * pitch * bytes};
}

/// Where a product goes, with its factors checked against it.
template <class X, class Y>
panel_output<native_t<X>> output_to(const dense_operand& result, const scalar<sum_t<Y>>& alpha,
                                    const scalar<sum_t<Y>>& beta, const dense_operand& addend) {
  using sum_type = sum_of<native_t<X>>;
  return {result.shape,
          factor_of<sum_type>("alpha", alpha, result.name, result.bytes()),
          factor_of<sum_type>("beta", beta, result.name, result.bytes()),
          addend,
          const_cast<void*>(result.data),  // NOLINT(cppcoreguidelines-pro-type-const-cast)
          result.steps,
          short_float<Y>};
}

/// C = alpha * op(A) * B + beta * Z, once all is checked.
template <class A, class X>
void multiply_panels(context& ctx, const sparse_operand& a, const dense_operand& b,
                     const panel_output<X>& c);

}  // namespace stipple::detail
