#include <map>

#include "exec/cuda/device_pool.cuh"

namespace stipple::detail {
namespace {

/// The contexts of a GPU share one, so that the memory kept does not grow with their number.
cuda_pool shared_cuda_pool(int device) {
  static std::mutex guard;
  static std::map<int, cuda_pool::weak_type> pools;
  const std::scoped_lock lock(guard);
  if (cuda_pool existing = pools[device].lock()) {
    return existing;
  }
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  cudaMemPool_t handle = nullptr;
  check(cudaMemPoolCreate(&handle, &properties));
  cuda_pool pool(handle, cudaMemPoolDestroy);

  // Mapping memory costs many products, so keep some; the rest goes back for other libraries.
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  uint64_t kept = total / 8;
  check(cudaMemPoolSetAttribute(handle, cudaMemPoolAttrReleaseThreshold, &kept));
  // Reusing a block must not make one context's stream wait for another's.
  int allowed = 0;
  check(cudaMemPoolSetAttribute(handle, cudaMemPoolReuseAllowInternalDependencies, &allowed));
  pools[device] = pool;
  return pool;
}

}  // namespace

bool is_capturing(cudaStream_t stream) {
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(stream, &status));
  return status != cudaStreamCaptureStatusNone;
}

device_pool::device_pool(int device, cudaStream_t callers_stream)
    : stream(callers_stream), device_(device) {
  const device_scope scope(device);
  const outside_capture permission;
  cudaStream_t own = nullptr;
  check(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking));
  own_stream.reset(own);
  pool_ = shared_cuda_pool(device);
}

device_pool::~device_pool() { device_pool::stop_keeping(); }

void device_pool::stop_keeping() noexcept {
  const device_scope scope(device_);
  const std::scoped_lock lock(guard_);
  keeps_ = false;
  if (!kept_.is_empty() || !retired_.empty()) {
    free_retired();
  }
}

void device_pool::refuse_capture() const {
  if (is_capturing(stream)) {
    throw error(errc::invalid_argument,
                "this call allocates or waits, so a CUDA graph cannot capture it; make it before "
                "the capture begins");
  }
}

void* device_pool::acquire(std::size_t bytes) {
  const device_scope scope(device_);
  refuse_capture();
  std::forward_list<sized_block> place(1);
  const std::scoped_lock lock(guard_);
  void* block = kept_.take(bytes, stream);
  if (block == nullptr) {
    block = fresh(bytes);
  }
  if (block == nullptr) {
    kept_.free_all(stream);
    block = fresh(bytes);
  }
  if (block != nullptr) {
    places_.splice_after(places_.before_begin(), place);
  }
  return block;
}

void* device_pool::fresh(std::size_t bytes) {
  void* block = nullptr;
  const cudaError_t status = cudaMallocFromPoolAsync(&block, bytes, pool_.get(), stream);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status);
  return block;
}

void device_pool::release(void* block, std::size_t bytes, bool temporary) noexcept {
  const device_scope scope(device_);
  const std::scoped_lock lock(guard_);
  if (temporary) {
    places_.pop_front();
    kept_.add(block, bytes, stream);
    return;
  }
  retired_.splice_after(retired_.before_begin(), places_, places_.before_begin());
  retired_.front() = {block, bytes};
  free_retired();
}

void device_pool::free_retired() noexcept {
  if (cudaDeviceSynchronize() != cudaSuccess) {
    cudaGetLastError();
    return;
  }
  kept_.mark_idle();
  for (; !retired_.empty(); retired_.pop_front()) {
    kept_.add(retired_.front().start, retired_.front().bytes, own_stream.get());
  }
  kept_.mark_idle();
  if (!keeps_) {
    kept_.free_all(own_stream.get());
  }
}

}  // namespace stipple::detail
