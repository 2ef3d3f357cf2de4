// The second level of preparation: a lossless packed copy, for the fastest repeated products.
#pragma once

#include <stipple/matrix.hpp>

namespace stipple {

enum class values : std::uint8_t {
  /// Values are compressed; an update compresses them afresh.
  steady,
  /// Values are stored plainly; an update is one gather, which a CUDA graph can capture.
  changing
};

struct optimize_options {
  /// Also packs the transpose, or shares the one copy while the matrix is symmetric or Hermitian.
  bool transpose = false;
  stipple::values values = values::steady;
};

namespace detail {
struct packed_state;
}

/// Owns everything it needs: the source's arrays may go. Several contexts of one device may
/// multiply by it at once.
template <value T>
class STIPPLE_API optimized_matrix {
 public:
  using value_type = T;

  optimized_matrix(context& ctx, const any_view<T>& a, const optimize_options& options);
  optimized_matrix(optimized_matrix&&) noexcept;
  optimized_matrix& operator=(optimized_matrix&&) noexcept;
  optimized_matrix(const optimized_matrix&) = delete;
  optimized_matrix& operator=(const optimized_matrix&) = delete;
  ~optimized_matrix();

  [[nodiscard]] std::int64_t rows() const noexcept;
  [[nodiscard]] std::int64_t cols() const noexcept;
  /// Bytes of the packed copies, which is what products read.
  [[nodiscard]] std::size_t bytes() const noexcept;
  /// Bytes kept besides, for update_values.
  [[nodiscard]] std::size_t update_bytes() const noexcept;

  /// Takes new values for the same pattern, in the order of the source's array of values. With
  /// values::steady it allocates, waits and invalidates captured graphs; if it throws, the old
  /// values stay.
  template <dense_vector V>
    requires std::same_as<element_t<V>, T>
  void update_values(context& ctx, const V& values) {
    update(ctx, view_of(values));
  }

  [[nodiscard]] const detail::packed_state* state() const noexcept { return state_.get(); }

 private:
  void update(context& ctx, vector_view<const T> values);

  std::unique_ptr<detail::packed_state> state_;
};

/// Validates and packs a view or owner in any format, on the device that holds it. Only the order
/// of summation changes. Takes up to 2^31 - 1 rows and columns, and any number of entries. Waits.
template <sparse_matrix M>
optimized_matrix<typename M::value_type> optimize(context& ctx, const M& a,
                                                  const optimize_options& options = {}) {
  return {ctx, as_any(a), options};
}

}  // namespace stipple
