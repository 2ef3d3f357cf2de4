// The GPU back end, declared without any CUDA header.
#pragma once

#include "exec/executor.hpp"

namespace stipple::detail {

class device_pool;

/// Makes a GPU current, and puts the caller's back afterwards.
class device_scope {
 public:
  explicit device_scope(int device) noexcept;
  device_scope(const device_scope&) = delete;
  device_scope(device_scope&&) = delete;
  device_scope& operator=(const device_scope&) = delete;
  device_scope& operator=(device_scope&&) = delete;
  ~device_scope();

 private:
  int callers_device_ = executor::no_device;
};

inline constexpr int most_scan_blocks = 1024;

/// Zero between calls, unless a fault awaits the host.
struct device_words {
  uint64_t fault;
  uint64_t reduced;
  uint32_t arrivals;
  uint32_t scan_tickets;
  int64_t scan_sums[most_scan_blocks];
};

/// In pinned memory that kernels can write.
struct host_words {
  int fault_raised;
  uint64_t reduced;
  /// Copies of a few bytes are faster through here than straight to pageable memory.
  std::array<std::byte, 64> copied;
};

/// The driver's handles of the kernels that were launched last, by a hash of their addresses.
struct kernel_handles {
  struct entry {
    const void* kernel = nullptr;
    void* handle = nullptr;
  };

  /// Handles are valid in one context of the driver.
  void* driver_context = nullptr;
  std::array<entry, 256> entries;
};

class cuda_executor final : public executor {
 public:
  static constexpr bool is_serial = false;

  /// Empty if this build can run on the GPU, else the reason why not.
  static std::string obstacle(int device_number);

  static int count_devices();

  cuda_executor(int device_number, void* stream, int host_threads);

  [[nodiscard]] std::string hardware() const override;
  [[nodiscard]] void* stream() const noexcept override;
  void set_stream(void* stream) override;
  void synchronize() override;
  void copy(const byte_range& from, void* to, memory to_space) override;
  void clear(void* first, std::size_t bytes) override;

  /// Memory that kernels and MPI can both use: pinned on the host, or else the GPU's. That is not
  /// the pool's, which MPI may be unable to share between processes.
  std::shared_ptr<void> allocate_for_messages(std::size_t bytes, bool on_gpu);

  /// For calls that are about to wait. The runtime's own refusal would also end the capture.
  void refuse_capture() const;

  [[nodiscard]] device_words* on_device() const noexcept { return device_words_.get(); }
  [[nodiscard]] host_words& on_host() const noexcept { return *host_words_; }

  int multiprocessors = 0;
  /// The shared memory that one block can have, if its kernel asks.
  int most_shared_bytes = 0;
  /// Whether a kernel can start before the previous one has ended.
  bool launches_early = false;
  kernel_handles kernels;

 private:
  [[nodiscard]] device_pool& gpu_pool() const noexcept;
  fault_log own_faults() override { return {&on_device()->fault, &on_host().fault_raised}; }
  allocation allocate_scratch(std::size_t bytes) override;

  struct words_deleter {
    void operator()(device_words* words) const noexcept;
    void operator()(host_words* words) const noexcept;
  };

  std::unique_ptr<device_words, words_deleter> device_words_;
  std::unique_ptr<host_words, words_deleter> host_words_;
};

void sort_by_key(cuda_executor& ex, index_buffer& keys, index_buffer& items, int64_t count,
                 int key_bits);

}  // namespace stipple::detail
