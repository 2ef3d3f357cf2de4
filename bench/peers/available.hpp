// The peers that this build has. The others' functions may be named only in discarded branches.
#pragma once

#include "peers/peer.hpp"

namespace stipple::bench {

inline constexpr bool has_cuda = STIPPLE_BENCH_CUDA;
inline constexpr bool has_eigen = STIPPLE_BENCH_EIGEN;

/// The peer that `prepare_eigen(arguments...)` makes, where Eigen can run.
template <class... Arguments>
peer eigen_peer(const Arguments&... arguments) {
  return {"eigen", [=]() -> call {
#if defined(__x86_64__)
            if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) {
              throw std::runtime_error("it is built for AVX2");
            }
#endif
            if constexpr (has_eigen) {
              return prepare_eigen(arguments...);
            } else {
              (static_cast<void>(arguments), ...);
              throw std::runtime_error("not found when the benchmark was built");
            }
          }};
}

}  // namespace stipple::bench
