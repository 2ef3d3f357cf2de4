// Loads with a stated effect on the caches, and atomic sums.
#pragma once

#include "core/scalar.hpp"

namespace stipple::detail {

template <class R>
using pair_of = std::conditional_t<std::is_same_v<R, float>, float2, double2>;

/// Whether a complex array, which need only be aligned to its parts, allows whole-value loads.
template <class T>
__device__ bool is_aligned(const T* array) {
  return reinterpret_cast<std::uintptr_t>(array) % sizeof(T) == 0;
}

/// For data that other threads will want too, in an array that is aligned to whole values.
template <class T, class I>
__device__ T load_cached(const T* array, I index) {
  if constexpr (is_complex<T>) {
    const auto pair = reinterpret_cast<const pair_of<real_t<T>>*>(array)[index];
    return {pair.x, pair.y};
  } else {
    return array[index];
  }
}

__device__ inline void prefetch(const void* address) {
  asm volatile("prefetch.global.L1 [%0];" ::"l"(address));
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
  } else if constexpr (std::is_class_v<T>) {
    return {__ldcs(&array[index].bits)};
  } else {
    return __ldcs(array + index);
  }
}

/// Whether it can be loaded 16 bytes at a time.
template <class T>
__host__ bool allows_wide_loads(const T* array) {
  return reinterpret_cast<std::uintptr_t>(array) % sizeof(uint4) == 0;
}

/// How readily the L2 cache gives up what a load brings in.
struct l2_policy {
  /// Data that `stays` is expected again before the cache has turned over.
  __device__ explicit l2_policy([[maybe_unused]] bool stays) {
#if __CUDA_ARCH__ >= 800
    if (stays) {
      asm("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(word));
    } else {
      asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(word));
    }
#endif
  }

  uint64_t word = 0;
};

#if __CUDA_ARCH__ >= 800
#define STIPPLE_LOAD_PAST_L1(type, to, from, policy) \
  "ld.global.L1::no_allocate.L2::cache_hint." type " " to ", [" from "], " policy ";"
#else
#define STIPPLE_LOAD_PAST_L1(type, to, from, policy) \
  "ld.global.L1::no_allocate." type " " to ", [" from "];"
#endif

/// For bits that a warp reads once, in whole lines.
template <class Bits>
__device__ Bits load_past_l1(const Bits* address, l2_policy policy) {
  Bits bits;
  auto& w = bits.words;
  if constexpr (sizeof w == 4) {
    asm volatile(STIPPLE_LOAD_PAST_L1("u32", "%0", "%1", "%2")
                 : "=r"(w[0])
                 : "l"(address), "l"(policy.word));
  } else if constexpr (sizeof w == 8) {
    asm volatile(STIPPLE_LOAD_PAST_L1("v2.u32", "{%0, %1}", "%2", "%3")
                 : "=r"(w[0]), "=r"(w[1])
                 : "l"(address), "l"(policy.word));
  } else {
    asm volatile(STIPPLE_LOAD_PAST_L1("v4.u32", "{%0, %1, %2, %3}", "%4", "%5")
                 : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])
                 : "l"(address), "l"(policy.word));
  }
  return bits;
}

__device__ inline void add_atomically(uint32_t* element, uint32_t term) {
  atomicAdd(element, term);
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

}  // namespace stipple::detail
