// Lazy modifiers of a product's operands. They refer to their operand and compute nothing.
#pragma once

#include <optional>
#include <stipple/inspect.hpp>
#include <stipple/optimize.hpp>
#include <variant>

namespace stipple {

/// A factor: a value, or the address of one in the context's memory that is read when the product
/// runs.
template <value T>
struct scalar {
  T value{};
  const T* address = nullptr;
};

template <value T>
scalar<T> scalar_at(const T* address) {
  if (address == nullptr) {
    throw error(errc::invalid_argument, "scalar_at: the address is null");
  }
  return {T{}, address};
}

namespace detail {

/// Some block rows of a matrix, in its index type.
struct chosen_rows {
  const void* indices = nullptr;
  std::int64_t count = 0;
};

template <value T>
struct bare_matrix {
  any_view<T> view;
  std::optional<chosen_rows> chosen;
};

STIPPLE_API void validate_chosen(context& ctx, const any_pattern& a, const void* values,
                                 const byte_range& indices, bool wide);

template <value T>
struct planned_matrix {
  const product_plan* plan = nullptr;
  const T* values = nullptr;
};

/// op(A).
template <value T>
struct operand {
  using value_type = T;

  std::variant<bare_matrix<T>, planned_matrix<T>, const packed_state*> matrix;
  bool transposed = false;
  bool conjugated = false;
};

template <sparse_matrix M>
auto operand_of(const M& a) {
  using T = typename M::value_type;
  if constexpr (matrix_owner<M>) {
    if (const auto* const state = a.state(); state != nullptr && state->plan) {
      return operand<T>{planned_matrix<T>{state->plan.get(), a.values().data}};
    }
  }
  return operand<T>{bare_matrix<T>{as_any(a), std::nullopt}};
}

template <value T>
operand<T> operand_of(const inspected_matrix<T>& a) {
  return {planned_matrix<T>{a.plan(), a.values()}};
}

template <value T>
operand<T> operand_of(const optimized_matrix<T>& a) {
  return {a.state()};
}

template <value T>
operand<T> operand_of(const operand<T>& a) {
  return a;
}

template <value T>
struct scaled_operand {
  using value_type = T;

  scalar<T> factor;
  operand<T> matrix;
};

template <value T>
struct scaled_vector {
  scalar<T> factor;
  vector_view<const T> vector;
};

template <value T, class Factor>
scalar<T> scalar_of(const Factor& factor) {
  if constexpr (std::same_as<Factor, scalar<T>>) {
    return factor;
  } else if constexpr (std::is_arithmetic_v<Factor>) {
    return {T(static_cast<decltype(std::real(T{}))>(factor))};
  } else {
    return {static_cast<T>(factor)};
  }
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
detail::operand<typename M::value_type> choose_block_rows(context& ctx, const M& a,
                                                          const V& block_rows) {
  const auto view = as_any(a);
  const auto list = view_of(block_rows);
  detail::validate_chosen(ctx, view, view.values, detail::bytes_of(list),
                          sizeof(element_t<V>) > sizeof(std::int32_t));
  return {detail::bare_matrix<typename M::value_type>{view, {{list.data, list.size}}}};
}

/// alpha * op(A). It goes outside the other modifiers.
template <class Factor, matrix_operand M>
detail::scaled_operand<typename M::value_type> scaled(const Factor& alpha, const M& a) {
  return {detail::scalar_of<typename M::value_type>(alpha), detail::operand_of(a)};
}

/// beta * z, as the addend of a product.
template <class Factor, dense_vector V>
detail::scaled_vector<element_t<V>> scaled(const Factor& beta, const V& z) {
  return {detail::scalar_of<element_t<V>>(beta), view_of(z)};
}

// A modifier would outlive a temporary owner.
void transposed(detail::temporary_owner auto&& a) = delete;
void conjugated(detail::temporary_owner auto&& a) = delete;
void adjoint(detail::temporary_owner auto&& a) = delete;
template <class M, class V>
  requires detail::temporary_owner<M> || detail::temporary_owner<V>
void choose_block_rows(context& ctx, M&& a, V&& block_rows) = delete;
void scaled(const auto& factor, detail::temporary_owner auto&& a) = delete;

}  // namespace stipple
