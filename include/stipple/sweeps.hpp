// Triangular solves by Jacobi sweeps, x <- x + D^-1 (b - A x), each as fast as a product. They need
// no analysis of levels, and are exact after as many sweeps as the triangle has levels.
#pragma once

#include <optional>
#include <stipple/multiply.hpp>
#include <stipple/triangle.hpp>

namespace stipple {

/// The defaults go on until a sweep changes nothing, which leaves the result of a substitution.
struct sweep_options {
  /// Enough is a sweep that changes no element by more than this times the largest of D^-1 b,
  double tolerance = 0;
  /// or by more than this.
  double absolute_tolerance = 0;
  /// One more than the rows, unless given.
  std::optional<std::int64_t> max_sweeps{};
  /// Starts from what x holds, and not from zero.
  bool has_guess = false;
  bool keep_history = false;
  /// Multiplies by D all that is measured, so that tolerances and reports speak of b - A x.
  bool plain_residual = false;
};

struct [[nodiscard]] sweep_report {
  /// False if the sweeps ran out, or showed that the solution is not finite.
  bool converged = false;
  std::int64_t sweeps = 0;
  /// The largest element of D^-1 (b - A x) before the last sweep, which is the change that it made.
  double residual = 0;
  /// The same for each sweep, if asked for.
  std::vector<double> history;
};

namespace detail {

struct sweep_plan;

template <value T>
struct STIPPLE_API sweeper {
  using right_side = term_for<T, vector_view<const T>>;

  static std::shared_ptr<const sweep_plan> prepare(context& ctx, const triangle_view<T>& a);
  static void update(context& ctx, const sweep_plan* plan, vector_view<const T> values);
  static void apply(context& ctx, const sweep_plan* plan, std::int64_t sweeps, const right_side& b,
                    vector_view<T> x);
  static sweep_report solve(context& ctx, const sweep_plan* plan, const right_side& b,
                            vector_view<T> x, const sweep_options& options);
};

}  // namespace detail

/// Owns everything it needs: the source's arrays may go. Several contexts of one device may sweep
/// with it at once.
template <value T>
class swept_triangle {
 public:
  using value_type = T;

  swept_triangle(context& ctx, const triangle_view<T>& a)
      : plan_(detail::sweeper<T>::prepare(ctx, a)), rows_(a.whole.rows) {}
  swept_triangle(swept_triangle&&) noexcept = default;
  swept_triangle& operator=(swept_triangle&&) noexcept = default;
  swept_triangle(const swept_triangle&) = delete;
  swept_triangle& operator=(const swept_triangle&) = delete;
  ~swept_triangle() = default;

  [[nodiscard]] std::int64_t rows() const noexcept { return rows_; }

  /// Takes new values for the same pattern, in the order of the whole source's array of values.
  /// Waits; if it throws, the old values stay. Captured graphs see the new ones.
  template <dense_vector V>
    requires std::same_as<element_t<V>, T>
  void update_values(context& ctx, const V& values) {
    detail::sweeper<T>::update(ctx, plan(), view_of(values));
  }

  [[nodiscard]] const detail::sweep_plan* plan() const noexcept { return plan_.get(); }

 private:
  std::shared_ptr<const detail::sweep_plan> plan_;
  std::int64_t rows_;
};

/// Validates a triangle of a matrix in any format, and copies it. Throws errc::bad_pivot if a
/// stored diagonal has an entry that is missing, zero or not finite. Waits.
template <value T>
swept_triangle<T> prepare_sweeps(context& ctx, const triangle_view<T>& a) {
  return {ctx, a};
}

/// x after a fixed number of sweeps from zero on A x = alpha * b, which is linear in b; the first
/// gives alpha * D^-1 b. `scaled(alpha, b)` is optional, and alpha == 0 reads neither A nor b. x
/// may be b itself; otherwise they may not overlap. On a GPU it neither allocates nor waits.
template <value T, detail::vector_term B, dense_vector X>
void apply_sweeps(context& ctx, const swept_triangle<T>& a, std::int64_t sweeps, const B& b,
                  X&& x) {
  detail::sweeper<T>::apply(ctx, a.plan(), sweeps, detail::as_term<T, vector_view<const T>>(b),
                            view_of(std::forward<X>(x)));
}

/// Sweeps until the options are met, under the same rules. Not converging is no error: x is then
/// the last iterate. Waits after each sweep.
template <value T, detail::vector_term B, dense_vector X>
sweep_report solve_by_sweeps(context& ctx, const swept_triangle<T>& a, const B& b, X&& x,
                             const sweep_options& options = {}) {
  return detail::sweeper<T>::solve(ctx, a.plan(), detail::as_term<T, vector_view<const T>>(b),
                                   view_of(std::forward<X>(x)), options);
}

namespace detail {
/// Checks that x is no part of the matrix, which a prepared copy cannot know.
STIPPLE_API void check_sweep_output(const any_pattern& a, const void* values,
                                    std::size_t value_bytes, const byte_range& x);
}  // namespace detail

/// For one call: prepares the triangle first.
template <value T, detail::vector_term B, dense_vector X>
sweep_report solve_by_sweeps(context& ctx, const triangle_view<T>& a, const B& b, X&& x,
                             const sweep_options& options = {}) {
  const vector_view<T> output = view_of(std::forward<X>(x));
  detail::check_sweep_output(a.whole, a.whole.values, sizeof(T), detail::bytes_of(output));
  return solve_by_sweeps(ctx, prepare_sweeps(ctx, a), b, output, options);
}

}  // namespace stipple
