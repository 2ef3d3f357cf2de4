// The matrix-vector product: its checks, and the choice of kernel.
#include "exec/dispatch.hpp"
#include "ops/products/dense_operand.hpp"
#include "portable/gather.hpp"

namespace stipple::detail {
namespace {

template <class T>
void check_operand(const context& ctx, const char* name, vector_view<T> v, const sparse_operand& a,
                   bool transposed, int64_t expected) {
  if (v.size != expected) {
    fail(errc::shape_mismatch, "{} has {} elements, and {} {} x {} matrix needs {}", name, v.size,
         transposed ? "the transpose of a" : "a", transposed ? a.cols : a.rows,
         transposed ? a.rows : a.cols, expected);
  }
  check_vector(ctx, name, v, expected);
}

/// `gathered` has room for the entries if the rows have a map.
template <class Executor, class N>
void multiply_rows(Executor& ex, const row_order& order, const csr_tiles* tiles, const N* values,
                   N* gathered, const product<N, N>& p) {
  if (order.pattern.stored == 0) {
    start_rows(ex, p);
    return;
  }
  if (order.map.sources.data != nullptr) {
    gather_values(ex, order.values_from(values), order.pattern.stored, gathered);
    values = gathered;
  }
  multiply_csr(ex, order.pattern, tiles, values, p);
}

/// With the lengths of its rows, if the plan has them.
ell_pattern with_lengths(ell_pattern a, const product_plan* plan) {
  if (plan != nullptr && plan->lengths.array().data != nullptr) {
    a.counted = true;
    a.lengths = plan->lengths.array();
  }
  return a;
}

template <class Executor, class N>
void multiply_hybrid(Executor& ex, const hybrid_pattern& a, const product_plan* plan,
                     const N* values, product<N, N> p) {
  if (a.regular.stored > 0) {
    multiply_ell(ex, a.regular, values, p);
    p.beta = {N{1}};
    p.addend = p.y;
  }
  if (plan != nullptr && plan->overflow) {
    multiply_csr(ex, plan->overflow->order.pattern, &plan->overflow->tiles,
                 values + a.regular.stored, p);
  } else if (a.overflow.stored > 0) {
    multiply_sorted_coo(ex, a.overflow, values + a.regular.stored, p);
  }
}

template <class Executor, class N>
void multiply_unplanned(Executor& ex, const sparse_operand& a, const product<N, N>& p) {
  const auto* const values = static_cast<const N*>(a.values);
  const bool transposed = a.transposed;
  if (!scatters(a.source, transposed)) {
    std::visit(
        overloads{
            [&](const csr_pattern& csr) { multiply_csr(ex, csr, nullptr, values, p); },
            [&](const coo_pattern& coo) { multiply_sorted_coo(ex, coo, values, p); },
            [&](const ell_pattern& ell) { multiply_ell(ex, with_lengths(ell, a.plan), values, p); },
            [&](const hybrid_pattern& hyb) { multiply_hybrid(ex, hyb, a.plan, values, p); },
            [&](const block_pattern& bsr) { multiply_blocks(ex, bsr, values, p); },
            [&](const diagonal_pattern& dia) {
              multiply_diagonals(ex, dia, transposed, values, p);
            },
            [&](const dense_pattern& dense) { multiply_dense(ex, dense, transposed, values, p); }},
        a.source);
  } else if (!ex.atomics_forbidden || ex.space() == memory::host) {
    const auto* const ell = std::get_if<ell_pattern>(&a.source);
    scatter(ex, ell != nullptr ? with_lengths(*ell, a.plan) : a.source, transposed, values, p);
  } else {
    const row_order order = order_rows(ex, a.source, transposed);
    const auto gathered = ex.template allocate<N>(order.pattern.stored);
    multiply_rows(ex, order, nullptr, values, gathered.data(), p);
  }
}

template <class Executor, class N>
void run(Executor& ex, const sparse_operand& a, const product<N, N>& p) {
  if (const planned_rows* const rows = a.planned()) {
    const int64_t gathered =
        rows->order.map.sources.data != nullptr ? rows->order.pattern.stored : 0;
    multiply_rows(ex, rows->order, &rows->tiles, static_cast<const N*>(a.values),
                  ex.template scratch<N>(scratch_area::operand, gathered), p);
  } else if (a.packed == nullptr) {
    multiply_unplanned(ex, a, p);
  } else if (scatters_packed(ex, a)) {
    with_packed_view<N>(ex, a, [&](const auto& view) { scatter_transposed(ex, view, p); });
  } else {
    with_packed_view<N>(ex, a, [&](const auto& view) { multiply_packed(ex, view, p); });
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

template <class N>
void multiply_plainly(context& ctx, const sparse_operand& a, product<N, N> p) {
  dispatch(ctx, [&](auto& ex) {
    if (!a.leaves_rows() && (a.stored().stored == 0 || a.cols == 0 || is_known_zero(ex, p.alpha))) {
      start_rows(ex, p);
    } else {
      p.x = aligned_for_gathers(ex, p.x, p.x_size);
      run(ex, a, p);
    }
  });
}

}  // namespace

template <class A, class X, class Y>
void multiply_vector(context& ctx, const term_for<Y, operand>& a, vector_view<const X> x,
                     const term_for<Y, vector_view<const Y>>& addend, vector_view<Y> y) {
  const sparse_operand matrix(ctx, a.operand, sizeof(A));
  const byte_range output = bytes_of(y);
  const bool asked = a.operand.transposed;
  if (matrix.batch.count != 1) {
    fail(errc::invalid_argument, "a batch multiplies dense matrices, which may have one column");
  }
  matrix.check_apart_from("y", output);
  check_operand(ctx, "x", x, matrix, asked, matrix.cols);
  check_operand(ctx, "y", y, matrix, asked, matrix.rows);
  check_operand(ctx, "the addend", addend.operand, matrix, asked, y.size);
  check_apart("y", output, "x", bytes_of(x));
  if (addend.operand.data != y.data) {
    check_apart("y", output, "the addend, without being it", bytes_of(addend.operand));
  }
  using N = native_t<A>;
  if constexpr (takes_one_column<N, native_t<X>>) {
    multiply_panels<N>(
        ctx, matrix, {"x", x},
        output_to<X, Y>({"y", y}, a.factor, addend.factor, {"the addend", addend.operand}));
  } else if (y.size > 0) {
    multiply_plainly<N>(ctx, matrix,
                        {.alpha = factor_of<N>("alpha", a.factor, "y", output),
                         .beta = factor_of<N>("beta", addend.factor, "y", output),
                         .x = native(x.data),
                         .addend = native(addend.operand.data),
                         .y = native(y.data),
                         .x_size = x.size,
                         .y_size = y.size,
                         .conjugate = matrix.conjugated});
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define INSTANTIATE(A, X, Y)                                       \
  template void multiply_vector<A, X, Y>(                          \
      context&, const term_for<Y, operand>&, vector_view<const X>, \
      const term_for<Y, vector_view<const Y>>&, vector_view<Y>);
STIPPLE_FOR_EACH_PRODUCT(INSTANTIATE)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace stipple::detail
