// Listing the rows of a product whose columns must be searched for.
#include "kernels/cuda/combine/product.cuh"

namespace stipple::detail {
namespace {

constexpr int leader_threads = 256;

/// One thread compares a row, so long ones count as unlike.
__device__ likeness likeness_if_short(const word_rows<int32_t>& a, int32_t row) {
  return row > 0 && is_light(a.starts[row + 1] - a.starts[row], 0) ? likeness_of(a, row)
                                                                   : likeness::none;
}

__global__ void __launch_bounds__(leader_threads)
    likeness_kernel(word_rows<int32_t> b, likeness* like, const product_status* status) {
  admit_next_kernel();
  await_previous_kernel();
  if (const auto row = static_cast<int32_t>(thread_in_grid()); row < b.rows && !status->refuses()) {
    like[row] = likeness_if_short(b, row);
  }
}

__global__ void __launch_bounds__(leader_threads)
    leaders_kernel(word_rows<int32_t> a, bool is_square, const likeness* like_b,
                   leading_row* leaders, product_status* status) {
  __shared__ block_scan<int, leader_threads> scan;
  __shared__ uint32_t first;
  admit_next_kernel();
  await_previous_kernel();
  if (status->refuses()) {
    return;
  }
  const auto row = static_cast<int32_t>(thread_in_grid());
  const int lane = lane_in_warp();
  const likeness like =
      row < a.rows && lane > 0
          ? likeness_in_product(a, row, is_square ? like_b[row] : likeness_if_short(a, row), like_b)
          : likeness::none;
  const uint32_t following = shift_right(lanes_where(like != likeness::none), lane + 1);
  const uint32_t shifted = shift_right(lanes_where(like == likeness::shifted), lane + 1);
  const bool leads = row < a.rows && like == likeness::none;
  const auto sums = scan(leads ? 1 : 0);
  if (threadIdx.x == 0) {
    first = atomicAdd(&status->leaders, sums.total);
  }
  __syncthreads();
  if (leads) {
    const int count = first_lane(~following);
    leaders[first + sums.before] = {row, 1U << count | low_bits(shifted, count)};
  }
}

}  // namespace

void list_leaders(cuda_executor& ex, const gpu_product& product, const csr_pattern& a,
                  const csr_pattern& b, product_status* status) {
  const auto shape_for = [](const csr_pattern& rows) -> launch_shape {
    return {.blocks = ceil_div<int64_t>(rows.rows, leader_threads),
            .threads = leader_threads,
            .early = true};
  };
  launch(ex, shape_for(b), likeness_kernel, word_rows<int32_t>(b), product.like_b, status);
  launch(ex, shape_for(a), leaders_kernel, word_rows<int32_t>(a), share_arrays(a, b),
         product.like_b, product.leaders, status);
}

}  // namespace stipple::detail
