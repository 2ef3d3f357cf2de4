// Shared memory that a team of warps has filled from global memory, again and again.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "exec/cuda/warp.cuh"

namespace stipple::detail {

/// A run of 16-byte units in global memory.
struct bulk_source {
  const uint4* units;
  uint32_t count;
};

/// Every thread of the team makes every call. Before sm_90, the team must be the whole block.
class stage {
 public:
  /// The units before the data hold the team's barriers.
  static constexpr int own_units = 1;

  /// The whole block constructs its stages together.
  __device__ stage(uint4* memory, int team_warps, bool leads)
      : data_(memory + own_units), leads_(leads) {
#if __CUDA_ARCH__ >= 900
    if (leads) {
      asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(filled()));
      asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(emptied()), "r"(team_warps));
      asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
    __syncthreads();
#else
    static_cast<void>(team_warps);
#endif
  }

  [[nodiscard]] __device__ const uint4* data() const { return data_; }

  /// Copies two runs, one after the other, and waits for them. Runs that `stay_cached` are expected
  /// again before the L2 cache has turned over.
  __device__ void fill(bulk_source first, bulk_source second, [[maybe_unused]] bool stay_cached) {
#if __CUDA_ARCH__ >= 900
    if (leads_) {
      uint64_t policy;
      if (stay_cached) {
        asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(policy));
      } else {
        asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
      }
      asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(filled()),
                   "r"((first.count + second.count) * 16)
                   : "memory");
      start_copy(data_, first, policy);
      start_copy(data_ + first.count, second, policy);
    }
    __syncwarp();
    await(filled());
#else
    for (uint32_t i = threadIdx.x; i < first.count + second.count; i += blockDim.x) {
      __pipeline_memcpy_async(
          data_ + i, i < first.count ? first.units + i : second.units + (i - first.count), 16);
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
#endif
  }

  /// Must come between two fills.
  __device__ void release() {
#if __CUDA_ARCH__ >= 900
    __syncwarp();
    if (lane_in_warp() == 0) {
      asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(emptied()) : "memory");
    }
    if (leads_) {
      await(emptied());
    }
    phase_ ^= 1U;
#else
    __syncthreads();
#endif
  }

 private:
#if __CUDA_ARCH__ >= 900
  __device__ static uint32_t address_of(const void* shared) {
    return static_cast<uint32_t>(__cvta_generic_to_shared(shared));
  }
  __device__ uint32_t filled() const { return address_of(data_ - own_units); }
  __device__ uint32_t emptied() const { return filled() + sizeof(uint64_t); }

  __device__ void start_copy(uint4* to, bulk_source from, uint64_t policy) const {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint "
        "[%0], [%1], %2, [%3], %4;" ::"r"(address_of(to)),
        "l"(from.units), "r"(from.count * 16), "r"(filled()), "l"(policy)
        : "memory");
  }

  __device__ void await(uint32_t barrier) const {
    for (uint32_t arrived = 0; arrived == 0;) {
      asm volatile(
          "{ .reg .pred done; mbarrier.try_wait.parity.shared::cta.b64 done, [%1], %2;"
          "  selp.u32 %0, 1, 0, done; }"
          : "=r"(arrived)
          : "r"(barrier), "r"(phase_)
          : "memory");
    }
  }
#endif

  uint4* data_;
  bool leads_;
  uint32_t phase_ = 0;
};

}  // namespace stipple::detail
