// A context's memory on a GPU, taken and given back in the order of its stream.
#pragma once

#include <array>
#include <forward_list>
#include <mutex>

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
  /// The next stream will not wait for the work on this one.
  void lose_order();

  /// The caller's stream. It may be gone once the caller's last call has returned.
  cudaStream_t stream;
  owned<cudaStream_t> own_stream{nullptr, cudaStreamDestroy};

 private:
  struct sized_block {
    void* start;
    std::size_t bytes;
  };

  static constexpr std::size_t largest_kept = std::size_t{8} << 20U;
  static constexpr std::size_t most_kept_bytes = std::size_t{64} << 20U;

  void* acquire(std::size_t bytes) override;
  void release(void* block, std::size_t bytes, bool temporary) noexcept override;
  const char* name() const noexcept override { return "GPU"; }

  /// Null when the memory is exhausted.
  void* fresh(std::size_t bytes);
  /// Its wait fails while any stream is being captured. The blocks then stay for the next one.
  void free_retired() noexcept;

  /// Null unless one has that very size, so that a sanitizer still sees where it ends.
  void* take_kept(std::size_t bytes) noexcept;
  /// `after` is a stream whose next work follows every use of the block, and of those kept.
  void keep_or_free(sized_block block, cudaStream_t after) noexcept;
  void keep_at_most(std::size_t count, cudaStream_t after) noexcept;

  int device_;
  cuda_pool pool_;
  std::mutex guard_;
  std::forward_list<sized_block> retired_;
  /// An element for each block that is lent, so that retiring it allocates nothing.
  std::forward_list<sized_block> places_;

  /// The latest first. CUDA's own pool would take a fifth of the time of a small analysis.
  std::array<sized_block, 32> kept_{};
  std::size_t kept_count_ = 0;
  std::size_t kept_bytes_ = 0;
  /// Whether the next work on `stream` follows every use of them.
  bool kept_are_ordered_ = true;
  bool keeps_ = true;
};

}  // namespace stipple::detail
