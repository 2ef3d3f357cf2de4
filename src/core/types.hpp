// The one list of types that the library is built for.
#pragma once

#include <stipple/types.hpp>

#include "core/scalar.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and macro names

#define STIPPLE_FOR_EACH_VALUE(apply) \
  apply(float) apply(double) apply(std::complex<float>) apply(std::complex<double>)

/// The same types as the layers below ops/ know them.
#define STIPPLE_FOR_EACH_NATIVE_VALUE(apply) \
  apply(float) apply(double) apply(complex<float>) apply(complex<double>)

#define STIPPLE_CSR_TYPES_OF(apply, T)                                      \
  apply(T, std::int32_t, std::int32_t) apply(T, std::int32_t, std::int64_t) \
      apply(T, std::int64_t, std::int64_t)

/// apply(value, index, offset)
#define STIPPLE_FOR_EACH_CSR_TYPE(apply)           \
  STIPPLE_CSR_TYPES_OF(apply, float)               \
  STIPPLE_CSR_TYPES_OF(apply, double)              \
  STIPPLE_CSR_TYPES_OF(apply, std::complex<float>) \
  STIPPLE_CSR_TYPES_OF(apply, std::complex<double>)

// NOLINTEND(bugprone-macro-parentheses)
