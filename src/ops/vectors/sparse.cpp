// Routines on sparse vectors: their checks.
#include <stipple/sparse_vector.hpp>

#include "core/structure.hpp"
#include "core/types.hpp"
#include "ops/formats.hpp"
#include "ops/vectors/operands.hpp"
#include "portable/vectors/columns.hpp"
#include "portable/vectors/updates.hpp"

namespace stipple::detail {
namespace {

struct checked_sparse {
  sparse_places places;
  named_vector values;
  named_vector indices;

  void check_apart_from(const named_vector& other) const {
    check_apart(other.name, other.bytes, values.name, values.bytes);
    check_apart(other.name, other.bytes, indices.name, indices.bytes);
  }
};

template <class T>
checked_sparse checked(const context& ctx, const any_sparse_vector<T>& x) {
  check_size("x.size", x.size);
  check_size("x.nnz", x.nnz);
  check_base(x.base);
  const auto bytes = x.nnz * static_cast<int64_t>(index_bytes(x.wide_indices));
  const checked_sparse result{
      {x.is_open_ended ? sparse_places::endless : x.size,
       x.nnz,
       {{x.indices, x.wide_indices}, x.base},
       x.sorted},
      {"x.values", vector_view{x.values, x.nnz, x.space}},
      {"x.indices", vector_view{static_cast<const std::byte*>(x.indices), bytes, x.space}}};
  check_alike(ctx, {result.values});
  check_alike(ctx, {result.indices});
  return result;
}

template <class T>
checked_sparse checked_beside(const context& ctx, const any_sparse_vector<T>& x,
                              const named_vector& dense) {
  const checked_sparse result = checked(ctx, x);
  if (dense.size != x.size) {
    fail(errc::shape_mismatch, "{} has {} elements, and x has {}", dense.name, dense.size, x.size);
  }
  check_alike(ctx, {dense});
  return result;
}

/// For calls that write the dense vector alone.
template <class T>
checked_sparse checked_source(const context& ctx, const any_sparse_vector<T>& x,
                              const named_vector& dense) {
  const checked_sparse result = checked_beside(ctx, x, dense);
  result.check_apart_from(dense);
  return result;
}

/// For calls that write x's values.
template <class T>
checked_sparse checked_target(const context& ctx, const any_sparse_vector<T>& x,
                              const named_vector& dense, bool writes_dense) {
  const checked_sparse result =
      writes_dense ? checked_source(ctx, x, dense) : checked_beside(ctx, x, dense);
  for (const named_vector& other : {dense, result.indices}) {
    check_apart(result.values.name, result.values.bytes, other.name, other.bytes);
  }
  return result;
}

}  // namespace

template <value T>
void sparse_vector_ops<T>::add(context& ctx, const quotient<T>& alpha, const input& x,
                               const scaled_vector<T>& y, vector_view<T> z) {
  using N = native_t<T>;
  const sparse_places at = checked_source(ctx, x, {"z", z}).places;
  check_update(ctx, {"z", z}, {{"y", y.vector}});
  const scaled_values<N> entries{checked_factor(alpha, {{"z", z}}), native(x.values)};
  const scaled_values<N> start = checked_term(y, {{"z", z}});
  run_and_report(ctx, [&](auto& ex) {
    if (y.vector.data != z.data || !start.factor.is_constant() || y.factor.constant != T{1}) {
      add_vectors(ex, z.size, fused_sums<N>{{{start, {{N{}}}, native(z.data)}}, 1});
    }
    if (!entries.factor.is_constant() || alpha.constant != T{}) {
      add_entries(ex, at, entries, native(z.data));
    }
  });
}

template <value T>
std::complex<double> sparse_vector_ops<T>::dot(context& ctx, const input& x, vector_view<const T> y,
                                               bool conjugate_x, const result_place& to) {
  const auto [at, values, indices] = checked_beside(ctx, x, {"y", y});
  return reduce_to(ctx, to, {values, indices, {"y", y}}, [&](auto& ex, result_slot slot) {
    fold_sparse_dot(ex, at, native(x.values), native(y.data), conjugate_x, slot);
  });
}

template <value T>
void sparse_vector_ops<T>::gather(context& ctx, vector_view<const T> y, const output& x) {
  const sparse_places at = checked_target(ctx, x, {"y", y}, false).places;
  run_and_report(ctx, [&](auto& ex) { gather_entries(ex, at, native(x.values), native(y.data)); });
}

template <value T>
void sparse_vector_ops<T>::gather_and_zero(context& ctx, vector_view<T> y, const output& x) {
  const sparse_places at = checked_target(ctx, x, {"y", y}, true).places;
  run_and_report(ctx, [&](auto& ex) { take_entries(ex, at, native(x.values), native(y.data)); });
}

template <value T>
void sparse_vector_ops<T>::scatter(context& ctx, const input& x, vector_view<T> y) {
  const sparse_places at = checked_source(ctx, x, {"y", y}).places;
  run_and_report(ctx, [&](auto& ex) { scatter_entries(ex, at, native(x.values), native(y.data)); });
}

template <value T>
void sparse_vector_ops<T>::rotate(context& ctx, const output& x, vector_view<T> y,
                                  const quotient<T>& c, const quotient<T>& s) {
  const checked_sparse sparse = checked_target(ctx, x, {"y", y}, true);
  const auto cosine = checked_factor(c, {sparse.values, {"y", y}});
  const auto sine = checked_factor(s, {sparse.values, {"y", y}});
  run_and_report(ctx, [&](auto& ex) {
    rotate_entries(ex, sparse.places, native(x.values), native(y.data), cosine, sine);
  });
}

template <value T>
void sparse_vector_ops<T>::multiply(context& ctx, const quotient<T>& alpha, const operand& a,
                                    const input& x, const scaled_vector<T>& addend,
                                    vector_view<T> y) {
  if (a.batch.count != 1) {
    fail(errc::invalid_argument, "a product with a sparse vector takes one matrix, not a batch");
  }
  // A dense matrix never has a plan.
  const auto& matrix = std::get<bare_matrix>(a.matrix);
  const array_ranges arrays = check_header(matrix.view, matrix.values, sizeof(T));
  check_space(ctx, "the matrix", matrix.view.space);
  const auto stored = std::get<dense_pattern>(resolve(matrix.view));
  const bool transposed = a.transposed != stored.by_columns;
  const int64_t rows = transposed ? stored.cols : stored.rows;
  const int64_t cols = transposed ? stored.rows : stored.cols;
  const checked_sparse sparse = checked(ctx, x);
  if (x.size != cols || y.size != rows) {
    fail(errc::shape_mismatch, "op(A) is {} x {}, x has {} elements, and y has {}", rows, cols,
         x.size, y.size);
  }
  check_update(ctx, {"y", y}, {{"the addend", addend.vector}});
  check_apart("y", bytes_of(y), arrays);
  sparse.check_apart_from({"y", y});
  const column_sum<native_t<T>> p{
      .matrix = {checked_factor(alpha, {{"y", y}}), native(static_cast<const T*>(matrix.values))},
      .rows = rows,
      .row_step = transposed ? 1 : stored.pitch,
      .column_step = transposed ? stored.pitch : 1,
      .structure = transposed ? flipped(stored.structure) : stored.structure,
      .conjugate = a.conjugated,
      .at = sparse.places,
      .x = native(x.values),
      .addend = checked_term(addend, {{"y", y}}),
      .y = native(y.data)};
  run_and_report(ctx, [&](auto& ex) { sum_columns(ex, p); });
}

#define INSTANTIATE(T) template struct sparse_vector_ops<T>;
STIPPLE_FOR_EACH_VALUE(INSTANTIATE)

}  // namespace stipple::detail
