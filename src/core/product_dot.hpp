#pragma once

#include "core/scalar.hpp"

namespace stipple::detail {

/// Asks a product for the dot of x, conjugated or not, with A x.
struct product_dot {
  complex<double>* to = nullptr;
  bool conjugated = true;
};

}  // namespace stipple::detail
