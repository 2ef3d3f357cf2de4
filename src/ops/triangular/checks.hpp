#pragma once

#include <stipple/triangle.hpp>

#include "ops/checks.hpp"

namespace stipple::detail {

template <class T>
void check_triangle(const triangle_view<T>& a) {
  check_enumerator("the triangle", a.part, triangle::upper);
  check_enumerator("the diagonal", a.diagonal, diagonal::unit);
  if (a.whole.rows != a.whole.cols) {
    fail(errc::shape_mismatch, "a triangular solve needs a square matrix, not {} x {}",
         a.whole.rows, a.whole.cols);
  }
}

}  // namespace stipple::detail
