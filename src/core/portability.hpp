// Small pieces that read the same on the host and on the device.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

// STIPPLE_SHARED code runs on the host and on the device. STIPPLE_WORKER code runs inside the loops
// of the back end that is being compiled.
#ifdef __CUDACC__
#define STIPPLE_SHARED __host__ __device__
#define STIPPLE_WORKER __device__
#define STIPPLE_NO_UNROLLING _Pragma("unroll 1")
#else
#define STIPPLE_SHARED
#define STIPPLE_WORKER
#define STIPPLE_NO_UNROLLING
#endif

namespace stipple::detail {

using std::int32_t;
using std::int64_t;
using std::uint32_t;
using std::uint64_t;

template <class N>
STIPPLE_SHARED constexpr N ceil_div(N count, N step) {
  return (count + step - 1) / step;
}

template <class N>
STIPPLE_SHARED constexpr N round_up(N count, N step) {
  return ceil_div(count, step) * step;
}

// By value, unlike std::min and std::max, so that device code may pass them constants.
template <class N>
STIPPLE_SHARED constexpr N smaller(N a, N b) {
  return b < a ? b : a;
}

template <class N>
STIPPLE_SHARED constexpr N larger(N a, N b) {
  return a < b ? b : a;
}

/// By value: from a reference, nvcc would load the bytes one at a time.
template <class To, class From>
STIPPLE_SHARED To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

STIPPLE_SHARED inline int count_ones(uint32_t word) {
#ifdef __CUDA_ARCH__
  return __popc(word);
#else
  return std::popcount(word);
#endif
}

/// Bits needed to write `word`: none for zero.
STIPPLE_SHARED inline int bit_width(uint32_t word) {
#ifdef __CUDA_ARCH__
  return 32 - __clz(static_cast<int>(word));
#else
  return 32 - std::countl_zero(word);
#endif
}

/// The lowest `bits` bits of `word`, for 0 to 32 bits.
STIPPLE_SHARED inline uint32_t low_bits(uint32_t word, uint32_t bits) {
#ifdef __CUDA_ARCH__
  uint32_t result;
  asm("szext.clamp.u32 %0, %1, %2;" : "=r"(result) : "r"(word), "r"(bits));
  return result;
#else
  return static_cast<uint32_t>(word & ((uint64_t{1} << bits) - 1));
#endif
}

/// For 0 to 32 bits.
STIPPLE_SHARED inline uint32_t shift_right(uint32_t word, uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __funnelshift_rc(word, 0, bits);
#else
  return static_cast<uint32_t>(uint64_t{word} >> bits);
#endif
}

/// The 32 bits of the pair high:low that start at bit `shift` modulo 32.
STIPPLE_SHARED inline uint32_t funnel_shift(uint32_t low, uint32_t high, uint32_t shift) {
#ifdef __CUDA_ARCH__
  return __funnelshift_r(low, high, shift);
#else
  return static_cast<uint32_t>(((uint64_t{high} << 32U) | low) >> (shift % 32));
#endif
}

/// Hides how a pointer was formed from nvcc, which would otherwise redo the sum at every use.
template <class T>
STIPPLE_SHARED T* in_register(T* pointer) {
#ifdef __CUDA_ARCH__
  if (__isShared(pointer)) {
    auto address = static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
    asm("" : "+r"(address));
    return static_cast<T*>(__cvta_shared_to_generic(address));
  }
  asm("" : "+l"(pointer));
  __builtin_assume(__isGlobal(pointer));
#endif
  return pointer;
}

/// The first position in [first, last) where `before` is false; it must be true on a prefix.
template <class N = int64_t, class Predicate>
STIPPLE_SHARED N partition_point(std::type_identity_t<N> first, std::type_identity_t<N> last,
                                 Predicate before) {
  while (first < last) {
    const N middle = first + ((last - first) >> 1);
    if (before(middle)) {
      first = middle + 1;
    } else {
      last = middle;
    }
  }
  return first;
}

/// The same in few probes, if the answer is near `guess`, which lies in [first, last).
template <class N = int64_t, class Predicate>
STIPPLE_SHARED N partition_point_near(std::type_identity_t<N> first, std::type_identity_t<N> last,
                                      std::type_identity_t<N> guess, Predicate before) {
  N step = 1;
  if (before(guess)) {
    for (first = guess + 1; step <= last - first && before(first + step - 1); step *= 2) {
      first += step;
    }
    return partition_point<N>(first, first + smaller(last - first, step - 1), before);
  }
  for (last = guess; last - step >= first && !before(last - step); step *= 2) {
    last -= step;
  }
  return partition_point<N>(larger(first, last - step + 1), last, before);
}

}  // namespace stipple::detail
