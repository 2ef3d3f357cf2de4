#pragma once

#include "kernels/spmv.hpp"

namespace stipple::detail {

/// Does nothing, and returns false, unless the matrix is BSR with 32-bit indices and short rows of
/// 2 x 2, 3 x 3 or 4 x 4 blocks.
template <class T>
bool multiply_small_blocks(cuda_executor& ex, const block_pattern& a, const T* values,
                           const product<T, T>& p);

}  // namespace stipple::detail
