#pragma once

#include "exec/executor.hpp"

namespace stipple::detail {

inline constexpr std::ptrdiff_t cache_line = 64;
/// Operands up to this size are expected to stay in a cache from one call to the next.
inline constexpr std::size_t cached_bytes = std::size_t{16} << 20U;

class cpu_executor final : public executor {
 public:
  /// Whether the steps of a loop are few and long, each thread taking its own in order.
  static constexpr bool is_serial = true;

  explicit cpu_executor(int thread_count);

  [[nodiscard]] std::string hardware() const override;
  [[nodiscard]] void* stream() const noexcept override { return nullptr; }
  void set_stream(void* stream) override;
  void synchronize() override;
  void copy(const byte_range& from, void* to, memory to_space) override;
  void clear(void* first, std::size_t bytes) override;

  /// How many parts to cut `work` simple steps into. It depends on the thread count asked for and
  /// not on the threads granted, so that sums repeat.
  [[nodiscard]] int parts_for(int64_t work) const noexcept {
    constexpr int64_t steps_worth_a_thread = 4096;
    return static_cast<int>(smaller<int64_t>(threads, 1 + work / steps_worth_a_thread));
  }

 private:
  fault_log own_faults() override { return {&fault_word_}; }
  allocation allocate_scratch(std::size_t bytes) override;

  uint64_t fault_word_ = 0;
};

int default_thread_count();
std::size_t installed_memory();

void exclusive_scan(cpu_executor& ex, int64_t* numbers, int64_t count);
void sort_by_key(cpu_executor& ex, index_buffer& keys, index_buffer& items, int64_t count,
                 int key_bits);

}  // namespace stipple::detail
