// The matrix-vector product: its checks, and the choice of kernel.
#include <stipple/multiply.hpp>

#include "core/fail.hpp"
#include "core/types.hpp"
#include "exec/dispatch.hpp"
#include "ops/checks.hpp"
#include "ops/prepared.hpp"

namespace stipple::detail {
namespace {

byte_range bytes_of_indices(index_array array, int64_t count) {
  return {array.data, static_cast<std::size_t>(count) * index_bytes(array.wide)};
}

template <class Format, class T>
void check_arrays(const context& ctx, const Format& a, const T* values, const byte_range& y) {
  check_space(ctx, "the matrix", a.space);
  check_apart("y", y, "the matrix's values", bytes_of(vector_view{values, a.stored}));
  check_apart("y", y, "the matrix's columns", bytes_of_indices(a.columns, a.stored));
  if constexpr (requires { a.offsets; }) {
    check_apart("y", y, "the matrix's offsets", bytes_of_indices(a.offsets, a.rows + 1));
  } else if constexpr (requires { a.row_indices; }) {
    check_apart("y", y, "the matrix's row indices", bytes_of_indices(a.row_indices, a.stored));
  }
}

template <class T>
const layout& checked(const context& ctx, const bare_matrix<T>& a, const byte_range& y) {
  check_header(a.pattern, a.values);
  std::visit([&](const auto& format) { check_arrays(ctx, format, a.values, y); }, a.pattern);
  return layout_of(a.pattern);
}

template <class T>
const layout& checked(const context& ctx, const planned_matrix<T>& a, const byte_range& y) {
  check_not_null("the inspected matrix, which was moved from,", a.plan);
  check_device(ctx, a.plan->device);
  check_arrays(ctx, a.plan->pattern, a.values, y);
  return a.plan->pattern;
}

const layout& checked(const context& ctx, const packed_state* a, const byte_range& /*y*/) {
  check_not_null("the optimized matrix, which was moved from,", a);
  check_device(ctx, a->device);
  return a->source;
}

template <class T>
void check_vector(const context& ctx, const char* name, vector_view<T> v, const layout& a,
                  bool transposed, int64_t expected) {
  if (v.size != expected) {
    fail(errc::shape_mismatch, "{} has {} elements, and {} {} x {} matrix needs {}", name, v.size,
         transposed ? "the transpose of a" : "a", a.rows, a.cols, expected);
  }
  if (expected > 0) {
    check_not_null(name, v.data);
    check_space(ctx, name, v.space);
  }
}

template <class T>
factor<native_t<T>> factor_of(const char* name, const scalar<T>& given, const byte_range& y) {
  if (given.address != nullptr) {
    check_apart("y", y, name, {given.address, sizeof(T)});
  }
  return {bits_as<native_t<T>>(given.value), native(given.address)};
}

template <class Executor, class T>
void multiply_reordered(Executor& ex, const row_order& order, const csr_tiles& tiles,
                        const T* values, T* gathered, const product<T, T>& p) {
  gather_values(ex, value_source<T>{values, order.map}, order.pattern.stored, gathered);
  multiply_csr(ex, order.pattern, &tiles, gathered, p);
}

template <class Executor, class T>
void scatter_or_sort(Executor& ex, const pattern& a, bool transposed, const T* values,
                     const product<T, T>& p) {
  if (!ex.atomics_forbidden || ex.space() == memory::host) {
    scatter(ex, a, transposed, values, p);
    return;
  }
  const row_order order = order_rows(ex, a, transposed);
  const auto gathered = ex.template allocate<T>(order.pattern.stored);
  multiply_reordered(ex, order, plan_tiles(ex, order.pattern, sizeof(T)), values, gathered.data(),
                     p);
}

template <class Executor, class T, class N>
void run(Executor& ex, const bare_matrix<T>& a, bool transposed, const product<N, N>& p) {
  const N* const values = native(a.values);
  const auto* const coo = std::get_if<coo_pattern>(&a.pattern);
  if (transposed || layout_of(a.pattern).structure != structure::general ||
      (coo != nullptr && !coo->sorted)) {
    scatter_or_sort(ex, a.pattern, transposed, values, p);
  } else if (coo != nullptr) {
    multiply_sorted_coo(ex, *coo, values, p);
  } else if (const auto* const csr = std::get_if<csr_pattern>(&a.pattern)) {
    multiply_csr(ex, *csr, nullptr, values, p);
  } else {
    multiply_ell(ex, std::get<ell_pattern>(a.pattern), values, p);
  }
}

template <class Executor, class T, class N>
void run(Executor& ex, const planned_matrix<T>& a, bool transposed, const product<N, N>& p) {
  const csr_plan& plan = *a.plan;
  const N* const values = native(a.values);
  if (!transposed && plan.pattern.structure == structure::general) {
    multiply_csr(ex, plan.pattern, &plan.tiles, values, p);
  } else if (const auto& rows = plan.reordered) {
    multiply_reordered(ex, rows->order, rows->tiles, values,
                       ex.template scratch<N>(scratch_area::operand, rows->order.pattern.stored),
                       p);
  } else {
    scatter_or_sort(ex, plan.pattern, transposed, values, p);
  }
}

template <class T>
packed::matrix<T> view_of(const packed_direction& a, bool changing) {
  return {.tile_count = a.pattern->tile_count,
          .pattern = a.pattern->tiles.view(),
          .values = a.values->tiles.view(),
          .pieces = a.pattern->pieces.data(),
          .piece_count = a.pattern->piece_count,
          .places = a.values->places.data(),
          .largest_stage = a.values->largest_stage,
          .total_units = a.pattern->tiles.unit_count + a.values->tiles.unit_count,
          .slot_count = a.pattern->slot_count,
          .in_flux = changing};
}

template <class Executor, class N>
void run(Executor& ex, const packed_state* a, bool transposed, product<N, N> p) {
  const packed_direction& direction = transposed ? a->transposed : a->plain;
  if (direction.pattern) {
    p.conjugate = p.conjugate != direction.conjugated;
    multiply_packed(ex, view_of<N>(direction, a->changing), p);
  } else if (ex.atomics_forbidden && ex.space() == memory::device) {
    fail(errc::invalid_argument,
         "the context forbids atomics, so this product needs optimize with .transpose = true");
  } else {
    scatter_transposed(ex, view_of<N>(a->plain, a->changing), p);
  }
}

/// GPU kernels load a complex x whole, though its type only promises the alignment of its parts.
template <class N>
const N* aligned_for_gathers(executor& ex, const N* x, int64_t size) {
  if (ex.space() == memory::host || std::bit_cast<std::uintptr_t>(x) % sizeof(N) == 0) {
    return x;
  }
  N* const copy = ex.scratch<N>(scratch_area::aligned_x, size);
  ex.copy({x, size * sizeof(N), memory::device}, copy, memory::device);
  return copy;
}

}  // namespace

template <value T>
void multiply(context& ctx, const scaled_operand<T>& a, vector_view<const T> x,
              const scaled_vector<T>& addend, vector_view<T> y) {
  using N = native_t<T>;
  const byte_range output = bytes_of(y);
  const layout& shape =
      std::visit([&](const auto& matrix) -> const layout& { return checked(ctx, matrix, output); },
                 a.matrix.matrix);
  bool transposed = a.matrix.transposed;
  check_vector(ctx, "x", x, shape, transposed, transposed ? shape.rows : shape.cols);
  check_vector(ctx, "y", y, shape, transposed, transposed ? shape.cols : shape.rows);
  check_vector(ctx, "the addend", addend.vector, shape, transposed, y.size);
  check_apart("y", output, "x", bytes_of(x));
  if (addend.vector.data != y.data) {
    check_apart("y", output, "the addend, without being it", bytes_of(addend.vector));
  }
  product<N, N> p{.alpha = factor_of("alpha", a.factor, output),
                  .beta = factor_of("beta", addend.factor, output),
                  .x = native(x.data),
                  .addend = native(addend.vector.data),
                  .y = native(y.data),
                  .x_size = x.size,
                  .y_size = y.size,
                  .conjugate = a.matrix.conjugated};
  if (shape.structure != structure::general) {
    p.conjugate = p.conjugate != (transposed && is_hermitian(shape.structure));
    transposed = false;
  }
  if (y.size == 0) {
    return;
  }
  dispatch(ctx, [&](auto& ex) {
    const bool alpha_is_known = p.alpha.address == nullptr || ex.space() == memory::host;
    if (shape.stored == 0 || x.size == 0 || (alpha_is_known && p.alpha.get() == N{})) {
      start_rows(ex, p);
    } else {
      p.x = aligned_for_gathers(ex, p.x, p.x_size);
      std::visit([&](const auto& matrix) { run(ex, matrix, transposed, p); }, a.matrix.matrix);
    }
  });
}

#define INSTANTIATE(T)                                                             \
  template void multiply(context&, const scaled_operand<T>&, vector_view<const T>, \
                         const scaled_vector<T>&, vector_view<T>);
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
