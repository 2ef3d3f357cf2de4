#include <cstring>
#include <utility>

#include "exec/cuda/device_pool.cuh"
#include "exec/cuda/executor.hpp"
#include "exec/cuda/launch.cuh"

namespace stipple::detail {
namespace {

__global__ void probe() {}

int resolve(int device) {
  if (device == context::current_device) {
    check(cudaGetDevice(&device));
  }
  return device;
}

int attribute(cudaDeviceAttr which, int device) {
  int result = 0;
  check(cudaDeviceGetAttribute(&result, which, device));
  return result;
}

}  // namespace

void throw_cuda_error(cudaError_t status) {
  cudaGetLastError();  // Clears what can be cleared, so that the next call starts clean.
  throw error(status == cudaErrorMemoryAllocation ? errc::out_of_memory : errc::device_fault,
              std::string("CUDA: ") + cudaGetErrorString(status));
}

device_scope::device_scope(int device) noexcept {
  int current = device;
  cudaGetDevice(&current);
  if (current != device) {
    callers_device_ = current;
    cudaSetDevice(device);
  }
}

device_scope::~device_scope() {
  if (callers_device_ != executor::no_device) {
    cudaSetDevice(callers_device_);
  }
}

std::string cuda_executor::obstacle(int device_number) {
  int count = 0;
  cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess) {
    const int wanted = resolve(device_number);
    if (wanted < 0 || wanted >= count) {
      return "there is no GPU " + std::to_string(wanted) + " among the " + std::to_string(count) +
             " present";
    }
    const device_scope scope(wanted);
    cudaFuncAttributes attributes{};
    status = cudaFuncGetAttributes(&attributes, probe);
  }
  cudaGetLastError();
  return status == cudaSuccess ? "" : cudaGetErrorString(status);
}

int cuda_executor::count_devices() {
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) {
    cudaGetLastError();
    return 0;
  }
  return count;
}

cuda_executor::cuda_executor(int device_number, void* stream, int host_threads)
    : executor(
          std::make_shared<device_pool>(resolve(device_number), static_cast<cudaStream_t>(stream)),
          resolve(device_number), host_threads),
      multiprocessors(attribute(cudaDevAttrMultiProcessorCount, device)),
      most_shared_bytes(attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, device)) {
  // What counts is the architecture that the kernels were compiled for, which may be older.
  const device_scope scope(device);
  const outside_capture permission;
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, probe));
  launches_early = attributes.ptxVersion >= 90;

  device_words* on_gpu = nullptr;
  check(cudaMalloc(&on_gpu, sizeof *on_gpu));
  device_words_.reset(on_gpu);
  check(cudaMemsetAsync(on_gpu, 0, sizeof *on_gpu, gpu_pool().own_stream.get()));
  check(cudaStreamSynchronize(gpu_pool().own_stream.get()));
  host_words* pinned = nullptr;
  check(cudaHostAlloc(&pinned, sizeof *pinned, cudaHostAllocMapped));
  host_words_.reset(new (pinned) host_words{});
}

void cuda_executor::words_deleter::operator()(device_words* words) const noexcept {
  cudaFree(words);
}

void cuda_executor::words_deleter::operator()(host_words* words) const noexcept {
  cudaFreeHost(words);
}

device_pool& cuda_executor::gpu_pool() const noexcept { return static_cast<device_pool&>(*pool); }

std::string cuda_executor::hardware() const {
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, device));
  return properties.name;
}

void* cuda_executor::stream() const noexcept { return gpu_pool().stream; }

void cuda_executor::set_stream(void* stream) {
  const device_scope scope(device);
  const auto next = static_cast<cudaStream_t>(stream);
  const cudaStream_t previous = gpu_pool().stream;
  // Work on both streams shares the scratch. A capture cannot depend on work outside itself.
  if (next != previous && !is_capturing(next) && !is_capturing(previous)) {
    cudaEvent_t handle = nullptr;
    check(cudaEventCreateWithFlags(&handle, cudaEventDisableTiming));
    const owned<cudaEvent_t> done(handle, cudaEventDestroy);
    check(cudaEventRecord(handle, previous));
    check(cudaStreamWaitEvent(next, handle));
  }
  gpu_pool().stream = next;
}

void cuda_executor::refuse_capture() const { gpu_pool().refuse_capture(); }

void cuda_executor::synchronize() {
  const device_scope scope(device);
  refuse_capture();
  check(cudaStreamSynchronize(stream_of(*this)));
  if (std::exchange(on_host().fault_raised, 0) != 0) {
    const uint64_t word = read(&on_device()->fault);
    check(cudaMemsetAsync(&on_device()->fault, 0, sizeof word, stream_of(*this)));
    throw_fault(word);
  }
}

void cuda_executor::copy(const byte_range& from, void* to, memory to_space) {
  const device_scope scope(device);
  const bool waits = from.space == memory::host || to_space == memory::host;
  const bool staged = to_space == memory::host && from.bytes <= on_host().copied.size();
  if (waits) {
    refuse_capture();
  }
  check(cudaMemcpyAsync(staged ? on_host().copied.data() : to, from.data, from.bytes,
                        cudaMemcpyDefault, stream_of(*this)));
  if (waits) {
    synchronize();
  }
  if (staged) {
    std::memcpy(to, on_host().copied.data(), from.bytes);
  }
}

void cuda_executor::clear(void* first, std::size_t bytes) {
  const device_scope scope(device);
  if (bytes > 0) {
    check(cudaMemsetAsync(first, 0, bytes, stream_of(*this)));
  }
}

std::shared_ptr<void> cuda_executor::allocate_for_messages(std::size_t bytes, bool on_gpu) {
  void* block = nullptr;
  if (bytes > 0) {
    check(on_gpu ? cudaMalloc(&block, bytes) : cudaHostAlloc(&block, bytes, cudaHostAllocMapped));
  }
  // Each of the two waits for the kernels that may be using it.
  return {block, on_gpu ? cudaFree : cudaFreeHost};
}

allocation cuda_executor::allocate_scratch(std::size_t bytes) {
  const outside_capture permission;
  const cudaStream_t own = gpu_pool().own_stream.get();
  struct stream_restorer {
    cudaStream_t& stream;
    cudaStream_t callers;
    ~stream_restorer() { stream = callers; }
  } const restorer{gpu_pool().stream, std::exchange(gpu_pool().stream, own)};
  allocation block = allocate_bytes(static_cast<int64_t>(bytes), 1);
  check(cudaMemsetAsync(block.get(), 0, bytes, own));
  check(cudaStreamSynchronize(own));
  return block;
}

}  // namespace stipple::detail
