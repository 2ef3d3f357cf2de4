// What the kernels that count a result share: their memory, and their way back to the host.
#pragma once

#include <utility>

#include "exec/cuda/block_scan.cuh"
#include "exec/cuda/launch.cuh"

namespace stipple::detail {

/// The type of CUDA's wide atomics.
using counter = unsigned long long;

/// Where a kernel can leave a few words for the host.
template <class Report>
Report* report_on_host(cuda_executor& ex) {
  static_assert(sizeof(Report) <= sizeof ex.on_host().copied);
  return reinterpret_cast<Report*>(ex.on_host().copied.data());
}

template <class Report>
Report await_report(cuda_executor& ex) {
  ex.synchronize();
  Report report;
  std::memcpy(&report, ex.on_host().copied.data(), sizeof report);
  return report;
}

/// Cuts one allocation into arrays, since each costs as much as a launch.
template <class... Element>
buffer<std::byte> allocate_together(executor& ex, std::pair<Element**, int64_t>... arrays) {
  const auto bytes_of = []<class E>(std::pair<E**, int64_t> array) {
    return round_up<int64_t>(array.second * sizeof(E), sizeof(uint4));
  };
  auto block = ex.allocate<std::byte>((bytes_of(arrays) + ...));
  std::byte* next = block.data();
  ((*arrays.first = reinterpret_cast<Element*>(std::exchange(next, next + bytes_of(arrays)))), ...);
  return block;
}

}  // namespace stipple::detail
