// Lazy modifiers of a product's operands. They refer to their operand and compute nothing.
#pragma once

#include <optional>
#include <stipple/csr.hpp>
#include <stipple/dense.hpp>
#include <stipple/inspect.hpp>
#include <stipple/optimize.hpp>
#include <stipple/scalar.hpp>
#include <variant>

namespace stipple {

/// Elements from one matrix of a batch to the next. With zero, they all share that array.
struct batch_strides {
  std::int64_t values = 0;
  /// Also of `lengths` and `diagonals`.
  std::int64_t offsets = 0;
  /// Of `row_indices`, `columns` and `indices`.
  std::int64_t indices = 0;
};

namespace detail {

/// Some block rows of a matrix, in its index type.
struct chosen_rows {
  const void* indices = nullptr;
  std::int64_t count = 0;
  /// For a plain product with a vector: where each block row ends. The offsets then lack their
  /// last.
  const void* ends = nullptr;
};

struct bare_matrix {
  any_pattern view;
  const void* values = nullptr;
  std::optional<chosen_rows> chosen{};
};

STIPPLE_API void validate_chosen(context& ctx, const any_pattern& a, const void* values,
                                 const byte_range& indices, bool wide);

struct planned_matrix {
  const product_plan* plan = nullptr;
  const void* values = nullptr;
};

struct batch {
  std::int64_t count = 1;
  batch_strides strides{};
};

/// op(A), without its types.
struct operand {
  std::variant<bare_matrix, planned_matrix, const packed_state*> matrix;
  bool transposed = false;
  bool conjugated = false;
  detail::batch batch{};
};

/// View is any_view where the format is known only at run time.
template <matrix_view View>
struct typed_operand : operand {
  using view_type = View;
  using value_type = typename View::value_type;
};

/// Dense matrices that may be written.
template <element T>
struct dense_output : typed_operand<dense_view<T>> {};

template <sparse_matrix M>
auto operand_of(const M& a) {
  using result = typed_operand<decltype(view_of(a))>;
  const auto view = as_any(a);
  if constexpr (matrix_owner<M>) {
    if (const auto* const state = a.state(); state != nullptr && state->plan) {
      return result{{planned_matrix{state->plan.get(), view.values}}};
    }
  }
  return result{{bare_matrix{view, view.values}}};
}

template <element T>
typed_operand<any_view<T>> operand_of(const inspected_matrix<T>& a) {
  return {{planned_matrix{a.plan(), a.values()}}};
}

template <value T>
typed_operand<any_view<T>> operand_of(const optimized_matrix<T>& a) {
  return {{a.state()}};
}

template <element T>
auto operand_of(const dense_span<T>& a) {
  return operand_of(a.as_view());
}

template <class View>
typed_operand<View> operand_of(const typed_operand<View>& a) {
  return a;
}

}  // namespace detail

/// A view, an owner, an inspected or optimized matrix, or a transpose or conjugate of one.
template <class M>
concept matrix_operand = requires(const M& a) { detail::operand_of(a); };

template <matrix_operand M>
auto transposed(const M& a) {
  auto result = detail::operand_of(a);
  result.transposed = !result.transposed;
  return result;
}

template <matrix_operand M>
auto conjugated(const M& a) {
  auto result = detail::operand_of(a);
  result.conjugated = !result.conjugated;
  return result;
}

/// The conjugate transpose.
template <matrix_operand M>
auto adjoint(const M& a) {
  return conjugated(transposed(a));
}

/// A BSR matrix of which only some block rows take part in products. The other rows of y are left
/// as they are; in a transposed product, the other rows of A count as empty. The list ascends, has
/// the matrix's base and index type, and must outlive the result. Validates both, and waits.
template <sparse_matrix M, dense_vector V>
  requires index<element_t<V>>
auto choose_block_rows(context& ctx, const M& a, const V& block_rows) {
  const auto view = as_any(a);
  const auto list = view_of(block_rows);
  detail::validate_chosen(ctx, view, view.values, detail::bytes_of(list),
                          sizeof(element_t<V>) > sizeof(std::int32_t));
  return detail::typed_operand<decltype(view_of(a))>{
      {detail::bare_matrix{view, view.values, {{list.data, list.size}}}}};
}

/// `count` matrices with the sizes of `first`, whose arrays lie at equal steps after its own.
template <matrix_operand M>
  requires(!matrix_owner<M>)
auto batched(const M& first, std::int64_t count, const batch_strides& strides) {
  auto result = detail::operand_of(first);
  result.batch = {count, strides};
  return result;
}

template <element T>
detail::dense_output<T> batched(const dense_span<T>& first, std::int64_t count,
                                const batch_strides& strides) {
  return {batched(first.as_view(), count, strides)};
}

/// alpha * op(A). It goes outside the other modifiers.
template <class Factor, matrix_operand M>
auto scaled(const Factor& alpha, const M& a) {
  return detail::scaled_term<Factor, decltype(detail::operand_of(a))>{alpha, detail::operand_of(a)};
}

namespace detail {

template <matrix_operand M>
auto with_factor(const M& a) {
  return scaled(1, a);
}

/// A matrix operand, `scaled` or not.
template <class M>
concept matrix_term = requires(const M& a) {
  { with_factor(a).operand } -> std::convertible_to<operand>;
};

template <matrix_term M>
using term_view = typename decltype(with_factor(std::declval<const M&>()).operand)::view_type;

template <matrix_term M>
using term_value = typename term_view<M>::value_type;

}  // namespace detail

// A modifier would outlive a temporary owner.
void transposed(detail::temporary_owner auto&& a) = delete;
void conjugated(detail::temporary_owner auto&& a) = delete;
void adjoint(detail::temporary_owner auto&& a) = delete;
void batched(detail::temporary_owner auto&& first, std::int64_t count,
             const batch_strides& strides) = delete;
template <class M, class V>
  requires detail::temporary_owner<M> || detail::temporary_owner<V>
void choose_block_rows(context& ctx, M&& a, V&& block_rows) = delete;

}  // namespace stipple
