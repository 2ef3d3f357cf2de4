// Sums of the lanes' products in the order of the lanes, which round as those of a CPU do.
#pragma once

#include "exec/cuda/warp.cuh"

namespace stipple::detail {

/// IC adds the group's products to `total`, and ILU subtracts them. `room` is shared memory for a
/// value of each member, and the warp must be synchronised before it is used again.
template <bool Cholesky, class T>
__device__ T with_products(T total, const lane_group& group, T* room, T product, bool is_term) {
  const uint32_t terms = group.members_where(is_term);
  if (is_term) {
    room[count_ones(terms & lanes_below())] = product;
  }
  __syncwarp();
#pragma unroll 4
  for (int n = 0; n < count_ones(terms); ++n) {
    total = Cholesky ? total + room[n] : total - room[n];
  }
  return total;
}

}  // namespace stipple::detail
