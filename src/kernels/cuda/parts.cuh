// With too few rows to fill the GPU, a product cuts each into parts, and a second kernel adds
// those.
#pragma once

#include "kernels/cuda/rows.cuh"

namespace stipple::detail {

/// Each row's sums lie together.
inline std::byte* reserve_parts(cuda_executor& ex, int64_t rows, int64_t parts,
                                std::size_t sum_bytes) {
  return ex.scratch<std::byte>(scratch_area::operand,
                               parts > 1 ? parts * rows * static_cast<int64_t>(sum_bytes) : 0);
}

template <class X, class Y>
__global__ void __launch_bounds__(tile_threads)
    add_parts_kernel(const Y* part_sums, int parts, int lane_bits, product<X, Y> p) {
  await_then_admit();
  const int64_t row = thread_in_grid() >> lane_bits;
  const auto member = static_cast<int>(low_bits(threadIdx.x, lane_bits));
  Y sum{};
#pragma unroll 8
  for (int part = member; part < (row < p.y_size ? parts : 0); part += 1 << lane_bits) {
    sum += part_sums[row * parts + part];
  }
  sum = group_sum(sum, 1 << lane_bits);
  if (const epilogue<Y> ending = p.ending(); row < p.y_size && member == 0) {
    ending.skips_matrix() ? ending.start(row) : ending.finish(row, sum);
  }
}

template <class X, class Y>
void add_parts(cuda_executor& ex, const Y* part_sums, int64_t parts, const product<X, Y>& p) {
  if (parts > 1) {
    const int lane_bits = smaller(bit_width(static_cast<uint32_t>(parts / 4)), 5);
    launch(ex,
           {.blocks = ceil_div<int64_t>(p.y_size << lane_bits, tile_threads),
            .threads = tile_threads,
            .early = true},
           add_parts_kernel<X, Y>, part_sums, static_cast<int>(parts), lane_bits, p);
  }
}

}  // namespace stipple::detail
