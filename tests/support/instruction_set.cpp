// With STIPPLE_TEST_WIDEST=avx2 or baseline, the CPU kernels' wider builds stay unused.
#include <hwy/targets.h>

#include <cstdlib>
#include <string_view>

namespace {

[[maybe_unused]] const bool restricted = [] {
  const char* const widest = std::getenv("STIPPLE_TEST_WIDEST");
  if (widest != nullptr) {
    hwy::DisableTargets(HWY_AVX3 | (std::string_view(widest) == "baseline" ? HWY_AVX2 : 0));
  }
  return widest != nullptr;
}();

}  // namespace
