#pragma once

#include <memory>
#include <stipple/error.hpp>
#include <string>

namespace stipple {

namespace detail {
struct context_state;
}

/// Where work runs: a number of CPU threads, or a GPU and a stream. It also holds a memory pool
/// and the scratch of running calls, so use a context from one host thread at a time.
class STIPPLE_API context {
 public:
  static constexpr int current_device = -1;

  /// Zero threads means OpenMP's default: every core, or OMP_NUM_THREADS.
  static context cpu(int threads = 0);
  /// `stream` is a cudaStream_t; null is the legacy default stream.
  static context cuda(int device = current_device, void* stream = nullptr);
  /// The current GPU if there is a usable one, else the CPU.
  static context best();
  static bool cuda_available();
  /// The GPUs that this process can see; none in a build without CUDA.
  static int cuda_device_count();

  context(context&&) noexcept;
  context& operator=(context&&) noexcept;
  context(const context&) = delete;
  context& operator=(const context&) = delete;
  ~context();

  [[nodiscard]] memory space() const noexcept;
  /// The GPU's number, or -1.
  [[nodiscard]] int device() const noexcept;
  /// Threads for work on the host, which on a GPU context means reading and writing files.
  [[nodiscard]] int threads() const noexcept;
  /// The processor's or the GPU's model name.
  [[nodiscard]] std::string hardware() const;

  [[nodiscard]] void* stream() const noexcept;
  /// Later work follows the work already queued, so the old stream must still exist.
  void set_stream(void* stream);
  /// Waits for the queued work and throws any fault that it met.
  void synchronize();

  /// With atomics forbidden, products that would scatter sort their entries first: the same bits
  /// on every run, at many times the cost. Prepared directions never use atomics.
  void forbid_atomics(bool forbidden = true) noexcept;

  /// Bytes that owners, plans and running calls have taken from this context's pool.
  [[nodiscard]] std::size_t bytes_in_use() const noexcept;
  /// The most bytes in use at once since the last call of this function.
  std::size_t take_peak_bytes() noexcept;

  [[nodiscard]] detail::context_state& state() const noexcept { return *state_; }

 private:
  explicit context(std::unique_ptr<detail::context_state> state);

  std::unique_ptr<detail::context_state> state_;
};

}  // namespace stipple
