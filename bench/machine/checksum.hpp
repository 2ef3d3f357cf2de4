// The checksum by which large arrays are compared where they lie, on the host or on a GPU.
#pragma once

#include <cstdint>

#if defined(__CUDACC__)
#define STIPPLE_BENCH_ANYWHERE __host__ __device__
#else
#define STIPPLE_BENCH_ANYWHERE
#endif

namespace stipple::bench {

/// SplitMix64.
STIPPLE_BENCH_ANYWHERE inline std::uint64_t scrambled(std::uint64_t number) {
  std::uint64_t bits = (number + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return bits ^ (bits >> 31U);
}

/// An array's checksum is the sum of these over its 32-bit words, so a reference may take them in
/// any order and leave out the zeros.
STIPPLE_BENCH_ANYWHERE inline std::uint64_t checksum_term(std::int64_t position,
                                                          std::uint32_t word) {
  return word == 0 ? 0 : word * (scrambled(static_cast<std::uint64_t>(position)) | 1U);
}

}  // namespace stipple::bench
