// Kernels are launched through the driver. The runtime would look each up again at every launch,
// which is a tenth of a small product's time.
#include <cuda.h>

#include <atomic>

#include "exec/cuda/device_pool.cuh"
#include "exec/cuda/launch.cuh"

namespace stipple::detail {
namespace {

/// The driver is not linked, so that the library loads without one.
template <class Function>
Function* driver_function(const char* name) {
  constexpr int version = 12000;
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, version, cudaEnableLegacyStream));
  return reinterpret_cast<Function*>(function);
}

/// The two number their errors alike.
void check_driver(CUresult status) { check(static_cast<cudaError_t>(status)); }

CUcontext current_context() {
  static auto* const get = driver_function<decltype(cuCtxGetCurrent)>("cuCtxGetCurrent");
  CUcontext current = nullptr;
  check_driver(get(&current));
  return current;
}

uint64_t hash_of(std::uintptr_t address) {
  constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15U;
  return address * golden_ratio >> 32U;
}

CUfunction handle_of(cuda_executor& ex, const void* kernel) {
  kernel_handles& known = ex.kernels;
  kernel_handles::entry& entry =
      known.entries[hash_of(reinterpret_cast<std::uintptr_t>(kernel)) % known.entries.size()];
  if (entry.kernel != kernel || current_context() != known.driver_context) {
    // This also gives a context to a thread that has none.
    const outside_capture permission;
    check_room_to_load(ex.device, kernel);
    cudaFunction_t handle = nullptr;
    check(cudaGetFuncBySymbol(&handle, kernel));
    if (void* const current = current_context(); current != known.driver_context) {
      known = {current};
    }
    entry = {kernel, handle};
  }
  return static_cast<CUfunction>(entry.handle);
}

}  // namespace

void check_room_to_load(int device, const void* kernel) {
  constexpr std::size_t room = 16 << 20;
  // Asking is slow, so the kernels that have passed are remembered.
  static std::array<std::atomic<std::uintptr_t>, 1 << 14> passed;
  const std::uintptr_t key =
      reinterpret_cast<std::uintptr_t>(kernel) + (static_cast<std::uintptr_t>(device) << 56U);
  std::atomic<std::uintptr_t>& place = passed[hash_of(key) % passed.size()];
  if (place != key) {
    const outside_capture permission;
    std::size_t free = 0;
    std::size_t total = 0;
    check(cudaMemGetInfo(&free, &total));
    check(free < room ? cudaErrorMemoryAllocation : cudaSuccess);
    place = key;
  }
}

void launch_erased(cuda_executor& ex, const launch_shape& shape, const void* kernel,
                   void** arguments) {
  if (shape.blocks == 0) {
    return;
  }
  if (shape.blocks > narrow_max) {
    throw error(errc::over_limit, "the operands need more blocks than a GPU grid can have");
  }
  const CUfunction function = handle_of(ex, kernel);
  // Limits count static shared memory too. Other threads and graphs share the kernel's limit, so
  // it is only ever set to one value.
  constexpr int static_room = 1 << 10;
  constexpr int default_limit = 48 << 10;
  if (shape.shared_bytes > default_limit - static_room) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               ex.most_shared_bytes - static_room));
  }
  CUlaunchAttribute manner{};
  if (shape.cooperative) {
    manner.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    manner.value.cooperative = 1;
  } else {
    manner.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    manner.value.programmaticStreamSerializationAllowed = 1;
  }
  const CUlaunchConfig config{
      .gridDimX = static_cast<unsigned>(shape.blocks),
      .gridDimY = shape.layers,
      .gridDimZ = 1,
      .blockDimX = static_cast<unsigned>(shape.threads),
      .blockDimY = 1,
      .blockDimZ = 1,
      .sharedMemBytes = static_cast<unsigned>(shape.shared_bytes),
      .hStream = stream_of(ex),
      .attrs = &manner,
      .numAttrs = shape.cooperative || (shape.early && ex.launches_early) ? 1U : 0U};
  static auto* const start = driver_function<decltype(cuLaunchKernelEx)>("cuLaunchKernelEx");
  check_driver(start(&config, function, arguments, nullptr));
}

}  // namespace stipple::detail
