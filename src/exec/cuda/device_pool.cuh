// A context's memory on a GPU, taken and given back in the order of its stream.
#pragma once

#include <forward_list>
#include <mutex>

#include "exec/cuda/kept_blocks.cuh"
#include "exec/cuda/launch.cuh"

namespace stipple::detail {

template <class Handle>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

using cuda_pool = std::shared_ptr<std::remove_pointer_t<cudaMemPool_t>>;

bool is_capturing(cudaStream_t stream);

/// Lets this thread make calls that a capture in progress would otherwise forbid.
class outside_capture {
 public:
  outside_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  outside_capture(const outside_capture&) = delete;
  outside_capture& operator=(const outside_capture&) = delete;
  ~outside_capture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

class device_pool final : public memory_pool {
 public:
  device_pool(int device, cudaStream_t callers_stream);
  ~device_pool() override;

  void stop_keeping() noexcept override;
  void refuse_capture() const;

  /// The caller's stream. It may be gone once the caller's last call has returned.
  cudaStream_t stream;
  owned<cudaStream_t> own_stream{nullptr, cudaStreamDestroy};

 private:
  struct sized_block {
    void* start;
    std::size_t bytes;
  };

  void* acquire(std::size_t bytes) override;
  void release(void* block, std::size_t bytes, bool temporary) noexcept override;
  const char* name() const noexcept override { return "GPU"; }

  /// Null when the memory is exhausted.
  void* fresh(std::size_t bytes);
  /// Its wait fails while any stream is being captured. The blocks then stay for the next one.
  void free_retired() noexcept;

  int device_;
  cuda_pool pool_;
  std::mutex guard_;
  std::forward_list<sized_block> retired_;
  /// An element for each block that is lent, so that retiring it allocates nothing.
  std::forward_list<sized_block> places_;

  kept_blocks kept_;
  bool keeps_ = true;
};

}  // namespace stipple::detail
