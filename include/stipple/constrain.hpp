// Dirichlet boundary conditions on a fixed pattern.
#pragma once

#include <stipple/matrix.hpp>

namespace stipple {

namespace detail {

struct constraint_plan;

STIPPLE_API std::shared_ptr<const constraint_plan> plan_constraints(
    context& ctx, const any_pattern& a, const void* values, std::size_t value_bytes,
    const byte_range& unknowns, bool wide);

template <value T>
STIPPLE_API void apply_constraints(context& ctx, const constraint_plan* plan,
                                   vector_view<T> matrix_values, vector_view<const T> prescribed,
                                   vector_view<T> right_side, T diagonal);

}  // namespace detail

/// Fixes some unknowns of A x = b. It holds a plan of A's pattern, and needs neither A nor the list
/// to stay.
template <value T>
class constraints {
 public:
  /// A is square, in any format, and stores the diagonal of each of the unknowns. They count from
  /// A's base, in any order; of one that is listed twice, the later value counts. Waits.
  template <sparse_matrix M, dense_vector V>
    requires std::same_as<typename M::value_type, T> && index<element_t<V>>
  constraints(context& ctx, const M& a, const V& unknowns)
      : plan_(detail::plan_constraints(ctx, as_any(a), as_any(a).values, sizeof(T),
                                       detail::bytes_of(view_of(unknowns)),
                                       sizeof(element_t<V>) > sizeof(std::int32_t))) {}

  /// Moves the unknowns' columns to the right-hand side, clears their rows and columns but for
  /// `diagonal`, and sets their elements of b so that x takes the prescribed values. A symmetric
  /// matrix stays symmetric. Neither allocates nor waits.
  template <dense_vector Prescribed, dense_vector RightSide>
  void apply(context& ctx, vector_view<T> matrix_values, const Prescribed& prescribed,
             RightSide&& right_side, T diagonal = T{1}) const {
    detail::apply_constraints<T>(ctx, plan_.get(), matrix_values, view_of(prescribed),
                                 view_of(std::forward<RightSide>(right_side)), diagonal);
  }

 private:
  std::shared_ptr<const detail::constraint_plan> plan_;
};

template <sparse_matrix M, dense_vector V>
constraints(context&, const M&, const V&) -> constraints<typename M::value_type>;

}  // namespace stipple
