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

class cuda_executor final : public executor {
 public:
  /// Empty if this build can run on the GPU, else the reason why not.
  static std::string obstacle(int device_number);

  cuda_executor(int device_number, void* stream, int host_threads);

  [[nodiscard]] std::string hardware() const override;
  [[nodiscard]] void* stream() const noexcept override;
  void set_stream(void* stream) override;
  void synchronize() override;
  void copy(const byte_range& from, void* to, memory to_space) override;

  int multiprocessors = 0;
  /// The shared memory that one block can have, if its kernel asks.
  int most_shared_bytes = 0;
  /// Whether a kernel can start before the previous one has ended.
  bool launches_early = false;

 private:
  [[nodiscard]] device_pool& gpu_pool() const noexcept;
  allocation allocate_scratch(std::size_t bytes) override;
};

void exclusive_scan(cuda_executor& ex, int64_t* numbers, int64_t count);
void sort_by_key(cuda_executor& ex, index_buffer& keys, index_buffer& items, int64_t count,
                 int key_bits);

}  // namespace stipple::detail
