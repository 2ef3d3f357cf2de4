#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace stipple::detail {

/// A context's memory, shared with the owners that draw on it. Any thread may give blocks back.
class memory_pool {
 public:
  /// Spans one call, or lies within it. Blocks that the call both takes and gives back are
  /// temporary.
  class call_scope {
   public:
    explicit call_scope(memory_pool& pool) noexcept
        : call_scope(pool, pool.running_call() != 0 ? pool.running_call() : ++pool.calls_) {}
    /// Goes on with an earlier call, whose blocks no other stream has used since.
    call_scope(memory_pool& pool, std::uint64_t call) noexcept
        : pool_(pool), outer_(pool.running_call()) {
      pool_.running_call_.store(call, std::memory_order_relaxed);
    }
    call_scope(const call_scope&) = delete;
    call_scope(call_scope&&) = delete;
    call_scope& operator=(const call_scope&) = delete;
    call_scope& operator=(call_scope&&) = delete;
    ~call_scope() { pool_.running_call_.store(outer_, std::memory_order_relaxed); }

   private:
    memory_pool& pool_;
    std::uint64_t outer_;
  };

  memory_pool() = default;
  memory_pool(const memory_pool&) = delete;
  memory_pool(memory_pool&&) = delete;
  memory_pool& operator=(const memory_pool&) = delete;
  memory_pool& operator=(memory_pool&&) = delete;
  virtual ~memory_pool() = default;

  /// The block is aligned for any load. Throws errc::out_of_memory.
  void* take(std::size_t bytes);
  void give_back(void* block, std::size_t bytes, std::uint64_t taken_in_call) noexcept;

  /// The context is gone, and only owners are left.
  virtual void stop_keeping() noexcept {}

  /// Zero between calls.
  [[nodiscard]] std::uint64_t running_call() const noexcept { return running_call_; }
  [[nodiscard]] std::size_t bytes_in_use() const noexcept { return in_use_; }
  std::size_t take_peak_bytes() noexcept { return peak_.exchange(in_use_); }

 private:
  /// Null when the memory is exhausted.
  virtual void* acquire(std::size_t bytes) = 0;
  /// A block that is not temporary may be in use on any stream.
  virtual void release(void* block, std::size_t bytes, bool temporary) noexcept = 0;
  [[nodiscard]] virtual const char* name() const noexcept = 0;

  std::uint64_t calls_ = 0;
  std::atomic<std::uint64_t> running_call_ = 0;
  std::atomic<std::size_t> in_use_ = 0;
  std::atomic<std::size_t> peak_ = 0;
};

}  // namespace stipple::detail
