#include <algorithm>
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
  if (kept_count_ > 0 || !retired_.empty()) {
    free_retired();
  }
}

void device_pool::lose_order() {
  const std::scoped_lock lock(guard_);
  kept_are_ordered_ = kept_count_ == 0;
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
  // Scratch is taken on a stream of its own.
  const bool is_ordered = kept_are_ordered_ && stream != own_stream.get();
  void* block = is_ordered ? take_kept(bytes) : nullptr;
  if (block == nullptr) {
    block = fresh(bytes);
  }
  if (block == nullptr && is_ordered && kept_count_ > 0) {
    keep_at_most(0, stream);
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
    keep_or_free({block, bytes}, stream);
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
  kept_are_ordered_ = true;
  keep_at_most(keeps_ ? kept_.size() : 0, own_stream.get());
  for (; !retired_.empty(); retired_.pop_front()) {
    keep_or_free(retired_.front(), own_stream.get());
  }
}

void* device_pool::take_kept(std::size_t bytes) noexcept {
  const auto end = kept_.begin() + kept_count_;
  const auto found = std::ranges::find(kept_.begin(), end, bytes, &sized_block::bytes);
  if (found == end) {
    return nullptr;
  }
  void* const block = found->start;
  std::shift_left(found, end, 1);
  --kept_count_;
  kept_bytes_ -= bytes;
  return block;
}

void device_pool::keep_or_free(sized_block block, cudaStream_t after) noexcept {
  if (!keeps_ || !kept_are_ordered_ || block.bytes > largest_kept) {
    cudaFreeAsync(block.start, after);
    return;
  }
  kept_bytes_ += block.bytes;
  keep_at_most(kept_.size() - 1, after);
  std::shift_right(kept_.begin(), kept_.begin() + ++kept_count_, 1);
  kept_.front() = block;
}

void device_pool::keep_at_most(std::size_t count, cudaStream_t after) noexcept {
  while (kept_count_ > count || kept_bytes_ > most_kept_bytes) {
    const sized_block oldest = kept_[--kept_count_];
    kept_bytes_ -= oldest.bytes;
    cudaFreeAsync(oldest.start, after);
  }
}

}  // namespace stipple::detail
