#pragma once

#include <atomic>
#include <cstddef>

namespace stipple::detail {

/// A context's memory, shared with the owners that draw on it. Any thread may give blocks back.
class memory_pool {
 public:
  memory_pool() = default;
  memory_pool(const memory_pool&) = delete;
  memory_pool(memory_pool&&) = delete;
  memory_pool& operator=(const memory_pool&) = delete;
  memory_pool& operator=(memory_pool&&) = delete;
  virtual ~memory_pool() = default;

  /// The block is aligned for any load. Throws errc::out_of_memory.
  void* take(std::size_t bytes);
  void give_back(void* block, std::size_t bytes, bool temporary) noexcept;

  [[nodiscard]] std::size_t bytes_in_use() const noexcept { return in_use_; }
  std::size_t take_peak_bytes() noexcept { return peak_.exchange(in_use_); }

 private:
  /// Null when the memory is exhausted.
  virtual void* acquire(std::size_t bytes) = 0;
  virtual void release(void* block, bool temporary) noexcept = 0;
  [[nodiscard]] virtual const char* name() const noexcept = 0;

  std::atomic<std::size_t> in_use_ = 0;
  std::atomic<std::size_t> peak_ = 0;
};

}  // namespace stipple::detail
