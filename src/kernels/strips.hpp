// The products of strips, which only a GPU has.
#pragma once

#include "kernels/spmv.hpp"
#include "portable/strips/strips.hpp"

namespace stipple::detail {

strips::shape strip_shape(const cuda_executor& ex, std::size_t value_bytes);

template <class T>
void multiply_packed(cuda_executor& ex, const strips::matrix<T>& a, const product<T, T>& p);

/// As for packed slices.
template <class T>
void multiply_packed(cuda_executor& ex, const strips::matrix<T>& a, const product<T, T>& p,
                     const product_dot& wanted);

template <class T>
void scatter_transposed(cuda_executor& ex, const strips::matrix<T>& a, const product<T, T>& p);

}  // namespace stipple::detail
