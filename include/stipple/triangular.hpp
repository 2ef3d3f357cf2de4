// Triangular solves, at each level of preparation.
#pragma once

#include <stipple/multiply.hpp>
#include <stipple/triangle.hpp>

namespace stipple {
namespace detail {

struct triangle_plan;
struct triangle_values;

/// A prepared triangle, and either the caller's values or its own.
struct prepared_triangle {
  const triangle_plan* plan = nullptr;
  const void* values = nullptr;
  const triangle_values* packed = nullptr;
  /// In place of all those, the triangle_view of a single call.
  const void* bare = nullptr;
};

template <value T>
struct bare_triangle {
  using value_type = T;

  [[nodiscard]] prepared_triangle prepared() const noexcept { return {.bare = &view}; }

  triangle_view<T> view;
};

struct packed_triangle {
  std::shared_ptr<const triangle_plan> plan;
  std::shared_ptr<const triangle_values> values{};
};

template <value T>
STIPPLE_API std::shared_ptr<const triangle_plan> inspect_triangle(context& ctx,
                                                                  const triangle_view<T>& a);

template <value T>
STIPPLE_API packed_triangle optimize_triangle(context& ctx, const triangle_view<T>& a);

template <value T>
STIPPLE_API void update_triangle(context& ctx, const prepared_triangle& a,
                                 vector_view<const T> values);

template <value T>
STIPPLE_API void solve_vector(context& ctx, const prepared_triangle& a,
                              const term_for<T, vector_view<const T>>& b, vector_view<T> x);

template <value T>
STIPPLE_API void solve_matrix(context& ctx, const prepared_triangle& a,
                              const term_for<T, operand>& b, const operand& x);

struct triangle_figures {
  std::int64_t rows = 0;
  std::int64_t levels = 0;
  std::size_t bytes = 0;
};

STIPPLE_API triangle_figures figures_of(const prepared_triangle& a) noexcept;

}  // namespace detail

/// A triangle of the caller's arrays and an immutable plan of them. The arrays must outlive it and
/// the pattern must stay as it is; the values may change freely.
template <value T>
class inspected_triangle {
 public:
  using value_type = T;

  inspected_triangle(context& ctx, const triangle_view<T>& a)
      : plan_(detail::inspect_triangle(ctx, a)), values_(a.whole.values) {}

  [[nodiscard]] std::int64_t rows() const noexcept { return figures_of(prepared()).rows; }
  /// The longest chain of rows that each need the one before.
  [[nodiscard]] std::int64_t levels() const noexcept { return figures_of(prepared()).levels; }
  [[nodiscard]] std::size_t bytes() const noexcept { return figures_of(prepared()).bytes; }

  [[nodiscard]] detail::prepared_triangle prepared() const noexcept {
    return {plan_.get(), values_};
  }

 private:
  std::shared_ptr<const detail::triangle_plan> plan_;
  const T* values_;
};

/// Owns everything it needs: the source's arrays may go. Several contexts of one device may solve
/// with it at once.
template <value T>
class optimized_triangle {
 public:
  using value_type = T;

  optimized_triangle(context& ctx, const triangle_view<T>& a)
      : state_(detail::optimize_triangle(ctx, a)) {}
  optimized_triangle(optimized_triangle&&) noexcept = default;
  optimized_triangle& operator=(optimized_triangle&&) noexcept = default;
  optimized_triangle(const optimized_triangle&) = delete;
  optimized_triangle& operator=(const optimized_triangle&) = delete;
  ~optimized_triangle() = default;

  [[nodiscard]] std::int64_t rows() const noexcept { return figures_of(prepared()).rows; }
  [[nodiscard]] std::int64_t levels() const noexcept { return figures_of(prepared()).levels; }
  [[nodiscard]] std::size_t bytes() const noexcept { return figures_of(prepared()).bytes; }

  /// Takes new values for the same pattern, in the order of the whole source's array of values.
  /// Waits; if it throws, the old values stay. Captured graphs see the new ones.
  template <dense_vector V>
    requires std::same_as<element_t<V>, T>
  void update_values(context& ctx, const V& values) {
    detail::update_triangle<T>(ctx, prepared(), view_of(values));
  }

  [[nodiscard]] detail::prepared_triangle prepared() const noexcept {
    return {state_.plan.get(), nullptr, state_.values.get()};
  }

 private:
  detail::packed_triangle state_;
};

/// Validates a triangle of a matrix in any format, and plans its solve. Throws errc::bad_pivot if
/// a stored diagonal has an entry that is missing, zero or not finite. Takes up to 2^31 - 1 rows.
/// Waits.
template <value T>
inspected_triangle<T> inspect(context& ctx, const triangle_view<T>& a) {
  return {ctx, a};
}

/// The same, with a copy of the values in the order of the solve.
template <value T>
optimized_triangle<T> optimize(context& ctx, const triangle_view<T>& a) {
  return {ctx, a};
}

template <class A>
concept prepared_triangle = requires(const A& a) {
  { a.prepared() } -> std::same_as<detail::prepared_triangle>;
};

/// Solves A x = alpha * b, with `scaled(alpha, b)` optional. x may be b itself; otherwise it may
/// overlap no operand. alpha == 0 reads neither A nor b. On a GPU the call does not wait, so a
/// diagonal that has gone bad is thrown by the next call that does.
template <prepared_triangle A, detail::vector_term B, dense_vector X>
void solve_triangular(context& ctx, const A& a, const B& b, X&& x) {
  using T = typename A::value_type;
  detail::solve_vector<T>(ctx, a.prepared(), detail::as_term<T, vector_view<const T>>(b),
                          view_of(std::forward<X>(x)));
}

/// Solves A X = alpha * op(B), under the same rules. X is a dense_span or a dense_matrix.
template <prepared_triangle A, detail::dense_term B, detail::dense_result X>
// NOLINTNEXTLINE(cppcoreguidelines-missing-std-forward): a span may be a temporary
void solve_triangular(context& ctx, const A& a, const B& b, X&& x) {
  using T = typename A::value_type;
  const detail::dense_output<T> output = detail::output_of(x);
  static_assert(std::same_as<detail::term_value<B>, T>, "B must hold the type of the matrix");
  detail::solve_matrix<T>(ctx, a.prepared(), detail::as_term<T, detail::operand>(b), output);
}

/// For one call: checks the triangle as `inspect` does, and so waits.
template <value T, class B, class X>
void solve_triangular(context& ctx, const triangle_view<T>& a, const B& b, X&& x) {
  solve_triangular(ctx, detail::bare_triangle<T>{a}, b, std::forward<X>(x));
}

}  // namespace stipple
