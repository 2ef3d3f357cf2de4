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

/// Writes the source's values, each followed by its column in as much room again.
template <class T>
void unpack_in_pairs(cuda_executor& ex, const strips::encoded_pattern& pattern,
                     const strips::encoded_values& values, T* to);

}  // namespace stipple::detail
