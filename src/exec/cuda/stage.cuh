// Staging data in shared memory.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "exec/cuda/memory_access.cuh"

namespace stipple::detail {

/// A run of 16-byte units in global memory.
struct bulk_source {
  const uint4* units;
  uint32_t count;
};

/// Copies two runs, one after the other, into shared memory. The whole block calls it, once.
__device__ inline void copy_to_shared(uint4* to, bulk_source first, bulk_source second,
                                      [[maybe_unused]] l2_policy policy) {
#if __CUDA_ARCH__ >= 900
  __shared__ uint64_t arrival;
  const auto barrier = static_cast<uint32_t>(__cvta_generic_to_shared(&arrival));
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier));
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier),
                 "r"((first.count + second.count) * 16)
                 : "memory");
    const auto start = [&](uint4* target, bulk_source from) {
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint "
          "[%0], [%1], %2, [%3], %4;" ::"r"(
              static_cast<uint32_t>(__cvta_generic_to_shared(target))),
          "l"(from.units), "r"(from.count * 16), "r"(barrier), "l"(policy.word)
          : "memory");
    };
    start(to, first);
    start(to + first.count, second);
  }
  __syncthreads();
  for (uint32_t arrived = 0; arrived == 0;) {
    asm volatile(
        "{ .reg .pred done; mbarrier.try_wait.parity.shared::cta.b64 done, [%1], 0;"
        "  selp.u32 %0, 1, 0, done; }"
        : "=r"(arrived)
        : "r"(barrier)
        : "memory");
  }
#else
  for (uint32_t i = threadIdx.x; i < first.count + second.count; i += blockDim.x) {
    __pipeline_memcpy_async(
        to + i, i < first.count ? first.units + i : second.units + (i - first.count), 16);
  }
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
#endif
}

}  // namespace stipple::detail
