// Launching kernels on an executor's stream.
#pragma once

#include <cuda_runtime.h>

#include "exec/cuda/executor.hpp"

namespace stipple::detail {

[[noreturn]] void throw_cuda_error(cudaError_t status);

inline void check(cudaError_t status) {
  if (status != cudaSuccess) {
    throw_cuda_error(status);
  }
}

inline cudaStream_t stream_of(const cuda_executor& ex) {
  return static_cast<cudaStream_t>(ex.stream());
}

struct launch_shape {
  int64_t blocks = 0;
  int threads = 0;
  std::size_t shared_bytes = 0;
  /// Lets the kernel start while the previous one still runs. Each of its threads must then call
  /// await_previous_kernel before it touches anything that earlier work may read or write.
  bool early = false;
  /// The grid's second dimension.
  uint32_t layers = 1;
  /// All the blocks are resident at once, or none is launched. Not with `early`.
  bool cooperative = false;
};

template <class... Parameters, class... Arguments>
void launch(cuda_executor& ex, const launch_shape& shape, void (*kernel)(Parameters...),
            const Arguments&... arguments) {
  if (shape.blocks == 0) {
    return;
  }
  if (shape.blocks > narrow_max) {
    throw error(errc::over_limit, "the operands need more blocks than a GPU grid can have");
  }
  // Limits count static shared memory too. Other threads and graphs share the kernel's limit, so
  // it is only ever set to one value.
  constexpr int static_room = 1 << 10;
  constexpr int default_limit = 48 << 10;
  if (shape.shared_bytes > default_limit - static_room) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               ex.most_shared_bytes - static_room));
  }
  cudaLaunchAttribute manner{};
  if (shape.cooperative) {
    manner.id = cudaLaunchAttributeCooperative;
    manner.val.cooperative = 1;
  } else {
    manner.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    manner.val.programmaticStreamSerializationAllowed = 1;
  }
  cudaLaunchConfig_t config{};
  config.gridDim = {static_cast<unsigned>(shape.blocks), shape.layers};
  config.blockDim = static_cast<unsigned>(shape.threads);
  config.dynamicSmemBytes = shape.shared_bytes;
  config.stream = stream_of(ex);
  config.attrs = &manner;
  config.numAttrs = shape.cooperative || (shape.early && ex.launches_early) ? 1 : 0;
  check(cudaLaunchKernelEx(&config, kernel, arguments...));
}

/// Lets the next early kernel start once every block of this one has said so.
__device__ inline void admit_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Data that is read after this must not be loaded as read-only (__ldg, __restrict__): the
/// compiler would be free to move such a load above it.
__device__ inline void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/// Whether all other blocks have been here, and what their first threads wrote can be read past the
/// L1 cache. Leaves the counter zero again.
__device__ inline bool is_last_block(uint32_t* arrivals) {
  __shared__ bool is_last;
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicInc(arrivals, gridDim.x - 1) == gridDim.x - 1;
    if (is_last) {
      __threadfence();
    }
  }
  __syncthreads();
  return is_last;
}

__device__ inline int64_t thread_in_grid() {
  return int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

__device__ inline int64_t threads_in_grid() { return int64_t{gridDim.x} * blockDim.x; }

}  // namespace stipple::detail
