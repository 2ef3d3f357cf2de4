// Faults that a call finds without waiting. The next call that waits throws them.
#pragma once

#include "core/portability.hpp"

namespace stipple::detail {

enum class fault_kind : std::uint8_t { row_index = 1, offset };

/// Where kernels record. Of several faults, that at the lowest position stays.
struct fault_log {
  /// Zero if there is none.
  uint64_t* word = nullptr;
  /// In memory that the host can read at no cost.
  volatile int* raised = nullptr;

  STIPPLE_SHARED static uint64_t word_for(fault_kind kind, int64_t position) {
    return ~(static_cast<uint64_t>(position) << 7U | static_cast<uint64_t>(kind));
  }
  static int64_t position_in(uint64_t word) { return static_cast<int64_t>(~word >> 7U); }
};

[[noreturn]] void throw_fault(uint64_t word);

}  // namespace stipple::detail
