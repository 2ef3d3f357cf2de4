// Lazy modifiers that name one triangle of a square matrix. Entries in the other are ignored.
#pragma once

#include <stipple/matrix.hpp>

namespace stipple {

enum class diagonal : std::uint8_t {
  stored,
  /// Ones, whatever the matrix stores there, if anything.
  unit
};

/// A triangle of a matrix, and then perhaps its transpose or conjugate.
template <value T>
struct triangle_view {
  any_view<T> whole;
  triangle part = triangle::lower;
  stipple::diagonal diagonal = diagonal::stored;
  bool transposed = false;
  bool conjugated = false;
};

template <sparse_matrix M>
triangle_view<typename M::value_type> lower(const M& a, diagonal kind = diagonal::stored) {
  return {as_any(a), triangle::lower, kind};
}

template <sparse_matrix M>
triangle_view<typename M::value_type> upper(const M& a, diagonal kind = diagonal::stored) {
  return {as_any(a), triangle::upper, kind};
}

template <value T>
triangle_view<T> transposed(triangle_view<T> a) {
  a.transposed = !a.transposed;
  return a;
}

template <value T>
triangle_view<T> conjugated(triangle_view<T> a) {
  a.conjugated = !a.conjugated;
  return a;
}

template <value T>
triangle_view<T> adjoint(const triangle_view<T>& a) {
  return conjugated(transposed(a));
}

// The view would outlive a temporary owner.
void lower(detail::temporary_owner auto&& a, diagonal kind = {}) = delete;
void upper(detail::temporary_owner auto&& a, diagonal kind = {}) = delete;

}  // namespace stipple
