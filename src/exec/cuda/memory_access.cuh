// Loads, stores and copies with a stated effect on the caches.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "core/scalar.hpp"

namespace stipple::detail {

template <class R>
using pair_of = std::conditional_t<std::is_same_v<R, float>, float2, double2>;

/// Whether a complex array, which need only be aligned to its parts, allows whole-value loads.
template <class T>
__device__ bool is_aligned(const T* array) {
  return reinterpret_cast<std::uintptr_t>(array) % sizeof(T) == 0;
}

/// For data that other threads will want too.
template <class T, class I>
__device__ T load_cached(const T* array, I index) {
  if constexpr (is_complex<T>) {
    if (is_aligned(array)) {
      const auto pair = reinterpret_cast<const pair_of<real_t<T>>*>(array)[index];
      return {pair.x, pair.y};
    }
  }
  return array[index];
}

/// For data that is read once, and should not push anything else out of the caches.
template <class T, class I>
__device__ T load_streaming(const T* array, I index) {
  if constexpr (is_complex<T>) {
    if (is_aligned(array)) {
      const auto pair = __ldcs(reinterpret_cast<const pair_of<real_t<T>>*>(array) + index);
      return {pair.x, pair.y};
    }
    return {__ldcs(&array[index].real), __ldcs(&array[index].imag)};
  } else {
    return __ldcs(array + index);
  }
}

/// Four neighbouring elements, which one thread loads together.
template <class T>
struct quad {
  T at[4];
};

template <class T>
__host__ bool allows_quads(const T* array) {
  return reinterpret_cast<std::uintptr_t>(array) % sizeof(uint4) == 0;
}

/// For a multiple of four elements into an array that allows it.
template <class T>
__device__ quad<T> load_quad(const T* first) {
  struct {
    uint4 at[sizeof(quad<T>) / sizeof(uint4)];
  } units;
#pragma unroll
  for (std::size_t i = 0; i < std::size(units.at); ++i) {
    units.at[i] = __ldcs(reinterpret_cast<const uint4*>(first) + i);
  }
  return bits_as<quad<T>>(units);
}

/// For any array. Elements past `count` are zero.
template <class T>
__device__ quad<T> load_quad(const T* first, int count) {
  quad<T> result;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    result.at[i] = i < count ? load_streaming(first, i) : T{};
  }
  return result;
}

/// Has one thread ask for the elements to be brought into the L2 cache. It is only a hint, so it
/// may come before the previous kernel has ended.
template <class T>
__device__ void prefetch([[maybe_unused]] const T* first, [[maybe_unused]] int count) {
#if __CUDA_ARCH__ >= 900
  const auto address = reinterpret_cast<std::uintptr_t>(first);
  const auto skipped = static_cast<int>(-address % 16);
  const int bytes = (count * static_cast<int>(sizeof(T)) - skipped) & -16;
  if (bytes > 0) {
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(address + skipped), "r"(bytes));
  }
#endif
}

/// For data that another block has written during this kernel.
template <class T>
__device__ T load_fresh(const T* element) {
  if constexpr (is_complex<T>) {
    return {__ldcg(&element->real), __ldcg(&element->imag)};
  } else {
    return __ldcg(element);
  }
}

__device__ inline void add_atomically(double* element, double term) { atomicAdd(element, term); }

/// The GPU's own addition flushes subnormal floats, which only a larger term makes harmless.
__device__ inline void add_atomically(float* element, float term) {
  constexpr float tiny = 0x1p-100F;
  if (!(fabsf(term) < tiny)) {
    atomicAdd(element, term);
  } else if (term != 0) {
    auto* const word = reinterpret_cast<uint32_t*>(element);
    uint32_t seen = 0;
    uint32_t assumed = 0;
    do {
      assumed = seen;
      seen = atomicCAS(word, assumed, bits_as<uint32_t>(bits_as<float>(assumed) + term));
    } while (seen != assumed);
  }
}

template <class T>
  requires is_complex<T>
__device__ void add_atomically(T* element, T term) {
  add_atomically(&element->real, term.real);
  add_atomically(&element->imag, term.imag);
}

/// A run of 16-byte units in global memory.
struct bulk_source {
  const uint4* units;
  uint32_t count;
};

/// Copies two runs, one after the other, into shared memory. The whole block calls it, once.
/// Runs that `stay_cached` are expected again before the L2 cache has turned over.
__device__ inline void copy_to_shared(uint4* to, bulk_source first, bulk_source second,
                                      [[maybe_unused]] bool stay_cached) {
#if __CUDA_ARCH__ >= 900
  __shared__ uint64_t arrival;
  const auto barrier = static_cast<uint32_t>(__cvta_generic_to_shared(&arrival));
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier));
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    uint64_t policy;
    if (stay_cached) {
      asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(policy));
    } else {
      asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
    }
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier),
                 "r"((first.count + second.count) * 16)
                 : "memory");
    const auto start = [&](uint4* target, bulk_source from) {
      asm volatile(
          "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint "
          "[%0], [%1], %2, [%3], %4;" ::"r"(
              static_cast<uint32_t>(__cvta_generic_to_shared(target))),
          "l"(from.units), "r"(from.count * 16), "r"(barrier), "l"(policy)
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
