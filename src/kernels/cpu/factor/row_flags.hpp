#pragma once

#include <atomic>
#include <thread>

#include "core/portability.hpp"

namespace stipple::detail {

/// Which rows are finished, as one task sees them. It waits only for rows before its own first.
class row_flags {
 public:
  /// A task that has to wait lets the other get `lag` rows ahead, or the two would take each
  /// other's cache lines.
  row_flags(std::uint8_t* flags, int64_t first_own, int64_t lag)
      : flags_(flags), first_own_(first_own), lag_(lag) {}

  void raise(int64_t row) const {
    std::atomic_ref(flags_[row]).store(1, std::memory_order_release);
  }

  void await(int64_t row) const {
    if (row < first_own_ && !is_raised(row)) [[unlikely]] {
      wait(row);
    }
  }

 private:
  [[nodiscard]] bool is_raised(int64_t row) const {
    return std::atomic_ref(flags_[row]).load(std::memory_order_acquire) != 0;
  }

  [[gnu::noinline]] void wait(int64_t row) const {
    const int64_t later = smaller(row + lag_, first_own_ - 1);
    while (!is_raised(later) || !is_raised(row)) {
      // The other thread may need this core.
      std::this_thread::yield();
    }
  }

  std::uint8_t* flags_;
  int64_t first_own_;
  int64_t lag_;
};

}  // namespace stipple::detail
