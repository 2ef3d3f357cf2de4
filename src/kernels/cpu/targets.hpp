// Calling the build of a function that suits the processor. Include it before any Highway header.
#pragma once

// AVX2, AVX-512 and the baseline are built. Vectors of unknown length cannot be members of structs.
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

#include <hwy/targets.h>

#include <type_traits>

// Highway's own dispatch cannot name templates before release 1.2.
#if HWY_TARGETS & HWY_AVX2
#define STIPPLE_AVX2_BUILD(...) &N_AVX2::__VA_ARGS__
#else
#define STIPPLE_AVX2_BUILD(...) nullptr
#endif
#if HWY_TARGETS & HWY_AVX3
#define STIPPLE_AVX512_BUILD(...) &N_AVX3::__VA_ARGS__
#else
#define STIPPLE_AVX512_BUILD(...) nullptr
#endif
#define STIPPLE_BEST_BUILD(...)                                            \
  best_build(&HWY_NAMESPACE::__VA_ARGS__, STIPPLE_AVX2_BUILD(__VA_ARGS__), \
             STIPPLE_AVX512_BUILD(__VA_ARGS__))

namespace stipple::detail {

template <class Function>
Function* best_build(Function* baseline, std::type_identity_t<Function*> avx2,
                     std::type_identity_t<Function*> avx512) {
  static const auto supported = hwy::SupportedTargets();
  if (avx512 != nullptr && (supported & HWY_AVX3) != 0) {
    return avx512;
  }
  return avx2 != nullptr && (supported & HWY_AVX2) != 0 ? avx2 : baseline;
}

}  // namespace stipple::detail
