// What the back ends have in common: memory, copies and scratch. Their loops are templates, in
// exec/parallel.hpp.
#pragma once

#include <array>
#include <stipple/detail/allocation.hpp>
#include <vector>

#include "core/fault.hpp"
#include "core/memory_pool.hpp"
#include "core/pattern.hpp"

namespace stipple::detail {

/// Unwritten elements in an executor's memory.
template <class T>
class buffer {
 public:
  buffer() = default;
  explicit buffer(allocation block) : block_(std::move(block)) {}

  [[nodiscard]] T* data() const noexcept { return static_cast<T*>(block_.get()); }
  [[nodiscard]] std::size_t bytes() const noexcept {
    return block_ ? block_.get_deleter().bytes : 0;
  }

 private:
  allocation block_;
};

/// Indices of either width.
struct index_buffer {
  buffer<std::byte> storage;
  bool wide = false;

  [[nodiscard]] index_array array() const noexcept { return {storage.data(), wide}; }
  [[nodiscard]] index_reader reader() const noexcept { return {array()}; }
  [[nodiscard]] index_writer writer() const noexcept { return {storage.data(), wide}; }
};

struct context_state {
  static constexpr int no_device = -1;

  context_state(std::shared_ptr<memory_pool> memory_source, int device_number, int host_threads)
      : pool(std::move(memory_source)), device(device_number), threads(host_threads) {}
  context_state(const context_state&) = delete;
  context_state(context_state&&) = delete;
  context_state& operator=(const context_state&) = delete;
  context_state& operator=(context_state&&) = delete;
  virtual ~context_state() { pool->stop_keeping(); }

  [[nodiscard]] memory space() const noexcept {
    return device == no_device ? memory::host : memory::device;
  }

  [[nodiscard]] virtual std::string hardware() const = 0;
  [[nodiscard]] virtual void* stream() const noexcept = 0;
  virtual void set_stream(void* stream) = 0;
  /// Throws what was recorded in own_faults().
  virtual void synchronize() = 0;
  /// Where kernels are to record.
  fault_log faults() { return diverted_faults.word != nullptr ? diverted_faults : own_faults(); }
  /// Waits unless both sides are on the device.
  virtual void copy(const byte_range& from, void* to, memory to_space) = 0;
  /// Writes zero bytes to the executor's memory.
  virtual void clear(void* first, std::size_t bytes) = 0;

  allocation allocate_bytes(int64_t count, std::size_t item_bytes);

  template <class T>
  buffer<T> allocate(int64_t count) {
    return buffer<T>(allocate_bytes(count, sizeof(T)));
  }

  index_buffer allocate_indices(int64_t count, bool wide) {
    return {buffer<std::byte>(allocate_bytes(count, index_bytes(wide))), wide};
  }

  /// As wide as they must be to hold `most`.
  index_buffer indices_up_to(int64_t most, int64_t count) {
    return allocate_indices(count, most >= narrow_max);
  }

  /// One element of the executor's memory. Waits.
  template <class T>
  T read(const T* element) {
    T result;
    copy({element, sizeof(T), space()}, &result, memory::host);
    return result;
  }

  int64_t read(index_array array, int64_t position) {
    return array.wide ? read(static_cast<const int64_t*>(array.data) + position)
                      : read(static_cast<const int32_t*>(array.data) + position);
  }

  /// Separate areas, so that the steps of one call can each have their own.
  enum class scratch_area : std::uint8_t {
    /// Zero between calls: whoever counts in it sets it back.
    counters,
    /// On a GPU, likewise.
    partial_sums,
    operand,
    aligned_x,
    second_factor,
    indices,
    panel_sums,
    count
  };

  /// Room for the running call. An area only grows, and what it handed out stays valid for as
  /// long as the context lives, since a captured graph may refer to it.
  template <class T>
  T* scratch(scratch_area area, int64_t count) {
    const allocation& current = scratch_[static_cast<std::size_t>(area)];
    const std::size_t bytes = static_cast<std::size_t>(count) * sizeof(T);
    if (bytes > current.get_deleter().bytes) {
      grow_scratch(area, bytes);
    }
    return static_cast<T*>(current.get());
  }

  const std::shared_ptr<memory_pool> pool;
  const int device;
  const int threads;
  bool atomics_forbidden = false;
  /// While it is set, faults go there, and nothing throws them.
  fault_log diverted_faults;

 private:
  virtual fault_log own_faults() = 0;
  /// Zeroed memory that is ready on return, even while the stream is being captured.
  virtual allocation allocate_scratch(std::size_t bytes) = 0;
  void grow_scratch(scratch_area area, std::size_t bytes);

  std::array<allocation, static_cast<std::size_t>(scratch_area::count)> scratch_;
  std::vector<allocation> outgrown_scratch_;
};

using executor = context_state;
using scratch_area = executor::scratch_area;

}  // namespace stipple::detail
