// The latest small blocks that a context has given back. Taking them from CUDA's own pool again
// would be a fifth of the time of a small analysis.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstddef>

namespace stipple::detail {

/// A block serves only the stream that last used it, until the whole GPU has been waited for.
class kept_blocks {
 public:
  [[nodiscard]] bool is_empty() const noexcept { return count_ == 0; }

  /// Null unless one has that very size.
  void* take(std::size_t bytes, cudaStream_t stream) noexcept;
  /// Or frees it, or an older one, in the order of the stream that last used it.
  void add(void* start, std::size_t bytes, cudaStream_t stream) noexcept;
  /// Those that may serve the stream.
  void free_all(cudaStream_t stream) noexcept;
  /// For when the GPU has no work.
  void mark_idle() noexcept;

 private:
  struct block {
    void* start;
    std::size_t bytes;
    /// A handle may come to name another stream, and CUDA's number for a stream never does.
    unsigned long long stream_number;
    bool is_idle;

    [[nodiscard]] bool serves(unsigned long long number) const {
      return is_idle || stream_number == number;
    }
  };

  void* remove(std::size_t place) noexcept;
  /// Returns whether any served the stream.
  bool free_oldest(cudaStream_t stream, unsigned long long number) noexcept;

  /// The oldest first.
  std::array<block, 32> blocks_{};
  std::size_t count_ = 0;
};

}  // namespace stipple::detail
