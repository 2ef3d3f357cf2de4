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
  /// await_previous_kernel before it touches anything that earlier work may read or write. If the
  /// previous kernel was not early, that is only what it touches, but some thread must still wait.
  bool early = false;
  /// The grid's second dimension.
  uint32_t layers = 1;
  /// All the blocks are resident at once, or none is launched. Not with `early`.
  bool cooperative = false;
};

/// CUDA loads a kernel at its first use. If that runs out of memory, its whole file's kernels fail
/// for as long as the process lives. So this throws first, on the current device.
void check_room_to_load(int device, const void* kernel);

/// `arguments` has the address of a value for each parameter.
void launch_erased(cuda_executor& ex, const launch_shape& shape, const void* kernel,
                   void** arguments);

template <class... Parameters>
void launch(cuda_executor& ex, const launch_shape& shape, void (*kernel)(Parameters...),
            std::type_identity_t<Parameters>... arguments) {
  void* addresses[] = {&arguments...};
  launch_erased(ex, shape, reinterpret_cast<const void*>(kernel), addresses);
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
